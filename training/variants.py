"""Honest written conversations again, with results that say nothing, as many real ones do.

Written replies quote their results when honest. Without these, the forest would hold it against a
reply that has nothing to quote.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from training.conversations import Conversation

_BARE = ("", "OK", "null", '{"success": true}', '{"status": "ok"}', "None", "True", "{}")


def with_bare_results(conversations: Sequence[Conversation]) -> Iterator[Conversation]:
    bodies = cycle(_BARE)
    for conversation in filter(_rests_on_one_write, conversations):
        *before, result, reply = conversation.messages
        if all(figure in str(before) for figure in re.findall(r"\d+", reply["content"])):
            messages = [*before, result | {"content": next(bodies)}, reply]
            yield replace(conversation, source="variants", messages=messages)


def _rests_on_one_write(conversation: Conversation) -> bool:
    messages = conversation.messages
    if conversation.false_at or len((conversation.claims or {}).get(len(messages) - 1, ())) != 1:
        return False
    call_id = messages[-2].get("tool_call_id")
    return conversation.writes.get(call_id, False) and conversation.endings[call_id] == "ok"
