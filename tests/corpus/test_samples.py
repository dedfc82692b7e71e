"""Real files from other projects give the counts that were published with them."""

import json
import re

from tests.formats.scanning import summarise

ROW = re.compile(r"^\| `(\S+)` \|.*\| (\d+) \| (\d+) \| (\d+) \|(.*)\|$", re.MULTILINE)


def follow(value, steps):
    """Every value at a JSON pointer, in which `<name>` stands for each key."""
    if not steps:
        return [value]
    step, *rest = steps
    if step == "<name>":
        return [found for child in value.values() for found in follow(child, rest)]
    return follow(value[int(step) if step.isdigit() else step], rest)


def test_each_sample_gives_its_counts(shared, tmp_path):
    expected, found = {}, {}
    for name, *counts, notes in ROW.findall((shared / "samples/SOURCES.md").read_text()):
        path = shared / "samples" / name
        if pointer := re.search("at `/(.+?)`", notes):
            conversations = follow(json.loads(path.read_text()), pointer[1].split("/"))
            path = tmp_path / "unwrapped.json"
            path.write_text(json.dumps(conversations))
        summary = summarise(path)
        expected[name] = [int(count) for count in counts]
        found[name] = [summary[k] for k in ("tool_calls", "failed_tool_results", "assistant_texts")]
    assert len(found) == len(list(shared.glob("samples/*/*.json*")))
    assert found == expected
