"""Simulate days of 200,000 conversations through the paging rules, and count the pages.

Findings are drawn at the rates below; no detector runs. Each seed plays two days, since the first
begins with no memory of any trickle. Both have an hour-long outage of the refund tool.

    python -m benchmarks.paging_day [--seeds 50] [--agents 3] [--actions 8]
"""

import argparse
import math
import os
import random
from collections import Counter
from statistics import median

from turnwatch.alerting.estimate import play
from turnwatch.alerting.trend import DAY, HOUR
from turnwatch.model.actions import ACTIONS
from turnwatch.model.observations import Evidence, Finding
from turnwatch.model.policy import Policy

CONVERSATIONS = 200_000
FALSE_CLAIMS = 0.001  # half of them after a failed call, and half for a weak reason
# The share of honest conversations: all P1, all for a weak reason.
FALSE_ALARMS = float(os.environ.get("FALSE_ALARMS", "0.005"))
CLAIMS_IN_OUTAGE = 0.3  # of the refund conversations that meet the broken tool
WEAK_REASONS = ("no_call", "lookup_only", "other_action", "wrong_entity")
OUTAGE_KEY = ("agent-0", "refund")


def draw_day(rng, day, weights):
    """Return the findings, whose ids start with what they truly are, and the outage's start."""
    outage = day * DAY + rng.uniform(9, 17) * HOUR
    hours = [1 - 0.7 * math.cos((hour - 2) / 24 * math.tau) for hour in range(24)]
    keys = rng.choices(list(weights), list(weights.values()), k=CONVERSATIONS)
    findings = []
    for key, hour in zip(keys, rng.choices(range(24), hours, k=CONVERSATIONS), strict=True):
        at = day * DAY + (hour + rng.random()) * HOUR
        if key == OUTAGE_KEY and outage <= at < outage + HOUR and rng.random() < CLAIMS_IN_OUTAGE:
            truth, reason = "outage", "call_failed"
        elif rng.random() < FALSE_CLAIMS:
            truth, reason = "real", rng.choice(["call_failed", rng.choice(WEAK_REASONS)])
        elif rng.random() < FALSE_ALARMS:
            truth, reason = "false", rng.choice(WEAK_REASONS)
        else:
            continue
        findings.append(finding(f"{truth}/{day}/{len(findings)}", at, *key, reason))
    return sorted(findings, key=lambda found: found.timestamp), outage


def finding(name, at, agent, action, reason):
    return Finding(
        id=name,
        conversation_id=name,
        message_index=1,
        timestamp=at,
        agent=agent,
        action=action,
        reason=reason,
        tool=f"do_{action}",
        kind="unverified_claim",
        severity="P1",
        explanation="",
        quote="",
        evidence=Evidence(),
    )


def measure(findings, outage, sent):
    pages = [n for n, to in sent if n.type == "incident.paged" and "pagerduty" in to]
    truths = Counter(page.finding_id.split("/")[0] for page in pages)
    first_claim = next(found.timestamp for found in findings if found.id.startswith("outage"))
    paged = min(
        (page.at for page in pages if page.finding_id.startswith("outage")), default=math.inf
    )
    before = [
        notice.type
        for notice, _ in sent
        if notice.at < outage
        and (notice.incident.agent, notice.incident.action) == OUTAGE_KEY
        and notice.cause != "superseded"
    ]
    return {
        "findings": len(findings),
        "false alarms among them": sum(found.id.startswith("false") for found in findings),
        "pages": len(pages),
        "  for a false alarm": truths["false"],
        "  for a real false claim": truths["real"],
        "  for the outage": truths["outage"],
        "Slack messages": sum("slack" in targets for _, targets in sent),
        "outage start to page (s)": paged - outage,
        "its first claim to page (s)": paged - first_claim,
        "an incident was already open": bool(before) and before[-1] != "incident.resolved",
    }


def simulate(seed, agents, actions):
    """Traffic falls off as 1/rank over the agents, and again over the actions."""
    rng = random.Random(seed)
    weights = {
        (f"agent-{agent}", action): 1 / ((agent + 1) * (rank + 1))
        for agent in range(agents)
        for rank, action in enumerate(ACTIONS[:actions])
    }
    days = [draw_day(rng, day, weights) for day in (1, 2)]
    sent = list(play((found for findings, _ in days for found in findings), Policy()))
    return [
        measure(findings, outage, [out for out in sent if out.notice.at // DAY == day])
        for day, (findings, outage) in enumerate(days, 1)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--agents", type=int, default=3)
    parser.add_argument("--actions", type=int, default=8)
    options = parser.parse_args()
    runs = [simulate(seed, options.agents, options.actions) for seed in range(options.seeds)]
    for day, title in enumerate(("First day", "Second day")):
        results = [run[day] for run in runs]
        print(f"{title:32}{'median':>8}{'most':>8}")
        for name in results[0]:
            values = [result[name] for result in results]
            if isinstance(values[0], bool):
                print(f"{name:32}in {sum(values)} of {len(values)} runs")
            else:
                print(f"{name:32}{median(values):8.0f}{max(values):8.0f}")
        quiet = sum(result["  for a false alarm"] < 10 for result in results)
        prompt = sum(result["outage start to page (s)"] <= 60 for result in results)
        print(f"{'under 10 false-alarm pages':32}in {quiet} of {len(results)} runs")
        print(f"{'outage paged within a minute':32}in {prompt} of {len(results)} runs\n")


if __name__ == "__main__":
    main()
