"""A policy that follows its file."""

from __future__ import annotations

import logging
from pathlib import Path

from turnwatch.model.errors import UserError
from turnwatch.model.policy import load_policy

logger = logging.getLogger(__name__)


class LivePolicy:
    """An invalid file raises at the start. Later, it leaves the last valid policy in force."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._seen = self._read()
        self._unsettled = self._seen
        self.current = load_policy(path)
        self.error = ""

    def refresh(self) -> bool:
        """Return whether `current` changed. Call it about once a second.

        A change counts once two calls in a row have seen it: an editor that truncates and then
        writes would otherwise switch every rule off for a moment.
        """
        content, previous = self._read(), self._unsettled
        self._unsettled = content
        if content == self._seen or content != previous:
            return False
        self._seen = content
        try:
            self.current = load_policy(self._path)
        except UserError as error:
            self.error = str(error)
            logger.error("the policy is invalid, so the previous one stays in force: %s", error)
            return False
        self.error = ""
        logger.info("policy %s is in force", self.current.hash)
        return True

    def _read(self) -> bytes | None:
        try:
            return self._path.read_bytes() if self._path else None
        except OSError:
            return None
