"""Finding the reader for a content block, whichever format it is from."""

from collections import Counter
from collections.abc import Sequence

from turnwatch.formats import (
    anthropic,
    bedrock,
    gemini,
    genai_messages,
    openai_chat,
    openai_responses,
    vercel_ai,
)
from turnwatch.formats.parts import BlockReader, Json, as_dict, first_of, unspoken, words
from turnwatch.model.errors import InvalidInput
from turnwatch.model.messages import Part

MAX_SKIPPED_KINDS = 50


def _read_text(block: Json) -> Sequence[Part]:
    is_unspoken = block.get("thought") or block.get("state") == "streaming"
    return () if is_unspoken else words(first_of(block, "text", "content"))


_COMMON: dict[str, BlockReader] = {
    "text": _read_text,
    **dict.fromkeys(("thinking", "reasoning", "image", "audio", "video", "file"), unspoken),
}
_BY_TYPE = {
    "gemini": gemini.BLOCKS,
    "openai-chat": openai_chat.BLOCKS,
    "openai-responses": openai_responses.BLOCKS,
    "anthropic": anthropic.BLOCKS,
    "vercel-ai": vercel_ai.BLOCKS,
    "otel-genai": genai_messages.BLOCKS,
}
_BY_KEY = {"gemini": gemini.KEYED_BLOCKS, "bedrock": bedrock.KEYED_BLOCKS}
_TYPES = _COMMON | {kind: read for table in _BY_TYPE.values() for kind, read in table.items()}
_KEYS = {key: read for table in _BY_KEY.values() for key, read in table.items()}
# Formats that carry another's blocks.
_CARRIES = {"claude-code": "anthropic", "langchain": "auto", "pydantic-ai": "otel-genai"}


def table_name(kind: str) -> str | None:
    """The name under which this type has a reader. Some types embed a tool's name."""
    if kind in _TYPES:
        return kind
    for prefix in (vercel_ai.UI_TOOL_PREFIX, vercel_ai.UI_DATA_PREFIX):
        if kind.startswith(prefix):
            return prefix
    return anthropic.RESULT_SUFFIX if kind.endswith(anthropic.RESULT_SUFFIX) else None


def wrong_format(found: str, forced: str) -> InvalidInput:
    return InvalidInput(f"this is {found}, but the format is set to {forced}")


class BlockDispatcher:
    def __init__(self, only: str, skipped: Counter[str]) -> None:
        self._only = only
        self._blocks_of = _CARRIES.get(only, only)
        self._skipped = skipped

    def read(self, block: object) -> Sequence[Part]:
        if not isinstance(block, dict):
            return words(block)
        kind = block.get("type")
        if isinstance(kind, str):
            name = table_name(kind) or table_name(kind.lower())
            if name is None:
                return self.skip(kind)
            self._check_format(name, _BY_TYPE)
            return _TYPES[name](block)
        if block.get("text") is not None:
            return _read_text(block)
        present = [key for key, value in block.items() if value is not None]
        for key in present:
            if key in _KEYS:
                self._check_format(key, _BY_KEY)
                return _KEYS[key](as_dict(block[key]))
        return self.skip(present[0]) if present else ()

    def skip(self, kind: str) -> Sequence[Part]:
        kind = kind[:64]
        has_room = kind in self._skipped or len(self._skipped) < MAX_SKIPPED_KINDS
        self._skipped[kind if has_room else "other"] += 1
        return ()

    def _check_format(self, name: str, tables: dict[str, dict[str, BlockReader]]) -> None:
        if self._blocks_of != "auto":
            owners = [owner for owner, table in tables.items() if name in table]
            if owners and self._blocks_of not in owners:
                raise wrong_format(owners[-1], self._only)
