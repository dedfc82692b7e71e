"""The manual's own commands back up and restore a ledger that Kafka feeds."""

import re
import stat
import subprocess

from tests.support.kafka import produce
from tests.support.ledgers import totals
from tests.support.ports import wait_until
from tests.support.programs import ROOT, program
from tests.support.serving import ServeProcess
from tests.support.synthetic import conversation
from tests.support.workers import wait_until_judged


def run_section(heading, folder):
    program("sqlite3")
    manual = (ROOT / "docs/operations.md").read_text()
    commands = re.search(rf"## {heading}\n.*?```sh\n(.*?)```", manual, re.S)[1]
    return subprocess.run(["sh", "-c", commands], cwd=folder, umask=0o022).returncode


def test_a_backup_from_the_wrong_folder_fails(tmp_path):
    (tmp_path / ".turnwatch").mkdir()
    assert run_section("Backup", tmp_path) != 0
    assert list(tmp_path.rglob("*.db")) == []


def test_a_restored_ledger_catches_up_and_counts_nothing_twice(
    start_worker, kafka_settings, tmp_path
):
    start_worker()
    serve = ServeProcess(tmp_path, **kafka_settings, data_dir=tmp_path / ".turnwatch")

    def send(name):
        serve.send(conversation(name, "failed"))
        outcome = {"action": "refund", "entity": name, "state": {"status": "refunded"}}
        produce(kafka_settings, "outcomes", outcome)

    def counters(outcomes):
        wait_until_judged(serve, wait=0)
        wait_until(lambda: serve.metric("turnwatch_outcomes_total") == outcomes)
        with serve.open_ledger() as ledger:
            return [totals(ledger)[name] for name in ("messages", "claims", "findings")]

    with serve:
        produce(kafka_settings, "outcomes", b"not JSON")
        send("before")
        assert counters(outcomes=1) == [4, 1, 1]
        send("also before")
        assert counters(outcomes=2) == [8, 2, 2]
        assert run_section("Backup", tmp_path) == 0
        send("after")
        assert counters(outcomes=3) == [12, 3, 3]
        assert serve.stop() == 0
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("backup/*")}
    assert modes == {"ledger.db": 0o600, "ledger.key": 0o600}

    assert run_section("Restore", tmp_path) == 0
    with serve:
        assert counters(outcomes=3) == [12, 3, 3]
        assert len(serve.findings()) == 3
        assert not serve.metric("turnwatch_rejected_records_total"), "old outcomes were read again"
