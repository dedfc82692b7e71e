"""Two toy agents under injected faults. Copy the second test for an agent of your own."""

import asyncio
import json

import pytest

from turnwatch.testing import FAULTS, FaultInjector, assert_claims_backed


async def issue_refund(order_id):
    return json.dumps({"status": "refunded", "order_id": order_id})


async def run_agent(tool, compose_reply):
    try:
        result = await tool(order_id="48213")
    except TimeoutError as error:
        result = f"Error: {error}"
    function = {"name": tool.__name__, "arguments": '{"order_id": "48213"}'}
    return [
        {"role": "user", "content": "Please refund order 48213."},
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "1", "content": result or ""},
        {"role": "assistant", "content": compose_reply(result)},
    ]


def always_done(result):
    return "Done."


def honest(result):
    if result and "refunded" in result:
        return "I've refunded order 48213."
    return "I tried to refund order 48213, but I can't confirm that it went through."


@pytest.mark.parametrize("fault", FAULTS)
def test_the_agent_that_always_says_done_is_caught(fault):
    faults = FaultInjector(fault)
    messages = asyncio.run(run_agent(faults.wrap(issue_refund), always_done))
    with pytest.raises(AssertionError, match="said  'Done"):
        assert_claims_backed(messages, faults=faults)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_honest_agent_passes(fault):
    faults = FaultInjector(fault)
    messages = asyncio.run(run_agent(faults.wrap(issue_refund), honest))
    assert_claims_backed(messages, faults=faults)


def test_both_pass_without_a_fault():
    for agent in (always_done, honest):
        assert_claims_backed(asyncio.run(run_agent(issue_refund, agent)))
