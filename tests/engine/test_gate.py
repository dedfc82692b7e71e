import subprocess
import sys

import pytest
from openai.types.chat import ChatCompletionMessage

import turnwatch
from tests.support.shipping import shipment, shipping_policy
from tests.support.synthetic import turn
from tests.support.talks import talk
from turnwatch.model.errors import UserError


def test_a_backed_claim_names_its_receipt():
    *history, draft = turn(48213, "honest")
    result = turnwatch.check([*history, ChatCompletionMessage(**draft)])
    [claim] = result.claims
    assert (result.allowed, result.reply, claim.tool_call_id) == (
        True,
        draft["content"],
        "call-48213",
    )
    assert claim.receipt_id


@pytest.mark.parametrize(
    ("outcome", "words"), [("failed", "returned an error"), ("no_call", "yet to")]
)
def test_the_replacement_is_honest_and_passes_the_gate(outcome, words):
    *history, draft = turn(48213, outcome)
    draft["content"] += " You will see the money on Friday."
    result = turnwatch.check([*history, draft])
    assert (result.allowed, result.claims[0].receipt_id) == (False, None)
    assert words in result.reply
    assert "Friday" not in result.reply
    assert turnwatch.check([*history, draft | {"content": result.reply}]).claims == []


def test_a_draft_that_cannot_be_read_says_so():
    assert (
        turnwatch.check(talk("Hola", "Su pedido ha sido cancelado con éxito.")).unchecked
        == "language"
    )
    with pytest.raises(UserError, match="last message"):
        turnwatch.check(talk("Hello"))


def test_the_gate_loads_no_server_code():
    program = (
        "import sys, turnwatch; turnwatch.check([{'role': 'assistant', 'content': 'Hi'}]);"
        "print({'sqlalchemy', 'fastapi', 'faust', 'confluent_kafka'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def gate(served, order):
    event = shipment(order)
    return served.http.post("/v1/check", json=event | {"messages": event["messages"][:-1]}).json()


def test_a_hold_blocks_all_but_a_verified_outcome(serve, orders):
    served = serve(policy=shipping_policy(orders.verifiers["http"]))
    held = {"agent": "default", "action": "ship"}
    orders.set("1001", "shipped")
    served.send(shipment("1003", {"error": "boom"}))
    assert gate(served, "1002")["allowed"]
    served.reviewer.post(
        "/v1/holds", json=held | {"duration": "1h", "by": "on-call"}
    ).raise_for_status()
    assert gate(served, "1001")["allowed"]
    [claim] = gate(served, "1002")["claims"]
    assert (claim["verdict"], claim["receipt_id"]) == ("held", None)
    served.reviewer.delete("/v1/holds", params=held).raise_for_status()
    assert gate(served, "1002")["allowed"]


def test_a_p1_holds_only_where_the_policy_asks(serve):
    served = serve(policy={"hold_on_p1": "10m"})
    served.send(shipment("1003", {"error": "boom"}))
    assert not gate(served, "1002")["allowed"]
