"""What the policy and the settings have in common: strict keys, durations and YAML files."""

from __future__ import annotations

import re
from collections.abc import Hashable
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from turnwatch.model.errors import UserError, did_you_mean

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_UNIT = r"ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?"
_DURATION_PART = re.compile(rf"(\d+(?:\.\d+)?) ?({_UNIT}) ?")


def parse_duration(value: object) -> timedelta:
    """Read `90s`, `1h30m` or `7 days`. A bare number is refused, since its unit is a guess."""
    if isinstance(value, timedelta):
        return value
    text = str(value).strip().lower()
    if not text or _DURATION_PART.sub("", text):
        raise ValueError(f"{text!r} is not a duration; write it like 90s, 10m, 2h or 30d")
    parts = _DURATION_PART.findall(text)
    return timedelta(
        seconds=sum(float(n) * _SECONDS[unit if unit == "ms" else unit[0]] for n, unit in parts)
    )


Duration = Annotated[timedelta, BeforeValidator(parse_duration), Field(le=timedelta(days=3660))]


class Section(BaseModel):
    """A part of the policy or the settings, in which a mistyped key is an error that names it."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known:
                raise ValueError(f"unknown key {key!r}{did_you_mean(str(key), known)}")
        # A key whose entries are all commented out is null in YAML, and means the default.
        return {key: value for key, value in data.items() if value is not None}


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML lets a repeated key win silently, which would drop the first `forbidden:` list."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> str:
        if isinstance(node, yaml.ScalarNode) and not node.style and node.value[:1] in tuple("“”‘’"):
            raise yaml.MarkedYAMLError(
                problem="curly quotes do not quote in YAML; use straight quotes",
                problem_mark=node.start_mark,
            )
        return super().construct_scalar(node)


def read_yaml_mapping(path: Path) -> dict[str, Any]:
    """Raise `UserError`, naming the file and the line, unless the file holds a YAML mapping."""
    try:
        document = yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = (
            '; write a glob that starts with * in quotes, as "*"' if "alias" in str(error) else ""
        )
        raise UserError(f"{path}{line}: {error.problem}{hint}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path}: not readable as YAML: {error}") from error
    if document is not None and not isinstance(document, dict):
        raise UserError(f"{path}: expected `key: value` pairs at the top level")
    return document or {}
