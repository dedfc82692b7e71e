from types import SimpleNamespace

import pytest

from tests.support.ledgers import make_finding, standing, totals
from turnwatch.ledger.ledger import LedgerUnavailable
from turnwatch.model.counts import Counts
from turnwatch.model.policy import Policy
from turnwatch.pipeline.recorder import Recorder
from turnwatch.pipeline.reports import ReportRecording


class Feed:
    """Hands out each batch of positions once."""

    def __init__(self, *batches):
        self._batches, self.commits, self.positions = iter(batches), 0, {}

    def poll(self, timeout):
        return [
            SimpleNamespace(
                source="worker-0",
                position=position,
                observations=[make_finding(f"c-{position}")],
                counts={"support": Counts(messages=10)},
            )
            for position in next(self._batches)
        ]

    def commit(self):
        self.commits += 1


def test_a_report_that_comes_again_is_counted_once(ledger):
    recording = ReportRecording(Recorder(ledger, Policy), Feed([1, 2], [1, 2, 2, 3]))
    recording.step()
    recording.step()
    assert (totals(ledger)["messages"], totals(ledger)["findings"]) == (30, 3)


def test_a_batch_that_the_ledger_refused_is_kept_and_not_committed(ledger):
    outages = [LedgerUnavailable("the disk is full")]

    def route(*_):
        if outages:
            raise outages.pop()

    feed = Feed([1])
    recording = ReportRecording(Recorder(ledger, Policy, route), feed)
    with pytest.raises(LedgerUnavailable):
        recording.step()
    assert (feed.commits, standing(ledger)) == (0, [])
    recording.step()
    assert (feed.commits, len(standing(ledger))) == (1, 1)
