import pytest
from sqlalchemy import func, select

from tests.support.ledgers import (
    NOW,
    make_claim,
    make_complaint,
    make_finding,
    record,
    standing,
    totals,
)
from turnwatch.ledger.counters import read_samples
from turnwatch.ledger.identities import reveal, stored_id
from turnwatch.ledger.ledger import Ledger
from turnwatch.ledger.rows import load
from turnwatch.ledger.tables.observations import claim_hours, claims
from turnwatch.model.metrics import LABEL_CAPS
from turnwatch.model.observations import Claim, Finding, Unchecked, Write
from turnwatch.model.policy import Policy
from turnwatch.pipeline.recorder import Recorder


def one_of_each(**fields):
    place = {"conversation_id": "c-1", "message_index": 1, "timestamp": NOW, "agent": "a", **fields}
    return [
        make_claim(critical=True, **fields),
        make_finding(**fields),
        make_complaint("c-1", 4, **fields),
        Write(id="w", action="refund", tool="issue_refund", **place),
        Unchecked(id="u", reason="language", **place),
    ]


def test_an_observation_comes_back_as_it_went_in(ledger):
    claim, finding = make_claim(), make_finding()
    record(ledger, claim, finding)
    with ledger.read() as connection:
        assert load(connection, Claim, [claim.id, "gone"]) == {claim.id: claim}
        assert load(connection, Finding, [finding.id]) == {finding.id: finding}


def test_redelivery_changes_and_counts_nothing(ledger):
    record(ledger, *one_of_each(), *one_of_each())
    again = record(ledger, *one_of_each())
    assert (again.claims, again.findings, again.complaints, again.writes) == ([], [], [], [])
    assert totals(ledger) == {
        "claims": 1,
        "critical_claims": 1,
        "findings": 2,
        "finding_reasons": 2,
        "complaints": 1,
        "claims_complained_of": 1,
        "receipts": 1,
        "unchecked_texts": 1,
    }


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_the_highest_revision_wins_and_counts_once(ledger, order):
    verdicts = ["unbacked", "doubtful", "backed"]
    for n in order:
        record(ledger, make_claim(revision=n, verdict=verdicts[n]), make_finding(revision=n))
    assert [finding.revision for finding in standing(ledger)] == [2]
    assert totals(ledger) == {"claims": 1, "findings": 1, "finding_reasons": 1}
    with ledger.read() as connection:
        cells = select(*claim_hours.c["verdict", "claims"]).where(claim_hours.c.claims != 0)
        assert connection.execute(cells).all() == [("backed", 1)]


def test_a_withdrawn_finding_is_hidden_and_routed(ledger):
    routed = []
    recorder = Recorder(ledger, Policy, lambda _, findings, *rest: routed.extend(findings))
    for finding in (make_finding(), make_finding(revision=1, withdrawn=True), make_finding()):
        recorder.record([finding], NOW)
    assert [finding.withdrawn for finding in routed] == [False, True]
    assert standing(ledger) == []
    assert totals(ledger)["findings_withdrawn"] == 1


def test_a_backfill_is_stored_and_moves_no_counter(ledger):
    record(ledger, *one_of_each(backfill=True))
    assert [finding.backfill for finding in standing(ledger)] == [True, True]
    assert totals(ledger) == {}


def test_rows_and_counters_roll_back_together(ledger):
    def fail(*_):
        raise RuntimeError

    with pytest.raises(RuntimeError):
        Recorder(ledger, Policy, fail).record(one_of_each(), NOW)
    assert (standing(ledger), totals(ledger)) == ([], {})


def test_labels_stay_capped_across_a_restart(ledger, ledger_settings):
    record(ledger, *(make_claim(f"c{n}", agent=f"agent-{n}") for n in range(1000)))
    with Ledger.open(ledger_settings) as reopened:
        record(reopened, make_claim("late", agent="late"))
    with ledger.read() as connection:
        by_agent = {labels["agent"]: value for _, labels, value in read_samples(connection)}
    assert len(by_agent) == LABEL_CAPS["agent"] + 1
    assert by_agent["other"] == 1001 - LABEL_CAPS["agent"]


def test_names_that_postgresql_refuses_do_not_fail_the_batch(ledger):
    long = "".join(chr(0x4E00 + n * 7919 % 20000) for n in range(5000))
    odd = [make_claim(name, customer_id=name, agent=name, tool=name) for name in ("a\0b", long)]
    record(ledger, *odd, make_claim(quote="a\0b"))
    with ledger.read() as connection:
        assert connection.scalar(select(func.count()).select_from(claims)) == 3


def test_contact_details_are_masked_and_an_id_can_be_revealed(ledger):
    address = "ada@example.com"
    said = {"quote": f"I've written to {address}.", "customer_id": address}
    record(ledger, make_claim("+14155550132", **said), make_finding("+14155550132", **said))
    [finding] = standing(ledger)
    assert finding.customer_id == stored_id(ledger, "Ada@example.com")
    with ledger.read() as connection:
        stored = str(connection.execute(select(claims)).all()) + finding.model_dump_json()
        ids = reveal(ledger, connection, [finding.customer_id, finding.conversation_id, "u-7"])
    assert address not in stored
    assert "4155550132" not in stored
    assert list(ids.values()) == [address, "+14155550132", "u-7"]


def test_a_temporary_ledger_masks_its_findings_and_joins():
    with Ledger.temporary() as ledger:
        record(ledger, make_claim(customer_id="u", quote="I've refunded ada@example.com."))
        record(ledger, make_complaint(customer_id="u"))
        [finding] = standing(ledger)
    assert finding.evidence.details["claim_quote"] == "I've refunded [email]."
    assert finding.evidence.calls[0].status == "failed"
