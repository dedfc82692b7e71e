"""Bedrock Converse, whose blocks have no `type`: their key decides."""

from collections.abc import Sequence

from turnwatch.formats.parts import (
    BlockReader,
    Json,
    as_dict,
    as_list,
    as_text,
    call,
    unspoken,
    words,
)
from turnwatch.formats.results import flag_of, result
from turnwatch.model.messages import Part


def _read_call(use: Json) -> Sequence[Part]:
    return [call(use.get("name"), use.get("input"), use.get("toolUseId"))]


def _read_result(answer: Json) -> Sequence[Part]:
    return [result(answer.get("content"), answer.get("toolUseId"), flag=flag_of(answer))]


def _read_cited(cited: Json) -> Sequence[Part]:
    pieces = (as_text(as_dict(piece).get("text")) for piece in as_list(cited.get("content")))
    return words("".join(pieces))


KEYED_BLOCKS: dict[str, BlockReader] = {
    "toolUse": _read_call,
    "toolResult": _read_result,
    "citationsContent": _read_cited,
    "guardContent": lambda guarded: words(as_dict(guarded.get("text")).get("text")),
    **dict.fromkeys(("reasoningContent", "cachePoint"), unspoken),
    **dict.fromkeys(("image", "document", "video", "audio", "searchResult"), unspoken),
}
