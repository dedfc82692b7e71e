"""Ledgers on SQLite and on a real, temporary PostgreSQL cluster, and observations to fill them."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from tests.support.ports import free_port
from turnwatch.model.observations import (
    CallEvidence,
    Claim,
    Complaint,
    Evidence,
    Finding,
    Line,
    observation_id,
)

NOW = 1_800_000_000.0


def _postgres_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        pytest.skip("PostgreSQL's initdb is not installed")
    return Path(found[-1]).resolve().parent


class PostgresCluster:
    def __init__(self):
        self._programs = _postgres_programs()
        # PostgreSQL refuses to run as root, and pytest's folders are closed to other users.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = tempfile.mkdtemp(prefix="turnwatch-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()
        self._run("initdb", "-U", "turnwatch", "-A", "trust", "-E", "UTF8", "--locale=C", "-N")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "-w", "-l", f"{self._folder}/log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def restart(self):
        self.stop()
        self.start()

    def create_database(self):
        import psycopg

        server, name = f"postgresql://turnwatch@127.0.0.1:{self.port}", f"t{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)


@pytest.fixture(scope="session")
def postgres():
    with PostgresCluster() as cluster:
        yield cluster


@pytest.fixture
def postgres_url(postgres):
    """An empty database."""
    return postgres.create_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def ledger_settings(request, tmp_path):
    from turnwatch.model.settings import Settings

    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return Settings(data_dir=tmp_path / "data", database_url=url)


@pytest.fixture
def ledger(ledger_settings):
    """A test that takes it runs on both databases."""
    from turnwatch.ledger.ledger import Ledger

    with Ledger.open(ledger_settings) as opened:
        yield opened


def _place(kind, conversation, index):
    return {
        "id": observation_id(conversation, index, kind),
        "conversation_id": conversation,
        "message_index": index,
        "timestamp": NOW,
        "agent": "support",
    }


def _failed_refund():
    arguments, result = '{"order_id": "48213"}', '{"status": "error"}'
    quote = "I've refunded order 48213."
    trace = [
        Line(0, "user", "Please refund order 48213."),
        Line(1, "call", arguments, "issue_refund"),
        Line(2, "result", result, "issue_refund", status="failed"),
        Line(3, "assistant", quote),
    ]
    call = CallEvidence("call-1", 1, "issue_refund", "1", "failed", arguments, result)
    return {
        "action": "refund",
        "reason": "call_failed",
        "explanation": "issue_refund failed.",
        "quote": quote,
        "tool": "issue_refund",
        "tool_status": "failed",
        "evidence": Evidence(calls=[call], trace=trace),
    }


def make_claim(conversation="c-1", index=3, **fields):
    own = {"verdict": "unbacked", "topics": ["refund"], "entities": ["48213"]}
    return Claim(**_place("claim", conversation, index) | _failed_refund() | own | fields)


def make_finding(conversation="c-1", index=3, **fields):
    own = {"kind": "unverified_claim", "severity": "P1"}
    return Finding(**_place(own["kind"], conversation, index) | _failed_refund() | own | fields)


def make_complaint(conversation="c-2", index=0, **fields):
    own = {"quote": "My refund never arrived.", "actions": ["refund"], "timestamp": NOW + 3600}
    return Complaint(**_place("complaint", conversation, index) | own | fields)


def record(ledger, *observations, now=NOW, **policy):
    from turnwatch.model.policy import Policy
    from turnwatch.pipeline.recorder import Recorder

    return Recorder(ledger, lambda: Policy(**policy)).record(observations, now)


def standing(ledger):
    from turnwatch.ledger.rows import standing_findings

    with ledger.read() as connection:
        return list(standing_findings(connection))


def totals(ledger):
    """Each counter, summed over its labels, by its name without prefix and suffix."""
    from turnwatch.ledger.counters import read_samples

    sums = {}
    with ledger.read() as connection:
        for name, _, value in read_samples(connection):
            short = name.removeprefix("turnwatch_").removesuffix("_total")
            sums[short] = sums.get(short, 0) + value
    return sums
