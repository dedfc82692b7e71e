"""What a scan found, kept in a nameless file so that memory does not grow with the input."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Self

import msgspec

from turnwatch.alerting.estimate import PageCount, estimate_pages
from turnwatch.engine.output import add_counts
from turnwatch.formats.files import Rejection
from turnwatch.model.counts import Counts
from turnwatch.model.masking import Masker
from turnwatch.model.observations import Claim, Complaint, Finding
from turnwatch.model.policy import Policy
from turnwatch.pipeline.scan_shard import Harvest, Row, finding_row, open_scratch

if TYPE_CHECKING:
    from turnwatch.pipeline.recorder import Recorder

_RECORDED_AT_ONCE = 2_000
_SCHEMA = f"""
    CREATE TABLE observations ({", ".join(Row._fields)});
    CREATE TABLE places (key TEXT PRIMARY KEY, number, place) WITHOUT ROWID;
    CREATE TABLE rejections (number, place, cause);
    CREATE INDEX rejections_in_order ON rejections (number, cause);
    CREATE TABLE joined ({", ".join(Row._fields)});
"""
_INSERT = f"INSERT INTO observations VALUES ({', '.join('?' * len(Row._fields))})"
_KEEP_FIRST_PLACE = """
    INSERT INTO places VALUES (?, ?, ?) ON CONFLICT (key)
    DO UPDATE SET number = excluded.number, place = excluded.place WHERE excluded.number < number
"""
_DROP_SUPERSEDED = """
    CREATE TABLE revised (id TEXT PRIMARY KEY, latest);
    INSERT INTO revised SELECT id, rowid FROM observations WHERE revision > 0 ORDER BY revision
        ON CONFLICT (id) DO UPDATE SET latest = excluded.latest;
    DELETE FROM observations
        WHERE rowid != (SELECT latest FROM revised WHERE revised.id = observations.id);
    DELETE FROM observations WHERE label = 'withdrawn';
"""
_MERGE_JOINED = """
    DELETE FROM observations WHERE type = 'finding' AND id IN (SELECT id FROM joined);
    INSERT INTO observations SELECT * FROM joined WHERE label != 'withdrawn';
    DELETE FROM joined;
"""
# Claims first, so that each complaint is linked once.
_JOINABLE = """
    WITH complaints AS (
        SELECT conversation_id, customer_id FROM observations WHERE type = 'complaint'
    )
    SELECT type, body FROM observations WHERE type = 'complaint' OR type = 'claim' AND (
        conversation_id IN (SELECT conversation_id FROM complaints)
        OR customer_id IN (SELECT customer_id FROM complaints WHERE customer_id != '')
    ) ORDER BY type
"""
_IN_INPUT_ORDER = """
    SELECT printed, place, conversation_id, customer_id
    FROM observations JOIN places ON key = conversation_id
    WHERE type = 'finding' ORDER BY number, conversation_id, message_index, id
