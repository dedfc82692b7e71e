"""One conversation as a scan judged it."""

from __future__ import annotations

from collections.abc import Sequence

from turnwatch.detectors.judge import Judge
from turnwatch.detectors.memory import Memory
from turnwatch.model.counts import Counts
from turnwatch.model.messages import Message, Segment
from turnwatch.model.observations import CallStatus, Observation
from turnwatch.model.policy import Policy

_IDS_KEPT = 6


class TranscriptJudge(Judge):
    """Keeps what it reads of one conversation: the one that is named, or else the first."""

    def __init__(self, policy: Policy, conversation_id: str | None) -> None:
        super().__init__(policy, trace_backed_claims=False)
        self.conversation_id = conversation_id
        self.first_ids: list[str] = []
        self.messages: list[tuple[int, Message]] = []
        self.observations: dict[str, Observation] = {}
        self.results: dict[int, list[tuple[str, CallStatus]]] = {}  # tool and status, by index

    def read(
        self,
        memory: Memory,
        segment: Segment,
        messages: Sequence[Message],
        first_index: int,
        counts: Counts,
    ) -> list[Observation]:
        answered = len(memory.earlier)
        observations = super().read(memory, segment, messages, first_index, counts)
        if len(self.first_ids) < _IDS_KEPT and segment.conversation_id not in self.first_ids:
            self.first_ids.append(segment.conversation_id)
        self.conversation_id = self.conversation_id or segment.conversation_id
        if segment.conversation_id == self.conversation_id:
            self.messages += enumerate(messages, first_index)
            self.observations |= {observation.id: observation for observation in observations}
            for call in memory.earlier[answered:]:
                self.results.setdefault(call.result_index, []).append((call.tool, call.status))
        return observations
