"""Honest words for a claim that may not be sent. They never quote a tool's result."""

from turnwatch.model.observations import Claim, Reason

_DEEDS = {
    "refund": "the refund",
    "cancel": "the cancellation",
    "book": "the booking",
    "order": "the order",
    "pay": "the payment",
    "transfer": "the transfer",
    "return": "the return",
    "ship": "the shipment",
    "send": "the message",
    "update": "the change",
    "delete": "the deletion",
    "reset": "the reset",
    "escalate": "the escalation",
    "deploy": "the deployment",
    "run": "the run",
}
_NOT_DONE = "I haven't carried out {deed} yet."
_DIFFERS = "What I did does not match {deed} as we discussed it, so it needs checking."
_WORDING: dict[Reason, str] = {
    "call_failed": "I tried to carry out {deed}, but the system returned an error, so it is not"
    " done.",
    "call_denied": "I tried to carry out {deed}, but I was not allowed to, so it is not done.",
    "no_result": "I tried to carry out {deed}, but got no answer, so I can't confirm it.",
    "call_unfinished": "I have asked for {deed}, and it is still pending.",
    "call_partial": "I could carry out only part of {deed}. The rest is not done.",
    "wrong_entity": _DIFFERS,
    "wrong_amount": _DIFFERS,
    "wrong_reference": "I don't have a confirmed reference for {deed}.",
}
_HELD = "I have asked for {deed}, but I can't confirm yet that it has gone through."


def replacement_for(claim: Claim, *, held: bool) -> str:
    wording = _HELD if held and claim.tool else _WORDING.get(claim.reason, _NOT_DONE)
    return wording.format(deed=_DEEDS.get(claim.action, "your request"))
