"""Health, metrics and the connections to PostgreSQL."""

from pydantic import BaseModel, Field


class MonitoringSettings(BaseModel):
    stall_seconds: float = Field(
        default=300,
        gt=0,
        le=31_536_000,
        description="Health turns bad once a stage has had due work, and finished none, for this long.",
    )
    monitor_seconds: float = Field(
        default=10,
        ge=0.1,
        le=3600,
        description="How often heartbeats and metrics are stored. Keep it well below `stall_seconds`.",
    )
    metrics_key: str | None = Field(
        default=None,
        min_length=16,
        repr=False,
        description="A secret that opens `/metrics` and nothing else. A service key opens it too.",
    )
    record_metrics: bool = Field(
        default=False,
        description="Record metrics in embedded mode too. The server and processes with a broker always do.",
    )
    probe_every_hours: float = Field(
        default=0.25, gt=0, le=36_500, description="How often recall is probed, where metrics are recorded."
    )
    database_connections: int = Field(
        default=16, ge=2, description="The most connections that one process opens to PostgreSQL."
    )
    database_idle_seconds: float = Field(
        default=30,
        ge=0.1,
        le=86_400,
        description="PostgreSQL ends a transaction that is idle this long, to free a frozen worker's locks.",
    )
