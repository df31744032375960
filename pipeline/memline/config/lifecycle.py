"""When memories expire, are downgraded, pruned, summarised and reviewed."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

# Bounded, so that adding one to a time cannot overflow.
Period = Annotated[float, Field(gt=0, le=36_500)]


class LifecycleSettings(BaseModel):
    temporary_days: Period = Field(
        default=7,
        description="A temporary memory that names no later date expires this long after it was last said.",
    )
    decision_days: Period = Field(
        default=90, description="A decision is downgraded or archived this long after it was last said."
    )
    old_decisions: Literal["downgrade", "archive"] = Field(
        default="downgrade",
        description="`downgrade` makes an old decision a fact, and `archive` takes it out of recall.",
    )
    prune_confidence: float = Field(
        default=0.5, ge=0, le=1, description="A memory below this confidence is deleted if it goes unused."
    )
    prune_days: Period = Field(
        default=30, description="How long such a memory is kept after it was stored or last retrieved."
    )
    summary_threshold: int = Field(
        default=20, ge=1, description="A tag with more memories than this in one scope gets a summary."
    )
    summary_words: int = Field(default=60, ge=10, le=1000, description="The most words in a tag's summary.")
    review_days: Period = Field(
        default=90,
        description="A fact or preference comes up for review this long after it was stored or reviewed.",
    )
    ledger_days: Period = Field(default=30, description="How long the ledger keeps an event that is done.")

    expire_every_hours: Period = Field(default=1, description="How often memories and history expire.")
    downgrade_every_hours: Period = Field(default=24, description="How often old decisions are looked for.")
    prune_every_hours: Period = Field(default=24, description="How often doubtful memories are pruned.")
    housekeeping_every_hours: Period = Field(default=24, description="How often the ledger is tidied.")
    summarise_every_hours: Period = Field(default=24, description="How often tag summaries are rebuilt.")
    review_every_hours: Period = Field(default=24, description="How often what awaits review is counted.")
