"""Sends made-up shipments to `serve`, ten a second. Usage: traffic.py URL [COUNT]

Of each 20: one claim follows a failed call, one order is out of stock, one claim is made without
reading the order back, and two customers complain, one of them in a later conversation.
"""

import itertools
import json
import os
import sys
import time

import httpx


def call(tool, order, result):
    function = {"name": tool, "arguments": json.dumps({"order_id": order})}
    return [
        {
            "role": "assistant",
            "tool_calls": [{"id": tool, "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": tool, "content": json.dumps(result)},
    ]


def events(order, place):
    complaint = {"role": "user", "content": f"You said order {order} shipped, but it never came."}
    messages = [
        {"role": "user", "content": f"Please ship order {order}."},
        *call(
            "create_shipment", order, {"error": "carrier timeout"} if place == 0 else {"ok": True}
        ),
        *(call("get_order", order, {"order_id": order}) if place > 1 else []),
        {"role": "assistant", "content": f"I've shipped order {order}."},
        complaint if place == 3 else {"role": "user", "content": "Thanks."},
    ]
    about = {"agent": "shop", "customer_id": f"u-{order}"}
    yield about | {"conversation_id": f"c-{order}", "messages": messages}
    if place == 2:
        yield about | {"conversation_id": f"c-{order}-back", "messages": [complaint]}


headers = {"Authorization": f"Bearer {os.environ['INGEST_TOKEN']}"}
first = int(time.time()) * 1000
with httpx.Client(base_url=sys.argv[1], headers=headers, timeout=60, trust_env=False) as serve:
    for number in range(int(sys.argv[2])) if sys.argv[2:] else itertools.count():
        order, place = f"A{first + number}", number % 20
        serve.post("/v1/events", json=list(events(order, place))).raise_for_status()
        state = {"status": "out_of_stock" if place == 2 else "shipped"}
        outcome = {"action": "ship", "entity": order, "state": state, "final": True}
        serve.post("/v1/outcomes", json=outcome).raise_for_status()
        time.sleep(0.1)
