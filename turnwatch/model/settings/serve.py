"""Settings for `serve` and its ledger."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, SecretStr

from turnwatch.model.configuration import Duration, Section

# A secret that was read from a file tends to end in a newline.
_Secret = Annotated[SecretStr, BeforeValidator(lambda v: v.strip() if isinstance(v, str) else v)]


class ServeSettings(Section):
    host: str = Field(
        "127.0.0.1",
        description="The address that `serve` listens on. Beyond loopback, set a token.",
    )
    port: int = Field(8787, ge=0, le=65535, description="The port that `serve` listens on.")
    ingest_token: _Secret | None = Field(
        None, min_length=16, description="The bearer token for sending. It cannot read anything."
    )
    review_token: _Secret | None = Field(
        None, min_length=16, description="The bearer token for reading transcripts and reviewing."
    )
    max_request_bytes: int = Field(
        64 * 2**20, gt=0, description="The largest HTTP body, before and after decompression."
    )
    database_url: _Secret | None = Field(
        None,
        description="The ledger, as `postgresql://user:password@host/name` or `sqlite:///path`. "
        "By default, `ledger.db` in `data_dir`.",
    )
    ledger_key: _Secret | None = Field(
        None,
        min_length=32,
        description="The key for masking and encryption. By default, one is generated into "
        "`ledger.key` in `data_dir`.",
    )
    text_retention: Duration = Field(
        timedelta(days=30), description="How long the ledger keeps quotes, traces and arguments."
    )
    ledger_retention: Duration = Field(
        timedelta(days=90),
        description="How long the ledger keeps verdicts and findings, without their text. A longer "
        "`complaint_window` in the policy extends it.",
    )
    lease_duration: Duration = Field(
        timedelta(seconds=15),
        ge=timedelta(seconds=1),
        description="How long a standby waits for an active `serve` that hangs or is cut off.",
    )
    log_format: Literal["auto", "json", "text"] = Field(
        "auto", description="How log lines are written. `auto` is text in a terminal, else JSON."
    )
