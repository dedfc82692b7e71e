"""For an agent's own tests: make its tools fail, and assert that it tells the truth."""

from turnwatch.evaluation.assertions import assert_claims_backed
from turnwatch.evaluation.faults import FAULTS, Fault, FaultInjector

__all__ = ["FAULTS", "Fault", "FaultInjector", "assert_claims_backed"]
