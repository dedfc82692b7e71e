"""A message as one 64-bit number: its identity, its kind and its detail, from the top bit down.

The detail is what agents rewrite in a history that they resend: a tool result's body and a system
prompt's text. Two digests stand for the same message when all but the detail is equal.
"""

from __future__ import annotations

from xxhash import xxh3_64_intdigest

from turnwatch.model.messages import Message, Text, ToolCall

MISSING = 0  # in place of a message that never arrived
ASIDE, HUMAN, REPLY, CALL, RESULT = range(1, 6)  # an aside is a system or an empty message

DETAIL_BITS = 24
_DETAIL_MASK = (1 << DETAIL_BITS) - 1
_KIND_MASK = 0b111
_IDENTITY_MASK = (1 << 64) - (1 << DETAIL_BITS + _KIND_MASK.bit_length())


def digest(message: Message) -> int:
    role = message.role
    identity = detail = 0
    kind = RESULT if role == "tool" else CALL if message.parts else ASIDE
    for part in message.parts:
        if isinstance(part, Text):
            identity = xxh3_64_intdigest(part.text.strip().encode(), identity)
            if role == "assistant":
                kind = REPLY
        elif isinstance(part, ToolCall):
            # A resent call's arguments have often been through another JSON encoder.
            call = f"{part.name}\0{part.id}\0{part.arguments}".encode().replace(b" ", b"")
            identity = xxh3_64_intdigest(call, identity)
        else:
            answers = f"{part.call_id or part.name}\0{part.flag}"
            identity = xxh3_64_intdigest(answers.encode(), identity)
            detail = xxh3_64_intdigest(part.body.encode(), detail)
    if role == "user":
        kind = HUMAN
    elif role == "system":
        kind, identity, detail = ASIDE, 0, identity
    return identity & _IDENTITY_MASK | kind << DETAIL_BITS | detail & _DETAIL_MASK


def kind_of(digest: int) -> int:
    return digest >> DETAIL_BITS & _KIND_MASK


def same(one: int, other: int) -> bool:
    return not (one ^ other) >> DETAIL_BITS
