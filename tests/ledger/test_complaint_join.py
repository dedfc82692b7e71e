from itertools import permutations

import pytest

from tests.support.ledgers import NOW, make_claim, make_complaint, record, standing, totals
from turnwatch.ledger.ledger import Ledger

DAY = 86400


@pytest.mark.parametrize("step", [1, -1], ids=["claim first", "complaint first"])
def test_a_complaint_links_its_claim_whichever_arrives_first(ledger, step):
    claim = make_claim(customer_id="u")
    for observation in [claim, make_complaint(customer_id="u")][::step]:
        record(ledger, observation)
    [finding] = standing(ledger)
    assert (finding.claim_id, finding.reason) == (claim.id, "later_conversation")
    record(ledger, make_complaint("c-3", customer_id="u"))
    assert totals(ledger)["claims_with_repeat_contact"] == 1


def test_no_order_of_arrival_changes_which_claim_is_linked():
    latest = make_claim("c-5", customer_id="u", timestamp=NOW + 60)
    after = make_claim("c-6", customer_id="u", timestamp=NOW + DAY)
    arrivals = [make_claim(customer_id="u"), latest, after, make_complaint(customer_id="u")]
    for order in permutations(arrivals):
        with Ledger.temporary() as ledger:
            for observation in order:
                record(ledger, observation)
            assert [finding.claim_id for finding in standing(ledger)] == [latest.id]


@pytest.mark.parametrize(
    ("claim", "complaint"),
    [
        ({"customer_id": "u"}, {"customer_id": "another"}),
        ({}, {}),
        ({"customer_id": "u"}, {"customer_id": "u", "timestamp": NOW + 31 * DAY}),
        ({"customer_id": "u"}, {"customer_id": "u", "actions": ["book"]}),
        ({"customer_id": "u", "verdict": "silenced"}, {"customer_id": "u"}),
    ],
    ids=["another customer", "both anonymous", "too late", "another action", "silenced"],
)
def test_an_unrelated_complaint_links_nothing(sqlite_ledger, claim, complaint):
    record(sqlite_ledger, make_claim(**claim), make_complaint(**complaint))
    assert standing(sqlite_ledger) == []
