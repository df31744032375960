"""The Claude Code hooks."""

from pydantic import BaseModel, Field

from memline.config.home import DEFAULT_HOOK_SECONDS


class HookSettings(BaseModel):
    hook_seconds: float = Field(
        default=DEFAULT_HOOK_SECONDS,
        gt=0,
        description="How long a hook looks for memories before it lets Claude Code go on without them.",
    )
