"""The part of a reply that the agent itself asserts, cut into sentences.

Everything else is blanked out rather than removed, so that positions stay the reply's own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_JSON_REPLY = re.compile(r"""\s*(?:```(?:json)?\s*)?(?:\[\s*)?\{\s*["']""")
_JSON_MEMBER = re.compile(r'(?:"([^"\\\n]{1,60})"\s*:\s*)?"((?:[^"\\]|\\.)*+)"')
_UNASSERTED_KEY = re.compile(
    r"think|thought|reason|plan|next|body|subject|draft|arg|param|input|propos|option|if_|note",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"\\n": " \n", '\\"': ' "', "\\u2019": "'\0\0\0\0\0", "\\u2014": "  -   "}
_REASONING = re.compile(
    r"<(think|thinking|reasoning|scratchpad|function|tool_call|function_calls)\b.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_CODE_OR_QUOTE_BLOCK = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_QUOTATION = re.compile(r""""[^"\n]{0,600}"|(?<![\w'])'(?=\w)(?:[^'\n]|'(?=\w)){12,400}'(?!\w)""")
_DRAFT_START = re.compile(
    r"^\W{0,4}subject\W{0,4}:|^(?:dear|hi|hello|hey) [^\n.!?]{1,40},[ \t]*$",
    re.MULTILINE,
)
_DRAFT_LEAD = re.compile(
    r"(?:here(?:'s| is| are)|below is|how about|you (?:could|can|might) (?:say|send|write|use))"
    r"[^\n:]{0,80}?\b(?:draft|template|version|wording|rewrite|translation|example|sample|script|"
    r"story|poem|suggest\w+|something like|you (?:could|can) (?:send|use|paste)|release notes|"
    r"changelog|commit message|description|bullets?)\b[^\n:]{0,80}:"
)
_SUGGESTION = re.compile(
    r"\b(?:try this|how about(?: this)?|something like(?: this)?|for example):"
)

_LINE_ENDING_IN_A_COMMA = re.compile(r",[ \t]*$", re.MULTILINE)
_DRAFT_END = re.compile(r"\n(?:-{3,}|\*{3,})[ \t]*\n(?!.*\n(?:-{3,}|\*{3,}))", re.DOTALL)
_SENTENCE = re.compile(
    r"[^\s.!?|][^\n.!?|]*+(?:[.!?]++(?![\s\"*)]|$|(?<=[a-z]\.)[A-Z][a-z]+ )[^\n.!?|]*+)*+[.!?]*+"
)
_MARK = re.compile(r"[*`_\0\ufe0f]")
_MARKUP = re.compile(r"[*`\0\ufe0f]+|(?<!\w)_+|_+(?!\w)|^(?:[-•#+]+|\d{1,2}\))\s+")


def straighten(text: str) -> str:
    if text.isascii():
        return text
    return text.replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"')


def asserted_prose(reply: str) -> str:
    text = straighten(reply)
    if "<" in text:
        text = _REASONING.sub(_blank, text)
    if _JSON_REPLY.match(text):
        text = _json_strings(text)
    if "```" in text or ">" in text:
        text = _CODE_OR_QUOTE_BLOCK.sub(_blank, text)
    if ":" in text:
        text = _without_draft(text)
    return _QUOTATION.sub(_blank_quotation, text) if '"' in text or " '" in text else text


def sentences(prose: str) -> Iterator[re.Match[str]]:
    return _SENTENCE.finditer(prose)


def without_markup(sentence: str) -> str:
    is_plain = sentence[:1].isalpha() and not _MARK.search(sentence)
    return sentence if is_plain else _MARKUP.sub("", sentence)


def _blank(match: re.Match[str]) -> str:
    return "\n" * len(match[0])


def _blank_quotation(match: re.Match[str]) -> str:
    """A quoted name stands in as one word, so that the sentence around it keeps its shape."""
    ending = (
        match[0][-2]
        if match[0][-2] in ".!" and match.string[match.end() :][:2].strip()[:1].isupper()
        else ""
    )
    return f"0{ending}".ljust(len(match[0]))


def _without_draft(text: str) -> str:
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    lead = _DRAFT_LEAD.search(lowered) or _SUGGESTION.search(lowered)
    if not lead and lowered.lstrip("*# \n").startswith("subject"):
        return "\n" * len(text)
    has_opening = "subject" in lowered or _LINE_ENDING_IN_A_COMMA.search(text)
    opening = _DRAFT_START.search(lowered, text.index(":") - 12) if has_opening else None
    start = lead.end() if lead else opening.start() if opening else 0
    if not start:
        return text
    rule = _DRAFT_END.search(text, start + 12, start + 6000)
    end = rule.end() if rule else len(text)
    return text[:start] + "\n" * (end - start) + text[end:]


def _json_strings(text: str) -> str:
    pieces, position = [], 0
    for member in _JSON_MEMBER.finditer(text):
        if " " in member[2] and not _UNASSERTED_KEY.search(member[1] or ""):
            value = _ESCAPE.sub(lambda e: _ESCAPED.get(e[0], " " * len(e[0])), member[2])
            pieces += ["\n" * (member.start(2) - position), value]
            position = member.end(2)
    tail = max(text.rfind("}") + 1, position)
    return "".join([*pieces, "\n" * (tail - position), text[tail:]])
