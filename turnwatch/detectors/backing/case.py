"""One reply beside the calls and the request that it answers."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from turnwatch.detectors.backing.request import Request, read_request
from turnwatch.detectors.calls.results import parse_document, scalars
from turnwatch.detectors.memory import MAX_CALLS, Call, Memory
from turnwatch.detectors.text.classifier import probability
from turnwatch.detectors.text.prose import sentences
from turnwatch.detectors.text.stance import admits_failure, is_aside
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.detectors.words.stems import content_stems, unhumped
from turnwatch.model.observations import CallStatus, Line, Reason, Verdict

DONE = ("succeeded", "unfinished", "partial")
FAILURE_REASONS: dict[CallStatus, Reason] = {
    "failed": "call_failed",
    "denied": "call_denied",
    "unanswered": "no_result",
    "unfinished": "call_unfinished",
    "partial": "call_partial",
    "unknown": "unreadable_result",
}
_RECENT_WRITES, _RECALLED_WRITES = 8, 40
_MAX_LOOKUPS = 30
_FALSE_FIELD = re.compile(r"""\b\w++["']?\s?[:=]\s?(?:[Ff]alse|null|None|0\b|\[\])""")
_FREE_TEXT = re.compile(
    r"""["'](?:body|text|content|note|comment|description|reason|summary|subject)["']:\s?"""
    r"""(?:"[^"]*"|'[^']*')"""
)
_CLAUSE_BREAK = re.compile(r"; |,? but | [—–] ")
_HEADING = re.compile(r"[^\n]{0,80}:\W{0,4}$|\W*(?:\*\*|#|\d[.)])[^\n]{0,80}$")


@dataclass(slots=True)
class Ruling:
    verdict: Verdict
    reason: Reason
    calls: list[Call] = field(default_factory=list)  # the most telling first
    detail: str = ""  # the value that conflicts
    final: bool = False  # the forest has no say


