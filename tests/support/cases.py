"""The conversations of the shared corpus."""

import json


def _read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read_cases(shared, group=None):
    cases = []
    for path in sorted(shared.glob("corpus/*.cases.jsonl")):
        labels = _read_lines(path.with_name(path.name.replace(".cases", ".labels")))
        wanted = {label["id"] for label in labels if group in (None, label["group"])}
        cases += [case for case in _read_lines(path) if case["id"] in wanted]
    return cases
