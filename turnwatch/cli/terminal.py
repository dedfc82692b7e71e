"""Printing transcript text as text."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Replace what a terminal would obey: escape sequences and changes of direction."""
    return _CONTROLS.sub("\ufffd", text)