"""


class ScanResults:
    """`add` each harvest, and `settle` once, before reading."""

    def __init__(self, policy: Policy, started: float) -> None:
        self.counts = Counts()
        self.skipped: Counter[str] = Counter()
        self.checks: dict[str, int] = {}  # by status, where outcomes were given
        self._policy = policy
        self._masker = Masker()
        self.started = started
        self._database = open_scratch(_SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def add(self, harvest: Harvest) -> None:
        database = self._database
        add_counts(self.counts, harvest.counts)
        self.skipped += harvest.skipped
        database.executemany(_INSERT, harvest.rows)
        database.executemany(_KEEP_FIRST_PLACE, ((k, *at) for k, at in harvest.places.items()))
        late = [(*self.place_of(key), cause) for key, cause in harvest.late_rejections]
        database.executemany("INSERT INTO rejections VALUES (?, ?, ?)", harvest.rejections + late)

    def settle(self) -> None:
        """Keep the last word on each observation, and link complaints to their claims."""
        self._database.executescript(_DROP_SUPERSEDED)
        if self.tally("complaint"):
            self._join()

    def claims(self) -> Iterator[Claim]:
        """Every claim with its final verdict, unmasked, in the order of time."""
        query = "SELECT body FROM observations WHERE type = 'claim' ORDER BY timestamp, id"
        return (Claim.model_validate_json(body) for (body,) in self._database.execute(query))

    def add_findings(self, findings: Iterable[Finding]) -> None:
        """Add what a join found, masked. It replaces any finding of the same id."""
        database = self._database
        rows = (finding_row(finding, self.started) for finding in findings)
        database.executemany(_INSERT.replace("observations", "joined"), rows)
        database.executescript(_MERGE_JOINED)

    def reject(self, place: str, cause: str) -> None:
        """Name a bad record of some other file, after those of the transcripts."""
        query = "INSERT INTO rejections SELECT coalesce(max(number), 0) + 1, ?, ? FROM rejections"
        self._database.execute(query, (place, cause))

    def place_of(self, key: str) -> tuple[int, str]:
        """The number and place of the first record of a conversation or a trace."""
        query = "SELECT number, place FROM places WHERE key = ?"
        number, place = self._database.execute(query, (key,)).fetchone()
        return number, place

    def tally(self, type: str) -> dict[str, int]:
        """Claims by verdict, findings by severity, or unchecked texts by reason."""
        query = "SELECT label, count(*) FROM observations WHERE type = ? GROUP BY 1 ORDER BY 1"
        return dict(self._database.execute(query, (type,)))

    def rejections(self) -> Iterator[Rejection]:
        query = "SELECT place, cause FROM rejections ORDER BY number, cause"
        return map(Rejection._make, self._database.execute(query))

    def rejected(self) -> int:
        """How many records were not read, or not wholly."""
        query = "SELECT count(DISTINCT number) FROM rejections"
        return int(self._database.execute(query).fetchone()[0])

    def lines(self) -> Iterator[str]:
        """Each finding as JSON, masked: by conversation as the input has them, then by message."""
        return (printed for printed, _ in self._printed())

    def findings(self, of_conversation: str | None = None) -> Iterator[tuple[Finding, str]]:
        """The same findings, each with the place where its conversation begins."""
        for printed, place in self._printed(of_conversation):
            fields = json.loads(printed)
            fields["timestamp"] = fields["timestamp"] or self.started
            yield Finding.model_validate(fields), place

    def pages(self) -> PageCount:
        query = "SELECT body FROM observations WHERE type = 'finding' ORDER BY timestamp, id"
        bodies = (body for (body,) in self._database.execute(query))
        return estimate_pages(map(Finding.model_validate_json, bodies), self._policy)

    def _printed(self, of_conversation: str | None = None) -> Iterator[tuple[str, str]]:
        for printed, place, conversation, customer in self._database.execute(_IN_INPUT_ORDER):
            if of_conversation not in (None, conversation):
                continue
            hidden = {}
            if (token := self._masker.identifier(customer)) != customer:
                hidden["customer_id"] = token
            if self._masker.identifier(conversation) != conversation:
                # A scan has no key for a token, and its place finds a conversation as well.
                hidden["conversation_id"] = place
            if hidden:
                printed = msgspec.json.encode(json.loads(printed) | hidden).decode()
            yield printed, place

    def _join(self) -> None:
        # Most scans hold no complaint, and need not wait for the database layer to load.
        from turnwatch.ledger.ledger import Ledger
        from turnwatch.ledger.rows import standing_findings
        from turnwatch.pipeline.recorder import Recorder

        with Ledger.temporary() as ledger:
            self._record_joinable(Recorder(ledger, lambda: self._policy))
            with ledger.read() as connection:
                self.add_findings(standing_findings(connection))

    def _record_joinable(self, recorder: Recorder) -> None:
        observations = (
            (Claim if type == "claim" else Complaint).model_validate_json(body)
            for type, body in self._database.execute(_JOINABLE)
        )
        while batch := list(islice(observations, _RECORDED_AT_ONCE)):
            recorder.record(batch, self.started)
