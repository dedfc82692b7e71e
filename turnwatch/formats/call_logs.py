"""Telling which logged model calls are one conversation, where the log does not say."""

from collections import OrderedDict
from collections.abc import Iterable

from xxhash import xxh3_64_intdigest

from turnwatch.formats.bodies import previous_response_id, response_id
from turnwatch.formats.parts import Json
from turnwatch.model.messages import Message, Text, ToolCall

_OPEN_CHAINS = 100_000


class CallChains:
    """A call continues the one whose answer ends its history, or whose id it points to.

    An answer is continued once, so two people who open with the same words stay apart.
    """

    def __init__(self) -> None:
        self._conversations: OrderedDict[object, str] = OrderedDict()

    def conversation_of(self, call: Json, messages: list[Message], own_id: str) -> str:
        *earlier, answer = _after_each_answer(messages)
        links = [previous_response_id(call), *reversed(earlier)]
        found = (self._conversations.pop(link) for link in links if link in self._conversations)
        conversation = next(found, own_id)
        for link in filter(None, (answer, response_id(call))):
            self._conversations[link] = conversation
        while len(self._conversations) > _OPEN_CHAINS:
            self._conversations.popitem(last=False)
        return conversation


def _after_each_answer(messages: Iterable[Message]) -> list[int]:
    """A running digest of words and calls. Instructions and results may change when resent."""
    running, digests = 0, [0]
    for message in messages:
        for part in message.parts if message.role != "system" else ():
            if isinstance(part, Text | ToolCall):
                said = part.text.strip() if isinstance(part, Text) else part.name + part.id
                running = xxh3_64_intdigest(said.encode(), running)
        if message.role == "assistant":
            digests.append(running)
    return digests
