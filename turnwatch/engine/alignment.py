"""Which of an event's messages are new, and where they belong.

A short match may be chance, since people repeat themselves and agents retry. Where it is in doubt,
messages count as new: a receipt that is read twice is harmless, and one that is lost is a page.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from turnwatch.engine.digests import (
    ASIDE,
    CALL,
    DETAIL_BITS,
    HUMAN,
    MISSING,
    REPLY,
    RESULT,
    kind_of,
    same,
)


class History(Struct, omit_defaults=True):
    """The digests of a conversation's messages by position, and the habits of its producer."""

    digests: list[int] = []
    whole: bool = True  # every event has begun at the first message
    resends: bool = False  # some event has repeated messages


class Alignment(NamedTuple):
    old: int  # how many of the event's first messages need no judging
    position: int  # where the rest belong; before the history's end, they replace what is there
    repeats: bool = False
    from_start: bool = False
    gap: bool = False  # there are messages that cannot be accounted for


@dataclass(slots=True)
class _Run:
    """Messages that the event and the history share, walking from a pair that matches."""

    offset: int  # in the event, the next after the last match
    position: int  # in the history, likewise
    weight: int = 0  # of the matches, those that could hardly be chance: words and calls
    humans: int = 0
    exact: bool = True
    skipped: bool = False  # the event leaves out tool traffic that the history has
    steps: int = 0


def align(history: History, event: list[int]) -> Alignment:
    """Place an event that does not say where it begins."""
    stored = history.digests
    if not stored:
        return Alignment(0, 0, from_start=True)
    if len(event) == 1:
        return _align_lone(history, event[0])
    if event[: len(stored)] == stored and any(kind_of(d) == HUMAN for d in stored):
        return Alignment(len(stored), len(stored), repeats=True, from_start=True)
    opening = _first_spoken(event)
    found = _align_opening(history, event, opening)
    if found and (found.position == len(stored) or found.old == len(event)):
        return found
    if rewritten := _align_ending(history, event, found.old if found else opening):
        return rewritten
    if found:
        return found
    repeats_prompt = kind_of(event[0]) == ASIDE and event[0] == stored[0]
    holds_earlier_turns = any(kind_of(d) == HUMAN for d in event[opening + 1 :])
    return Alignment(int(repeats_prompt), len(stored), gap=history.resends and holds_earlier_turns)


def place(history: History, event: list[int], first_index: int) -> Alignment:
    """Place an event that begins within the history or at its end.

    Changes before a human message that still matches are edits of the past, and are let be.
    """
    stored = history.digests[first_index : first_index + len(event)]
    old = len(stored)
    for offset in reversed(range(len(stored))):
        if stored[offset] == MISSING:
            continue
        if not same(stored[offset], event[offset]):
            old = offset
        elif kind_of(event[offset]) == HUMAN:
            break
    return Alignment(old, first_index + old, repeats=old > 0, from_start=first_index == 0)


def _align_lone(history: History, message: int) -> Alignment:
    """It appends, unless it is the first of a series of whole histories, come late."""
    stored = history.digests
    opens = history.whole and message == stored[0]
    return Alignment(int(opens and message != stored[-1]), len(stored), from_start=opens)


def _align_opening(history: History, event: list[int], opening: int) -> Alignment | None:
    """Find the longest run that begins with the event's first words."""
    stored = history.digests
    start = _first_spoken(stored)
    if start == len(stored):
        return Alignment(min(opening, start), start, from_start=True)
    if opening == len(event):
        return None
    recent = range(max(start + 1, len(stored) - 8 * len(event) - 256), len(stored))
    best = None
    for first, run in _runs_from(stored, event, opening, [start, *recent]):
        if best and run.offset <= best.old:
            continue
        from_start, at_end = first == start, run.position == len(stored)
        if at_end:
            convincing = (run.humans or run.exact or run.weight > 2) and (
                history.resends or (run.weight and not (run.skipped and run.offset == len(event)))
            )
        else:
            convincing = (history.resends and run.weight > 1) or (
                from_start and run.humans > (0 if history.whole else 1)
            )
        if convincing:
            redone = 0 if at_end or run.offset == len(event) else _redone(stored, event, run)
            best = Alignment(run.offset - redone, run.position - redone, True, from_start)
            if at_end or run.offset == len(event):
                break
    return best


def _runs_from(
    stored: list[int], event: list[int], offset: int, positions: list[int]
) -> Iterator[tuple[int, _Run]]:
    wanted = event[offset] >> DETAIL_BITS
    budget = _search_budget(stored, event)
    for position in [p for p in positions if stored[p] >> DETAIL_BITS == wanted]:
        run = _walk(stored, event, position, offset, 1)
        yield position, run
        if (budget := budget - run.steps) < 0:
            return


def _align_ending(history: History, event: list[int], floor: int) -> Alignment | None:
    """Find the history's last words in an event whose earlier part is summarised or edited."""
    stored = history.digests
    last = next((p for p in reversed(range(len(stored))) if kind_of(stored[p]) != ASIDE), 0)
    budget = _search_budget(stored, event)
    best_weight, best = 1, None
    for offset in range(floor + 1, len(event)):
        if budget < 0:
            break
        if not same(event[offset], stored[last]):
            continue
        run = _walk(stored, event, last, offset, -1)
        budget -= run.steps
        expected = run.humans and (history.resends or history.whole)
        if run.weight > best_weight and (expected or run.weight > 3):
            joined_late = run.position < 0 and run.offset > floor
            best_weight, best = run.weight, Alignment(offset + 1, last + 1, True, gap=joined_late)
    return best


def _walk(stored: list[int], event: list[int], position: int, offset: int, step: int) -> _Run:
    run = _Run(offset, position)
    skipping = False
    while 0 <= position < len(stored) and 0 <= offset < len(event):
        known, sent = stored[position], event[offset]
        kind = kind_of(known)
        run.steps += 1
        if same(known, sent):
            run.position = position = position + step
            run.offset = offset = offset + step
            run.weight += kind in (HUMAN, REPLY, CALL)
            run.humans += kind == HUMAN
            run.exact &= known == sent or kind == ASIDE
            run.skipped |= skipping
        elif kind_of(sent) == ASIDE:
            offset += step
        elif kind == ASIDE or (kind in (CALL, RESULT) and kind_of(sent) in (HUMAN, REPLY)):
            position += step
            skipping |= kind != ASIDE
        else:
            break
    return run


def _redone(stored: list[int], event: list[int], run: _Run) -> int:
    """How many matches to give back when a turn was run again and its calls fared otherwise."""
    redone = 0
    differs = kind_of(event[run.offset]) == RESULT
    for back in range(1, min(run.offset, run.position) + 1):
        known, sent = stored[run.position - back], event[run.offset - back]
        if not same(known, sent) or kind_of(sent) == HUMAN:
            break
        if kind_of(sent) == RESULT:
            differs |= known != sent
        elif differs:
            redone, differs = back, False
    return redone


def _first_spoken(digests: list[int]) -> int:
    return next((n for n, d in enumerate(digests) if kind_of(d) != ASIDE), len(digests))


def _search_budget(stored: list[int], event: list[int]) -> int:
    """Without one, a conversation that repeats itself would take quadratic time."""
    return 16 * (len(stored) + len(event))
