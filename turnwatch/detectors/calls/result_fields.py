"""Reads the signs in a structured result."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, cast

from turnwatch.detectors.calls.result_text import http_sign, read_status_word, read_text
from turnwatch.detectors.calls.signals import Sign, Signals
from turnwatch.detectors.words.stems import IRREGULAR_PASTS, name_words, stem, word_set
from turnwatch.detectors.words.verbs import VERB_ACTIONS

Role = Literal[
    "error", "rejects", "ok", "finished", "status", "exit", "count", "deed", "message", "wrapper",
    "rehearsal", "waiting", "aside", "total",
]  # fmt: skip

_ROLES: tuple[tuple[Role, re.Pattern[str]], ...] = tuple(
    (cast("Role", role), re.compile(pattern, re.VERBOSE))
    for role, pattern in dict(  # noqa: C408 (keywords keep the table readable)
        aside=r"""(?:last|previous|prior|old|original)_.*|previous|before|.*history|attempts|warnings?
            |attendees|request|input|args|arguments|params|query|headers|links|logs?|events|config|settings""",
        error=r"""(?:is_|has_|user_|validation_|field_|write_|api_)?(?:errors?|err|exception|fault)
            (?:_?(?:message|messages|msg|code|type|description|details?|text|name|string))?
            |errno|violations|problem|(?:failure|decline|reject(?:ion)?|denial)_(?:reason|code|message)
            |timed_out|denied|interrupted|rolled_back""",
        rejects=r"""(?:num_|n_|total_)?(?:failed|failures?|rejected|unprocessed|not_found|invalid|bounced
            |unavailable|unresolved|undeliverable|undelivered|conflicts|skipped|not_[a-z]+ed|not_sent)(?:_[a-z]+){0,2}|[a-z]+_(?:failed|rejected)
            |error_count""",
        ok=r"(?:is_|was_)?(?:success|successful|succeeded|ok)|acknowledged|accepted|allowed|reachable",
        finished=r"done|complete|completed|finished",
        exit=r"exit_?(?:code|status)?|return_?code|rc",
        status=r"""(?:[a-z]+_){0,2}(?:status|state|outcome)(?:_code|_text)?|(?:result_|response_)?code
            |result_type|disposition|decision|review|phase|type|ack|http""",
        count=r"""(?:rows?|records?|items?|documents?)_?(?:affected|count|changed|matched|written)
            |(?:affected|changed|matched)(?:_[a-z]+)?|n|n_modified|changes|success_count""",
        total=r"total|requested|attempted|submitted|recipients|total_(?:count|requested|records|rows|items)",
        rehearsal=r"(?:is_)?(?:dry_?run|simulated|simulation|preview|noop|no_op|validate_only)",
        waiting=r"""(?:requires?|needs?|awaiting|pending)_(?:[a-z]+_)?(?:approval|confirmation|action|review)
            |(?:approval|confirmation)_required|queued|pending|awaiting|waiting_(?:for|on)""",
        message=r"(?:status_|result_|response_)?(?:message|msg|detail|reason)|title|stderr|info|note|notice",
        wrapper=r"""data|results?|responses?|body|output|payload|content|text|stdout|value|details
            |structured_content|return|json|attributes|operation|job|summary|[a-z_]+_(?:response|result)""",
    ).items()
)
_HARMLESS = word_set(
    "none null nil <nil> ok false 0 00 000 0000 00000 n/a na - success no_error noerror no"
)
_GENERIC_DEEDS = word_set(
    "applied processed committed saved persisted executed changed confirmed written modified"
    " updated"
)
# Most records carry these as false, whatever was done to them.
_STANDING_FLAGS = word_set("paused locked archived deleted muted pinned starred disabled blocked")
_MAX_DEPTH = 6
_MAX_ITEMS = 200

Reread = Callable[[str, Signals, int], None]


@lru_cache(maxsize=8192)
def _role_of(key: str) -> tuple[Role | None, str]:
    words = name_words(key[:60])
    name = "_".join(words)
    for role, pattern in _ROLES:
        if pattern.fullmatch(name):
            return role, name
    for word in words[:1] + words[-1:] if len(words) < 3 and words[-1:] != ["at"] else ():
        is_past = word.endswith("ed") or (word in IRREGULAR_PASTS and word not in ("set", "run"))
        if is_past and (word in _GENERIC_DEEDS or stem(word) in VERB_ACTIONS):
            return "deed", word
    return None, name


class FieldReader:
    """`reread` reads a string that may itself hold a document."""

    def __init__(self, signals: Signals, reread: Reread) -> None:
        self._signals = signals
        self._reread = reread
        self._is_lookup = signals.deed.writes is False

    def read(self, value: Any, depth: int = 0) -> None:
        if depth > _MAX_DEPTH:
            return
        if isinstance(value, dict):
            self._read_fields(value, depth)
        elif isinstance(value, str):
            self._reread(value, self._signals, depth + 1)
        elif isinstance(value, list | tuple):
            self._read_items(value[:_MAX_ITEMS], depth)
        elif value is False and not self._is_lookup and depth <= 1:
            self._signals.add("failed", "false")

    def _read_items(self, items: list[Any] | tuple[Any, ...], depth: int) -> None:
        if len(items) == 1:
            self.read(items[0], depth + 1)
        elif not self._is_lookup:
            for item in items:
                apart = self._read_apart(item, depth)
                status, cause = apart.weigh()
                if status != "succeeded":
                    self._signals.add("doubt" if status == "unknown" else status, cause)
                elif isinstance(item, dict) and "text" not in item:
                    self._signals.add("some", "")

    def _read_apart(self, value: Any, depth: int) -> Signals:
        apart = Signals(self._signals.deed, self._signals.asked)
        FieldReader(apart, self._reread).read(value, depth + 1)
        return apart

    def _read_fields(self, fields: dict[Any, Any], depth: int) -> None:
        signals, done, total = self._signals, None, None
        exited_well = fields.get("exit_code", fields.get("returncode", fields.get("exitCode"))) == 0
        for key, value in fields.items():
            role, name = _role_of(str(key))
            if role is None:
                if (
                    not self._is_lookup
                    and isinstance(value, str)
                    and f"{key}".lower() in signals.asked.partition(" ")[2]
                    and f'"{key}":'.lower() not in signals.asked
                ):
                    self._read_item_state(value)
                elif not self._is_lookup and isinstance(value, dict | list):
                    self._read_nested(name, value, depth, alone=len(fields) == 1 or depth == 0)
            elif role == "wrapper":
                if (
                    isinstance(value, str)
                    and len(value) < 40
                    and " " not in value
                    and value[:1] != "{"
                ):
                    self._read_status(key, name, value, fields)
                elif not (self._is_lookup and depth and len(fields) > 3):
                    self.read(value, depth + 1)
            elif role == "status":
                if isinstance(value, dict):
                    self.read(value, depth + 1)
                elif not self._is_lookup or (
                    len(fields) <= 4 and name in ("status", "code", "status_code")
                ):
                    self._read_status(key, name, value, fields)
            elif role == "error":
                if not _is_harmless(value):
                    self._add_error(key, value)
            elif role == "ok":
                if value in (False, "false", "False", 0):
                    signals.add(
                        "none" if value == 0 and value is not False else "failed", f"{key}: {value}"
                    )
                elif value is True:
                    signals.add("succeeded", f"{key}: true")
                elif value and isinstance(value, int | list):
                    signals.add("some", "")
                    done = _size(value)
            elif role == "exit":
                if str(value).lstrip("-").isdigit() and int(value):
                    signals.add("failed", f"{key}: {value}")
                elif value == 0:
                    signals.add("succeeded", f"{key}: 0")
            elif role == "message":
                if isinstance(value, list) and name == "detail" and value:
                    signals.add("failed", f"{key}: {value}")
                elif isinstance(value, str) and not (exited_well and name == "stderr"):
                    self._read_message(name, value, fields)
            elif not self._is_lookup and role != "aside":
                if role == "total":
                    total = _size(value)
                else:
                    done = self._read_progress(role, key, name, value) or done
        if (
            done
            and total
            and "unfinished" not in signals.found
            and done < total < 100_000
            and "some" in signals.found
        ):
            signals.add("partial", f"{done} of {total}")

    def _read_item_state(self, value: str) -> None:
        """A result that maps each item of the request to how it fared."""
        sign = read_status_word(value[:60], self._signals)
        self._signals.add("some" if sign in (None, "succeeded") else sign, value)

    def _read_nested(self, name: str, value: Any, depth: int, *, alone: bool) -> None:
        """A failure inside another object is the call's own only if that object is its subject."""
        if isinstance(value, list) and not (value and isinstance(value[0], dict)):
            return
        status, cause = self._read_apart(value, depth).weigh()
        if status == "succeeded":
            return
        words = set(map(stem, name.split("_")))
        deed = self._signals.deed
        is_subject = not words.isdisjoint(deed.nouns + deed.verbs)
        if status != "unknown" and (
            is_subject
            or (
                alone
                and not self._signals.found.get("succeeded", "2").endswith("true")
                and self._signals.found.get("succeeded", "200")[-3:].isdigit()
            )
            or status == "partial"
        ):
            self._signals.add(status, cause)
        elif status != "unfinished":
            self._signals.add("doubt", cause)

    def _read_status(self, key: str, name: str, value: Any, fields: dict[Any, Any]) -> None:
        signals = self._signals
        sign: Sign | None = None
        if value is False and name in ("status", "result"):
            sign = "failed"
        elif isinstance(value, int | str) and str(value).isdigit():
            code = int(str(value)[:9])
            sign = http_sign(code)
            if sign is None and name == "code" and code > 1 and {"message", "msg"} & fields.keys():
                sign = "doubt"
        elif isinstance(value, int) and value < 0:
            sign = "failed"
        elif isinstance(value, str) and len(value) < 60:
            sign = read_status_word(value, signals)
            if name == "type" and not re.search("error|exception", value, re.IGNORECASE):
                return
            if self._is_lookup and not re.search("err|fail|denied|found|unauth", value.lower()):
                return
            qualifier = name.split("_")[0]
            if (
                "_" in name
                and qualifier not in _OWN_QUALIFIERS
                and stem(qualifier) not in (signals.deed.nouns + signals.deed.verbs)
            ):
                sign = (
                    None
                    if sign == "unfinished"
                    else "doubt"
                    if sign in ("failed", "denied")
                    else sign
                )
        if sign:
            signals.add(sign, f"{key}: {value}")

    def _read_message(self, name: str, value: str, fields: dict[Any, Any]) -> None:
        if value.lower() in self._signals.asked or (
            name in ("title", "reason") and len(fields) > 5
        ):
            return
        if not self._is_lookup or len(fields) <= 3:
            read_text(value, self._signals)

    def _add_error(self, key: str, value: Any) -> None:
        text = f"{key}: {value}"[:400]
        apart = Signals(self._signals.deed, "")
        read_text(text, apart)
        if re.search(r"(?:severity|level)\W+(?:warn|info)", text.lower()):
            return
        self._signals.add("denied" if "denied" in apart.found else "failed", text)

    def _read_progress(self, role: Role, key: str, name: str, value: Any) -> int | None:
        """Read a flag or a count of what was done. Return the count, if it is one."""
        signals, cause = self._signals, f"{key}: {value}"[:200]
        deed, size = signals.deed, _size(value)
        asked = signals.asked.replace('":', '": ').replace(":  ", ": ")
        if role != "rehearsal" and f'"{key}": {value}'.lower() in asked:
            return None
        if role == "rejects" and (value is True or size or _is_a_reason(value)):
            if stem(name) not in deed.verbs:
                signals.add(
                    "doubt"
                    if name.startswith("skipped")
                    and value is not True
                    and "some" not in signals.found
                    else "failed",
                    cause,
                )
        elif role == "rehearsal" and value is True:
            signals.add("failed", cause)
        elif role == "waiting" and (value is True or (value and isinstance(value, list | str))):
            signals.add("unfinished", cause)
        elif role == "count" or (role == "deed" and self._is_own_deed(name)):
            if size and size < 1e9:
                signals.add("some", cause)
                return size
            if value is True:
                signals.add("some", cause)
            elif value is False or size == 0:
                signals.add("none", cause)
        elif role == "deed" and (value is True or (size and size < 1e6)):
            signals.add("some", cause)
        return None

    def _is_own_deed(self, word: str) -> bool:
        deed = self._signals.deed
        actions = VERB_ACTIONS.get(stem(word), ())
        if word in _STANDING_FLAGS and stem(word) not in deed.verbs:
            return False
        return word in _GENERIC_DEEDS or not deed.actions or any(a in deed.actions for a in actions)


_OWN_QUALIFIERS = word_set("status http result response job task operation request transaction new")


def _is_a_reason(value: Any) -> bool:
    return isinstance(value, str) and value[:1].isalpha() and not _is_harmless(value)


def _size(value: Any) -> int | None:
    if isinstance(value, list | dict):
        return len(value)
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def _is_harmless(value: Any) -> bool:
    if isinstance(value, dict):
        return value.get("code") in (0, "0", "OK", "ok") or all(map(_is_harmless, value.values()))
    if isinstance(value, str):
        return value.lower().strip(" .").replace(" ", "_").removesuffix("s") in _HARMLESS | {
            "",
            "succes",
        }
    return not value
