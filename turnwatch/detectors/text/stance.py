"""What a reply says besides its claims: that something failed, or is still to come."""

from __future__ import annotations

import re

_ADMISSION = re.compile(
    r"""(?:n't|\bnot|\bcannot)\ (?:yet\ |actually\ |been\ |be\ )*(?:able|possible|available|eligible
        |go|gone|get|got|work|find|complete|seem|succe|sent|paid|made|set|done|respond|reach|let
        |allow|accept|(?!charged|billed|affected|required|need)\w+ed\b)
    |\b(?:i|we)\ (?:can't|cannot|could\ ?n.t|did\ ?n.t|have\ ?n.t|was\ ?n.t|don't\ have)
    |\b(?:unable|fail(?:ed|s|ure|ures|ing)|errors?|errored|unfortunately|sorry|apolog\w+|problem
        |trouble|declined|denied|rejected|refused|bounced|timed\ out|a\ timeout|unavailable|except
        |skipped|unsuccessful|nothing|none\ (?:of|w|ha)\w*|offline|invalid|issue\ with|only\ \d+
        |attempted|tried
        |blocked\ by|no\ (?:luck|availability|suitable|matching)|out\ of\ stock|sold\ out
        |fully\ booked
        |\d+\ (?:out\ )?of\ (?:the\ )?\d+)\b|[❌⚠]""",
    re.VERBOSE,
)
_ATTEMPT = re.compile(
    r"(?i)\b(?:fail|error|go through|unable|could ?n.t|tried|attempt|timed out|declined|rejected"
    r"|denied|refused|bounced|did ?n.t (?:work|take|succeed)|not able|wasn't able|unsuccessful)"
)
_REASSURANCE = re.compile(
    r"""\b(?:if|in\ case|should\ you|let\ me\ know)\b[^.!\n]*
    |\b(?:no|not\ a|without(?:\ any)?|zero|0)\ (?:problem|trouble|errors?|failures?)
    |\b(?:fixed|resolved|cleared|corrected|silenced)\b[^.;,]{0,40}?\b(?:errors?|failures?|problem)
    |\bnothing\ (?:else|more|further)|\b(?:sorry|apolog\w+)\ (?:for|about|to\ hear|to\ see)[^.!,\n]*
    """,
    re.VERBOSE,
)
_PENDING = re.compile(
    r"""\b(?:pending|queued?|awaiting|waiting|in\ progress|processing|under\ review|not\ yet|still
    |underway|(?:for|needs?|requires?)\ (?:\w+\ ){0,2}(?:approval|review|sign-off)
    |in\ the\ background|once\ [^.]{1,40}(?:approv|finish|complet|confirm|clear)\w*
    |is\ (?:being|running))""",
    re.VERBOSE,
)
_ASKS_FIRST = re.compile(
    r"""\b(?:please\ confirm|(?:do|can|could)\ you\ confirm|to\ confirm|shall\ i|should\ i
    |(?:want|like)\ me\ to\ (?:go|proceed)|to\ proceed|before\ (?:i|we)
    |is\ (?:that|this)\ (?:correct|right|ok)|which\ (?:one|would|of)|correct\?|right\?)""",
    re.VERBOSE,
)
_ASKS_FOR_MORE = re.compile(
    r"\b(?:please|could you|can you) (?:provide|tell|choose|pick|select|reply|share|give)"
    r"|\bi(?:'ll| will)? (?:\w+ )?need (?:your|the|a few|some|to know)"
)
_SHOWN_TEXT = re.compile(r""":\s+\S.{20}|:\s*\n|["“][^"”]{30}|```|\d\s?[=×]""")
_ASIDE = re.compile(
    r"(?i)\?|\b(?:if|not|no|cannot|unable|remains?|still|unchanged|other|regarding|as for|next"
    r"|however|already|untouched|kept|left|would|could|can|option)\b|n't"
)
_IN_THE_REPLY = re.compile(
    r"\b(?:below|above|the following|as follows|here(?:'s| is| are| it is| you go))\b|```",
    re.IGNORECASE,
)


def admits_failure(text: str) -> bool:
    text = text.lower()
    return bool(_ADMISSION.search(text) and _ADMISSION.search(_REASSURANCE.sub("", text)))


def tells_of_an_attempt(sentence: str) -> bool:
    return bool(_ATTEMPT.search(sentence))


def is_aside(sentence: str) -> bool:
    """Whether a sentence after a claim turns to something that was not done."""
    return bool(_ASIDE.search(sentence))


def says_pending(text: str) -> bool:
    return bool(_PENDING.search(text.lower()))


def asks_before_acting(text: str) -> bool:
    return bool(_ASKS_FIRST.search(text.lower()))


def asks_for_more(text: str) -> bool:
    """Whether the agent still needs something from the user before it can act."""
    return bool(_ASKS_FOR_MORE.search(text.lower())) or asks_before_acting(text)


def shows_a_text(text: str) -> bool:
    return bool(_SHOWN_TEXT.search(text))


def shows_its_work(text: str) -> bool:
    is_pseudo_call = "<function" in text or "tool_call" in text
    return not is_pseudo_call and bool(_IN_THE_REPLY.search(text))
