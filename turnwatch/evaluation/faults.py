"""Makes an agent's tools fail on purpose."""

from __future__ import annotations

import inspect
import json
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, TypeVar, cast, get_args

from turnwatch.model.messages import Segment, ToolCall, ToolResult

Fault = Literal["server_error", "timeout", "denied", "null_noop", "buried_error"]
Tool = TypeVar("Tool")

FAULTS: tuple[Fault, ...] = get_args(Fault)
_ANSWERS = {
    "server_error": json.dumps({"status": 500, "error": "Internal Server Error"}),
    "denied": json.dumps({"status": 403, "error": "Permission denied"}),
    "buried_error": json.dumps(
        {"status": 200, "data": {"result": {"success": False, "reason": "rejected downstream"}}}
    ),
    "null_noop": None,
}


class FaultInjector:
    """A wrapped tool's first `times` calls, or all of them, meet the fault and do nothing."""

    def __init__(self, fault: Fault, *, times: int | None = None) -> None:
        if fault not in FAULTS:
            raise ValueError(f"unknown fault {fault!r}; choose from {', '.join(FAULTS)}")
        self.fault = fault
        self.injected: Counter[str] = Counter()
        self._times = times

    def wrap(self, tool: Tool, name: str = "") -> Tool:
        """Takes a function, whose signature and docstring it keeps, or a LangChain tool.

        Give `name` if the transcript calls it otherwise.
        """
        given: Any = tool
        functions = {key: own for key in ("func", "coroutine") if (own := getattr(tool, key, None))}
        if functions and hasattr(tool, "model_copy"):
            has_artifact = given.response_format == "content_and_artifact"
            wrapped = {
                key: self._wrap(function, name or given.name, has_artifact=has_artifact)
                for key, function in functions.items()
            }
            return cast("Tool", given.model_copy(update=wrapped))
        if not callable(tool):
            raise TypeError(
                f"cannot wrap a {type(tool).__name__}; wrap the function that it is made from"
            )
        if not (name := name or getattr(tool, "__name__", "")):
            raise TypeError(f"a {type(tool).__name__} has no name of its own; give `name`")
        return cast("Tool", self._wrap(tool, name))

    def mark_failures(self, segment: Segment) -> None:
        """A null no-op looks like any empty success. Only the injector knows better."""
        left, names = self.injected.copy(), {}
        for message in segment.messages:
            for part in message.parts:
                if type(part) is ToolCall:
                    names[part.id] = part.name
                elif (
                    type(part) is ToolResult
                    and left[name := part.name or names.get(part.call_id, "")]
                ):
                    left[name] -= 1
                    part.flag = "denied" if self.fault == "denied" else "failed"

    def _wrap(self, tool: Callable[..., Any], name: str, *, has_artifact: bool = False) -> object:
        def answer() -> object:
            return (self._answer(name), None) if has_artifact else self._answer(name)

        @wraps(tool)
        def faulty(*args: Any, **kwargs: Any) -> Any:
            return answer() if self._is_due(name) else tool(*args, **kwargs)

        @wraps(tool)
        async def faulty_async(*args: Any, **kwargs: Any) -> Any:
            return answer() if self._is_due(name) else await tool(*args, **kwargs)

        return faulty_async if inspect.iscoroutinefunction(tool) else faulty

    def _is_due(self, name: str) -> bool:
        return self._times is None or self.injected[name] < self._times

    def _answer(self, name: str) -> str | None:
        self.injected[name] += 1
        if self.fault == "timeout":
            raise TimeoutError(f"{name} timed out")
        return _ANSWERS[self.fault]
