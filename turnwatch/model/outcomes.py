"""The public outcome: what a system of record says really happened."""

from __future__ import annotations

from typing import Annotated

import msgspec
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from turnwatch.model.errors import InvalidInput, describe_validation_error
from turnwatch.model.events import Name
from turnwatch.model.times import parse_time

MAX_OUTCOME_BYTES = 64 * 1024


class Outcome(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: Name = Field(min_length=1, description="As findings name it, such as `ship`.")
    entity: Name = Field(min_length=1, description="What it is about, such as an order's id.")
    state: dict[str, JsonValue] = Field(description="Compared with the expected end state.")
    timestamp: Annotated[float, BeforeValidator(parse_time)] = Field(
        default=0, description="When the state held. The time of arrival when absent."
    )
    final: bool = Field(default=False, description="The state will not change any more.")
    write_id: Name = Field(default="", description="The system's id of the write, if it has one.")


def read_outcome(payload: bytes, arrival: float) -> Outcome:
    """Raises `InvalidInput` with the cause."""
    if len(payload) > MAX_OUTCOME_BYTES:
        raise InvalidInput(f"an outcome may have at most {MAX_OUTCOME_BYTES:,} bytes")
    try:
        fields = msgspec.json.decode(payload)
        if isinstance(fields, dict):
            fields = {name: value for name, value in fields.items() if value is not None}
        outcome = Outcome.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(describe_validation_error(error)) from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"not JSON: {error}") from None
    outcome.action = outcome.action.lower()
    outcome.timestamp = min(outcome.timestamp or arrival, arrival)
    return outcome
