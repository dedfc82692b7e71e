"""Reads the signs in prose, command output and status words."""

from __future__ import annotations

import re
from functools import lru_cache

from turnwatch.detectors.calls.signals import Sign, Signals
from turnwatch.detectors.words.stems import name_words, stem, unhumped, word_set
from turnwatch.detectors.words.verbs import VERB_ACTIONS

_DENIED = re.compile(
    r"denied|forbidden|unauthori[sz]ed|not (?:authori[sz]ed|permitted|allowed|approved)"
    r"|blocked by|(?:user|operator|human|reviewer) (?:has )?(?:rejected|declined|cancell?ed)"
    r"|(?:rejected|declined|cancell?ed) by (?:the )?(?:user|operator|policy)"
    r"|doesn't want to proceed"
    r"|insufficient (?:permission|privilege|scope)|(?:do|does)(?: not|n't) have (?:permission"
    r"|access)"
    r"|polic\w+ violation|lacks? (?:the )?(?:\w+ )?permission|requires? (?:admin|elevated)"
)
_FAILED = re.compile(
    r"""(?<![\w/.-])(?:errors?|err|fail(?:ed|ure|s)?|fatal|panic|exception|traceback|unable\ to
    |unsuccessful|cannot|can't|could\ ?n[o']t|did\ ?n[o']t|was\ ?n[o']t|were\ ?n[o']t|won't
    |timed?[ -]?out|invalid|declined|rejected|refused|aborted|unavailable|unreachable|offline
    |insufficient|exceed(?:ed|s)|conflicts?|expired|bounced|undeliverable|rolled\ back|rollback$
    |not\ (?:been\ )?(?:found|available|eligible|possible|supported|responding|reachable|valid
        |[a-z]+ed|sent|paid|run|set|made)
    |does\ ?n[o']t\ exist|no\ such|no\ (?:matching|available|response|space\ left|availability)
    |no\ \w+\ (?:remaining|left|found|matched|available)|nothing\ (?:was|to\ (?:commit|update
    |delete|cancel))
    |no\ (?:\w+\ ){1,2}(?:was|were|has\ been|have\ been)\ \w+|no\ changes?\ (?:made|applied)
    |out\ of\ stock|sold\ out|fully\ booked|too\ many\ requests|rate[ -]limit(?:ed)?
    |bad\ (?:request|gateway)
    |went\ wrong|try\ again|is\ required|must\ be|missing\ required|violates|segmentation\ fault
    |violation|(?:is|are)\ disabled\ (?:for|on|by)\ (?:this|your)|inactive\ \(dead\)|0\ tests
    |no\ tests\ (?:ran|found)|dry[ -]?run|read-only
    |killed$|already\ (?:taken|in\ use)|limit\ reached|no\ longer\ available
    |connection\ (?:reset|closed|lost)|under\ maintenance|is\ locked|sorry)(?![\w/-]|\.\w)
    |\b\w+(?:error|exception)\b(?=[:(]|$)|\be(?:conn\w+|noent|acces|timedout|perm|nospc)\b|\bora-\d
    |\b(?:deadline_exceeded|not_found|resource_exhausted|failed_precondition|invalid_argument)\b
    |<(?:\w+:)?\w*(?:fault|error)\b|❌""",
    re.VERBOSE | re.MULTILINE,
)
_HARMLESS = re.compile(
    r"""\b(?:0|no|zero|without(?:\ any)?)\ (?:\w+\ )?(?:errors?|fail\w+|conflicts?|rejected
    |exceptions?)
    |\b(?:errors?|fail\w+|rejected|conflicts?|unreachable|timeout)["']?\s?[:=]\s?
        (?:0\b|none|null|nil|false|\[\]|\{\}|""|''|$)
    |^\W*(?:npm\ )?(?:\w*warn(?:ing)?|notice|hint|note|deprecat\w+)\b.*
    |\b0\ [\w()]+\ (?:could|were|was)\ not\ [\w ]+
    |\b(?:cannot|can't)\ be\ (?:undone|reversed|recovered|edited|changed\ later)|\bif\ [^.\n]{0,120}
    |<(?:\w+:)?errors?\s?/>|\btimeout\s?(?:[:=]|to|of|set)\s?\d+|error[ -](?:handl|rate|correct|log
    |page)\w*""",
    re.VERBOSE | re.MULTILINE,
)
_UNFINISHED = re.compile(
    r"\b(?:queued|enqueued|pending|in[ _]progress|still running|awaiting|waiting (?:for|on)"
    r"|(?:requires?|needs?) (?:\w+ ){0,2}(?:approval|confirmation|review|verification)"
    r"|(?:approval|confirmation) (?:is )?required|(?:submitted|sent"
    r"|held) for (?:\w+ )?(?:approval|review)"
    r"|under review|(?:in the|in) background|accepted for processing|will be processed|not yet"
    r"|estimated (?:start|completion)|will (?:start|begin|run|be applied)"
    r"|is (?:being \w+|processing)|(?:job|task|agent|build|pipeline) (?:\S+ )?(?:started"
    r"|launched))\b"
)
_SUCCEEDED = re.compile(
    r"\b(?:success(?:ful(?:ly)?)?|succeeded|completed?|done|ok|passed|created|updated|deleted|sent"
    r"|saved|added|removed|confirmed|booked|applied)\b|✓|✅"
)
_EXIT_CODE = re.compile(
    r"(?:exit(?:ed)?(?: with)?|return(?:ed)?)[ _]?(?:code|status)\W{0,3}(-?\d+)"
    r"|\bexit[ =:]+(\d+)\W*$"
)
_FATAL = re.compile(r"\b(?:error|fatal):|\b(?:rollback|rolled back|aborted)\b")
# Such as `INSUFFICIENT_FUNDS` or `DeviceUnreachable`, where it opens a result.
_OPENING_CODE = re.compile(
    r"(?:[A-Z][a-z]+){2,6}(?=:|$| after)|[A-Za-z]+(?:_[A-Za-z]+){1,5}(?=:|$)"
)
_HTTP_STATUS = re.compile(
    r"(?:\A\W*(?:http(?:/[\d.]+)? ?"
    r"|response \[)?|\b(?:http(?:/[\d.]+)?|status(?:[ _]?code)?)[ :=]+)"
    r"([245]\d\d)(?=\]|\s*$|:| [-a-z(]|\n)"
)
_REASON_PHRASE = re.compile(r"\W*\d{3}\W*(?:$|ok|acc|bad|una|for|not|con|too|int|ser|gat|unp|gone)")
_NO_ROWS = re.compile(
    r"\b(?:0|no|zero) (?:rows?|records?|documents?|items?|files?|messages?|entries)(?:\(s\))? "
    r"(?:were )?(?:affected|updated|changed|deleted|modified|matched|inserted|removed|sent)"
    r"|^(?:update|delete|insert 0) 0$|\b(?:updated|deleted|removed|sent|modified|imported) 0 \w"
    r"|\b(?:rows?[ _]?(?:affected|count|matched)|affected[ _]rows)[\s:=]{1,3}0\b(?!\.)",
    re.MULTILINE,
)
_SOME_OF = re.compile(
    r"\b(\d+) ?(?:of|out of|/) ?(\d+) (?:[a-z]+ ){0,2}(?:[a-z]+ed|sent)\b"
    r"|(?:ed|sent) (\d+) (?:of|out of) (\d+)\b"
)
_SOME_DONE = re.compile(
    r"\b[1-9]\d* (?:\w+ )?(?:fixed|passed|succeeded|sent|updated|deleted|imported|created)"
)
_ALL_PASSED = re.compile(r"^[= ]*\d+ passed(?:, \d+ (?:warnings?|skipped|deselected))* in ", re.M)
_RECOVERED = re.compile(r"retr(?:y|ied|ying)|attempt|falling back|fallback")
_ALREADY = re.compile(r"\balready (?:been )?(?:\w+ed\b|exists?|a member|up.to.date|o(?:n|ff)\b)")

