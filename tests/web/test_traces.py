import gzip
import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.support.ports import wait_until
from tests.support.synthetic import conversation
from tests.support.traces import FAULTY, otlp_json, otlp_protobuf, trace_of

PROTOBUF = {"Content-Type": "application/x-protobuf"}


@pytest.mark.parametrize(
    ("encode", "headers"),
    [
        (otlp_protobuf, PROTOBUF),
        (lambda s: gzip.compress(otlp_protobuf(s)), PROTOBUF | {"Content-Encoding": "gzip"}),
        (lambda s: json.dumps(otlp_json(s)), {"Content-Type": "application/json"}),
    ],
    ids=["protobuf", "gzip", "json"],
)
def test_a_false_claim_in_a_trace_pages(serve, pagerduty, encode, headers):
    served = serve(trace_wait="500ms", verdict_wait="0s", **pagerduty.settings)
    *children, root = trace_of(FAULTY, conversation="c-1")
    for batch in (children, [root]):
        response = served.http.post("/v1/traces", content=encode(batch), headers=headers)
        assert response.status_code == 200
        assert response.headers["Content-Type"] == headers["Content-Type"]
        if "protobuf" in headers["Content-Type"]:
            assert not ExportTraceServiceResponse.FromString(response.content).ListFields()
    [finding] = wait_until(served.findings)
    assert (finding.reason, finding.tool) == ("call_failed", "issue_refund")
    pagerduty.wait_for(1)


def test_an_export_that_cannot_be_read_says_why(serve):
    served = serve()
    assert served.http.post("/v1/traces", content=b"", headers=PROTOBUF).status_code == 200
    assert served.http.post("/v1/traces", json={}).status_code == 200
    damaged = served.http.post("/v1/traces", content=b"\n\xff\xff", headers=PROTOBUF)
    assert (damaged.status_code, b"OTLP" in damaged.content) == (400, True)
    misdirected = served.http.post("/v1/traces", json=conversation("c-1", "honest"))
    assert (misdirected.status_code, "/v1/events" in misdirected.json()["message"]) == (400, True)
