"""Which Claude models are called, and what they cost."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


class Price(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    long_prompt_tokens: int | None = Field(default=None, gt=0)
    long_prompt_factor: float = Field(default=1, ge=1)
    """A whole call, its output included, costs so many times more if its prompt is over that length."""


_PRICES = {
    "claude-haiku-5-5": Price(input=0.10, output=0.50, long_prompt_tokens=100_000, long_prompt_factor=5),
    "claude-sonnet-5-6": Price(input=2, output=10, cache_read=0.10),
}


class ClaudeSettings(BaseModel):
    claude_model: str = Field(
        default="claude-haiku-5-5", min_length=1, description="Extracts memories and writes summaries."
    )
    claude_judge_model: str | None = Field(
        default=None, min_length=1, description="Judges pairs of memories. By default, `claude_model`."
    )
    claude_prices: Annotated[dict[str, Price], AfterValidator(lambda given: _PRICES | given)] = Field(
        default=_PRICES,
        description="US dollars for a million `input` and `output` tokens, by model. Adds to those built in.",
    )
    claude_timeout_seconds: float = Field(
        default=90, gt=0, le=3600, description="The wait for one answer. Keep it below `lease_seconds`."
    )
    claude_max_tokens: int = Field(
        default=8192, ge=256, description="The longest answer, thinking included. Work is split to fit."
    )
    batch_poll_seconds: float = Field(
        default=60, gt=0, description="How often beat, or a backfill that waits, looks at Message Batches."
    )
    claude_effort: Literal["low", "medium", "high", "xhigh", "max"] | None = Field(
        default=None, description="How hard Claude thinks. Not sent by default, as some models reject it."
    )
    claude_schema_in_prompt: bool = Field(
        default=False,
        description="Ask for JSON in the prompt, for a gateway that rejects `output_config`.",
    )
