"""Replacing card numbers, e-mail addresses, phone numbers and secrets with keyed tokens.

Equal values give equal tokens, so masked records still join, and masking twice changes nothing.
Every pattern takes linear time, and runs only where a cheap search has found its beginning.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypeVar

from ahocorasick_rs import BytesAhoCorasick

from turnwatch.model.observations import CallEvidence, Evidence, Line, Observed

ObservedT = TypeVar("ObservedT", bound=Observed)
_Hit = tuple[int, int, str, str]  # start, end, kind, and the value as every spelling has it

# Without digits, a token cannot be taken for a number.
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")
_TOKEN = re.compile(r"\[(?:card|email|phone|secret|id)(?::[a-s]+)?\]")

_AT_DOMAIN = re.compile(r"(?:@|%40)((?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24})")
_MAILBOX_BACKWARDS = re.compile(r"(?:[\w.+-]|(?<=\w)'(?=\w))+")
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")

_DIGIT_RUN = re.compile(r"[+(0-9][0-9 ().\u00a0-]{6,}")
_NOT_DIGIT = re.compile(r"\D")
_STARTS = r"(?:(?<![\w$€£#])|(?<=\\[nrt]))(?<!\w-)(?<!\d[.:])"
_ENDS = r"(?!\w|[-.:]\d|-[a-zA-Z])"
_CARD = re.compile(
    rf"{_STARTS}(?=4|5[1-5]|2[2-7]|3[04-8]|6[0245])(?:\d{{14,16}}(?:\d{{3}})?"
    rf"|\d{{4}}([ \u00a0.-])(?:\d{{6}}\1\d{{4,5}}|\d{{4}}\1\d{{4}}\1\d{{4}})){_ENDS}"
)
_PHONE = re.compile(
    rf"{_STARTS}(?:(?P<international>\+[1-9](?:[ \u00a0().-]{{0,2}}\d){{7,14}})"
    r"|(?P<grouped>(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0[1-9]\d{0,3}\)? \d{3,4} ?\d{3,4}|0[1-9](?:[ .]\d\d){4})"
    rf"|\(?\d(?:[ ().-]{{0,2}}\d){{6,14}}){_ENDS}"
)
_DATE_OR_AMOUNT = re.compile(r"\d{4}([-.])\d\d?\1\d\d?\b|\d\d?([-.])\d\d?\2\d{4}\b|\+?\d+\.\d\d?$")
_LINK = r"(?:[\W_]{0,5}(?:number|num|no|id|code|is|was|me|us|you|at|on|to)s?){0,4}[\W_]{0,6}$"
_SAYS_PHONE = re.compile(
    r"(?:phone|mobile|whatsapp|msisdn|(?<![a-z])(?:tel|cell|fax|sms|texted|my number"
    rf"|(?:call|text|reach) (?:me|us|you))){_LINK}"
)
_SAYS_REFERENCE = re.compile(
    r"(?:order|tracking|invoice|reference|ticket|confirmation|booking|reservation|transaction"
    rf"|serial|sku|imei|item|product|shipment|timestamp|(?<![a-z])(?:ref|case))s?{_LINK}"
)

_KEY_PREFIXES = (
    *("sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghs_", "ghu_"),
    *("github_pat_", "glpat-", "xoxb-", "xoxp-", "xapp-", "akia", "aiza", "eyj", "hf_", "npm_"),
    "hooks.slack.com/",
)
_SECRET_NAMES = (
    *("password", "passwd", "passphrase", "passcode", "secret", "token", "api_key", "api-key"),
    *("api key", "apikey", "access_key", "accesskey", "private_key", "privatekey", "cvv", "cvc"),
)
_KEY = re.compile(r"(?:(?<![\w-])|(?<=\\[nrt]))(?=[\w./+=-]{0,80}[\dA-Z])([\w./+=-]{19,}[\w=-])")
_NAMED_SECRET = re.compile(
    r"""(?ix) [a-z_ -]{3,11}?(?:_?key)?
    (?: s?\\?["']?\ ?[:=]\ ?
        (?: \\" ([^"\\]{3,200}) | "((?:[^"\\]|\\.){3,200}) | '([^']{3,200}) )
      | = ([^\s"'\\&]{3,})
      | (?:\\?["']?\ ?[:=]|\ is:?|\ to|)\ ?[*`"']{0,2}
        (?=[^\s"'\\,]{0,40}(?:\d|[!@#$%^&_]\w)) (?<![a-z]) ([^\s"'\\,}`]{2,}[^\s"'\\,}`.*)]) )"""
)
_LIST_OPENING = re.compile(r"""(?i)(?:_?key)?s?\\?["']? ?[:=] ?\[(?=\s*[\\"'\d])""")
_LIST_ITEM = re.compile(
    r"""(?:[\s,]|\\n){0,80}(?:\\"([^"\\]*)(?:\\")?|"((?:[^"\\]|\\.)*)"?|'([^']*)'?|(\d+))"""
)
_SECRET_PATTERNS = {
    **dict.fromkeys(_KEY_PREFIXES, _KEY),
    **{
        name: re.compile(_NAMED_SECRET.pattern.replace("[a-z_ -]{3,11}?", re.escape(name)))
        for name in _SECRET_NAMES
    },
    "bearer ": re.compile(r"(?i)bearer (?=\S{0,40}\d)([\w.~+/=-]{12,})"),
    "basic ": re.compile(r"(?i)basic (?=\S{0,40}[\d=])([\w+/]{14,}={0,2})"),
    "://": re.compile(r"://[^\s:/@]{0,100}:([^\s/@]{1,200})@"),
    "-----begin ": re.compile(
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]{1,40}-----)?)"
    ),
}
_SECRET_STARTS = BytesAhoCorasick([start.encode() for start in _SECRET_PATTERNS])
_PATTERN_BY_START = list(_SECRET_PATTERNS.values())
_LONGEST_CACHED = 4096
_TEXT_FIELDS = ("quote", "explanation", "trace_url", "agent_version", "model")
_DERIVED_FIELDS = ("entities", "topics", "values", "expected_state")


class Masker:
    """Without a key, a value is replaced by its kind alone, as in `[email]`."""

    def __init__(self, key: bytes = b"") -> None:
        self._key = key
        # The lines of a trace come again with each later claim and finding of the conversation.
        self._cached = lru_cache(maxsize=4096)(self._mask)

    def token(self, kind: str, value: str, size: int = 5) -> str:
        if not self._key:
            return f"[{kind}]"
        digest = blake2b(value.encode(errors="replace"), key=self._key, digest_size=size)
        return f"[{kind}:{digest.hexdigest().translate(_DIGITS_AS_LETTERS)}]"

    def text(self, text: str, found: dict[str, str] | None = None) -> str:
        """`found` gains the token of each piece of text that was replaced."""
        masked, tokens = (self._cached if len(text) <= _LONGEST_CACHED else self._mask)(text)
        if tokens and found is not None:
            found.update(tokens)
        return masked

    def identifier(self, identifier: str) -> str:
        """A customer's or conversation's id, as a token if it is a way to contact someone."""
        contact = "@" in identifier or "+" in identifier or " " in identifier
        if (contact or _PHONE.fullmatch(identifier)) and self.text(identifier) != identifier:
            return self.token("id", identifier.lower(), size=12)
        return identifier

    def observation(self, observation: ObservedT) -> ObservedT:
        """A copy with every text masked. Its ids are left to `identifier`."""
        fields, found = observation.__dict__, dict[str, str]()
        update: dict[str, Any] = {}
        if evidence := fields.get("evidence"):
            update["evidence"] = Evidence(
                calls=[self._call(call, found) for call in evidence.calls],
                trace=self._trace(evidence.trace, found),
                details=self._value(evidence.details, found),
            )
        if trace := fields.get("trace"):
            update["trace"] = self._trace(trace, found)
        for name in _TEXT_FIELDS + _DERIVED_FIELDS:
            if value := fields.get(name):
                update[name] = self._value(value, found)
        return observation.model_copy(update=update)

    def fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return dict(self._value(fields, {}))

    def _trace(self, trace: list[Line], found: dict[str, str]) -> list[Line]:
        return [
            line if (text := self.text(line.text, found)) == line.text else replace(line, text=text)
            for line in trace
        ]

    def _call(self, call: CallEvidence, found: dict[str, str]) -> CallEvidence:
        arguments, result = self.text(call.arguments, found), self.text(call.result, found)
        if arguments == call.arguments and result == call.result:
            return call
        return replace(call, arguments=arguments, result=result)

    def _value(self, value: Any, found: dict[str, str], name: str = "") -> Any:
        if isinstance(value, dict):
            return {self.text(str(k)): self._value(v, found, str(k)) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [self._value(item, found, name) for item in value]
        if not isinstance(value, str | int) or isinstance(value, bool):
            return value
        text = str(value)
        # A bare number is a phone number only by its name, or by what the trace said of it.
        label = f'{self.text(name)}: "' if name else ""
        masked = self.text(label + text, found).removeprefix(label)
        if found:
            masked = _mask_known(masked, found)
        return value if masked == text else masked

    def _mask(self, text: str) -> tuple[str, dict[str, str]]:
        hits = sorted([*_secrets(text), *_emails(text), *_numbers(text)])
        pieces: list[str] = []
        tokens, done = {}, 0
        for start, end, kind, value in hits:
            if start >= done:
                token = tokens[text[start:end].lower()] = self.token(kind, value)
                if kind == "phone" or kind == "card":
                    tokens[_NOT_DIGIT.sub("", text[start:end])] = token
                is_json_number = text.endswith(('":', '": '), 0, start) and value.isdigit()
                pieces += text[done:start], f'"{token}"' if is_json_number else token
            done = max(done, end)
        return "".join([*pieces, text[done:]]), tokens


_WORD = re.compile(r"[\w+][\w+@.-]*\w")


def _mask_known(text: str, found: dict[str, str]) -> str:
    if token := found.get(text.lower()):
        return token
    if len(text) < 7 or not any(map(text.lower().__contains__, list(found)[:50])):
        return text
    return _WORD.sub(lambda m: found.get(m[0].lower(), m[0]) if len(m[0]) > 6 else m[0], text)


def _secrets(text: str) -> Iterator[_Hit]:
    done = 0
    # One byte a character keeps the positions those of `text`.
    lowered = text.encode("ascii", "replace").lower()
    for which, start, end in _SECRET_STARTS.find_matches_as_indexes(lowered):
        if start < done or text[start - 1 : start] == "[":
            continue
        for match in _secrets_at(text, which, start, end):
            group = match.lastindex or 0
            done, value = match.end(), match[group]
            is_count = value.isdigit() and lowered.startswith(b"tokens", start)
            if value and not is_count and not _TOKEN.match(value):
                yield *match.span(group), "secret", value


def _secrets_at(text: str, which: int, start: int, end: int) -> Iterator[re.Match[str]]:
    """The values that follow the name or prefix at `start`: one, or each item of a list."""
    if (last := _LIST_OPENING.match(text, end)) and text[start:end].lower() in _SECRET_NAMES:
        while last := _LIST_ITEM.match(text, last.end()):
            yield last
    elif match := _PATTERN_BY_START[which].match(text, start):
        yield match


def _emails(text: str) -> Iterator[_Hit]:
    if "@" not in text and "%40" not in text:
        return
    for domain in _AT_DOMAIN.finditer(text):
        at = domain.start()
        mailbox = _MAILBOX_BACKWARDS.match(text[max(at - 64, 0) : at][::-1])
        if mailbox and not domain[1].lower().endswith(_FILE_ENDINGS):
            start = at - mailbox.end()
            if text[start - 1 : start] == "\\":  # the first letters belong to a JSON escape
                start = min(start + (5 if text[start] == "u" else 1), at)
            yield start, domain.end(), "email", f"{text[start:at]}@{domain[1]}".lower()


def _numbers(text: str) -> Iterator[_Hit]:
    for run in _DIGIT_RUN.finditer(text):
        start, end = run.start(), run.end() + 2
        if end - start > 15:
            for card in _CARD.finditer(text, start, end):
                digits = _NOT_DIGIT.sub("", card[0])
                if _passes_luhn(digits) and not _SAYS_REFERENCE.search(_before(card)):
                    yield *card.span(), "card", digits
        for phone in _PHONE.finditer(text, start, end):
            if _is_phone(phone):
                # The last digits are the same with and without a country or trunk prefix.
                yield *phone.span(), "phone", _NOT_DIGIT.sub("", phone[0])[-9:]


def _is_phone(phone: re.Match[str]) -> bool:
    if _DATE_OR_AMOUNT.match(phone[0]):
        return False
    if phone["international"] or _SAYS_PHONE.search(_before(phone)):
        return True
    return bool(phone["grouped"]) and not _SAYS_REFERENCE.search(_before(phone))


def _before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 32, 0) : match.start()].lower()


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
