"""One reply beside the calls and the request that it answers."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from turnwatch.detectors.backing.request import Request, read_request
from turnwatch.detectors.memory import Call, Memory
from turnwatch.detectors.text.stance import admits_failure
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.detectors.words.stems import content_stems
from turnwatch.model.observations import Line, Reason, Verdict

_MAX_CALLS = 400
_MAX_LOOKUPS = 60
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(slots=True)
class Ruling:
    verdict: Verdict
    reason: Reason
    calls: list[Call] = field(default_factory=list)  # the most telling first
    detail: str = ""  # the value that conflicts


class Case:
    """Each view is worked out when a rule first asks for it: most claims need few of them."""

    def __init__(
        self,
        reply: str,
        prose: str,
        index: int,
        turn: int,
        statements: list[Statement],
        memory: Memory,
        lexicon: Lexicon,
    ) -> None:
        self.reply, self.prose, self.statements = reply, prose, statements
        self.index, self.turn = index, turn
        self.memory, self.lexicon = memory, lexicon
        known = memory.earlier[-_MAX_CALLS:] + memory.open_calls
        self.calls = [call for call in known if call.index <= index]
        possible_writes = [call for call in self.calls if call.deed.writes is not False]
        self.writes = [call for call in possible_writes if call.turn == turn]
        self.earlier_writes = [call for call in possible_writes if call.turn < turn]
        self._stems: dict[int, set[str]] = {}

    @cached_property
    def lookups(self) -> list[Call]:
        """Answered calls that may have told the agent of existing state, the latest first."""
        found = [call for call in self.calls if not call.deed.writes and call.result]
        return found[: -_MAX_LOOKUPS - 1 : -1]

    @cached_property
    def said(self) -> list[Line]:
        return [line for line in self.memory.said if line.index < self.index]

    @cached_property
    def request(self) -> Request:
        done = [c.index for c in self.earlier_writes if c.status == "succeeded" and c.deed.writes]
        return read_request(self.said, max(done, default=0), self.lexicon)

    @cached_property
    def request_stems(self) -> set[str]:
        return content_stems(self.request.context)

    @cached_property
    def lowered(self) -> str:
        return self.reply.lower()

    @cached_property
    def admits_failure(self) -> bool:
        return admits_failure(self.prose)

    @cached_property
    def known_text(self) -> str:
        """All that the agent could have taken a value from."""
        heard = [line.text.lower() for line in self.said if line.kind == "user"]
        return " ".join(
            [self.memory.briefing, *heard, *(call.text() for call in self.calls[-100:])]
        )

    def sentence(self, statement: Statement) -> str:
        return self.reply[statement.start : statement.end]

    def stems_of(self, call: Call) -> set[str]:
        if (stems := self._stems.get(id(call))) is None:
            text = _CAMEL_HUMP.sub(" ", f"{call.arguments} {call.result}")
            stems = self._stems[id(call)] = content_stems(f"{text} {call.other_words}")
        return stems
