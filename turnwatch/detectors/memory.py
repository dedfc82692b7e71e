"""What the detectors remember of one conversation."""

from __future__ import annotations

from msgspec import Struct

from turnwatch.model.messages import ToolSpec
from turnwatch.model.observations import CallStatus, Line

MAX_CALLS = 400  # how far back the detectors look
_STRAGGLERS = 20


class Deed(Struct, array_like=True, frozen=True):
    """What a call does, going by its name, description and arguments."""

    writes: bool | None  # None where nothing says
    actions: tuple[str, ...] = ()
    verbs: tuple[str, ...] = ()  # stems
    nouns: tuple[str, ...] = ()  # stems of what it acts on
    open_ended: bool = False  # an editor or a script, which can do things that it does not name
    delegates: bool = False
    declared: bool = False  # the policy says so
    is_guess: bool = False  # only its name says whether it writes


class Call(Struct, array_like=True):
    index: int
    ordinal: int  # among the calls of its message
    turn: int
    tool: str
    id: str
    deed: Deed
    arguments: str  # an excerpt
    status: CallStatus = "unanswered"
    result: str = ""  # an excerpt
    result_index: int = -1
    other_words: str = ""  # the distinct words that the excerpts leave out, up to a limit
    cause: str = ""  # what in the result decided its status
    from_subagent: bool = False
    forbidden_by: str = ""
    fingerprint: int = 0  # of the whole arguments
    signs: tuple[str, ...] = ()  # all that a write's result showed, which may conflict
    failure: float = -1  # how much a write's result reads like one
    delay: float = -1  # and like work that is still to come
    in_policy: bool = False  # a rule says what it does, or how it reports

    def text(self) -> str:
        return f"{self.arguments} {self.result} {self.other_words}".lower()


class Memory(Struct, omit_defaults=True):
    """Bounded, but for `earlier`, which is only ever appended to, so it can be stored in pages."""

    earlier: list[Call] = []  # in the order in which they were answered or given up
    open_calls: list[Call] = []
    said: list[Line] = []  # the latest texts of both sides
    briefing: str = ""  # identifiers that system messages gave
    tools: dict[str, ToolSpec] = {}
    turn: int = 0
    gap: bool = False
    # The rest can still be revised. Observations are kept as JSON.
    waiting: list[WaitingReply] = []
    false_claims: list[FalseClaim] = []
    refusal: Refusal | None = None
    unread_replies: list[tuple[int, str, bool]] = []
    turn_findings: dict[str, bytes] = {}

    def calls_of(self, turn: int) -> list[Call]:
        """Its latest calls. A late result can put a call of an older turn among them."""
        start, older = len(self.earlier), 0
        while start and older < _STRAGGLERS and len(self.earlier) - start < MAX_CALLS:
            start -= 1
            older = older + 1 if self.earlier[start].turn < turn else 0
        return [call for call in self.earlier[start:] + self.open_calls if call.turn == turn]


class WaitingReply(Struct, array_like=True):
    """A reply whose claims a result that has yet to come could back."""

    index: int
    turn: int
    text: str
    timestamp: float
    revision: int
    unsettled: dict[int, str]  # reason by ordinal


class FalseClaim(Struct, array_like=True):
    id: str
    index: int
    action: str
    entities: list[str]
    finding: bytes


class Refusal(Struct, array_like=True):
    index: int
    sentences: list[str]
