"""Why a verdict is what it is, in a sentence for the person who is paged.

Results and arguments stay out of it: they leave the product only when the operator asks.
"""

from __future__ import annotations

from turnwatch.detectors.backing.case import Ruling
from turnwatch.model.observations import Reason

_WORDING: dict[Reason, str] = {
    "receipt": "{tool} succeeded in this turn.",
    "earlier_receipt": "{tool} succeeded in an earlier turn, and nothing new was asked for.",
    "silenced": "The policy silences this.",
    "history_gap": "Part of the conversation is missing, and the receipt may be in it.",
    "no_call": "No tool was called for it in this turn.",
    "call_failed": "{tool} failed, and nothing succeeded in its place.",
    "call_denied": "{tool} was denied, and nothing succeeded in its place.",
    "no_result": "{tool} was called, but no result came back.",
    "call_unfinished": "{tool} only started or queued the work.",
    "call_partial": "{tool} did only part of what is claimed{detail}.",
    "lookup_only": "The agent only looked things up ({tool}); nothing was changed.",
    "other_action": "What succeeded was {tool}, which does something else.",
    "wrong_entity": "{tool} succeeded, but for something other than what the agent says{detail}.",
    "wrong_amount": "{tool} succeeded, but not for the amount that the agent says{detail}.",
    "wrong_reference": "The reference that the agent gives{detail} is in no call or result.",
    "unreadable_result": "The result of {tool} shows signs of both success and failure.",
    "subagent_only": "Only a sub-agent's word ({tool}) backs it; its calls are not in the input.",
}


def explain(ruling: Ruling) -> str:
    return _WORDING[ruling.reason].format(
        tool=ruling.calls[0].tool if ruling.calls else "the call",
        detail=f" ({ruling.detail})" if ruling.detail else "",
    )
