"""`turnwatch serve` as a process of its own, or on threads of the test's process."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.ports import wait_until


class Served:
    """A running serve. `http` sends the ingest token and `reviewer` the review token, if set."""

    def __init__(self, settings, url):
        self.settings, self.url = settings, url
        self.http = self._client(settings.ingest_token)
        self.reviewer = self._client(settings.review_token)

    def _client(self, token):
        headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def send(self, *events):
        body = "\n".join(map(json.dumps, events))
        response = self.http.post("/v1/events", content=body)
        assert response.status_code == 200, response.text

    def metric(self, name, **labels):
        """The sum of the series that have these labels, or None if there is none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.http.get("/metrics").text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def open_ledger(self):
        from turnwatch.ledger.ledger import Ledger

        return Ledger.open(self.settings)

    def findings(self):
        from turnwatch.ledger.rows import standing_findings

        with self.open_ledger() as ledger, ledger.read() as connection:
            return list(standing_findings(connection))

    def close(self):
        self.http.close()
        self.reviewer.close()


class ServeProcess(Served):
    """Settings are written as in a settings file. `prelude` is Python that runs before `main`."""

    def __init__(self, folder, *, prelude="", **settings):
        from turnwatch.model.settings import Settings

        self._folder, self._prelude = Path(folder), prelude
        self._folder.mkdir(parents=True, exist_ok=True)
        self._values = {"data_dir": self._folder / "data", "port": 0} | settings
        self.settings = Settings(**self._values)
        self._log = self._folder / "serve.log"
        self.process = None

    def start(self):
        """Return once it listens. After a `kill` or `stop`, it comes back on the same port."""
        config = self._folder / "serve.yaml"
        config.write_text(json.dumps(self._values, default=str))
        program = f"{self._prelude}\nfrom turnwatch.cli.app import main\nmain()"
        command = [sys.executable, "-c", program, "serve", "--config", config]
        environment = {k: v for k, v in os.environ.items() if not k.startswith("TURNWATCH_")}
        with self._log.open("a") as log:
            earlier = len(self.log)
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)

        def listening():
            assert self.process.poll() is None, self.log[earlier:]
            return re.search(r"listening on (http://\S+:(\d+));", self.log[earlier:])

        url, self._values["port"] = wait_until(listening, 120).groups()
        super().__init__(self.settings, url)
        return self

    @property
    def log(self):
        return self._log.read_text()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(120)

    def kill(self):
        self.stop(signal.SIGKILL)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self.close()


@pytest.fixture
def serve(tmp_path):
    """`serve(**settings)` starts one on threads, which is quick. `policy` may be a mapping."""
    from turnwatch.cli.serve import serving
    from turnwatch.model.settings import Settings

    def start(**values):
        if isinstance(values.get("policy"), dict):
            (tmp_path / "policy.yaml").write_text(json.dumps(values["policy"]))
            values["policy"] = tmp_path / "policy.yaml"
        settings = Settings(**{"data_dir": tmp_path / "data", "port": 0} | values)
        served = Served(settings, stack.enter_context(serving(settings)))
        stack.callback(served.close)
        return served

    with ExitStack() as stack:
        yield start
