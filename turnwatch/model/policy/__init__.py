"""The policy file."""

from __future__ import annotations

from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Self

from pydantic import ValidationError, model_validator

from turnwatch.model.configuration import read_yaml_mapping
from turnwatch.model.errors import UserError, describe_validation_error, did_you_mean
from turnwatch.model.policy.detection import DetectionPolicy
from turnwatch.model.policy.paging import PagingPolicy
from turnwatch.model.policy.verification import VerificationPolicy


class Policy(DetectionPolicy, PagingPolicy, VerificationPolicy):
    @model_validator(mode="after")
    def _verifiers_exist(self) -> Self:
        names = [verifier.name for verifier in self.verifiers]
        if len(set(names)) < len(names):
            raise ValueError("two verifiers have the same name")
        for rule in self.actions:
            if rule.verifier and rule.verifier not in names:
                hint = did_you_mean(rule.verifier, names)
                raise ValueError(
                    f"action {rule.name}: no verifier is named {rule.verifier!r}{hint}"
                )
        return self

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
