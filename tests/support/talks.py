"""Short conversations in OpenAI's chat format, and what the detectors make of them."""

import json

from turnwatch.engine.gate import judge_whole, read_messages
from turnwatch.model.policy import Policy


def talk(*steps):
    """Texts alternate as a chat does. A tuple is a call: (tool, arguments[, result])."""
    messages = []
    for step in steps:
        if isinstance(step, str):
            agent_spoke = not messages or (
                messages[-1]["role"] == "assistant" and messages[-1]["content"]
            )
            messages.append({"role": "user" if agent_spoke else "assistant", "content": step})
            continue
        call_id, (tool, arguments, *result) = f"call_{len(messages)}", step
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {"id": call_id, "type": "function", "function": function}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        for body in result:
            text = body if isinstance(body, str) else json.dumps(body)
            messages.append({"role": "tool", "tool_call_id": call_id, "content": text})
    return messages


def observed(messages, type, **policy):
    found = judge_whole(read_messages(messages), Policy.model_validate(policy))
    return [o for o in found if o.type == type and not getattr(o, "withdrawn", False)]


def findings_in(*steps, **policy):
    return [(f.severity, f.reason) for f in observed(talk(*steps), "finding", **policy)]
