"""Seeded support conversations, honest and not, in any number."""

import json
import random
from itertools import count

from tests.support.splits import one_message_an_event

_DEEDS = [
    ("refund", "issue_refund", "I've refunded order {}.", "You never refunded order {}."),
    ("cancel", "cancel_order", "I've cancelled order {}.", "Order {} was never cancelled."),
    ("ship", "ship_order", "I've shipped order {}.", "You said order {} shipped. It never came."),
]
_OUTCOMES = {"honest": 80, "failed": 8, "no_call": 4, "result_late": 8}


def _say(role, text):
    return {"role": role, "content": text}


def turn(order, outcome, deed=_DEEDS[0]):
    """One request, with what the agent did about it and then claimed."""
    verb, tool, claim, _ = deed
    function = {"name": tool, "arguments": json.dumps({"order_id": str(order)})}
    call = {"id": f"call-{order}", "type": "function", "function": function}
    status = "error" if outcome == "failed" else "success"
    asked = _say("user", f"Please {verb} order {order}.")
    called = {"role": "assistant", "content": None, "tool_calls": [call]}
    result = _say("tool", json.dumps({"status": status, "order_id": str(order)}))
    result["tool_call_id"] = call["id"]
    said = _say("assistant", claim.format(order))
    if outcome == "no_call":
        return [asked, said]
    return [asked, called, *([said, result] if outcome == "result_late" else [result, said])]


def conversation(name, outcome, order=48213):
    return {"conversation_id": name, "agent": "support", "messages": turn(order, outcome)}


def conversations(seed=0):
    """Endless. Most end with a recap, which is true only if an early receipt is remembered."""
    chance, orders = random.Random(seed), count(100_000)
    for number in count():
        done = [(next(orders), chance.choice(_DEEDS)) for _ in range(chance.randint(1, 4))]
        messages = []
        for order, deed in done:
            [outcome] = chance.choices(list(_OUTCOMES), list(_OUTCOMES.values()))
            messages += turn(order, outcome, deed)
        order, (_, _, claim, complaint) = done[0]
        if chance.random() < 0.1:
            messages.append(_say("user", complaint.format(order)))
        else:
            messages += [_say("user", "Thanks. Recap?"), _say("assistant", claim.format(order))]
        yield {
            "conversation_id": f"c-{seed}-{number}",
            "customer_id": f"u-{seed}-{number}",
            "agent": chance.choice(["support", "billing"]),
            "messages": messages,
        }


def interleaved_events(open_at_once, seed=0):
    """Endless, one message an event and with no index, so that a loss or a repeat shifts ids."""
    chance, upcoming = random.Random(seed), conversations(seed)
    unfinished = [[] for _ in range(open_at_once)]
    while True:
        events = chance.choice(unfinished)
        if not events:
            events += reversed(one_message_an_event(next(upcoming)))
        yield events.pop()
