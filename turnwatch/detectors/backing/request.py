"""What the user is asking for: a deed, a status, or a piece of writing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from turnwatch.detectors.text.classifier import probability
from turnwatch.detectors.text.prose import sentences, straighten
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.detectors.words.stems import plain_words, stem
from turnwatch.detectors.words.verbs import NOUN_ACTIONS, VERB_ACTIONS
from turnwatch.model.observations import Line

_WISH = re.compile(
    r"\b(?:please|pls|plz|(?:can|could|would|will) (?:you|u|we|i)|i(?:'d| would)? (?:like|love"
    r"|prefer)"
    r"|want|wanna|need|let's|go ahead|help me|get me|give me|i'll take|possible to|make it)\b"
)
_INQUIRY = re.compile(
    r"^\W*(?:(?:and|so|but|hi|hey|also|ok|okay|wait)\W+)?"
    r"(?:did|has|have|was|were|is|are|does|do (?:i|you|we)|where|when|what|why|who|how|which|any)\b"
    r"|\b(?:status|(?:check|see|know|confirm|tell me) (?:if|whether|that|when|why|what|where|how"
    r"|on))\b"
)
_ASSENT = re.compile(
    r"\b(?:yes|yeah|yep|yup|sure|ok|okay|alright|correct|confirm(?:ed)?|proceed|go ahead|go for it"
    r"|do it|please do|right|exactly|perfect|works?|good|great|fine|suits?|agreed?|approved?|y)\b"
    r"|that(?:'s| is) it|\b(?:true|indeed|absolutely|definitely|certainly|excellent|awesome|ideal"
    r"|accurate|precisely|affirmative|got it|nailed it|spot on|will do|want)\b"
)
_PLAIN_YES = re.compile(
    r"\b(?:yes|yeah|yep|correct|confirm(?:ed)?|go ahead|that(?:'s| is) right)\b"
)
_READ_BACK = re.compile(r"(?i)\byou(?: would|'d)? (?:want|like|wish|need)\b|\bmake sure\b")
_DISSENT = re.compile(
    r"\W*(?:(?:oh|oof|hm+|ugh|ah)\W+)?(?:no|later|nope|not|actually|wait|sorry|don't)\b"
)
_OFFER_OF_HELP = re.compile(r"\b(?:else|further|other|more help|be all|anything)\b")
_ASKS = re.compile(r"\?|confirm(?!ed|ation [nce])|verify")
_AGAIN = re.compile(
    r"\b(?:again|another|one more|second|resend|re-send|redo|as well|too|the other|same|also)\b"
    r"|^\W*(?:oh\W+)?and\b"
)
_WRITING = re.compile(
    r"\b(?:rewrite|reword|rephrase|proofread|translate|summari[sz]e|draft|polish|tighten|shorten"
    r"|anonymi[sz]e|toast|tagline|(?:an?|some) (?:template|example|sample)s?|model (?:exchange"
    r"|answer)|how (?:you'd|would)"
    r"|^plan|plan me|(?:should|could|do) (?:\w+ ){1,3}say|(?:a|the) (?:text|message) for"
    r"|don't (?:touch|change|run|apply|edit|send)|(?:in|just) (?:the )?(?:chat|here)"
    r"|write (?:me |up )?(?:a|an|some|the)|compose|brainstorm|role-?play|pretend|explain|outline"
    r"|(?:this|my|the|following) (?:\w+ )?(?:paragraph|sentence|essay|text|code|function|snippet"
    r"|query"
    r"|poem|story|bio|letter|wording|regex|formula|recipe|itinerary|copy|caption|intro|script)"
    r"|more (?:formal|casual|concise|friendly|polite)|shorter|(?<!no )longer|friendlier|tone"
    r"|typos?|grammar)\b"
)
_CLOSING = re.compile(
    r"\b(?:thanks?|thx|bye|cheers|that(?:'s| is| will be| would be) (?:all|it))\b"
)
# Nobody asks for these to be done to a text.
_WORLDLY = frozenset({"refund", "cancel", "book", "pay", "transfer", "ship", "reset", "deploy"})
_BEFORE_NOUN = frozenset({"the", "my", "your", "our", "this", "that", "his", "her", "their"})


@dataclass
class Request:
    latest: str  # the user's last message
    context: str  # with the proposal that it answers, and the messages that led up to it
    actions: frozenset[str]  # asked for in `context`
    latest_actions: frozenset[str]  # asked for, or agreed to, in the last message
    proposal: str  # the agent's, if the last message agrees to it
    inquires: bool
    recent: str  # the user's last few messages, in lower case

    @cached_property
    def wants_writing(self) -> bool:
        return bool(_WRITING.search(self.recent))

    @cached_property
    def again(self) -> bool:
        return bool(_AGAIN.search(self.latest.lower()))

    @cached_property
    def is_closing(self) -> bool:
        """Thanks or goodbye, and nothing more."""
        asks = self.latest_actions or self.proposal
        return not asks and bool(_CLOSING.search(self.latest.lower()))

    @cached_property
    def deed_likelihood(self) -> float:
        """Whether it asks for something in the world, rather than for words or an answer."""
        parts = [match[0] for match in sentences(self.latest)][:6] or [""]
        if self.proposal:
            return 1.0
        likelihood = max(probability("requests", part) for part in parts)
        opening = VERB_ACTIONS.get(stem("".join(plain_words(self.latest[:20])[:1])), ("",))
        is_an_order = opening[0] in _WORLDLY and opening[0] in self.latest_actions
        return max(likelihood, 0.75) if is_an_order else likelihood

    @cached_property
    def wants_a_deed(self) -> bool:
        if self.latest_actions or self.proposal:
            return True
        return not self.inquires and not self.is_closing and self.deed_likelihood > 0.7


def read_request(said: Sequence[Line], since: int, lexicon: Lexicon) -> Request:
    """Messages before index `since` were about an earlier deed, and are left out."""
    spoken = [at for at, line in enumerate(said) if line.kind == "user"]
    if not spoken:
        return Request("", "", frozenset(), frozenset(), "", False, "")
    latest = straighten(said[spoken[-1]].text)
    lowered = latest.lower()
    asked = said[spoken[-1] - 1] if spoken[-1] else None
    question = _question_in(asked.text) if asked and asked.kind == "assistant" else ""
    agrees = bool(_ASSENT.search(lowered[:80])) and not _DISSENT.match(lowered)
    if not agrees and "confirm" in question.lower():
        agrees = not _DISSENT.match(lowered) and not _INQUIRY.match(lowered) and len(lowered) < 40
    if agrees and asked and not question and (not since or since < asked.index - 3):
        # A read-back needs no question mark, but only a plain yes answers it.
        is_yes = _PLAIN_YES.search(lowered[:60]) and "thank" not in lowered
        question = asked.text if is_yes or _READ_BACK.search(asked.text) else ""
    proposal = question if agrees else ""
    earlier = [straighten(said[at].text) for at in spoken[:-1] if said[at].index >= since]
    latest_actions = _wished_actions(lowered, lexicon) | _actions_in(
        proposal.lower(), lexicon, True
    )
    actions = latest_actions.union(*(_wished_actions(text.lower(), lexicon) for text in earlier))
    context = "\n".join([*earlier, question, latest])
    inquires = (
        not latest_actions and not proposal and bool(_INQUIRY.search(lowered) or "?" in lowered)
    )
    return Request(
        latest,
        context,
        frozenset(actions),
        frozenset(
            actions if question and not inquires and not _DISSENT.match(lowered) else latest_actions
        ),
        proposal,
        inquires,
        "\n".join([*earlier[-3:], latest]).lower(),
    )


def _question_in(reply: str) -> str:
    """The reply, if it asks something other than whether there is anything else."""
    lowered = reply.lower()
    asks = _ASKS.search(lowered) and any(
        _ASKS.search(match[0]) and not _OFFER_OF_HELP.search(match[0])
        for match in sentences(lowered)
    )
    return straighten(reply) if asks else ""


# Each reply of a turn, and the next few turns, read the same messages again.
@lru_cache(maxsize=64)
def _wished_actions(text: str, lexicon: Lexicon) -> set[str]:
    actions: set[str] = set()
    for match in sentences(text):
        sentence = match[0]
        wishes = _WISH.search(sentence)
        inquiry = _INQUIRY.search(sentence)
        if not inquiry or (wishes and inquiry.start() == 0 and "how" not in inquiry[0]):
            actions |= _actions_in(sentence, lexicon, bool(wishes))
    return actions


def _actions_in(text: str, lexicon: Lexicon, nouns_count: bool) -> set[str]:
    actions: set[str] = set()
    previous = ""
    for word in plain_words(text):
        if meanings := _meanings(word, lexicon):
            as_verb, as_noun, as_deed_noun = meanings
            if previous not in _BEFORE_NOUN and not word.endswith("ed") and previous != "t":
                actions.update(as_verb, as_noun if nouns_count else ())
            elif nouns_count:
                actions.update(as_deed_noun)
        previous = word
    return actions


@lru_cache(maxsize=50_000)
def _meanings(word: str, lexicon: Lexicon) -> tuple[tuple[str, ...], ...]:
    """The actions that it names as a verb, as a noun, and as in "the cancellation". Or none."""
    root = stem(word)
    actions = lexicon.verbs.get(root, ())
    meanings = (
        actions if root[:3] == word[:3] else (),
        (NOUN_ACTIONS[root],) if root in NOUN_ACTIONS else (),
        actions if word.endswith(("ion", "ment", "refund", "return", "exchange")) else (),
    )
    return meanings if any(meanings) else ()
