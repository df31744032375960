"""How memories are ranked."""

from pydantic import BaseModel, Field


class RecallSettings(BaseModel):
    min_confidence: float = Field(
        default=0.6, ge=0, le=1, description="Only a memory above this is recalled, or supersedes another."
    )
    relevance_weight: float = Field(default=0.7, ge=0, description="Weight of relevance in a hit's score.")
    confidence_weight: float = Field(default=0.3, ge=0, description="Weight of confidence in a hit's score.")
    recent_use_bonus: float = Field(
        default=0.02, ge=0, description="Added for a memory just used. It halves each week."
    )
    cached_memories: int = Field(
        default=200_000, ge=1, description="Memories whose vectors one process keeps, at about 2 KB each."
    )
