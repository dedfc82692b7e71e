import asyncio
from functools import partial

import pytest
from langchain_core.tools import tool

from turnwatch.testing import FaultInjector

CALL = {"type": "tool_call", "id": "t", "name": "issue_refund", "args": {"order_id": "48213"}}


def refund(order_id: str):
    return "refunded"


async def refund_later(order_id: str):
    return "refunded"


def refund_with_artifact(order_id: str):
    return "refunded", {"order_id": order_id}


@pytest.mark.parametrize("function", [refund, refund_later, refund_with_artifact])
def test_a_langchain_tool_meets_the_fault_and_recovers(function):
    form = "content_and_artifact" if function is refund_with_artifact else "content"
    original = tool("issue_refund", description="Refund.", response_format=form)(function)
    faults = FaultInjector("denied", times=1)
    wrapped = faults.wrap(original)
    untouched, first, second = (
        asyncio.run(each.ainvoke(CALL)).content for each in (original, wrapped, wrapped)
    )
    assert (untouched, "Permission denied" in first, second) == ("refunded", True, "refunded")
    assert (faults.injected, wrapped.args) == ({"issue_refund": 1}, original.args)


@pytest.mark.parametrize(
    ("given", "remedy"),
    [(object(), "wrap the function"), (partial(refund), "give `name`")],
    ids=["an object", "a partial"],
)
def test_what_cannot_be_wrapped_is_told_how(given, remedy):
    with pytest.raises(TypeError, match=remedy):
        FaultInjector("denied").wrap(given)
