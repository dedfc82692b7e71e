import json

from typer.testing import CliRunner

from turnwatch.cli.app import build_app


def scan(*arguments, output="jsonl"):
    """The objects that `turnwatch scan` prints, where it reads all of its input."""
    run = CliRunner().invoke(build_app(), ["scan", *map(str, arguments), "--output", output])
    assert run.exit_code == 0, (run.stderr, run.exception)
    return [json.loads(line) for line in run.stdout.splitlines()]


def summarise(*arguments):
    return scan(*arguments, output="summary-json")[0]
