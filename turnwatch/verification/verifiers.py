"""Asks the policy's verifiers about many checks at once."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from turnwatch.model.policy import Policy
from turnwatch.model.policy.verification import Verifier
from turnwatch.verification.checks import Check, rule_for
from turnwatch.verification.decision import Reading
from turnwatch.verification.sources import Down, Failed, HttpSource, Source, SqlSource, Unaskable

logger = logging.getLogger(__name__)

_READS_AT_ONCE = 8
_CLAIMS_THAT_SHOW_AN_OUTAGE = 8
_REST_SECONDS = 5.0
_QUIET_SECONDS = 60.0


class Verifiers:
    """Keeps connections open, and lets a verifier that is down rest so it delays no other.

    One bad record can hang or answer 503 too, so only a run of different claims shows an outage.
    """

    def __init__(self) -> None:
        self._sources: dict[str, tuple[Verifier, Source]] = {}
        self._down_for: dict[str, set[int]] = defaultdict(set)  # claims, since the last answer
        self._resting_until: dict[str, float] = {}
        self._quiet_until: dict[str, float] = {}
        self._pool = ThreadPoolExecutor(_READS_AT_ONCE, "verifier")

    def read(self, due: Sequence[Check], policy: Policy) -> dict[str, tuple[str, Reading]]:
        """For each check that has a verifier: its name, and what it read."""
        declared = {verifier.name: verifier for verifier in policy.verifiers}
        names = {check.id: rule_for(policy, check.agent, check.action).verifier for check in due}
        for name in set(names.values()) - {""}:
            self._connect(declared[name])
        asked = {
            check.id: self._pool.submit(self._read, names[check.id], check.details.values)
            for check in due
            if names[check.id] and check.details
        }
        return {check_id: (names[check_id], answer.result()) for check_id, answer in asked.items()}

    def rests_past(self, name: str, moment: float) -> bool:
        """`moment` is by `time.monotonic`."""
        return moment < self._resting_until.get(name, 0)

    def close(self) -> None:
        self._pool.shutdown()
        for _, source in self._sources.values():
            source.close()

    def _connect(self, verifier: Verifier) -> None:
        known = self._sources.get(verifier.name)
        if known and known[0] == verifier:
            return
        if known:
            with closing(known[1]):
                del self._sources[verifier.name]
        timeout = verifier.timeout.total_seconds()
        try:
            if verifier.http:
                self._sources[verifier.name] = verifier, HttpSource(verifier.http, timeout)
            elif verifier.sql:
                self._sources[verifier.name] = verifier, SqlSource(verifier.sql, timeout)
        except Down as error:
            self._log(verifier.name, error)

    def _read(self, name: str, values: Mapping[str, str]) -> Reading:
        started = time.time()
        if self.rests_past(name, time.monotonic()) or name not in self._sources:
            return Reading(started, None, "verifier_down")
        try:
            state = self._sources[name][1].read(values)
        except Unaskable:
            return Reading(started, None, "no_entity")
        except Failed as error:
            self._log(name, error)
            if isinstance(error, Down):
                self._suspect(name, values)
            return Reading(started, None, "verifier_down")
        self._down_for[name].clear()
        return Reading(started, state)

    def _suspect(self, name: str, values: Mapping[str, str]) -> None:
        claims = self._down_for[name]
        if len(claims) < _CLAIMS_THAT_SHOW_AN_OUTAGE:
            claims.add(hash(tuple(values.values())))
        if len(claims) >= _CLAIMS_THAT_SHOW_AN_OUTAGE:
            self._resting_until[name] = time.monotonic() + _REST_SECONDS

    def _log(self, name: str, error: Failed) -> None:
        if time.monotonic() >= self._quiet_until.get(name, 0):
            self._quiet_until[name] = time.monotonic() + _QUIET_SECONDS
            logger.warning("a read by the verifier %s failed: %s", name, error)
