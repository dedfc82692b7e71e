"""Real worker processes, and what they report."""

import json
import os
import re
import signal
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.ports import wait_until
from tests.support.serving import ServeProcess

_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loading certificates for each poll is slow


def environment(settings):
    return os.environ | {f"TURNWATCH_{name.upper()}": str(v) for name, v in settings.items()}


def run_command(settings, *arguments):
    command = [sys.executable, "-m", "turnwatch", *map(str, arguments)]
    return subprocess.run(
        command, env=environment(settings), input="", capture_output=True, text=True
    )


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

    def get(self, path):
        return httpx.get(self.url + path, timeout=30, trust_env=False, verify=_NO_TLS)

    def is_ready(self):
        assert self.process.poll() is None, self.log
        return bool(self.url) and self.get("/readyz").is_success

    def wait_until_ready(self):
        wait_until(self.is_ready, timeout=120)
        return self

    def metric(self, name):
        families = text_string_to_metric_families(self.get("/metrics").text)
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
            defaults["verdict_wait"] = "0s"
            log = tmp_path / f"worker-{len(started)}.log"
            started.append(WorkerProcess(kafka_settings | defaults | settings, log, patch))
            stack.callback(started[-1].kill)
            return started[-1]

        yield start


class Deployment:
    """Two workers and `serve`, as processes."""

    def __init__(self, folder, settings, workers=2):
        self.folder, self._count = folder, workers
        self.settings = {"data_dir": folder / "data", "kafka_session_timeout": "6s"} | settings

    def __enter__(self):
        with ExitStack() as stack:
            self.workers = []
            for number in range(self._count):
                worker = WorkerProcess(self.settings, self.folder / f"worker-{number}.log")
                stack.callback(worker.kill)
                self.workers.append(worker)
            self.serve = stack.enter_context(ServeProcess(self.folder, **self.settings))
            wait_until_sharing(self.workers)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def publish(self, *paths):
        published = run_command(self.settings, "publish", *paths)
        assert published.returncode == 0, published.stderr

    def findings(self, wait=3, timeout=120):
        wait_until_judged(self.serve, wait, timeout)
        return self.serve.findings()


def wait_until_judged(serve, wait=3, timeout=120):
    """Until the ledger has all that was sent, and the verdicts that were held `wait` seconds."""

    def wait_for(moment):
        def is_judged():
            time.sleep(0.2)
            return time.time() - serve.metric("turnwatch_lag_seconds") > moment

        wait_until(is_judged, timeout)

    wait_until(lambda: serve.metric("turnwatch_active"), timeout)
    wait_for(time.time())
    if wait:
        wait_for(time.time() + wait)


class Reported:
    """Reads the observations topic as `serve` does, without a ledger."""

    def __init__(self, settings):
        from turnwatch.stream.reports import ReportFeed

        self.feed = ReportFeed(settings, {})
        self.reports = []

    def poll(self):
        self.reports += self.feed.poll()
        self.feed.commit()

    def findings(self, wait=0):
        """Those that stand, once all that has been published is judged."""
        self._wait_for(time.time())
        if wait:
            self._wait_for(time.time() + wait)
        found = [o for report in self.reports for o in report.observations if o.type == "finding"]
        latest = {each.id: each for each in sorted(found, key=lambda each: each.revision)}
        return [finding for finding in latest.values() if not finding.withdrawn]

    def _wait_for(self, moment):
        wait_until(lambda: self.poll() or self.feed.judged_until > moment, timeout=120)

    def close(self):
        self.feed.close()


@pytest.fixture
def reported(kafka_settings):
    from turnwatch.model.settings import load_settings
    from turnwatch.stream.topics import prepare_topics

    prepare_topics(settings := load_settings(**kafka_settings))
    with closing(Reported(settings)) as reader:
        yield reader
