"""How much was read, for the summary and the traffic metrics."""

from msgspec import Struct


class Counts(Struct):
    conversations: int = 0
    messages: int = 0
    assistant_texts: int = 0
    tool_calls: int = 0
    failed_tool_results: int = 0
