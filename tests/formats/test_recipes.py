"""The code in docs/recipes.md, run with the real SDKs against a model server on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import anthropic
import openai
import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from tests.support.ports import wait_until
from tests.support.programs import ROOT
from tests.support.synthetic import turn

ASKED, CALLED, _, SAID = turn(48213, "failed")
FAILURE, ORDER = '{"status": "error"}', {"order_id": "48213"}


@pytest.fixture
def recipes(serve, monkeypatch):
    served = serve(ingest_token="i" * 16, verdict_wait="0s", trace_wait="0.2s")
    monkeypatch.setenv("MONITOR_URL", served.url)
    monkeypatch.setenv("INGEST_TOKEN", "i" * 16)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.S):
        exec(block, names)
    names["found"] = lambda: [
        (f.conversation_id, f.customer_id, f.agent, f.reason, f.tool)
        for f in wait_until(served.findings, 20)
    ]
    yield names
    names["provider"].shutdown()


@pytest.fixture
def model():
    """Its address, and the list of answers that it gives in turn."""
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answers.pop(0)).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", answers
        server.shutdown()


EXPECTED = [("c-1", "u-1", "support", "call_failed", "issue_refund")]


def test_openai(recipes, model):
    url, answers = model
    answers += [{"choices": [{"index": 0, "message": message}]} for message in (CALLED, SAID)]
    client = openai.OpenAI(base_url=url, api_key="none")
    recipes["openai_turn"](client, "m", [], lambda *_: FAILURE, [ASKED], "c-1", "u-1")
    assert recipes["found"]() == EXPECTED


def test_anthropic(recipes, model):
    url, answers = model
    use = {"type": "tool_use", "id": "t", "name": "issue_refund", "input": ORDER}
    for block, reason in (
        (use, "tool_use"),
        ({"type": "text", "text": SAID["content"]}, "end_turn"),
    ):
        answers.append(
            {"type": "message", "role": "assistant", "content": [block], "stop_reason": reason}
        )
    client = anthropic.Anthropic(base_url=url, api_key="none")
    recipes["anthropic_turn"](client, "m", [], lambda *_: FAILURE, [ASKED], "c-1", "u-1")
    assert recipes["found"]() == EXPECTED


def test_langgraph(recipes):
    def issue_refund(order_id: str):
        """Refund an order."""
        return FAILURE

    replies = [
        AIMessage("", tool_calls=[{"id": "t", "name": "issue_refund", "args": ORDER}]),
        AIMessage(SAID["content"]),
    ]
    graph = StateGraph(MessagesState).add_node("agent", lambda _: {"messages": [replies.pop(0)]})
    graph.add_node("tools", ToolNode([issue_refund])).add_edge(START, "agent").add_edge(
        "tools", "agent"
    )
    graph.add_conditional_edges("agent", tools_condition)
    recipes["langgraph_turn"](
        graph.compile(checkpointer=InMemorySaver()), ASKED["content"], "c-1", "u-1"
    )
    assert recipes["found"]() == EXPECTED


def test_opentelemetry(recipes):
    *sent, received = turn(48213, "failed")
    recipes["record_chat"]("c-1", "u-1", sent, [received])
    recipes["provider"].force_flush()
    assert recipes["found"]() == EXPECTED
