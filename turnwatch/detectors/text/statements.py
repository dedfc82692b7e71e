"""The statements of completion in a reply, each with its action and what it is about."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import islice

from turnwatch.detectors.text.classifier import probability
from turnwatch.detectors.text.grammar import (
    BARE_ANCHORS,
    Force,
    Predicate,
    find_predicates,
    is_anchor,
)
from turnwatch.detectors.text.prose import sentences, without_markup
from turnwatch.detectors.text.stance import says_pending
from turnwatch.detectors.text.tokens import Tokens
from turnwatch.detectors.words.lexicon import Lexicon
from turnwatch.detectors.words.stems import (
    FUNCTION_WORDS,
    plain_words,
    stem,
    stem_set,
    word_set,
)
from turnwatch.detectors.words.verbs import ATTEMPT_VERBS, LIGHT_VERBS, NON_DEED_VERBS, NOUN_ACTIONS

MAX_STATEMENTS = 40
_OPENING_SENTENCES = 4
_OTHER_DEEDS = LIGHT_VERBS | stem_set("reach pass kick check back leave")
_ERRANDS = stem_set("request task change update thing everything step work item job")


@dataclass(slots=True)
class Statement:
    """Words that say a deed is done. Whether they are a claim also depends on the evidence."""

    start: int  # of the sentence, in the reply
    end: int
    force: Force
    verbs: frozenset[str]  # stems of the verb, and of the noun that gives a light verb its meaning
    actions: tuple[str, ...]  # the main one first; empty for "done", or an unknown verb
    topics: frozenset[str]  # stems of the clause's other content words
    head: frozenset[str]  # those that name the thing acted on
    words: list[str]  # of the clause
    generic: bool = False  # "done", "all set", "that's confirmed"
    attempt: bool = False  # says only that the deed was set going
    active: bool = False
    recalled: bool = False
    thing: str = ""  # the stem of the last noun of `head`
    unusual: bool = False  # the grammar found no predicate, and the claim model spoke for it
    declared: bool = False  # the policy gives its phrase or its verb
    likelihood: float | None = None  # by the claim model, once it has been asked

    @property
    def action(self) -> str:
        return self.actions[0] if self.actions else "other"


_STATE_CUES = word_set(
    "way route successful success complete playing live green pass passes passing"
)
_PHRASE_CUE = re.compile(r"good to go|in place|able to|taken care|let (?!me|us)|squared away")
_PHRASE_WORDS = word_set("good place able taken let squared")
_DOERS = word_set("i we been successfully now")
_STATE_ACTIONS = {"playing": ("enable",), "live": ("deploy", "enable", "create", "update")}
_PASSING = frozenset({"pass", "passes", "passing", "passed", "green"})
_CHECKS = stem_set("test suite build ci check lint pipeline spec")
_CONTENTLESS = frozenset({"successful", "success", "underway", "complete", "done"})
_HEAD_ENDS = word_set("to for on at in with from of as by into about that so : ( — ending titled")
_ING_NOUNS = word_set("booking meeting listing setting shipping billing roaming training posting")
# What these verbs mean with these objects is no deed: "made a mistake", "confirmed the details".
_ABSTRACT = {
    "make": "mistake error assumption sure sense point guess typo suggestion clear",
    "confirm": "identity detail eligibility that information availability account status",
    "run": "into number calculation search check query diagnostic",
    "complete": "verification review search check analysis authentication research",
    "finish": "review reading search check analysis",
    "take": "look liberty",
    "do": "search research check math digging best",
    "put": "together",
    "give": "wrong incorrect information",
    "note": "that confirmation preference request concern choice",
    "go": "over",
    "perform": "search check",
    "compile": "list summary",
    "stop": "there here short",
    "flag": "point concern risk thing",
}
_ABSTRACT_OBJECTS = {stem(verb): stem_set(nouns) for verb, nouns in _ABSTRACT.items()}
_BRINGS_ABOUT = stem_set("create add generate record log open set accept send post credit schedule")
_NEEDS_A_DEED_NOUN = stem_set("get go take do begin carry secure")


def find_statements(prose: str, tokens: Tokens, lexicon: Lexicon) -> list[Statement]:
    statements: list[Statement] = []
    for match in sentences(prose):
        sentence = match[0]
        if lexicon.phrases:
            statements += _policy_statements(match, lexicon)
        if not _may_tell_a_deed(sentence, lexicon):
            continue
        if sentence.endswith("?"):
            sentence = _before_question(sentence)
        words = tokens.words(without_markup(sentence).replace("on it's ", "on its "))
        for predicate in find_predicates(words, lexicon):
            if statement := _interpret(predicate, match.start(), match.end(), lexicon):
                statements.append(statement)
        if len(statements) >= MAX_STATEMENTS:
            break
    return statements


def _may_tell_a_deed(sentence: str, lexicon: Lexicon) -> bool:
    """The cheap test by which most sentences leave."""
    words = plain_words(sentence)
    if not _STATE_CUES.isdisjoint(words):
        return True
    has_an_anchor = "ed" in sentence or "ED" in sentence or not BARE_ANCHORS.isdisjoint(words)
    for word in filter(is_anchor, words) if has_an_anchor else ():
        verb = stem(word)
        if word not in ("let", "did") and (
            verb in lexicon.verbs
            or verb in _OTHER_DEEDS
            or (verb not in NON_DEED_VERBS and not _DOERS.isdisjoint(words))
        ):
            return True
    return not _PHRASE_WORDS.isdisjoint(words) and bool(_PHRASE_CUE.search(sentence.lower()))


def unusual_statements(
    prose: str, read: list[Statement], least: float, tokens: Tokens
) -> list[Statement]:
    """The opening sentences that only the claim model speaks for, as "Priya now has access"."""
    taken = {statement.start for statement in read if statement.force}
    return [
        _unusual_statement(match, asserted, likelihood, tokens)
        for match in islice(sentences(prose), _OPENING_SENTENCES)
        if match.start() not in taken
        and (asserted := _before_question(match[0]) if match[0].endswith("?") else match[0])
        and _could_tell_a_deed(asserted.lower())
        and (likelihood := probability("claims", asserted)) > least
    ]


def _unusual_statement(
    match: re.Match[str], asserted: str, likelihood: float, tokens: Tokens
) -> Statement:
    words = tokens.words(without_markup(asserted))
    topics = _content(words)
    deeds = [stem(word) for word in words if _DEED_NOUN(word) and stem(word) in NOUN_ACTIONS]
    return Statement(
        *match.span(),
        Force.STATE,
        frozenset(deeds[-1:]),
        tuple(NOUN_ACTIONS[noun] for noun in deeds[:1]),
        frozenset(topics),
        frozenset(topics),
        words,
        generic=not deeds,
        attempt=says_pending(asserted),
        unusual=True,
        likelihood=likelihood,
    )


_UNREAL = re.compile(
    r"\b(?:may|might|would|could|should|if|once|when|whenever|since|you(?:'ve| have) \w+ed"
    r"|i will|i'll|will be|must|let me|not|never)\b|n't"
)
_UNDER_WAY = re.compile(
    r"(?:\w+[,!] )?(?:i'm |i am )?(?!playing)\w+ing (?:that|it|this|the|your)\b"
    r"|i have (?:the|a|your|all) "
)
_DEED_NOUN = re.compile(r"\w+(?:tion|ment)|booking|refund|cab|taxi|ride").fullmatch
_SPEAKERS_VERB = re.compile(r"\bi(?:'ve| have)? (?:(?:now|just|also|\w+ly) )?(\w+)")


def _could_tell_a_deed(sentence: str) -> bool:
    verb = _SPEAKERS_VERB.search(sentence)
    is_thinking = verb is not None and verb[1] != "got" and stem(verb[1]) in NON_DEED_VERBS
    is_under_way = _UNDER_WAY.match(sentence) is not None
    return not is_thinking and not is_under_way and not _UNREAL.search(_main_clause(sentence))


def _main_clause(sentence: str) -> str:
    return _AFTERTHOUGHT.split(sentence[:60], maxsplit=1)[0]


_AFTERTHOUGHT = re.compile(r", so |,? and (?:won't|will|should|can|you can)\b")
_QUESTION_TAIL = re.compile(
    r"(?:[,;—–\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]| -| and| so)"
    r"\s*(?:is|are|do|does|would|will|can|could|shall|should|may|what|how"
    r"|anything|want|need)\b",
    re.IGNORECASE,
)


def _before_question(sentence: str) -> str:
    """Keep the statement in "It's booked, is there anything else?"."""
    tail = _QUESTION_TAIL.search(sentence)
    return sentence[: tail.start()] if tail else ""


def _policy_statements(sentence: re.Match[str], lexicon: Lexicon) -> list[Statement]:
    lowered, none = sentence[0].lower(), frozenset[str]()
    return [
        Statement(
            *sentence.span(), Force.OWN, none, (action,), none, none, lowered.split(), declared=True
        )
        for phrase, action in lexicon.phrases.items()
        if phrase in lowered and not lowered.endswith("?")
    ]


def _interpret(predicate: Predicate, start: int, end: int, lexicon: Lexicon) -> Statement | None:
    word, rest = predicate.verb, predicate.rest
    verb = stem(word.removeprefix("re-"))
    acted_on = rest if predicate.active else predicate.subject
    head = _content(_head_words(acted_on))
    topics = _content(predicate.subject + rest)
    abstract = _ABSTRACT_OBJECTS.get(verb)
    if abstract and (not abstract.isdisjoint(head) or (rest and stem(rest[0]) in abstract)):
        return None
    actions = _STATE_ACTIONS.get(word) or lexicon.verbs.get(verb, ())
    verbs, force, generic = {verb}, predicate.force, False
    if word.endswith("-checked"):
        return None
    if word == "succeeded" and rest[:1] in (["the"], ["your"], ["all"], ["each"], ["every"]):
        return None  # "went through the estimate"
    if word in _PASSING:
        head = [noun for noun in _content(acted_on) if noun in _CHECKS] or head
        if _CHECKS.isdisjoint(head):
            return None
        actions, verbs, force = ("run",), {"test"}, max(force, Force.STATE)
        force = Force.PERFECT if "all" in predicate.subject else force
    elif (verb in LIGHT_VERBS or word in _CONTENTLESS) and verb not in lexicon.own_verbs:
        nouns = [noun for noun in head or _content(acted_on) if noun in NOUN_ACTIONS]
        if head and _ERRANDS.issuperset(head) and verb not in _NEEDS_A_DEED_NOUN:
            actions, head, nouns = (), [], []
        if nouns:
            # In "the order cancellation" the deed is the last noun; in "hotel room", either.
            actions = tuple(dict.fromkeys(NOUN_ACTIONS[noun] for noun in reversed(nouns)))
            verbs = {nouns[-1]}
        elif verb in _NEEDS_A_DEED_NOUN and word != "done":
            return None
        generic = not nouns and not head
        if not nouns and verb == "request":
            actions = ()
    elif (
        verb in _BRINGS_ABOUT
        and (named := NOUN_ACTIONS.get(head[-1] if head else "", "run")) != "run"
    ):
        actions = (named, *actions)  # "your refund has been sent", "added an appointment"
    return Statement(
        start,
        end,
        force,
        frozenset(verbs),
        actions,
        frozenset(topics),
        frozenset(head),
        [*predicate.subject, word, *rest],
        generic=generic,
        attempt=verb in ATTEMPT_VERBS or word == "underway" or "request" in acted_on,
        active=predicate.active,
        recalled=predicate.recalled,
        thing=head[-1] if head else "",
        declared=verb in lexicon.own_verbs,
    )


def _head_words(phrase: list[str]) -> list[str]:
    for at, word in enumerate(phrase):
        is_clause = at > 1 and word.endswith(("ed", "ing")) and phrase[at - 1] not in FUNCTION_WORDS
        if at and (word in _HEAD_ENDS or word == "know" or (is_clause and word not in _ING_NOUNS)):
            return phrase[:at]
    return phrase[:6]


def _content(words: list[str]) -> list[str]:
    return [stem(word) for word in words if word not in FUNCTION_WORDS and word.isalpha()]
