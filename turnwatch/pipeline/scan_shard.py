"""Judging one share of a scan's conversations, with results that are cheap to send and to store."""

from __future__ import annotations

import sqlite3
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from turnwatch.detectors.judge import Judge
from turnwatch.engine.engine import Engine, routing_key
from turnwatch.engine.output import add_counts
from turnwatch.formats.files import FileRecord
from turnwatch.formats.records import RecordReader
from turnwatch.model.counts import Counts
from turnwatch.model.errors import InvalidInput
from turnwatch.model.masking import Masker
from turnwatch.model.messages import Segment
from turnwatch.model.observations import Claim, Complaint, Finding, Observation, Unchecked
from turnwatch.model.settings import Settings
from turnwatch.model.spans import Span

_WAITS_AT_ONCE = 200
# Records without a time arrive this far apart, so that a later one is also later in a join.
_ARRIVAL_STEP = 1e-6
_INTERNAL_FIELDS = {"type", "revision", "withdrawn", "backfill"}


class Task(NamedTuple):
    number: int  # of its record, over all the input
    place: str
    work: FileRecord | Segment | Span


class Row(NamedTuple):
    type: str
    id: str
    revision: int
    conversation_id: str
    customer_id: str
    message_index: int
    timestamp: float
    label: str  # a claim's verdict, a finding's severity or `withdrawn`, why a text is unchecked
    body: str  # the observation as JSON; a finding is masked, and without its evidence
    printed: str = ""  # a finding as `--output jsonl` prints it


@dataclass
class Harvest:
    rows: list[Row] = field(default_factory=list)
    places: dict[str, tuple[int, str]] = field(default_factory=dict)  # by routing key, the first
    rejections: list[tuple[int, str, str]] = field(default_factory=list)  # number, place, cause
    late_rejections: list[tuple[str, str]] = field(default_factory=list)  # routing key, cause
    forwarded: list[Span] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    skipped: Counter[str] = field(default_factory=Counter)
    unfinished: bool = False


def arrival(started: float, number: int) -> float:
    return started + number * _ARRIVAL_STEP


def finding_row(finding: Finding, started: float) -> Row:
    """A time that the input did not give is printed as null, so that every run prints the same."""
    body = finding.model_dump_json(exclude={"evidence"})[:-1] + ',"evidence":{}}'
    shown = finding
    if finding.timestamp >= started:
        shown = finding.model_copy(update={"timestamp": None})
    if finding.evidence.details.get("claim_timestamp", 0) >= started:
        finding.evidence.details["claim_timestamp"] = None
    printed = shown.model_dump_json(exclude=_INTERNAL_FIELDS, warnings=False)
    return _row(finding, "withdrawn" if finding.withdrawn else finding.severity, body, printed)


def _row(observation: Observation, label: str, body: str, printed: str = "") -> Row:
    o = observation
    place = o.conversation_id, o.customer_id, o.message_index, o.timestamp
    return Row(o.type, o.id, o.revision, *place, label, body, printed)


class Shard:
    """Conversations that do not fit in memory go to a nameless file."""

    def __init__(self, judge: Judge, settings: Settings, started: float) -> None:
        self._started = started
        self._reader = RecordReader(settings)
        self._masker = Masker()
        self._spill: sqlite3.Connection | None = None
        # Only the highest revision is printed, so nothing need be held back.
        settings = settings.model_copy(update={"verdict_wait": timedelta(0)})
        self._engine = Engine(judge, settings, self._load)

    def read(self, tasks: list[Task]) -> Harvest:
        harvest = Harvest()
        for number, place, work in tasks:
            try:
                items = self._items(number, work)
            except InvalidInput as error:
                harvest.rejections.append((number, place, str(error)))
                continue
            for item in items:
                harvest.places.setdefault(routing_key(item), (number, place))
                try:
                    self._engine.apply(item, self._started)
                except InvalidInput as error:
                    harvest.rejections.append((number, place, str(error)))
        return self._gather(harvest)

    def finish_traces(self) -> Harvest:
        return self._gather(Harvest(unfinished=self._engine.finish_traces(_WAITS_AT_ONCE)))

    def finish_conversations(self) -> Harvest:
        return self._gather(Harvest(unfinished=self._engine.finish_conversations(_WAITS_AT_ONCE)))

    def close(self) -> None:
        if self._spill:
            self._spill.close()

    def _items(self, number: int, work: FileRecord | Segment | Span) -> list[Segment | Span]:
        if not isinstance(work, FileRecord):
            return [work]
        return self._reader.read(
            work.payload, arrival=arrival(self._started, number), fallback_id=work.fallback_id
        )

    def _gather(self, harvest: Harvest) -> Harvest:
        output = self._engine.take_output()
        for observation in output.observations:
            if isinstance(observation, Claim):
                harvest.rows.append(_row(observation, observation.verdict, _brief(observation)))
            elif isinstance(observation, Finding):
                harvest.rows.append(
                    finding_row(self._masker.observation(observation), self._started)
                )
            elif isinstance(observation, Complaint):
                harvest.rows.append(_row(observation, "", observation.model_dump_json()))
            elif isinstance(observation, Unchecked):
                harvest.rows.append(_row(observation, observation.reason, ""))
        for counts in output.counts.values():
            add_counts(harvest.counts, counts)
        harvest.forwarded = output.forwarded
        harvest.late_rejections = [(routing_key(i), str(error)) for i, error in output.rejected]
        harvest.skipped = self._reader.skipped.copy()
        self._reader.skipped.clear()
        self._save_overflow()
        return harvest

    def _save_overflow(self) -> None:
        changes = self._engine.take_overflow()
        if not changes:
            return
        if not self._spill:
            self._spill = open_scratch("CREATE TABLE state (key TEXT PRIMARY KEY, value BLOB)")
        self._spill.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", changes.items())

    def _load(self, key: str) -> bytes | None:
        if not self._spill:
            return None
        row = self._spill.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None


def open_scratch(schema: str) -> sqlite3.Connection:
    connection = sqlite3.connect("")
    connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384; {schema}")
    return connection


def _brief(claim: Claim) -> str:
    """An unbacked claim's trace is in its finding. A backed one has one only on request."""
    if claim.verdict == "backed":
        return claim.model_dump_json()
    return claim.model_dump_json(exclude={"evidence": {"trace"}})
