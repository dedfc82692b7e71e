from tests.chaos.scenario import Chaos

FORGETS_THE_CHANGELOG = """
from turnwatch.stream.checkpoints import CheckpointWriter
write = CheckpointWriter.write
CheckpointWriter.write = lambda self, rows: write(self, {b"!progress": rows[b"!progress"]})
"""


def test_nothing_is_lost(tmp_path, kafka, postgres):
    faults = ["kill_worker", "kill_serve", "freeze_worker", "compact_changelog", "wipe_worker"]
    damage, findings = Chaos(tmp_path, kafka, postgres, workers=2).run(12_000, faults)
    assert not damage
    assert findings > 200


def test_the_scenario_fails_without_the_changelog(tmp_path, kafka, postgres):
    chaos = Chaos(tmp_path, kafka, postgres, workers=1, patch=FORGETS_THE_CHANGELOG)
    damage, _ = chaos.run(4000, ["wipe_worker"], patience=0)
    assert damage.findings_missing
