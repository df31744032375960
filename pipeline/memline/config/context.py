"""How memory is put into a prompt."""

from pydantic import BaseModel, Field


class ContextSettings(BaseModel):
    context_timeout_seconds: float = Field(
        default=3, gt=0, le=3600, description="The wait for recall, before a request goes on without memory."
    )
    context_start_up_seconds: float = Field(
        default=120, ge=0, le=3600, description="The further wait while the store opens or a model loads."
    )
    context_token_limit: int = Field(
        default=200_000, ge=1, description="A request gets no memory if it would fill over 92% of this."
    )
