"""`scan` against the baseline, on two cores, on small input, and as its input grows."""

import sys

from benchmarks.inputs import SHARED, TURNWATCH, best, clean_cases, copies, run
from tests.support.synthetic import turn
from tests.support.workers import write_events


def main(folder):
    cases = clean_cases()
    tiny = write_events(folder / "tiny.jsonl", [{"id": "c", "messages": turn(48213, "failed")}])
    real = write_events(folder / "real.jsonl", cases)
    scan, baseline = (
        [*TURNWATCH, "scan", "--output", "jsonl"],
        [sys.executable, SHARED / "baseline"],
    )
    start_wall, start_cpu, _ = best(*scan, tiny, runs=5)
    print(
        f"--help: {best(*TURNWATCH, '--help', runs=5)[0]:.2f} s; a small file: {start_wall:.2f} s"
    )
    own = best(*scan, real, runs=5)[1] - start_cpu
    theirs = best(*baseline, real, runs=5)[1] - best(*baseline, tiny, runs=5)[1]
    messages = sum(len(case["messages"]) for case in cases)
    print(
        f"{messages:,} messages: {own:.2f} CPU s after start-up, {own / theirs:.1f}x the"
        f" baseline's {theirs:.3f}"
    )

    small, large = (write_events(folder / f"{n}.jsonl", copies(cases, n)) for n in (4, 40))
    one, ten = (run(*scan, "--jobs", 1, path) for path in (small, large))
    print(
        f"10x the input: {(ten[1] - start_cpu) / (one[1] - start_cpu):.1f}x the time;"
        f" {one[2]:.0f} MB, then {ten[2]:.0f} MB"
    )
    two_cores = run(*scan, "--jobs", 2, large)[0]
    print(
        f"2 cores: {(ten[0] - start_wall) / (two_cores - start_wall):.2f}x one, on"
        f" {large.stat().st_size / 1e6:.0f} MB"
    )

    spoken = [m for case in cases for m in case["messages"] if m["role"] != "system"]
    costs = []
    for length in (500, 5000):
        events = [{"id": at, "messages": spoken[at : at + length]} for at in range(0, 5000, length)]
        costs.append(best(*scan, write_events(folder / "long.jsonl", events))[1] - start_cpu)
    print(f"a conversation 10x as long (5,000 messages): {10 * costs[1] / costs[0]:.1f}x the time")