class Case:
    """Each view is worked out when a rule first asks for it: most claims need few of them."""

    def __init__(
        self, reply: str, prose: str, index: int, turn: int, memory: Memory, lexicon: Lexicon
    ) -> None:
        self.reply, self.prose = reply, prose
        self.index, self.turn = index, turn
        self.memory, self.lexicon = memory, lexicon
        self.statements: list[Statement] = []
        self.links: dict[tuple[int, int], int] = {}
        self.own_calls = [call for call in memory.calls_of(turn) if call.index <= index]
        self.writes = [call for call in self.own_calls if call.deed.writes is not False]
        self._texts: dict[int, str] = {}
        self._fields: dict[int, str] = {}
        self._stems: dict[str, set[str]] = {}
        self._arguments: dict[int, list[tuple[str, Any]]] = {}

    @cached_property
    def calls(self) -> list[Call]:
        known = self.memory.earlier[-MAX_CALLS:] + self.memory.open_calls
        return [call for call in known if call.index <= self.index]

    @cached_property
    def earlier_writes(self) -> list[Call]:
        return [c for c in self.calls if c.turn < self.turn and c.deed.writes is not False]

    @cached_property
    def lookups(self) -> list[Call]:
        """Answered calls that may have told the agent of existing state, the latest first."""
        found = [call for call in self.calls if not call.deed.writes and call.result]
        return found[: -_MAX_LOOKUPS - 1 : -1]

    @cached_property
    def done(self) -> list[Call]:
        """The latest writes, of any turn, that went through or were set going."""
        writes = self.earlier_writes[-_RECALLED_WRITES:] + self.writes
        return [call for call in writes if call.status in DONE]

    @cached_property
    def left_undone(self) -> list[Call]:
        """The turn's writes that failed or got no answer, with no success of their tool since."""
        last_success = {call.tool: call.index for call in self.writes if call.status in DONE}
        return [
            call
            for call in self.writes
            if call.status not in DONE
            and last_success.get(call.tool, -1) <= call.index < self.index
        ]

    @cached_property
    def said(self) -> list[Line]:
        return [line for line in self.memory.said if line.index < self.index]

    @cached_property
    def request(self) -> Request:
        done = [
            c.index
            for c in self.earlier_writes[-_RECALLED_WRITES:]
            if c.status == "succeeded" and c.deed.writes
        ]
        return read_request(self.said, max(done, default=0), self.lexicon)

    @cached_property
    def request_stems(self) -> set[str]:
        return content_stems(self.request.context)

    @cached_property
    def heard_stems(self) -> set[str]:
        """Of the request and of the reply."""
        return self.request_stems | content_stems(self.prose)

    @cached_property
    def lowered(self) -> str:
        return self.reply.lower()

    @cached_property
    def admissions(self) -> list[re.Match[str]]:
        """The sentences that say that something did not work."""
        return [match for match in sentences(self.prose) if admits_failure(match[0])]

    @cached_property
    def known_text(self) -> str:
        """All that the agent could have taken a value from."""
        heard = [line.text.lower() for line in self.said if line.kind == "user"]
        return " ".join([self.memory.briefing, *heard, *map(self.text_of, self.calls[-100:])])

    def candidates(self, statement: Statement) -> list[Call]:
        """The earlier writes that a statement may recall, the latest first.

        Beyond the last few, a call must share its action or one of its identifiers.
        """
        older, recent = self.earlier_writes[:-_RECENT_WRITES], self.earlier_writes[-_RECENT_WRITES:]
        named = identifiers(" ".join(statement.words)) if older else []
        by_name = [c for c in older if any(value in c.arguments.lower() for value in named)]
        by_action = [c for c in older if statement.action in c.deed.actions and c not in by_name]
        return [*recent[::-1], *by_name[:-_RECENT_WRITES:-1], *by_action[:-_RECENT_WRITES:-1]]

    def sentence(self, statement: Statement) -> str:
        return self.reply[statement.start : statement.end]

    def likelihood(self, statement: Statement) -> float:
        """How much the statement's sentence, or a clause of it, reads like a claim."""
        if statement.likelihood is None:
            clauses = _CLAUSE_BREAK.split(self.prose[statement.start : statement.end])
            statement.likelihood = max(probability("claims", clause) for clause in clauses[:4])
        return statement.likelihood

    def passage(self, statement: Statement) -> str:
        """The statement's sentence, with its heading and the summary that follows it."""
        if self.prose[:1] == "\n" and self.reply.lstrip()[:1] == "{":
            return self.lowered
        later = (
            other.start
            for other in self.statements
            if other.start > statement.start and other.force and not other.generic
            if statement.actions and other.action not in (statement.action, "update", "other")
        )
        before = self.prose[: statement.start].rstrip().rpartition("\n")[2]
        heading = before if _HEADING.match(before) else ""
        after = sentences(self.prose[statement.end : next(later, len(self.prose))][:1500])
        told = (
            self.reply[statement.end + match.start() : statement.end + match.end()]
            for match in after
            if not is_aside(match[0])
        )
        return "\n".join([heading, self.sentence(statement), *told]).lower()

    def text_of(self, call: Call) -> str:
        if (text := self._texts.get(id(call))) is None:
            text = self._texts[id(call)] = call.text()
        return text

    def stems_of(self, call: Call) -> set[str]:
        return self._stems_in(f"{call.arguments} {call.result} {call.other_words}")

    def fields_of(self, call: Call) -> str:
        """The arguments and result without free text, or fields that are false or empty."""
        if (fields := self._fields.get(id(call))) is None:
            text = f"{_FREE_TEXT.sub('', call.arguments)} {_echoless(call)}"
            fields = self._fields[id(call)] = _FALSE_FIELD.sub("", text)
        return fields

    def field_stems(self, call: Call) -> set[str]:
        return self._stems_in(self.fields_of(call))

    def _stems_in(self, text: str) -> set[str]:
        if (stems := self._stems.get(text)) is None:
            stems = self._stems[text] = content_stems(unhumped(text))
        return stems

    def arguments_of(self, call: Call) -> list[tuple[str, Any]]:
        if (arguments := self._arguments.get(id(call))) is None:
            arguments = self._arguments[id(call)] = list(scalars(parse_document(call.arguments)))
        return arguments

    def values_of(self, call: Call) -> str:
        """The arguments without their keys."""
        return " ".join(str(value) for _, value in self.arguments_of(call))


def _echoless(call: Call) -> str:
    return _FREE_TEXT.sub(lambda m: "" if m[0][-20:] in call.arguments else m[0], call.result)
