"""The HTTP server."""

from pydantic import BaseModel, Field


class ServerSettings(BaseModel):
    listen_host: str = Field(default="127.0.0.1", description="The address that `memline serve` listens on.")
    listen_port: int = Field(
        default=7317, ge=0, le=65535, description="The port that it listens on. 0 picks a free one."
    )
    max_backlog: int = Field(
        default=50_000,
        ge=1,
        description="Pending events at which the server answers a publish with 429. Backfill is not counted.",
    )
    max_user_backlog: int = Field(
        default=5_000, ge=1, description="The same for one user, so that nobody fills the backlog for all."
    )
    session_hours: float = Field(
        default=12, gt=0, le=8760, description="How long a sign-in to the review page lasts."
    )
