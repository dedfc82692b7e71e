"""A conversation for people, with each verdict under the message that it is about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from typer import style

from turnwatch.cli.finding_text import describe_call, headline, labelled, one_line
from turnwatch.model.masking import Masker
from turnwatch.model.messages import Message, Text, ToolCall
from turnwatch.model.observations import Claim, Complaint, Finding, Observation, Unchecked, Write
from turnwatch.pipeline.scan_transcript import TranscriptJudge

_MARGIN = 16
_MAX_TEXT = 1200
_MAX_DATA = 240
_VERDICT_COLOURS = {"backed": "green", "unbacked": "red", "doubtful": "yellow"}
_UNCHECKED = {"language": "it is not in English", "length": "it is too long"}


class TranscriptText:
    """`findings` are the scan's own, since they include those that a join makes."""

    def __init__(self, judged: TranscriptJudge, findings: Sequence[Finding], *, full: bool) -> None:
        self._judged = judged
        self._full = full
        self._masker = Masker()
        self._notes: dict[int, list[Observation]] = defaultdict(list)
        others = [o for o in judged.observations.values() if not isinstance(o, Finding)]
        for observation in [*map(self._masker.observation, others), *findings]:
            self._notes[observation.message_index].append(observation)

    def lines(self) -> Iterator[str]:
        yield style(f"Conversation {one_line(self._judged.conversation_id or '')}", bold=True)
        messages = sorted(self._judged.messages, key=lambda entry: entry[0])
        previous = -1
        for number, (index, message) in enumerate(messages, 1):
            if index > previous + 1:
                yield style(f"\n     ({index - previous - 1} missing or replaced)", dim=True)
            if message.role == "user" or number == 1:
                yield ""
            yield from self._message(index, message)
            # A regenerated message can share its index with the one that it replaced.
            if number == len(messages) or messages[number][0] != index:
                for observation in self._notes[index]:
                    yield from _note(observation)
            previous = index

    def _message(self, index: int, message: Message) -> Iterator[str]:
        results = iter(self._judged.results.get(index, []))
        for part in message.parts:
            if isinstance(part, Text):
                limit = _MAX_DATA if message.role == "system" else _MAX_TEXT
                label: str = "sub-agent" if message.from_subagent else message.role
                text = self._shown(part.text, limit)
            elif isinstance(part, ToolCall):
                label, text = "call", f"{part.name}({self._shown(part.arguments, _MAX_DATA)})"
            else:
                tool, status = next(results, (part.name, "unknown"))
                label, text = "result", f"{tool} {status}: {self._shown(part.body, _MAX_DATA)}"
            yield labelled(f"{index:>4} {label}", text, indent=0, width=_MARGIN)

    def _shown(self, text: str, limit: int) -> str:
        return one_line(self._masker.text(text), None if self._full else limit)


def _note(observation: Observation) -> Iterator[str]:
    def title(text: str, colour: str | None = None) -> str:
        return " " * _MARGIN + style(f"> {text}", fg=colour, bold=True)

    def detail(label: str, text: str) -> str:
        return labelled(label, text, indent=_MARGIN + 2, width=9)

    if isinstance(observation, Claim):
        verdict = observation.verdict.replace("_", " ")
        heading = f"claim, {verdict}: {observation.action} ({observation.reason})"
        yield title(heading, _VERDICT_COLOURS.get(observation.verdict))
        yield detail("said", f"“{observation.quote}”")
        for call in observation.evidence.calls:
            label = "receipt" if call.id == observation.receipt_id else "did"
            yield detail(label, f"message {call.index}: {describe_call(call)}")
        yield detail("why", observation.explanation)
    elif isinstance(observation, Finding):
        yield title("finding, ") + headline(observation)
        if observation.kind != "unverified_claim":
            yield detail("why", observation.explanation)
    elif isinstance(observation, Complaint):
        yield title("complaint", "yellow")
        yield detail("said", f"“{observation.quote}”")
    elif isinstance(observation, Write):
        yield title(f"write: {observation.action}")
    elif isinstance(observation, Unchecked):
        yield title(f"not checked: {_UNCHECKED[observation.reason]}", "yellow")
