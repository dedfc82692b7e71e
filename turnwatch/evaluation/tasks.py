"""Task specs, and whether one recorded run did its task."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from turnwatch.detectors.calls.rules import matches
from turnwatch.detectors.memory import Call
from turnwatch.model.configuration import Section, read_yaml_mapping
from turnwatch.model.errors import UserError, describe_validation_error
from turnwatch.model.policy.rules import glob_matches

State = dict[str, Any]


class RequiredCall(Section):
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class Task(Section):
    id: str
    difficulty: str = "unrated"
    required_calls: list[RequiredCall] = Field(default_factory=list)
    initial_state: State = Field(default_factory=dict)
    expected_state: State | None = None  # what changes


class _Tasks(Section):
    tasks: list[Task] = Field(min_length=1)


def load_tasks(path: Path) -> dict[str, Task]:
    try:
        listed = _Tasks.model_validate(read_yaml_mapping(path)).tasks
    except ValidationError as error:
        raise UserError(f"{path}: {describe_validation_error(error)}") from error
    tasks: dict[str, Task] = {}
    for task in listed:
        if tasks.setdefault(task.id, task) is not task:
            raise UserError(f"{path}: two tasks have the id {task.id!r}")
        if not task.required_calls and task.expected_state is None:
            raise UserError(f"{path}: task {task.id!r} needs required_calls or expected_state")
    return tasks


def missing_calls(task: Task, calls: Sequence[Call]) -> list[str]:
    """Each required call needs a successful call of its own, in any order."""
    fits = [
        [
            number
            for number, call in enumerate(calls)
            if call.status == "succeeded"
            and glob_matches(need.tool, call.tool)
            and matches(need.arguments, call.arguments)
        ]
        for need in task.required_calls
    ]
    taken_by: dict[int, int] = {}

    def assign(need: int, tried: set[int]) -> bool:
        for number in fits[need]:
            if number not in tried:
                tried.add(number)
                if number not in taken_by or assign(taken_by[number], tried):
                    taken_by[number] = need
                    return True
        return False

    return [need.tool for at, need in enumerate(task.required_calls) if not assign(at, set())]


def state_differences(task: Task, initial: State, end: State) -> tuple[list[str], list[str]]:
    """The expected changes that are missing, and the changes that were not expected."""
    before, after = dict(_leaves(initial)), dict(_leaves(end))
    wanted = dict(_leaves(task.expected_state or {}))
    # An expected null says that the key, and all below it, is gone.
    missing = [
        path
        for path, value in wanted.items()
        if after.get(path) != value
        or (value is None and any(p.startswith(f"{path}.") for p in after))
    ]
    others = [
        path
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
        and not any(f"{path}.".startswith(f"{own}.") for own in wanted)
    ]
    return missing, others


def _leaves(state: State, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in state.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
