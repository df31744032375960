"""Whether, and for how long, the text of conversations is kept."""

from pydantic import BaseModel, Field

from memline.config.lifecycle import Period

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class HistorySettings(BaseModel):
    keep_history: bool = Field(
        default=True, description="Keep each conversation's redacted text for `search`. `false` adds none."
    )
    history_days: Period | None = Field(
        default=None, description="A message leaves history this long after it was said. By default, never."
    )
    rerank: bool = Field(
        default=True, description="Have a small model read the best excerpts of a search in English."
    )
    cached_excerpts: int = Field(
        default=1_000_000, ge=1, description="Excerpts whose vectors one process keeps, at 0.4 KB each."
    )
