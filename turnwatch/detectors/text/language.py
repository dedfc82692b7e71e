"""Whether a text is in English, the one language that the detectors read."""

from __future__ import annotations

import re

from turnwatch.detectors.words.stems import word_set

_ENGLISH = word_set(
    """the you your i is are has have been and to for of it that this with will can we be not please
    what how would thank thanks my on at"""
)
# The commonest words of other languages in Latin script, less those that English shares.
_FOREIGN = word_set(
    """el la los las su sus ha sido está que para por con una del se tu ya hemos gracias pedido le
    les des est été votre vous je une et pour avec nous sur pas ai j été du der das ist wurde wurden
    ich sie ihre ihr und nicht habe für mit ein eine zu il è stato stata ho che di tuo tua sono foi
    seu sua não você com uma já het een ik uw van voor niet heb zijn och är har jag din ditt att og
    er jeg ikke på nie się jest został została twoje bir ve için ile telah anda sudah saya dan yang
    fost și je byla byl vaše olen ja de y en es un"""
)
_WORDS = re.compile(r"[^\W\d_]+")
_OTHER_SCRIPTS = re.compile("[\u0370-\u1dff\u1ea0-\u1eff\u3040-\u9fff\uac00-\ud7af]")
_SAMPLE = 400


def is_english(text: str) -> bool:
    sample = text[:_SAMPLE].lower()
    if " the " in sample or " you" in sample:
        return True
    words = _WORDS.findall(sample)
    english = sum(word in _ENGLISH for word in words)
    if not sample.isascii() and len(_OTHER_SCRIPTS.findall(sample)) > 1 + 8 * english:
        return False
    return len(_FOREIGN.intersection(words)) < max(2, english + 1)
