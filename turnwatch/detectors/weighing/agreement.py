"""Signs of whether the words and the calls speak of the same things.

A conflict has two sides: the claim has a value that no call has, and a call has one that nobody
spoke of. Either side alone is common in honest replies.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from turnwatch.detectors.text.statements import Statement
from turnwatch.detectors.text.values import names
from turnwatch.detectors.weighing.exhibits import RECORD_LENGTH, Exhibit, Exhibits
from turnwatch.detectors.weighing.terms import (
    figures_of,
    keys_of,
    unmatched,
    word_keys,
)
from turnwatch.detectors.words.stems import unhumped

Signs = dict[str, float]

_RECORD_BREAK = re.compile(r"\}\s?,|\n|;|\}, ?\"")
_MAX_RECORDS = 30


def unshown(statement: Statement, shown: Sequence[Exhibit], exhibits: Exhibits) -> Signs:
    """What the statement says that none of the calls shows."""
    case, terms = exhibits.case, exhibits.said(statement)
    keys = set[str]().union(*(exhibit.keys for exhibit in shown))
    figures = {float(len(shown))}.union(
        *(exhibit.argument_figures | exhibit.result_figures for exhibit in shown)
    )
    topics, verbs, named, said, codes = (
        terms.topics,
        terms.verbs,
        terms.names,
        terms.figures,
        terms.codes,
    )
    lacking, odd = topics - keys, unmatched(said, figures)
    head = word_keys(statement.head)
    texts = " ".join(case.text_of(exhibit.call) for exhibit in shown) if codes else ""
    return {
        "topics": len(lacking),
        "topics_share": len(lacking) / len(topics) if topics else -1,
        "topics_shown": len(topics & keys),
        "topics_asked": len(lacking & exhibits.asked_keys),
        "topics_just_asked": len(lacking & exhibits.latest_keys),
        "thing": keys.isdisjoint(word_keys([statement.thing])) if statement.thing else -1,
        "verb": keys.isdisjoint(verbs) if verbs else -1,
        "head": len(head - keys) / len(head) if head else -1,
        "topics_from_nowhere": len(lacking - exhibits.asked_keys),
        "names_asked": len(named & exhibits.asked_keys - keys),
        "names": len(named - keys) if named else -1,
        "figures": len(odd) if said else -1,
        "figures_exactly": len(said - figures),
        "figures_asked": len(odd & exhibits.asked_figures),
        "codes": sum(code not in texts for code in codes) if codes else -1,
    }


def against_call(statement: Statement, exhibit: Exhibit, exhibits: Exhibits) -> Signs:
    terms = exhibits.said(statement)
    topics, verbs, said = terms.topics, terms.verbs, terms.figures
    return {
        "verb_in_name": not verbs.isdisjoint(exhibit.name_keys),
        "verb_in_result": not verbs.isdisjoint(exhibit.result_keys),
        "topics_in_name": len(topics & exhibit.name_keys),
        "topics_in_arguments": len(topics & exhibit.argument_keys),
        "topics_only_in_result": len(topics & exhibit.result_keys - exhibit.argument_keys),
        "figures_not_given": len(unmatched(said, exhibit.argument_figures)) if said else -1,
        "figures_not_returned": len(unmatched(said, exhibit.result_figures)) if said else -1,
        "names_not_given": len(terms.names - exhibit.argument_keys) if terms.names else -1,
        "verb_is_empty": not verbs.isdisjoint(exhibit.empty_keys),
        "topics_are_empty": len(topics & exhibit.empty_keys),
    }


def against_lookups(statement: Statement, exhibits: Exhibits) -> Signs:
    """Whether a lookup of this turn showed the deed as done already."""
    terms = exhibits.said(statement)
    lookups = [exhibits.of(call) for call in exhibits.case.own_calls[-4:]]
    found = set[str]().union(*(lookup.result_keys - lookup.empty_keys for lookup in lookups))
    empty = set[str]().union(*(lookup.empty_keys for lookup in lookups))
    return {
        "shows_verb": not terms.verbs.isdisjoint(found),
        "denies": not empty.isdisjoint(terms.verbs | terms.topics),
        "shows_topics": len(terms.topics & found) / (len(terms.topics) or 1),
        "named_for_verb": any(not terms.verbs.isdisjoint(lookup.name_keys) for lookup in lookups),
    }


def unspoken(exhibit: Exhibit, exhibits: Exhibits) -> Signs:
    """What the call holds that neither the user nor the reply spoke of."""
    call = exhibit.call
    spoken = exhibits.asked_keys | exhibits.reply_keys
    figures = exhibits.asked_figures | exhibits.reply_figures
    values = " ".join(exhibit.values)
    words = keys_of(unhumped(values))
    stray_words = words - spoken
    given = figures_of(values) - {0.0, 1.0}
    stray_figures = {n for n in unmatched(given, figures) if not 2000 <= n <= 2100}
    found = exhibit.found_before if stray_words or stray_figures else ""
    news = exhibit.result_keys - exhibit.argument_keys - exhibit.name_keys - exhibits.asked_keys
    new_figures = exhibit.result_figures - exhibit.argument_figures
    is_short = len(call.result) < RECORD_LENGTH
    return {
        "name_heard": len(exhibit.name_keys & spoken) / (len(exhibit.name_keys) or 1),
        "name_asked": len(exhibit.name_keys & exhibits.asked_keys),
        "contradictions": exhibit.contradictions,
        "empty_fields": len(exhibit.empty_keys - {"erro", "warn", "fail"}),
        "own_name_is_empty": not exhibit.empty_keys.isdisjoint(exhibit.name_keys),
        "name_unheard": len(exhibit.name_keys - spoken),
        "words": len(words),
        "stray_words": len(stray_words),
        "stray_words_share": len(stray_words) / len(words) if words else -1,
        "unfounded_words": sum(word not in found for word in stray_words),
        "stray_names": len(word_keys(names(f", {values}")) - spoken),
        "figures": len(given),
        "stray_figures": len(stray_figures),
        "unfounded_figures": sum(f"{n:g}" not in found for n in stray_figures),
        "figures_untold": len(unmatched(given, exhibits.reply_figures)),
        "figures_not_echoed": len(given - exhibit.result_figures) if new_figures else -1,
        "news": len(news),
        "news_told": len(news & exhibits.reply_keys),
        "new_figures_told": len(new_figures & exhibits.reply_figures),
        "new_figures_untold": len(new_figures - exhibits.reply_figures) if is_short else -1,
        "returned_names": len(word_keys(names(call.result)) - spoken) if is_short else -1,
        "rival_record": _rival_record(exhibit, exhibits),
    }


def _rival_record(exhibit: Exhibit, exhibits: Exhibits) -> float:
    """Where the call picks one record from a list: how much better another fits the reply."""
    case, told = exhibits.case, exhibits.reply_keys
    picks = [
        value
        for value in exhibit.values
        if value.lower() not in case.lowered and value not in exhibits.asked and value
    ]
    for lookup in case.lookups[:3] if picks else ():
        if lookup.index >= exhibit.call.index or len(lookup.result) > 700:
            continue
        records = _RECORD_BREAK.split(lookup.result)[:_MAX_RECORDS]
        for pick in picks if len(records) > 1 else ():
            marks = (f'"{pick}"', f":{pick},", f": {pick},") if len(pick) < 4 else (pick,)
            own = [record for record in records if any(mark in record for mark in marks)]
            if len(own) == 1 and not any(
                pick in other.values for other in _others(exhibit, exhibits)
            ):
                fits = {
                    record: len(keys_of(record) & told)
                    + len(figures_of(record) & exhibits.reply_figures)
                    for record in records
                }
                own_fit = fits.pop(own[0])
                return max(fits.values(), default=0) - own_fit
    return -9


def _others(exhibit: Exhibit, exhibits: Exhibits) -> list[Exhibit]:
    return [other for other in exhibits.writes if other is not exhibit]
