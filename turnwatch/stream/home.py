"""A worker's folder. Workers that share `data_dir` each take the first one that is free."""

from __future__ import annotations

import fcntl
import os
import shutil
import time
from itertools import count
from pathlib import Path

from turnwatch.model.errors import UserError
from turnwatch.stream.topics import TOMBSTONE_SECONDS, Topic


class Home:
    """Holds the folder until the process ends."""

    def __init__(self, data_dir: Path, state: Topic) -> None:
        try:
            self.folder = self._lock_folder(data_dir / "workers")
            self.tables = self.folder / "tables"
            self._identity = self.folder / "state-topic"
            if not self._mirrors(state) and self.tables.exists():
                self._identity.unlink(missing_ok=True)
                shutil.rmtree(self.tables)
            self._identity.write_text(state.id)
        except OSError as error:
            raise UserError(f"data_dir: cannot use {error.filename}: {error.strerror}") from error

    def note_alive(self) -> None:
        os.utime(self._identity)

    def _lock_folder(self, parent: Path) -> Path:
        for number in count():
            folder = parent / str(number)
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = (folder / "lock").open("w")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                self._lock.close()
        return folder

    def _mirrors(self, state: Topic) -> bool:
        """An old copy could keep rows whose deletion the state topic no longer records."""
        return (
            self._identity.exists()
            and self._identity.read_text() == state.id
            and time.time() - self._identity.stat().st_mtime < TOMBSTONE_SECONDS / 2
        )
