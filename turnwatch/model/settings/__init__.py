"""Settings from flags, `TURNWATCH_*` variables and a YAML file, in that order of precedence."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError
from pydantic_settings import EnvSettingsSource, SettingsError

from turnwatch.model.configuration import read_yaml_mapping
from turnwatch.model.errors import UserError, describe_validation_error, did_you_mean
from turnwatch.model.settings.engine import EngineSettings
from turnwatch.model.settings.input import InputSettings
from turnwatch.model.settings.kafka import KafkaSettings
from turnwatch.model.settings.paging import PagingSettings
from turnwatch.model.settings.serve import ServeSettings
from turnwatch.model.settings.verification import VerificationSettings

PREFIX = "TURNWATCH_"
CONFIG_VARIABLE = f"{PREFIX}CONFIG"


class Settings(
    InputSettings,
    EngineSettings,
    KafkaSettings,
    PagingSettings,
    ServeSettings,
    VerificationSettings,
):
    policy: Path | None = Field(None, description="The policy file.")
    data_dir: Path = Field(Path(".turnwatch"), description="Where local state is kept.")
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        BeforeValidator(lambda name: str(name).lower()),
    ] = Field("info", description="The least severe log line that is written.")


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Raise `UserError` naming any key that is unknown or invalid. A flag of `None` is unset."""
    if config is None and os.environ.get(CONFIG_VARIABLE):
        config = Path(os.environ[CONFIG_VARIABLE])
    values = (read_yaml_mapping(config) if config else {}) | _read_environment()
    values |= {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        place = f"settings ({config})" if config else "settings"
        raise UserError(f"{place}: {describe_validation_error(error)}") from error


def _read_environment() -> dict[str, Any]:
    known = [CONFIG_VARIABLE, *(PREFIX + name.upper() for name in Settings.model_fields)]
    for variable in os.environ:
        if variable.startswith(PREFIX) and variable.upper() not in known:
            raise UserError(f"unknown variable {variable}{did_you_mean(variable, known)}")
    try:
        return EnvSettingsSource(
            Settings,  # type: ignore[arg-type]
            case_sensitive=False,
            env_prefix=PREFIX,
            env_ignore_empty=True,
        )()
    except SettingsError as error:
        raise UserError(f"{error}: a list or a mapping in a variable is written as JSON") from error
