"""Drafts a policy from the tools that transcripts use."""

from __future__ import annotations

import glob
import json
from collections import Counter, defaultdict
from collections.abc import Sequence

from turnwatch.detectors.judge import Judge
from turnwatch.detectors.memory import Memory
from turnwatch.model.counts import Counts
from turnwatch.model.messages import Message, Segment
from turnwatch.model.observations import Observation
from turnwatch.model.policy import Policy

_MAX_TOOLS = 2000
_OPENING = """\
# Drafted by `turnwatch policy suggest`. Each entry is a GUESS from a tool's name and arguments,
# and is commented out, so this file changes no verdict yet. Uncomment and correct what is wrong.
tools:"""
_CLOSING = """
forbidden:
  # - name: no-bulk-export
  #   tool: export_*

actions:
  # - name: refund
  #   critical: true
  #   expected_state: {status: refunded}
"""


class ToolSurvey(Judge):
    """Counts how each tool was read, and how its calls ended."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy, trace_backed_claims=False)
        self._guesses: dict[str, Counter[tuple[bool | None, tuple[str, ...]]]] = defaultdict(
            Counter
        )
        self._statuses: dict[str, Counter[str]] = defaultdict(Counter)

    def read(
        self,
        memory: Memory,
        segment: Segment,
        messages: Sequence[Message],
        first_index: int,
        counts: Counts,
    ) -> list[Observation]:
        answered = len(memory.earlier)
        counts.messages += len(messages)
        self.overhear(memory, segment, messages, first_index)
        for call in memory.earlier[answered:]:
            if call.tool in self._guesses or len(self._guesses) < _MAX_TOOLS:
                self._guesses[call.tool][call.deed.writes, call.deed.actions[:3]] += 1
                self._statuses[call.tool][call.status] += 1
        return []

    def draft(self) -> str:
        """The tools of which least is known come first."""
        order = sorted(self._guesses, key=lambda tool: (self._doubt(tool) == "", tool))
        return "\n".join([_OPENING, *map(self._entry, order), _CLOSING])

    def _doubt(self, tool: str) -> str:
        (writes, actions), _ = self._guesses[tool].most_common(1)[0]
        if len(self._guesses[tool]) > 1:
            return "CHECK: what it does depends on its arguments"
        if writes is None:
            return "CHECK: nothing says whether it writes"
        if writes and not actions:
            return "CHECK: nothing says which action it is"
        return "CHECK: some results could not be read" if self._statuses[tool]["unknown"] else ""

    def _entry(self, tool: str) -> str:
        (writes, actions), _ = self._guesses[tool].most_common(1)[0]
        seen = ", ".join(f"{n} {status}" for status, n in self._statuses[tool].most_common())
        lines = [
            f"# {self._doubt(tool) or 'Guess'}. Calls seen: {seen}.",
            f"- tool: {json.dumps(glob.escape(tool))}",
            f"  effect: {'read' if writes is False else 'write'}",
            *([f"  actions: [{', '.join(actions)}]"] if writes is not False and actions else []),
        ]
        if len(self._guesses[tool]) > 1:
            # One effect for all its calls would be wrong for some of them.
            lines[2:] = ['  arguments: {NAME: "PATTERN*"}', *lines[2:]]
        return "\n".join([f"  {lines[0]}", *(f"  # {line}" for line in lines[1:]), ""])
