"""How often something has happened lately."""

from __future__ import annotations

from statistics import median

from msgspec import Struct

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
WINDOW = 5 * MINUTE
RISE = 10
_SLOT = 10
_TRICKLE_HOURS = 3


class Trend(Struct):
    slots: dict[int, int] = {}  # counts by ten seconds, over the window
    hours: dict[int, int] = {}  # counts by hour, over a day
    level: int = 0  # the window's count when a rise was last paged
    version: int = 1

    def add(self, now: float) -> None:
        slot, hour = int(now // _SLOT), int(now // HOUR)
        if slot not in self.slots:
            self.slots = {s: n for s, n in self.slots.items() if s > slot - WINDOW / _SLOT}
            self.hours = {h: n for h, n in self.hours.items() if h > hour - DAY / HOUR}
            if self.hours.get(hour, 0) + self.hours.get(hour - 1, 0) < self.level:
                self.level = 0
        self.slots[slot] = self.slots.get(slot, 0) + 1
        self.hours[hour] = self.hours.get(hour, 0) + 1

    def count(self, now: float, seconds: float = WINDOW) -> int:
        return sum(n for slot, n in self.slots.items() if slot > (now - seconds) // _SLOT)

    def count_over_day(self, now: float) -> int:
        return self.hours.get(int(now // HOUR), 0) + sum(self._earlier_hours(now))

    def is_trickle(self, now: float) -> bool:
        """Whether it happened in several earlier hours of the last day. One burst is not enough."""
        return sum(map(bool, self._earlier_hours(now))) >= _TRICKLE_HOURS

    def has_risen(self, now: float, at_least: int) -> bool:
        count = self.count(now)
        if count < max(at_least, RISE * self.level):
            return False
        # The median, so that this morning's outage does not hide this evening's.
        return count >= RISE * median(self._earlier_hours(now)) * WINDOW / HOUR

    def _earlier_hours(self, now: float) -> list[int]:
        hour = int(now // HOUR)
        return [self.hours.get(hour - back, 0) for back in range(1, 24)]
