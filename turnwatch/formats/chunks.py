"""Putting a streamed message together from the neighbouring items that share its id."""

from itertools import groupby
from typing import Any

from turnwatch.formats import langchain, vercel_ai

_PLACEHOLDER = {"role": "assistant", "content": None}


def chunk_id(item: object) -> object:
    """None unless the item may be one of several that make up a message."""
    if type(item) is not dict:
        return None
    return langchain.chunk_id(item) or vercel_ai.chunk_id(item) or None


def merge_chunks(items: list[Any]) -> list[Any]:
    """The whole message takes its last chunk's position, and the others stay as empty ones."""
    merged: list[Any] = []
    for shared_id, group in groupby(items, chunk_id):
        run = list(group)
        if shared_id is None or len(run) == 1:
            merged += run
        else:
            source = langchain if langchain.chunk_id(run[-1]) else vercel_ai
            merged += [*[_PLACEHOLDER] * (len(run) - 1), source.merge_chunks(run)]
    return merged
