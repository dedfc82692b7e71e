"""Reading a time as people and programs write it."""

import re
from datetime import UTC, datetime, tzinfo

_YEAR_5000 = 1e11
_UNIX_TIME = re.compile(r"\d{9,13}(?:\.\d+)?|\d{16}|\d{19}")
_YEAR_FIRST = re.compile(r"\d{4}")
# dateutil reads JavaScript's "GMT+0100 (CET)" with the POSIX sign, which is the opposite one.
_ZONE_LABEL = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)|\[.*\]")
_ADVICE = "write it like 2027-01-02T10:00:00Z"


def parse_time(value: object) -> float:
    """Return Unix seconds, or raise `ValueError`. A time without a zone is in UTC."""
    if isinstance(value, str):
        text = value.strip()
        value = float(text) if _UNIX_TIME.fullmatch(text) else _parse_text(text)
    if isinstance(value, datetime):
        value = (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"not a time; {_ADVICE}")
    if not 0 <= value < _YEAR_5000 * 1e9:
        raise ValueError("the time is before 1970 or out of range")
    seconds = float(value)
    while seconds >= _YEAR_5000:  # milliseconds, microseconds or nanoseconds
        seconds /= 1000
    return seconds


def _parse_text(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if len(text) > 100:
            raise ValueError(f"too long for a time; {_ADVICE}") from None
    from dateutil.parser import parse

    plain = _ZONE_LABEL.sub("", text)
    day_first = not _YEAR_FIRST.match(plain)
    try:
        # Two readings that share no assumption agree only if the text leaves nothing open.
        one = parse(plain, default=datetime(2000, 1, 1), tzinfos=_zone)
        other = parse(
            plain, default=datetime(2004, 3, 3), tzinfos=_zone, dayfirst=day_first, yearfirst=True
        )
    except LookupError:
        raise ValueError(f"{text!r} has an ambiguous time zone; {_ADVICE}") from None
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text!r} is not a time; {_ADVICE}") from None
    if one.date() != other.date():
        raise ValueError(f"{text!r} is an ambiguous date; {_ADVICE}")
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo | int:
    if name and offset is None:
        raise LookupError(name)
    return offset or UTC
