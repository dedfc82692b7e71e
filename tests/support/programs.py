"""Outside programs that tests run."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def output_of(name, *arguments, **options):
    run = subprocess.run(
        [program(name), *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@contextmanager
def running(command, log, **options):
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, **options) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
