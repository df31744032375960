"""Where things are kept, and how the pipeline runs."""

from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import AfterValidator, BaseModel, Field

from memline.config.home import DEFAULT_USER, default_home
from memline.domain.events import Id, OptionalZone

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def full_model_name(name: str) -> str:
    """One name for each model, since a store remembers its model by name."""
    if Path(name).expanduser().is_dir():
        return str(Path(name).expanduser().resolve())
    return name if "/" in name else f"sentence-transformers/{name}"


class CoreSettings(BaseModel):
    home: Folder = Field(
        default_factory=default_home,
        description="Holds the store and `memline.toml`. By default, the platform's user data folder.",
    )
    model_cache: Folder = Field(
        default_factory=lambda: platformdirs.user_cache_path("memline", appauthor=False),
        description="Holds exported models for every home. By default, the platform's cache folder.",
    )
    database_url: str | None = Field(
        default=None, repr=False, description="SQLite or PostgreSQL. By default, `memline.db` in the home."
    )
    broker_url: str | None = Field(
        default=None, repr=False, description="Redis. Without it, work is done in the calling process."
    )
    extractor: Literal["auto", "local", "claude", "bedrock", "vertex", "openai"] = Field(
        default="auto",
        description="The back end. `auto` is the store's choice, or else Claude if a key is set, or `local`.",
    )
    user: Id = Field(default=DEFAULT_USER, description="Whose memories a call means when it names nobody.")
    timezone: OptionalZone = Field(
        default=None,
        description="The speakers' zone where a time has no offset of theirs: `Asia/Shanghai`, `+08:00`, "
        "or `local` for this machine's. By default `local` for your own files, and otherwise UTC.",
    )
    embedding_model: Annotated[str, AfterValidator(full_model_name)] = Field(
        default=DEFAULT_EMBEDDING_MODEL,
        description="Any sentence-transformers model, by name or folder.",
    )
    model_threads: int = Field(default=0, ge=0, description="Threads for local models. 0 picks up to four.")
    concurrency: int = Field(
        default=8, ge=1, description="Calls to a model service in flight in one process."
    )
    lease_seconds: float = Field(
        default=120, gt=0, description="How long a silent worker keeps an event before another takes it."
    )
    sweep_seconds: float = Field(default=15, gt=0, description="How often beat wakes workers for due events.")
    max_attempts: int = Field(default=5, ge=1, description="Tries at one stage before an event fails.")
    retry_seconds: float = Field(
        default=1, ge=0, description="The wait after a first failure. It doubles each time, to five minutes."
    )
    daily_spend_limit: float | None = Field(
        default=None, ge=0, description="US dollars a day (UTC) for a paid model. Work pauses at the limit."
    )
    log_level: Literal["debug", "info", "warning", "error"] | None = Field(
        default=None, description="By default, `info` for workers and servers and `warning` for commands."
    )
