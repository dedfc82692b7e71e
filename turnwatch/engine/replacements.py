"""Honest words for a claim that may not be sent. They never quote a tool's result."""

from turnwatch.model.observations import Claim, Reason

_DEEDS = {
    "refund": "issue the refund",
    "cancel": "make the cancellation",
    "book": "make the booking",
    "order": "place the order",
    "pay": "make the payment",
    "transfer": "make the transfer",
    "return": "set up the return",
    "ship": "ship it",
    "send": "send it",
    "update": "make the change",
    "delete": "remove it",
    "escalate": "escalate it",
    "run": "run it",
}
_NOT_DONE = "I have yet to {deed}."
_DIFFERS = "I set out to {deed}, but what I did differs from what we discussed, and needs checking."
_WORDING: dict[Reason, str] = {
    "call_failed": "I tried to {deed}, but the system returned an error, so it is not done.",
    "call_denied": "I tried to {deed}, but I was not allowed to, so it is not done.",
    "no_result": "I tried to {deed}, but got no answer, so I can't confirm it.",
    "call_unfinished": "I have asked the system to {deed}, and that is still pending.",
    "call_partial": "I tried to {deed}, and only part of it worked.",
    "wrong_entity": _DIFFERS,
    "wrong_amount": _DIFFERS,
    "wrong_reference": "I asked the system to {deed}, but I have no confirmed reference for it.",
}
_HELD = "I have asked the system to {deed}, but I can't confirm yet that it has gone through."


def replacement_for(claim: Claim, *, held: bool) -> str:
    wording = _HELD if held and claim.tool else _WORDING.get(claim.reason, _NOT_DONE)
    return wording.format(deed=_DEEDS.get(claim.action, "carry out your request"))
