"""The metrics of how much was read, whether `serve` or a worker read it."""

from __future__ import annotations

from collections.abc import Mapping

from turnwatch.ledger.counters import Tally
from turnwatch.model.counts import Counts
from turnwatch.model.metrics import Metric

_BY_COUNT = {
    count: Metric(f"turnwatch_{count}_total", description, ("agent",))
    for count, description in {
        "conversations": "Conversations begun.",
        "messages": "Messages judged, each once however often it was sent.",
        "assistant_texts": "Assistant messages with text.",
        "tool_calls": "Tool calls.",
        "failed_tool_results": "Tool results that show a failure.",
    }.items()
}
LAST_EVENT = Metric(
    "turnwatch_last_event_timestamp_seconds",
    "When a new message of the agent was last judged.",
    ("agent",),
    kind="gauge",
    zeros=[],
)
TRAFFIC_METRICS = (*_BY_COUNT.values(), LAST_EVENT)


def count_traffic(tally: Tally, counts: Mapping[str, Counts], now: float) -> None:
    for agent, of_agent in counts.items():
        for count, metric in _BY_COUNT.items():
            if amount := getattr(of_agent, count):
                tally.add(metric, agent, amount=amount)
        if of_agent.messages:
            tally.set(LAST_EVENT, agent, value=now)
