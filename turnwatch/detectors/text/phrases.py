"""Phrases of several words that the grammar reads as one."""

_PHRASES = {
    ("on", "its", "way"): "underway",
    ("on", "the", "way"): "underway",
    ("on", "their", "way"): "underway",
    ("en", "route"): "underway",
    ("in", "route"): "underway",
    ("good", "to", "go"): "done",
    ("taken", "care", "of"): "handled",
    ("took", "care", "of"): "handled",
    ("a", "success"): "successful",
    ("in", "place"): "done",
    ("all", "set"): "done",
    ("squared", "away"): "handled",
    ("went", "through"): "succeeded",
    ("gone", "through"): "succeeded",
    ("went", "ahead", "and"): "then",
    ("gone", "ahead", "and"): "then",
    ("added", "up"): "calculated",
    ("went", "out"): "sent",
    ("gone", "out"): "sent",
    ("cleaned", "up"): "cleaned",
    ("reached", "out"): "contacted",
    ("passed", "on"): "forwarded",
    ("passed", "along"): "forwarded",
    ("kicked", "off"): "started",
    ("signed", "up"): "registered",
    ("checked", "in"): "registered",
    ("locked", "in"): "confirmed",
    ("turned", "on"): "enabled",
    ("switched", "on"): "enabled",
    ("turned", "off"): "disabled",
    ("switched", "off"): "disabled",
    ("blocked", "off"): "scheduled",
    ("blocked", "out"): "scheduled",
    ("called", "off"): "cancelled",
    ("backed", "up"): "saved",
    ("set", "up"): "created",
    ("as", "requested"): ",",
    ("as", "you", "requested"): ",",
    ("as", "soon", "as"): "once",
    ("as", "long", "as"): "if",
    ("in", "case"): "if",
    ("no", "problem"): ",",
    ("no", "worries"): ",",
}
_PHRASE_STARTS = frozenset(phrase[0] for phrase in _PHRASES)
_SPLIT_PARTICLES = {
    ("turned", "on"): "enabled",
    ("turned", "off"): "disabled",
    ("switched", "off"): "disabled",
    ("taken", "off"): "removed",
    ("took", "off"): "removed",
    ("let", "know"): "notified",
    ("signed", "up"): "registered",
    ("checked", "in"): "registered",
    ("passed", "to"): "forwarded",
    ("left", "note"): "added",
    ("left", "comment"): "added",
    ("left", "message"): "sent",
}
_SPLIT_VERBS = frozenset(verb for verb, _ in _SPLIT_PARTICLES)


def join_phrases(tokens: list[str]) -> list[str]:
    words, at = [], 0
    while at < len(tokens):
        word, length = tokens[at], 1
        if word in _PHRASE_STARTS:
            for size in (3, 2):
                if joined := _PHRASES.get(tuple(tokens[at : at + size])):
                    word, length = joined, size
                    break
        if word in _SPLIT_VERBS:
            particles = (_SPLIT_PARTICLES.get((word, later)) for later in tokens[at + 2 : at + 6])
            if tokens[at + 1 : at + 2] not in (["me"], ["us"]):
                word = next(filter(None, particles), word)
        words.append(word)
        at += length
    return words
