"""Checks what AI agents say against what their tools did."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from turnwatch.engine.gate import CheckedClaim, CheckResult, check

__all__ = ["CheckResult", "CheckedClaim", "check"]


def __getattr__(name: str) -> Any:
    # The command's `--help` imports this package too, and must not wait for the detectors.
    if name not in __all__:
        raise AttributeError(f"module 'turnwatch' has no attribute {name!r}")
    from turnwatch.engine import gate

    return getattr(gate, name)
