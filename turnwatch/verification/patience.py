"""Reading that waits out a verifier's rests, for a run that visits each check only once."""

from __future__ import annotations

import time
from collections.abc import Generator, Sequence

from turnwatch.model.policy import Policy
from turnwatch.verification.checks import Check
from turnwatch.verification.decision import Reading
from turnwatch.verification.verifiers import Verifiers

_RESTS_WAITED = 4


class PatientReader:
    """A verifier that answers nothing through all those rests is not waited for again."""

    def __init__(self, verifiers: Verifiers) -> None:
        self._verifiers = verifiers
        self._given_up: set[str] = set()

    def read(
        self, batch: Sequence[Check], policy: Policy
    ) -> Generator[None, None, dict[str, Reading]]:
        """Yields while it waits, so that the caller can stop."""
        answers: dict[str, tuple[str, Reading]] = {}
        for rests in range(_RESTS_WAITED + 1):
            started = time.monotonic()
            answers |= self._verifiers.read(batch, policy)
            failed = {
                check_id: name
                for check_id, (name, reading) in answers.items()
                if reading.cause == "verifier_down"
                and name not in self._given_up
                and self._verifiers.rests_past(name, started)
            }
            if not failed or rests == _RESTS_WAITED:
                break
            # Those that were never sent are at the end, and go first now.
            batch = [check for check in reversed(batch) if check.id in failed]
            yield
            while any(self._verifiers.rests_past(n, time.monotonic()) for n in failed.values()):
                time.sleep(0.05)
                yield
        self._given_up.update(failed.values())
        self._given_up -= {name for name, reading in answers.values() if reading.state is not None}
        return {check_id: reading for check_id, (_, reading) in answers.items()}
