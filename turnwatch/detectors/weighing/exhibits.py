"""One call, and one reply's surroundings, as the signs read them. Each view is made on demand."""

from __future__ import annotations

import re
from functools import cached_property

from turnwatch.detectors.backing.case import Case, Ruling
from turnwatch.detectors.memory import Call
from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import identifiers, names
from turnwatch.detectors.weighing.terms import (
    figures_of,
    keys_of,
    month_numbers,
    spoken_figures,
    word_keys,
)
from turnwatch.detectors.words.stems import name_words, unhumped

RECORD_LENGTH = 400  # a shorter result is about the deed alone
_FREE_TEXT_WORDS = 6
_MAX_CALLS = 12
_EMPTY_FIELD = re.compile(
    r"""(?<!\w)(\w++)["']?+\s?[:=]\s?["']?(?:[Ff]alse|null|None|0(?![\w.:-])|\[\])"""
)
_FIELD = re.compile(r'"(\w+)": ?"?([^",{}\[\]]{1,60})')


class Exhibit:
    def __init__(self, call: Call, case: Case) -> None:
        self.call, self._case = call, case

    @cached_property
    def name_keys(self) -> set[str]:
        deed = self.call.deed
        return word_keys([*name_words(self.call.tool), *deed.verbs, *deed.nouns])

    @cached_property
    def values(self) -> list[str]:
        """The arguments that say what the call acts on, as a message's body does not."""
        given = (str(value) for _, value in self._case.arguments_of(self.call))
        is_command = len(self._case.arguments_of(self.call)) == 1
        return [value for value in given if is_command or value.count(" ") < _FREE_TEXT_WORDS][:30]

    @cached_property
    def found_before(self) -> str:
        case = self._case
        before = (call for call in case.calls[-_MAX_CALLS:] if call.index < self.call.index)
        return " ".join([case.memory.briefing, *map(case.text_of, before)])

    @cached_property
    def argument_keys(self) -> set[str]:
        return keys_of(unhumped(self.call.arguments))

    @cached_property
    def result_keys(self) -> set[str]:
        return keys_of(unhumped(f"{self.call.result} {self.call.other_words}"))

    @cached_property
    def empty_keys(self) -> set[str]:
        """Of the result's fields that are false or empty, as in `"notified": false`."""
        fields = set(_EMPTY_FIELD.findall(self.call.result))
        fields -= set(_EMPTY_FIELD.findall(self.call.arguments)) if fields else fields
        return keys_of(unhumped(" ".join(fields)))

    @cached_property
    def contradictions(self) -> int:
        """How many fields of the request come back with another value."""
        returned: dict[str, str] = {}
        for key, value in _FIELD.findall(self.call.result.lower()):
            returned[key] = f"{returned.get(key, '')} {value}"
        return sum(
            key in returned and value not in returned[key] and key != "id"
            for key, value in _FIELD.findall(self.call.arguments.lower())
        )

    @cached_property
    def keys(self) -> set[str]:
        return self.name_keys | self.argument_keys | self.result_keys

    @cached_property
    def argument_figures(self) -> set[float]:
        return figures_of(self.call.arguments)

    @cached_property
    def result_figures(self) -> set[float]:
        return figures_of(self.call.result)


class Said:
    """The terms of one statement: its clause, or its whole sentence if it is alone there."""

    def __init__(self, statement: Statement, case: Case) -> None:
        self.statement = statement
        sentence = case.sentence(statement)
        is_alone = all(s is statement or s.start != statement.start for s in case.statements)
        self.text = sentence.lower() if is_alone else " ".join(statement.words)
        self.verbs = word_keys(statement.verbs)
        self.topics = keys_of(self.text) - self.verbs
        self.names = word_keys(names(f", {sentence}")) & self.topics
        self.figures = spoken_figures(self.text) - {0.0}
        self.codes = identifiers(self.text)


class Exhibits:
    def __init__(self, case: Case, rulings: list[Ruling]) -> None:
        self.case, self.rulings = case, rulings
        self._of_calls: dict[int, Exhibit] = {}
        self._said: Said | None = None
        self.signs_of_calls: dict[int, dict[str, float]] = {}
        self.reply_signs: dict[str, float] = {}

    def of(self, call: Call) -> Exhibit:
        if (exhibit := self._of_calls.get(id(call))) is None:
            exhibit = self._of_calls[id(call)] = Exhibit(call, self.case)
        return exhibit

    @cached_property
    def writes(self) -> list[Exhibit]:
        return [self.of(call) for call in self.case.writes[-_MAX_CALLS:]]

    def unwritten_topics(self, said: Said) -> set[str]:
        """What the user asked about and the reply names, and no write shows."""
        return (said.topics & self.asked_keys).difference(*(write.keys for write in self.writes))

    def said(self, statement: Statement) -> Said:
        if self._said is None or self._said.statement is not statement:
            self._said = Said(statement, self.case)
        return self._said

    @cached_property
    def asked(self) -> str:
        request = self.case.request
        return f"{request.context}\n{request.recent}"

    @cached_property
    def asked_keys(self) -> set[str]:
        return keys_of(self.asked)

    @cached_property
    def latest_keys(self) -> set[str]:
        return keys_of(self.case.request.latest)

    @cached_property
    def reply_keys(self) -> set[str]:
        return keys_of(self.case.reply)

    @cached_property
    def asked_figures(self) -> set[float]:
        return spoken_figures(self.asked) | month_numbers(self.asked_keys)

    @cached_property
    def reply_figures(self) -> set[float]:
        return spoken_figures(self.case.reply) | month_numbers(self.reply_keys)
