from hypothesis import given
from hypothesis import strategies as st

from turnwatch.engine.deadlines import Deadlines
from turnwatch.engine.rows import Rows

STEPS = st.tuples(st.floats(0, 30), st.floats(0.1, 600), st.sampled_from([1, 1, 64, 150]))


@given(st.lists(STEPS, max_size=12))
def test_each_deadline_fires_once_never_early_and_at_most_a_fifth_late(steps):
    saved, pending, now = {}, {}, 0.0
    for step, (pause, wait, count) in enumerate([*steps, (1000, 1, 0)]):
        rows = Rows(saved.get)
        deadlines = Deadlines(rows, "test")
        now += pause
        for due, key in deadlines.take_due(now):
            assert pending.pop(key)[0] == due <= now
        assert all(now < due + wait / 5 for due, wait in pending.values())
        for number in range(count):
            deadlines.add(f"{step}/{number}", now + wait, now)
            pending[f"{step}/{number}"] = now + wait, wait
        deadlines.save()
        saved |= rows.take_changes()
    assert not pending
    assert not any(saved.values())
