import pytest

from tests.pipeline.crashes import crash_under_load

GUARDS_REMOVED = {
    "acknowledging before the commit": """
from turnwatch.pipeline.embedded import EmbeddedJudging
commit, unsaved = EmbeddedJudging._commit, []
def commit_when_idle(self, *batch):
    unsaved.append(batch)
def step(self, step=EmbeddedJudging.step):
    waiting = len(unsaved)
    step(self)
    while len(unsaved) == waiting > 0:
        commit(self, *unsaved.pop(0))
        waiting -= 1
EmbeddedJudging._commit, EmbeddedJudging.step = commit_when_idle, step
""",
    "not saving conversation state": """
from turnwatch.pipeline import embedded
embedded.save_rows = lambda *_: None
""",
}


def test_every_acknowledged_event_is_judged_once_and_every_page_delivered(tmp_path):
    damage, findings, _ = crash_under_load(tmp_path, 4000, kills=2)
    assert not damage
    assert findings > 50


@pytest.mark.parametrize("guard", GUARDS_REMOVED)
def test_the_scenario_fails_without_a_guard(tmp_path, guard):
    damage, _, _ = crash_under_load(
        tmp_path, 2000, kills=1, patience=0, prelude=GUARDS_REMOVED[guard], verdict_wait="0s"
    )
    assert damage.findings_missing
