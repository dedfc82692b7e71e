"""`turnwatch.check` on real conversations of 50 messages."""

import time

import turnwatch
from benchmarks.inputs import clean_cases, percentile


def main(folder):
    spoken = [m for case in clean_cases() for m in case["messages"] if m["role"] != "system"]
    ends = [
        at for at, m in enumerate(spoken) if at >= 49 and m["role"] == "assistant" and m["content"]
    ]
    started = time.perf_counter()
    turnwatch.check([{"role": "assistant", "content": "I've sent it."}])
    print(f"the first call: {time.perf_counter() - started:.2f} s")
    times = []
    for end in ends:
        started = time.perf_counter()
        turnwatch.check(spoken[end - 49 : end + 1])
        times.append(1000 * (time.perf_counter() - started))
    print(
        f"{len(times):,} drafts: median {percentile(times, 0.5):.1f} ms, p99"
        f" {percentile(times, 0.99):.1f} ms"
    )
