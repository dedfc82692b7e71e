from sqlalchemy import func, select

from tests.support.ledgers import NOW, make_claim, make_complaint, make_finding, record, standing
from turnwatch.ledger.erasure import erase_customer
from turnwatch.ledger.retention import expire
from turnwatch.ledger.tables.observations import claims
from turnwatch.model.policy import Policy
from turnwatch.model.settings import Settings

DAY = 86400


def sweep(ledger, days, **policy):
    list(expire(ledger, Settings(), Policy(**policy), NOW + days * DAY))
    with ledger.read() as connection:
        return tuple(connection.execute(select(func.count(), func.count(claims.c.body))).one())


def test_text_goes_after_30_days_and_rows_after_90(ledger):
    record(ledger, make_finding(), *(make_claim(f"c-{n}") for n in range(1100)))
    assert sweep(ledger, 29.9) == (1100, 1100)
    assert sweep(ledger, 30.1) == (1100, 0)
    [finding] = standing(ledger)
    assert (finding.reason, finding.quote, finding.evidence.trace) == ("call_failed", "", [])
    assert sweep(ledger, 89.9) == (1100, 0)
    assert sweep(ledger, 90.1) == (0, 0)
    assert standing(ledger) == []


def test_a_long_complaint_window_keeps_claims_and_they_join_without_text(ledger):
    policy = {"actions": [{"name": "refund", "complaint_window": "120d"}]}
    record(ledger, make_claim(customer_id="u"))
    assert sweep(ledger, 100, **policy) == (1, 0)
    later = NOW + 100 * DAY
    record(ledger, make_complaint(customer_id="u", timestamp=later), now=later, **policy)
    assert [finding.kind for finding in standing(ledger)] == ["repeat_contact"]


def test_an_erasure_outlives_the_rows(ledger):
    erase_customer(ledger, "u", NOW + 1)
    sweep(ledger, 400)
    record(ledger, make_finding(customer_id="u"), now=NOW + 400 * DAY)
    assert standing(ledger) == []
