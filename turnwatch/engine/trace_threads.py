"""One agent's line of messages within a trace, as its chat and tool spans each tell it."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

from msgspec.structs import replace

from turnwatch.engine.part_keys import answered_by, call_key, reports_failure, text_key
from turnwatch.model.messages import Message, Part, Role, Text, ToolCall, ToolResult


@dataclass(eq=False)
class Exchange:
    """A call and its result. Both are in the transcript already, and are completed in place."""

    call: ToolCall
    key: int
    thread: Thread
    made: float  # the start of the span that told of it first
    from_history: bool = False
    result: ToolResult | None = None
    shown: bool = False  # a later chat span holds the result


def holds_history(inputs: list[Message]) -> bool:
    return any(message.role == "assistant" for message in inputs)


class Transcript:
    """The messages of all of a trace's threads, in the order in which they happened."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.unexecuted: dict[str, list[Exchange]] = defaultdict(list)  # by tool
        self.unannounced: dict[int, list[Exchange]] = defaultdict(list)  # known by tool span only


class Thread:
    def __init__(self, transcript: Transcript, *, from_subagent: bool) -> None:
        self.from_subagent = from_subagent
        self.waiting: list[Exchange] = []  # calls whose result the model has not been shown
        self.prompts: set[int] = set()
        self.call_ids: set[str] = set()
        self._transcript = transcript
        self._texts: Counter[int] = Counter()
        self._calls: dict[int, list[Exchange]] = defaultdict(list)
        self._opening: list[Message] = []
        self._repeats_history = False
        self._replied = False
        self._sent: list[Message] = []
        self._sent_counts: Counter[int] = Counter()

    def read_inputs(self, inputs: list[Message], start: float, *, by_human: bool) -> None:
        """Add what the model was sent, but for what it was sent or has answered before."""
        unread = inputs[len(self._sent) :]
        if inputs[: len(self._sent)] != self._sent:
            unread, self._sent_counts = inputs, Counter()
        self._repeats_history |= holds_history(inputs)
        if self._replied and not self._repeats_history and inputs[-1:] != self._opening:
            # Each request holds only what is new, and people do say "yes" twice.
            unread, self._sent_counts = inputs, self._texts.copy()
        self._sent, self._opening = inputs, self._opening or inputs[-1:]
        repeated: list[Exchange] = []
        for message in unread:
            new: list[Part] = []
            for part in message.parts:
                if isinstance(part, ToolResult):
                    self._show(part, repeated)
                    continue
                key = text_key(message, part) if isinstance(part, Text) else call_key(part)
                self._sent_counts[key] += 1
                if isinstance(part, ToolCall):
                    repeated.append(self._repeat_call(part, key, start, new))
                elif self._sent_counts[key] > self._texts[key]:
                    self._texts[key] += 1
                    new.append(part)
                    if message.role == "user":
                        self.prompts.add(key)
            role = "system" if message.role == "user" and not by_human else message.role
            self._append(role, new, refused=message.refused)

    def read_outputs(self, outputs: list[Message], start: float) -> None:
        self._replied = bool(outputs) and all(isinstance(p, Text) for p in outputs[-1].parts)
        for message in outputs:
            new: list[Part] = []
            for part in message.parts:
                if isinstance(part, ToolCall):
                    self._announce(part, call_key(part), start, new)
                    continue
                if isinstance(part, Text):
                    self._texts[text_key(message, part)] += 1
                    new.append(part)
                    continue
                # The provider ran the tool itself, so the order within the answer matters.
                self._append(message.role, new)
                new = []
                self._show(part, [])
            self._append(message.role, new, refused=message.refused)

    def add_executed_call(self, call: ToolCall, start: float) -> Exchange:
        """For a tool span that no chat span has asked for."""
        exchange = Exchange(replace(call), call_key(call), self, start)
        self._append("assistant", [exchange.call])
        self._transcript.unannounced[exchange.key].append(exchange)
        return exchange

    def answer(self, exchange: Exchange, result: ToolResult, *, shown: bool) -> None:
        """The body is what the model saw, unless only the tool's span knows of a failure."""
        known = exchange.result
        if known is None:
            exchange.result = replace(result, call_id=exchange.call.id, name=exchange.call.name)
            self._append("tool", [exchange.result])
        else:
            seen, traced = (result, known) if shown else (known, result)
            hidden = reports_failure(traced) and not reports_failure(seen)
            truth = traced if hidden or not seen.body else seen
            known.body, known.flag = truth.body or seen.body, truth.flag
        exchange.shown |= shown

    def _repeat_call(self, call: ToolCall, key: int, start: float, new: list[Part]) -> Exchange:
        # Once history is trimmed, counting alone would take a retry for the first try.
        same = [known for known in self.waiting if call.id and known.call.id == call.id]
        if same and same[0].key == key:
            return same[0]
        if self._sent_counts[key] <= len(self._calls[key]):
            return self._calls[key][self._sent_counts[key] - 1]
        exchange = self._announce(call, key, start, new)
        exchange.from_history = True
        return exchange

    def _announce(self, call: ToolCall, key: int, start: float, new: list[Part]) -> Exchange:
        if executed := self._transcript.unannounced.get(key):
            exchange = executed.pop(0)
        else:
            exchange = Exchange(replace(call), key, self, start)
            self._transcript.unexecuted[call.name].append(exchange)
            new.append(exchange.call)
        self._calls[key].append(exchange)
        self.waiting.append(exchange)
        self.call_ids.add(call.id)
        return exchange

    def _show(self, result: ToolResult, repeated: list[Exchange]) -> None:
        exchange = answered_by(result, repeated) or answered_by(result, self.waiting)
        if exchange is None:
            self._show_without_call(result)
            return
        if exchange in repeated:
            repeated.remove(exchange)
        if exchange.shown:
            return
        self.waiting.remove(exchange)
        if exchange.from_history and exchange.result is None:
            exchange.call.id = result.call_id or exchange.call.id
        self.answer(exchange, result, shown=True)

    def _show_without_call(self, result: ToolResult) -> None:
        if result.call_id and result.call_id in self.call_ids:
            return
        self.call_ids.add(result.call_id)
        executed = [e for same in self._transcript.unannounced.values() for e in same]
        if exchange := answered_by(result, executed):
            self._transcript.unannounced[exchange.key].remove(exchange)
            self.answer(exchange, result, shown=True)
        else:
            self._append("tool", [result])

    def _append(self, role: Role, parts: list[Part], *, refused: bool = False) -> None:
        if parts or (refused and role == "assistant"):
            self._transcript.messages.append(Message(role, parts, refused, self.from_subagent))
