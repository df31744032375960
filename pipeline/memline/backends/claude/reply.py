"""Reading a message from Claude. The SDK checks nothing, so its shape is checked here."""

from typing import Self

from pydantic import BaseModel, NonNegativeInt, ValidationError

from memline.backends.claude.failures import stop_error, unreadable_response
from memline.backends.llm.caller import Completion
from memline.backends.llm.prices import dollars, price_of
from memline.config.settings import Settings
from memline.domain.usage import Usage


class _Block(BaseModel):
    type: str
    text: str = ""


class _Tokens(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_read_input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None


class ClaudeReply(BaseModel):
    model: str
    content: list[_Block]
    stop_reason: str | None
    usage: _Tokens

    @classmethod
    def read(cls, message: object) -> Self:
        try:
            return cls.model_validate(message, from_attributes=True)
        except ValidationError:
            raise unreadable_response() from None

    def charge(
        self, settings: Settings, model: str, purpose: str, *, seconds: float = 0, batch: bool = False
    ) -> Usage:
        """What the message cost. Its `input_tokens` include the cached ones."""
        read = self.usage.cache_read_input_tokens or 0
        written = self.usage.cache_creation_input_tokens or 0
        cost = dollars(
            price_of(settings, model),
            self.usage.input_tokens,
            self.usage.output_tokens,
            cache_read=read,
            cache_written=written,
            batch=batch,
        )
        return Usage(
            model=model,
            purpose=purpose,
            input_tokens=self.usage.input_tokens + read + written,
            output_tokens=self.usage.output_tokens,
            cached_tokens=read,
            cost=cost,
            seconds=seconds,
        )

    def completion(self, usage: Usage) -> Completion:
        text = "".join(block.text for block in self.content if block.type == "text")
        return Completion(text, usage, stop_error(self.stop_reason))
