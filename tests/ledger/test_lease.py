import pytest

from tests.support.ledgers import NOW, make_finding, record
from tests.support.paging import Paging
from turnwatch.ledger.lease import Lease, LeaseLost


@pytest.fixture
def leases(ledger):
    both = Lease(ledger, 15), Lease(ledger, 15)
    yield both
    for lease in both:
        lease.release()


def test_it_passes_on_only_once_it_has_expired_and_then_fences_its_last_holder(leases):
    first, second = leases
    fenced = first.renew(NOW)
    assert first.renew(NOW + 10) is fenced
    assert second.renew(NOW + 24) is None
    record(fenced, make_finding())
    assert second.renew(NOW + 26)
    with pytest.raises(LeaseLost):
        record(fenced, make_finding("c-2"))
    assert first.renew(NOW + 27) is None


def test_a_released_lease_is_free_at_once(leases):
    first, second = leases
    assert first.renew(NOW)
    first.release()
    assert second.renew(NOW)


def test_a_former_holder_sends_no_page(leases, pagerduty):
    first, second = leases
    paging = Paging(first.renew(NOW), pagerduty)
    paging.record(make_finding())
    second.renew(NOW + 60)
    with pytest.raises(LeaseLost):
        paging.couriers["pagerduty"].step()
    assert pagerduty.attempts == 0