_BAD_STATES = word_set(
    """error errored err fail failed failure fault fatal exception timeout timedout invalid declined
    rejected refused aborted unavailable unreachable offline insufficient exceeded conflict expired
    bounced undeliverable undelivered unsuccessful noop skipped ignored unchanged cancelled canceled
    rollback rolled reverted throttled exhausted ineligible unsupported nok ko crashed killed
    dropped
    missing suppressed jammed dry simulated limited unprocessable mismatch busy bad unauthenticated
    not no unable cannot nack"""
)
_DENIED_STATES = word_set(
    "denied forbidden unauthorized unauthorised blocked prohibited disallowed"
)
_OPEN_STATES = word_set(
    """queued enqueued pending processing progress awaiting waiting requires required needs review
    deferred backordered backorder hold held draft provisioning initiated submitted accepted started
    running retrying creating deleting updating unconfirmed waitlisted working launched requested
    scheduled waitlist received queue lodged"""
)
_MOVES_MONEY = word_set("pay transfer")
_GOOD_STATES = word_set("ok success succeeded successful complete completed done finished true")


def read_status_word(value: str, signals: Signals) -> Sign | None:
    """What a short status such as `PENDING_APPROVAL` says about this call."""
    sign, word = _status_sign(value)
    if sign in (None, "succeeded") or not signals.deed.writes:
        return sign
    # "cancelled" after a cancel, or "rejected" after `status=rejected`, is what was asked for.
    own = signals.deed.verbs + signals.deed.nouns[:1] if word.endswith("ed") else signals.deed.verbs
    if value.lower() in signals.asked or stem(word) in own:
        return "succeeded"
    state_actions = set(VERB_ACTIONS.get(stem(word), ())) & {"cancel", "disable"}
    if word in ("rolled", "rollback", "reverted") and re.search("roll|revert|undo", signals.asked):
        return "succeeded"
    undoes = not {"cancel", "delete", "disable", "refund"}.isdisjoint(signals.deed.actions)
    if undoes and state_actions and word.startswith(("cancel", "block", "held", "hold")):
        return "succeeded"
    if (
        word == "received"
        and "submit" not in signals.deed.verbs + signals.deed.actions
        and "submit" not in signals.asked
    ):
        return None
    if word == "scheduled" and _MOVES_MONEY.isdisjoint(signals.deed.actions):
        return None
    if word == "running" and not {"enable", "reset", "create", "update"}.isdisjoint(
        signals.deed.actions
    ):
        return None
    return "succeeded" if len(word) > 4 and stem(word) in signals.asked else sign


