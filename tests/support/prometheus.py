"""A real Prometheus on loopback."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.support.ports import free_port, wait_until


class Prometheus:
    """Scrapes the URLs every second, as the job `turnwatch`. `config` adds top-level keys."""

    def __init__(self, folder, *urls, **config):
        if not shutil.which("prometheus"):
            pytest.skip("Prometheus is not installed")
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        targets = [url.removeprefix("http://") for url in urls]
        self._config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": [{"job_name": "turnwatch", "static_configs": [{"targets": targets}]}],
        } | config
        self.url = f"http://127.0.0.1:{free_port()}"

    def __enter__(self):
        (self._folder / "prometheus.yml").write_text(json.dumps(self._config, default=str))
        command = [
            "prometheus",
            f"--config.file={self._folder}/prometheus.yml",
            f"--storage.tsdb.path={self._folder}/tsdb",
            f"--web.listen-address={self.url.removeprefix('http://')}",
        ]
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_until(self._is_ready)
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def _is_ready(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        try:
            return httpx.get(f"{self.url}/-/ready", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def query(self, expression):
        """Each series of an instant query, as (labels, value)."""
        url, parameters = f"{self.url}/api/v1/query", {"query": expression}
        answer = httpx.get(url, params=parameters, timeout=60, trust_env=False).json()
        assert answer["status"] == "success", answer
        return [(found["metric"], float(found["value"][1])) for found in answer["data"]["result"]]


@pytest.fixture
def prometheus(tmp_path):
    """`prometheus(url, ..., **config)` starts one."""
    with ExitStack() as stack:
        yield lambda *urls, **config: stack.enter_context(
            Prometheus(tmp_path / "prometheus", *urls, **config)
        )
