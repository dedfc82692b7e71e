from contextlib import closing

import pytest
from pydantic import ValidationError

from turnwatch.model.policy.verification import HttpRead, SqlRead
from turnwatch.verification.sources import Failed, HttpSource, SqlSource, Unaskable

ABSENT = {"exists": False, "rows": 0}


def test_a_value_stays_one_part_of_the_path(orders):
    with closing(HttpSource(HttpRead(**orders.verifiers["http"]["http"]), 5)) as source:
        assert source.read({"entity": "../a b?c=#d@e/"}) == ABSENT
        with pytest.raises(Unaskable):
            source.read({"entity": ".."})
    assert orders.paths == ["/orders/..%2Fa%20b%3Fc%3D%23d%40e%2F"]


@pytest.mark.parametrize(
    "url",
    [
        "https://{entity}/x",
        "https://example.com{entity}",
        "https://example.com:{entity}/",
        "{entity}",
    ],
)
def test_a_value_cannot_stand_in_the_host(url):
    with pytest.raises(ValidationError, match="fixed host"):
        HttpRead(url=url)


def test_a_value_is_bound_and_the_query_cannot_write(orders):
    orders.set("1001", "shipped")
    rule = orders.verifiers["sql"]["sql"]
    with closing(SqlSource(SqlRead(**rule), 5)) as source:
        assert source.read({"entity": "x' OR '1'='1"}) == ABSENT
        assert source.read({"entity": "1001"})["status"] == "shipped"
    writing = "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone"
    with (
        closing(SqlSource(SqlRead(url=rule["url"], query=writing), 5)) as source,
        pytest.raises(Failed, match="ReadOnly"),
    ):
        source.read({})
