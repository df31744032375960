"""Which Claude models are called, and what they cost."""

from pydantic import BaseModel


class ClaudeSettings(BaseModel):
    pass
