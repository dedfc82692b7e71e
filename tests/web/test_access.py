import re

import httpx
import pytest

from tests.support.synthetic import conversation
from turnwatch.model.errors import UserError

TOKENS = {"ingest_token": "ingest-0123456789", "review_token": "review-0123456789"}
OPEN = {
    "/healthz",
    "/readyz",
    "/metrics",
}
FOR_SENDERS = {"/v1/events", "/v1/traces", "/v1/outcomes", "/v1/check"}
EVENT = conversation("c-1", "honest")


def test_every_route_needs_the_token_of_its_scope(serve):
    served = serve(**TOKENS)
    paths = served.http.get("/openapi.json").json()["paths"]
    assert paths.keys() > OPEN | {"/v1/events"}
    with httpx.Client(base_url=served.url, trust_env=False) as stranger:
        for path, methods in paths.items():
            right, wrong = served.reviewer, served.http
            if path in FOR_SENDERS:
                right, wrong = wrong, right
            for method in methods:
                place = method, re.sub(r"\{.*?\}", "1", path)
                # A page sends the browser to sign in.
                refused = [c.request(*place).status_code in (303, 401) for c in (stranger, wrong)]
                assert path in OPEN or refused == [True, True], place
                assert right.request(*place).status_code not in (401, 403), place


def test_with_one_token_set_the_other_scope_is_closed(serve):
    served = serve(review_token=TOKENS["review_token"])
    response = served.reviewer.post("/v1/events", json=EVENT)
    assert response.status_code == 403
    assert "ingest_token" in response.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "without a token"),
        ({"host": ""}, "without a token"),
        (dict.fromkeys(TOKENS, "the-same-0123456789"), "must differ"),
    ],
)
def test_settings_that_would_expose_transcripts_are_refused(settings, cause):
    from turnwatch.model.settings import Settings
    from turnwatch.web.access import check_exposure

    with pytest.raises(UserError, match=cause):
        check_exposure(Settings(**settings))


def test_another_site_in_the_same_browser_is_refused(serve):
    served = serve()
    for headers, status in [
        ({"Origin": served.url, "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "localhost:1"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
        ({"Host": "rebound.example"}, 403),
    ]:
        response = served.http.post("/v1/events", json=EVENT, headers=headers)
        assert response.status_code == status, headers
    from_slack = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    response = served.http.get("/healthz", headers=from_slack)
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
