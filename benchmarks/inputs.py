"""Real transcripts that are not repeated, and how a process's cost is read."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

from tests.support.programs import ROOT

SHARED = ROOT.parent / "shared"
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""
TURNWATCH = [sys.executable, "-m", "turnwatch"]


def clean_cases(name="claims-agents"):
    """Mutations repeat their prefixes, so only the `clean` group is used."""
    if not SHARED.is_dir():
        sys.exit(f"this benchmark needs the corpus in {SHARED}")
    cases, labels = (
        [
            json.loads(line)
            for line in (SHARED / f"corpus/{name}.{part}.jsonl").read_bytes().splitlines()
        ]
        for part in ("cases", "labels")
    )
    clean = {label["id"] for label in labels if label["group"] == "clean"}
    return [case for case in cases if case["id"] in clean]


def copies(cases, times):
    """Only single words are cached across conversations, so a copy costs nearly the same."""
    return [case | {"id": f"{case['id']}-{copy}"} for copy in range(times) for case in cases]


def run(*command):
    """The wall seconds, CPU seconds and peak MB of a command."""
    # A small process starts it, since a child's peak includes the memory that it was forked with.
    launcher = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    return tuple(map(float, subprocess.check_output(launcher).split()))


def best(*command, runs=3):
    return tuple(map(min, zip(*(run(*command) for _ in range(runs)), strict=True)))


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory_mb(process):
    return (
        int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
        * resource.getpagesize()
        / 2**20
    )


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]
