"""The policy's say in how claims are checked against the system of record."""

from __future__ import annotations

import os
import re
from datetime import timedelta
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from turnwatch.model.configuration import Duration, Section
from turnwatch.model.errors import UserError

PLACEHOLDER = re.compile(r"\{(\w+)\}")
VARIABLE = re.compile(r"\$\{(\w+)\}")
_FIXED_HOST = re.compile(r"https?://[^/?#{}\\\s]+(?:/\S*)?")
_LATENCY_LIMIT = timedelta(minutes=2)

_Names = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


class HttpRead(Section):
    url: str
    headers: dict[str, str] = Field(default_factory=dict)

    @field_validator("url")
    @classmethod
    def _has_a_fixed_host(cls, url: str) -> str:
        if not _FIXED_HOST.fullmatch(VARIABLE.sub("x", url)):
            raise ValueError(
                "expected http:// or https:// and a fixed host; a {value} may stand only in the "
                "path or the query"
            )
        return url


class SqlRead(Section):
    url: str
    query: str

    @field_validator("query")
    @classmethod
    def _reads(cls, query: str) -> str:
        if not re.match(r"(?i)\s*(?:select|with)\b", query) or ";" in query.rstrip("; \n"):
            raise ValueError("expected one SELECT statement")
        if PLACEHOLDER.search(query):
            raise ValueError("write a value as a bound parameter, such as :entity")
        return query


class Verifier(Section):
    name: str = Field(pattern=r"^[\w.-]{1,60}$")
    http: HttpRead | None = None
    sql: SqlRead | None = None
    timeout: Duration = Field(timedelta(seconds=5), gt=timedelta(0), le=timedelta(seconds=10))

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.http is None) == (self.sql is None):
            raise ValueError("give either `http` or `sql`")
        return self


class EndStateRule(Section):
    """The keys of an entry under `actions` that concern its end state."""

    expected_state: dict[str, Any] = Field(default_factory=dict)
    failed_state: dict[str, Any] = Field(default_factory=dict)
    entity: _Names = Field(default_factory=list)
    verifier: str = ""
    window: Duration = Field(timedelta(minutes=15), ge=timedelta(seconds=1))
    feed_is_complete: bool = False
    count_field: str = ""
    latency_limit: Duration | None = None

    @property
    def latency_limit_seconds(self) -> float:
        return (self.latency_limit or max(_LATENCY_LIMIT, self.window)).total_seconds()


class VerificationPolicy(Section):
    verifiers: list[Verifier] = Field(default_factory=list)

    def unset_variables(self) -> list[str]:
        """Those that the verifiers need, and that this process's environment lacks."""
        needed = VARIABLE.findall(" ".join(each.model_dump_json() for each in self.verifiers))
        return sorted(set(needed) - os.environ.keys())

    def require_variables(self) -> None:
        if unset := self.unset_variables():
            raise UserError(f"the policy's verifiers need these variables: {', '.join(unset)}")
