"""The hooks of Claude Code and Codex."""

from pydantic import BaseModel, Field

from memline.config.home import DEFAULT_HOOK_SECONDS, DEFAULT_RESIDENT_MINUTES


class HookSettings(BaseModel):
    hook_seconds: float = Field(
        default=DEFAULT_HOOK_SECONDS,
        gt=0,
        description="How long a hook looks for memories before it lets the assistant go on without them.",
    )
    hook_scripts: bool = Field(
        default=False,
        description="Whether hooks give memories to `claude -p`, `codex exec` and agents built on them.",
    )
    resident_minutes: float = Field(
        default=DEFAULT_RESIDENT_MINUTES,
        ge=0,
        description="How long the hooks' resident process stays when idle. With 0, it only finishes "
        "waiting work, prompts are searched by keywords, and a conversation is taken in at its end.",
    )
