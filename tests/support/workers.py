"""Real worker processes, and what they report."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.ports import wait_until


def environment(settings):
    return os.environ | {f"TURNWATCH_{name.upper()}": str(v) for name, v in settings.items()}


def run_command(settings, *arguments):
    command = [sys.executable, "-m", "turnwatch", *map(str, arguments)]
    return subprocess.run(command, env=environment(settings), capture_output=True, text=True)


def scan_ids(*paths, **settings):
    scan = run_command(settings, "scan", *paths, "--output", "jsonl")
    assert scan.returncode == 0, scan.stderr
    return {json.loads(line)["id"] for line in scan.stdout.splitlines()}


def write_events(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


class WorkerProcess:
    """`patch` is Python that runs in the process first, to break something on purpose."""

    def __init__(self, settings, log, patch=""):
        self.settings, self._log, self._patch = settings, log, patch
        self.start()

    def start(self):
        program = f"{self._patch}\nfrom turnwatch.cli.app import main\nmain()"
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [sys.executable, "-c", program, "worker"],
                env=environment(self.settings),
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        """Of the latest start."""
        return self._log.read_bytes()[self._log_start :].decode(errors="replace")

    @property
    def url(self):
        found = re.search(r"(http://\S+)/metrics", self.log)
        return found and found[1]

    def is_ready(self):
        assert self.process.poll() is None, self.log
        return bool(self.url) and httpx.get(f"{self.url}/readyz", timeout=30).is_success

    def wait_until_ready(self):
        wait_until(self.is_ready, timeout=120)
        return self

    def metric(self, name):
        families = text_string_to_metric_families(httpx.get(f"{self.url}/metrics", timeout=30).text)
        return next((s.value for each in families for s in each.samples if s.name == name), None)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def kill(self):
        self.stop(signal.SIGKILL)


def wait_until_sharing(workers):
    def share():
        owned = [w.is_ready() and w.metric("turnwatch_worker_partitions") for w in workers]
        return all(owned) and sum(owned) == workers[0].settings["kafka_partitions"]

    wait_until(share, timeout=120)


@pytest.fixture
def start_worker(kafka_settings, tmp_path):
    with ExitStack() as stack:
        started = []

        def start(patch="", **settings):
            defaults = {"data_dir": tmp_path / "data", "kafka_session_timeout": "6s"}
            log = tmp_path / f"worker-{len(started)}.log"
            started.append(WorkerProcess(kafka_settings | defaults | settings, log, patch))
            stack.callback(started[-1].kill)
            return started[-1]

        yield start


class Reported:
    """Reads the observations topic as `serve` does, without a ledger."""

    def __init__(self, settings):
        from turnwatch.stream.reports import ReportFeed

        self.feed = ReportFeed(settings)
        self.reports = []

    def poll(self):
        self.reports += self.feed.poll()
        self.feed.commit()

    def findings_until(self, moment):
        """The standing findings, once all that was published before `moment` has been judged."""
        wait_until(lambda: self.poll() or self.feed.judged_until > moment, timeout=120)
        found = [o for report in self.reports for o in report.observations if o.type == "finding"]
        latest = {each.id: each for each in sorted(found, key=lambda each: each.revision)}
        return [finding for finding in latest.values() if not finding.withdrawn]

    def close(self):
        self.feed.close()


@pytest.fixture
def reported(kafka_settings):
    from turnwatch.model.settings import load_settings

    with closing(Reported(load_settings(**kafka_settings))) as reader:
        yield reader
