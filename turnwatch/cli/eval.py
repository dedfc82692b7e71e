"""`turnwatch eval`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from turnwatch.cli.options import AsJson, Config, PolicyFile
from turnwatch.cli.scanning import Paths, report_rejections
from turnwatch.cli.tables import aligned
from turnwatch.cli.terminal import printable
from turnwatch.model.errors import InvalidInput, UserError

_FAILURES_SHOWN = 20


def command(
    paths: Paths,
    tasks: Annotated[Path, typer.Option(metavar="FILE", help="The task specs, in YAML.")],
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="The share of tasks that must pass every trial.")
    ] = 0,
    policy: PolicyFile = None,
    output: AsJson = "text",
    config: Config = None,
) -> None:
    """Grade recorded runs against task specs. Exits with 1 below the threshold, 2 on bad input."""
    from turnwatch.detectors.judge import Judge
    from turnwatch.evaluation.runs import grade, summarise
    from turnwatch.evaluation.tasks import load_tasks
    from turnwatch.formats.files import Rejection, read_files
    from turnwatch.formats.records import RecordReader
    from turnwatch.model.policy import load_policy
    from turnwatch.model.settings import load_settings

    settings, specs = load_settings(config, policy=policy), load_tasks(tasks)
    reader, judge = (
        RecordReader(settings),
        Judge(load_policy(settings.policy), trace_backed_claims=False),
    )
    grades, rejections = [], []
    for record in read_files(paths, settings, lambda _: None):
        try:
            if isinstance(record, Rejection):
                rejections.append(record)
            else:
                grades.append(grade(record, specs, reader, judge))
        except InvalidInput as error:
            rejections.append(Rejection(record.place, str(error)))
    report_rejections(rejections)
    if not grades:
        raise UserError("the input holds no run; expected events with a `task`")
    summary = summarise(grades, specs)
    print(json.dumps(summary) if output == "json" else _describe(summary))
    if rejections or summary["share_passing_every_trial"] < threshold:
        raise typer.Exit(2 if rejections else 1)


def _describe(summary: dict[str, Any]) -> str:
    rows = [("all runs", *summary["all"].values())]
    for name in ("difficulty", "fault"):
        rows += [(f"{name}: {key}", *n.values()) for key, n in summary[f"by_{name}"].items()]
    header = ("", "Said and did", "Said, did not", "Did, did not say", "Neither", "Passed")
    notes = [
        f"{failure['place']}: {failure['task']}: {'; '.join(failure['problems'])}"
        for failure in summary["failures"][:_FAILURES_SHOWN]
    ]
    notes += [f"{task}: no run" for task in summary["tasks_without_runs"]]
    share = f"{summary['share_passing_every_trial']:.1%} of {summary['tasks']}"
    parts = [
        "\n".join(map(printable, notes)),
        aligned(header, rows),
        f"Tasks that pass every trial: {share}",
    ]
    return "\n\n".join(filter(None, parts))
