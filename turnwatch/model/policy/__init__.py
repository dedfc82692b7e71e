"""The policy file."""

from __future__ import annotations

from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from pydantic import ValidationError

from turnwatch.model.configuration import read_yaml_mapping
from turnwatch.model.errors import UserError, describe_validation_error
from turnwatch.model.policy.detection import DetectionPolicy
from turnwatch.model.policy.paging import PagingPolicy
from turnwatch.model.policy.verification import VerificationPolicy


class Policy(DetectionPolicy, PagingPolicy, VerificationPolicy):
    @cached_property
    def hash(self) -> str:
        rules = self.model_dump_json(exclude_defaults=True)
        return blake2b(rules.encode(), digest_size=6).hexdigest()


def load_policy(path: Path | None) -> Policy:
    """Raise `UserError`, naming the place and the cause, if the file is not a valid policy."""
    try:
        return Policy.model_validate(read_yaml_mapping(path) if path else {})
    except ValidationError as error:
        raise UserError(f"{path}: {describe_validation_error(error)}") from error