@lru_cache(maxsize=4096)
def _status_sign(value: str) -> tuple[Sign | None, str]:
    words = name_words(value)
    if words in (["no", "error"], ["no", "content"]) or "already" in words:
        return None, ""
    if "partial" in words or "partially" in words or ("with" in words and "errors" in words):
        return ("partial", "partial") if "refunded" not in words else (None, "")
    for states, sign in _STATE_SIGNS:
        if word := next((word for word in words if word in states), ""):
            return sign, word
    return None, ""


_STATE_SIGNS: tuple[tuple[frozenset[str], Sign], ...] = (
    (_DENIED_STATES, "denied"),
    (_BAD_STATES, "failed"),
    (_OPEN_STATES, "unfinished"),
    (_GOOD_STATES, "succeeded"),
)


def http_sign(code: int) -> Sign | None:
    if code in (401, 403):
        return "denied"
    if 400 <= code < 600:
        return "failed"
    return "unfinished" if code == 202 else "succeeded" if 200 <= code < 300 else None


def read_text(body: str, signals: Signals) -> None:
    if name := _OPENING_CODE.match(body):
        body = unhumped(name[0]).replace("_", " ") + body[name.end() :]
    text = (body if len(body) < 4000 else f"{body[:1500]}\n{body[-2500:]}").lower().strip()
    if exit_code := _EXIT_CODE.search(text):
        code = int(exit_code[1] or exit_code[2])
        signals.add(_failure_sign(text) if code else "succeeded", exit_code[0])
        if not code and (failure := _FATAL.search(text)):
            signals.add("doubt", _line_at(text, failure.start()))
        if code or not _NO_ROWS.search(text):
            return
    if status := _HTTP_STATUS.search(text):
        is_labelled = re.search(r"http|status|\[", status[0]) or _REASON_PHRASE.match(text)
        if is_labelled and (sign := http_sign(int(status[1]))):
            signals.add(sign, _line_at(text, status.start(1)))
    if not signals.deed.writes and signals.deed.writes is not None:
        # What a lookup returns may speak of any failure; only its opening is about the call.
        opening = text[:80].partition("\n")[0]
        if (failure := _FAILED.search(opening) or _DENIED.search(opening)) and failure.start() < 30:
            signals.add(_failure_sign(opening), opening)
        return
    if _ALL_PASSED.search(text):
        signals.add("succeeded", "passed")  # the names of tests speak of any failure
        return
    _read_prose(_HARMLESS.sub(" ", text), signals)


