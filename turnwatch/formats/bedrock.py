"""Bedrock Converse, whose blocks have no `type`: their key decides."""

from collections.abc import Sequence

from turnwatch.formats.parts import BlockReader, Json, as_dict, call, unspoken, words
from turnwatch.formats.results import flag_of, result
from turnwatch.model.messages import Part


def _read_call(use: Json) -> Sequence[Part]:
    return [call(use.get("name"), use.get("input"), use.get("toolUseId"))]


def _read_result(answer: Json) -> Sequence[Part]:
    return [result(answer.get("content"), answer.get("toolUseId"), flag=flag_of(answer))]


KEYED_BLOCKS: dict[str, BlockReader] = {
    "toolUse": _read_call,
    "toolResult": _read_result,
    "guardContent": lambda guarded: words(as_dict(guarded.get("text")).get("text")),
    **dict.fromkeys(("reasoningContent", "image", "document", "video", "cachePoint"), unspoken),
}
