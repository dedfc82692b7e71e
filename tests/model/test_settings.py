from turnwatch.model.settings import load_settings


def test_the_log_level_may_be_in_capitals(monkeypatch):
    monkeypatch.setenv("TURNWATCH_LOG_LEVEL", "WARNING")
    assert load_settings().log_level == "warning"