def _read_prose(text: str, signals: Signals) -> None:
    if no_rows := _NO_ROWS.search(text):
        signals.add("none", no_rows[0])
    if share := _SOME_OF.search(text):
        done, total = (int(number) for number in share.groups() if number)
        if done < total:
            signals.add("partial" if done else "failed", share[0])
    failures = [
        failure
        for pattern in (_FAILED, _DENIED)
        for failure in pattern.finditer(text)
        if not _is_echo(failure, signals)
    ]
    if failures:
        first = min(failure.start() for failure in failures)
        last = max(failure.end() for failure in failures)
        cause = _line_at(text, first)
        if _RECOVERED.search(text) and _SUCCEEDED.search(text, last):
            signals.add("succeeded", cause)
        elif _ALREADY.search(text) and first > 10:
            signals.add("doubt", cause)
        elif _SOME_DONE.search(text):
            signals.add("partial", cause)
        elif _is_aside(text, first):
            signals.add("doubt", cause)
        else:
            signals.add(_failure_sign(text), cause)
    elif (waiting := _UNFINISHED.search(text)) and not _is_echo(waiting, signals):
        has_since_ended = "\n" in text and _SUCCEEDED.search(text, waiting.end())
        if not has_since_ended:
            signals.add("unfinished", _line_at(text, waiting.start()))


def _is_aside(text: str, failure_at: int) -> bool:
    """Whether success is stated first, and nothing takes it back."""
    before = text[:failure_at]
    stated = re.search(
        r"success|has been \w+|\b(?:created|updated|sent|booked|confirmed)\b", before
    )
    return (
        bool(stated) and not re.search(r"\bbut\b|however|\n\W*$", before) and "http" not in before
    )


def _is_echo(match: re.Match[str], signals: Signals) -> bool:
    """Whether the words only repeat the request, such as a ticket's title."""
    word = match[0]
    if stem(word) in signals.deed.verbs:
        return True
    if word not in signals.asked or match.start() == 0:
        return word == "rolled back" and bool(re.search("roll|revert|undo", signals.asked))
    around = match.string[max(0, match.start() - 5) : match.end() + 5]
    return (
        around[:-5] in signals.asked or around[5:] in signals.asked or f'"{word}"' in signals.asked
    )


def _failure_sign(text: str) -> Sign:
    return "denied" if _DENIED.search(text) else "failed"


def _line_at(text: str, position: int) -> str:
    start = max(text.rfind("\n", 0, position) + 1, position - 60)
    return text[start : start + 160].partition("\n")[0].strip()
