"""When memories expire, are downgraded, pruned, summarised and reviewed."""

from pydantic import BaseModel, Field


class LifecycleSettings(BaseModel):
    temporary_days: float = Field(
        default=7, gt=0, le=36_500, description="A temporary memory expires this long after it was last said."
    )
