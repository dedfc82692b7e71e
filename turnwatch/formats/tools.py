"""Tool definitions, in any provider's spelling."""

from collections.abc import Iterator

from turnwatch.formats.parts import Json, as_dict, as_list, as_text, first_of
from turnwatch.model.events import MAX_ID_LENGTH
from turnwatch.model.messages import ToolSpec

MAX_DESCRIPTION_LENGTH = 1000


def read_tools(definitions: object) -> list[ToolSpec]:
    """Read a list of definitions, or an object of them by name. One with no name is left out."""
    return [
        ToolSpec(
            as_text(tool["name"])[:MAX_ID_LENGTH],
            as_text(tool.get("description"))[:MAX_DESCRIPTION_LENGTH],
            _is_read_only(tool),
        )
        for tool in _flatten(definitions)
        if tool.get("name")
    ]


def _flatten(definitions: object) -> Iterator[Json]:
    if isinstance(definitions, dict):
        by_name = [{"name": name, **as_dict(tool)} for name, tool in definitions.items()]
        definitions = definitions.get("tools", by_name)
    for entry in map(as_dict, as_list(definitions)):
        if group := first_of(entry, "functionDeclarations", "function_declarations", "tools"):
            yield from _flatten(group)
        else:
            yield entry | as_dict(first_of(entry, "function", "custom", "toolSpec"))


def _is_read_only(tool: Json) -> bool | None:
    hints = as_dict(first_of(tool, "annotations", "metadata"))
    read_only = first_of(hints, "readOnlyHint", "read_only_hint", "read_only")
    if isinstance(read_only, bool):
        return read_only
    return False if first_of(hints, "destructiveHint", "destructive_hint") is True else None
