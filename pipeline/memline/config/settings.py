"""Settings: keyword arguments, over `MEMLINE_*` variables, over `memline.toml` in the home folder."""

from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from memline.config.claude import ClaudeSettings
from memline.config.context import ContextSettings
from memline.config.core import CoreSettings
from memline.config.history import HistorySettings
from memline.config.home import SETTINGS_FILE, find_home, saved_settings
from memline.config.hooks import HookSettings
from memline.config.lifecycle import LifecycleSettings
from memline.config.openai import OpenAISettings
from memline.config.operations import MonitoringSettings
from memline.config.recall import RecallSettings
from memline.config.server import ServerSettings
from memline.errors import ConfigError, InvalidInputError


class Settings(
    CoreSettings,
    RecallSettings,
    HistorySettings,
    LifecycleSettings,
    ClaudeSettings,
    OpenAISettings,
    ContextSettings,
    ServerSettings,
    HookSettings,
    MonitoringSettings,
    BaseSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="MEMLINE_", env_ignore_empty=True, extra="forbid", frozen=True, allow_inf_nan=False
    )


def load_settings(**overrides: Any) -> Settings:
    home = find_home(overrides.get("home"))
    file, saved = home / SETTINGS_FILE, saved_settings(home)
    try:
        given: dict[str, Any] = saved | EnvSettingsSource(Settings)() | overrides | {"home": home}
        return Settings(**given)
    except SettingsError as error:
        raise ConfigError(f"{error}; write it as JSON") from None
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        name = str(problem["loc"][0])
        reason = "there is no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise ConfigError(f"setting {name} (MEMLINE_{name.upper()}, or in {file}): {reason}") from None


def user_for_none(settings: Settings) -> str:
    """An explicit None means the configured user only if someone configured one."""
    if "user" not in settings.model_fields_set:
        raise InvalidInputError(
            "user: it is null, and no user is configured; name one, or leave it out in a personal store"
        )
    return settings.user
