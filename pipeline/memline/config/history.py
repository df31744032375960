"""Whether, and for how long, the text of conversations is kept."""

from pydantic import BaseModel, Field

from memline.config.lifecycle import Period


class HistorySettings(BaseModel):
    keep_history: bool = Field(
        default=True, description="Keep each conversation's redacted text for `search`. `false` adds none."
    )
    history_days: Period | None = Field(
        default=None, description="A message leaves history this long after it was said. By default, never."
    )
