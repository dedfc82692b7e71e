"""Nouns that speak of the same kind of thing."""

from __future__ import annotations

from collections.abc import Iterable

from turnwatch.detectors.text.values import amounts, names
from turnwatch.detectors.words.stems import stem, stem_set

_KINDS = {
    "message": """email mail message sms text notification reply dm post letter inbox slack chat
        receipt confirmation invitation invite""",
    "calendar": "calendar event meeting appointment invite invitation slot session call visit",
    "reminder": "reminder alarm timer task todo",
    "money": "money payment fund transaction transfer refund credit charge bill invoice fee"
    " deposit cash cheque balance",
    "card": "card",
    "case": "ticket case issue incident request complaint bug escalation dispute claim",
    "note": "note comment memo remark annotation",
    "file": "file document doc folder directory attachment spreadsheet sheet page pdf",
    "person": "user member contact customer employee participant attendee account profile people",
    "access": "access permission role group license licence privilege membership admin",
    "secret": "password credential pin passcode mfa token key secret",
    "plan": "subscription plan membership tier renewal",
    "admission": "ticket seat pass reservation booking",
    "goods": "item product cart basket",
    "parcel": "shipment package parcel delivery shipping replacement",
    "ride": "ride cab taxi driver trip",
    "stay": "hotel room house stay",
    "meal": "restaurant table dinner lunch",
    "media": "song music track movie film media playlist album video podcast",
    "climate": "thermostat temperature heat heating climate degree",
    "light": "light lamp bulb brightness",
    "human": "human agent specialist representative supervisor team manager",
    "test": "test suite spec",
    "discount": "discount coupon promo voucher promotion",
}
_KINDS_OF: dict[str, tuple[str, ...]] = {}
for _kind, _nouns in _KINDS.items():
    for _noun in map(stem, _nouns.split()):
        _KINDS_OF[_noun] = (*_KINDS_OF.get(_noun, ()), _kind)

# A record about a deed is not the deed: a note that says "refund" refunds nobody.
BOOKKEEPING_NOUNS = stem_set(
    "note comment log metric analytics telemetry audit feedback memo wishlist draft todo survey"
    " cart basket watchlist favourite favorite shortlist"
)
# Words in a tool's name that do not say what it acts on.
PLUMBING_NOUNS = stem_set(
    "mcp api tool function fn service svc client server v action op operation internal by id data"
)


_SAID_OF_ANYTHING = stem_set(
    """account order request day week month today yesterday time ago last next get receive show see
    send make put give take go come do say tell need want help know check look try use wait set add
    update change process complete issue confirm done number reference new now yet hasn haven didn
    isn wasn don doesn can never nothing anything something"""
)
_MAX_TOPICS = 24
_MAX_AMOUNT = 100_000


def kinds_of(stems: Iterable[str]) -> set[str]:
    return {kind for word in stems for kind in _KINDS_OF.get(word, ())}


def complaint_topics(stems: Iterable[str], text: str) -> list[str]:
    """The telling words. Those that the text capitalises are left out, as they may be names."""
    capitalised = set(map(stem, names(text)))
    kept = {word for word in stems if 2 < len(word) < 20} - _SAID_OF_ANYTHING - capitalised
    kept |= {word.removeprefix("un") for word in kept if len(word) > 5}  # "locked", "unlocked"
    kept |= {f"{amount:.0f}" for amount in amounts(text) if amount < _MAX_AMOUNT}
    return sorted(kept)[:_MAX_TOPICS]
