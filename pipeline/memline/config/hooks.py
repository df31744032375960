"""The Claude Code hooks."""

from pydantic import BaseModel, Field

from memline.config.home import DEFAULT_HOOK_SECONDS


class HookSettings(BaseModel):
    hook_seconds: float = Field(
        default=DEFAULT_HOOK_SECONDS,
        gt=0,
        description="How long a hook looks for memories before it lets Claude Code go on without them.",
    )
    hook_scripts: bool = Field(
        default=False,
        description="Whether hooks give memories to `claude -p` and to agents built on Claude Code's SDK.",
    )
