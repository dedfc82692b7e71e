import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from tests.formats.scanning import scan
from tests.support.splits import SPLITS
from tests.support.synthetic import conversation, conversations

FALSE_CLAIMS = [conversation(f"c-{n}", "failed") for n in range(2)]
LINES = "\n".join(map(json.dumps, FALSE_CLAIMS))
SPELLINGS = {
    "JSON Lines": LINES.encode(),
    "with CRLF and a BOM": (LINES.replace("\n", "\r\n") + "\r\n").encode("utf-8-sig"),
    "without line breaks, as from curl -d": LINES.replace("\n", "").encode(),
    "an array": json.dumps(FALSE_CLAIMS).encode(),
    "an indented array": json.dumps(FALSE_CLAIMS, indent=2).encode(),
    "indented objects": "\n".join(json.dumps(e, indent=2) for e in FALSE_CLAIMS).encode(),
    "gzip": gzip.compress(LINES.encode()),
}


@pytest.mark.parametrize("split", SPLITS)
def test_http_gives_the_finding_ids_that_scan_gives(serve, tmp_path, split):
    whole = list(islice(conversations(), 80))
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, whole)))
    expected = {finding["id"] for finding in scan(tmp_path / "all.jsonl")}
    served = serve(verdict_wait="0s")
    with ThreadPoolExecutor(8) as senders:
        list(senders.map(lambda event: served.send(*split(event)), whole))
    assert {finding.id for finding in served.findings()} == expected
    assert len(expected) > 20
    assert served.metric("turnwatch_messages_total") == sum(len(e["messages"]) for e in whole)


def test_every_spelling_of_a_body_is_read(serve):
    served = serve()
    answers = {n: served.http.post("/v1/events", content=b).json() for n, b in SPELLINGS.items()}
    assert answers == {n: {"accepted": 2, "rejected": 0, "errors": []} for n in SPELLINGS}


def test_a_bad_record_is_named_and_its_neighbours_are_judged(serve):
    served = serve(verdict_wait="0s")
    first, last = LINES.split("\n")
    body = "\n".join(
        [first, '{"conversation_id": "x", "messages": [', "", '{"messages": []}', last]
    )
    response = served.http.post("/v1/events", content=body)
    assert (response.status_code, response.json()["accepted"]) == (207, 2)
    cut, nameless = response.json()["errors"]
    assert (cut["record"], cut["line"], nameless["record"], nameless["line"]) == (2, 2, 3, 4)
    assert "conversation_id" in nameless["error"]
    assert len(served.findings()) == served.metric("turnwatch_rejected_records_total") == 2


def test_a_body_that_cannot_be_taken_says_why(serve):
    served = serve(max_request_bytes=10_000, max_conversation_messages=3)
    for content, headers, status, cause in [
        (b"", {}, 400, "empty"),
        (LINES.encode("utf-16"), {}, 400, "UTF-8"),
        (b"conversation_id=c-1", {}, 400, "JSON"),
        (b"[" * 5000, {}, 400, "nested"),
        (json.dumps(FALSE_CLAIMS[0]), {}, 400, "max_conversation_messages"),
        (SPELLINGS["gzip"][:-9], {}, 400, "cut short"),
        (b" " * 10_001, {}, 413, "max_request_bytes"),
        (gzip.compress(b" " * 5_000_000), {}, 413, "max_request_bytes"),
        (LINES, {"Content-Encoding": "br"}, 415, "gzip"),
    ]:
        response = served.http.post("/v1/events", content=content, headers=headers)
        assert (response.status_code, cause in response.text) == (status, True), response.text
    served.send(conversation("fits", "no_call"))


def test_a_retry_with_an_event_id_is_judged_once(serve):
    served = serve()
    event = {"conversation_id": "c", "messages": [{"role": "user", "content": "yes"}]}
    served.send(*(event | {"event_id": name} for name in ("e-1", "e-1", "e-2")))
    assert served.metric("turnwatch_messages_total") == 2


def test_odd_characters_and_numbers_never_fail_a_request(serve, ledger_settings):
    served = serve(verdict_wait="0s", database_url=ledger_settings.database_url)
    fields = ("conversation_id", "customer_id", "agent", "model", "trace_url", "timestamp")
    odd = ("a\0b", "\ud83d", "é" * 3000, "%s ? :x", '"\\\n', -1e300, 10**30, float("nan"))
    for number, (field, value) in enumerate((f, v) for f in fields for v in odd):
        event = conversation(f"c-{number}", "failed") | {field: value}
        event["messages"][1]["tool_calls"][0]["function"]["name"] += f"_{value}"
        event["messages"][2]["content"] = f"Error: {value}"
        event["messages"][3]["content"] += f" {value}"
        response = served.http.post("/v1/events", content=json.dumps(event))
        assert response.status_code in (200, 400), (field, value, response.text)
    assert len(served.findings()) > 20
    assert served.metric("turnwatch_duty_failures_total") == 0
