"""Reading a message from Claude. The SDK checks nothing, so its shape is checked here."""

from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, BaseModel, NonNegativeInt, StringConstraints, ValidationError

from memline.backends.claude.failures import check_stop, unreadable_response
from memline.backends.claude.prices import dollars
from memline.config.settings import Settings
from memline.domain.usage import Usage
from memline.errors import TransientError
from memline.text.words import storable

Answer = TypeVar("Answer", bound=BaseModel)
Text = Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(storable)]
FilledText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(storable)]


class _Block(BaseModel):
    type: str
    text: str = ""


class _Tokens(BaseModel):
    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cache_read_input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt | None = None


class Reply(BaseModel):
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
            settings,
            model,
            input_tokens=self.usage.input_tokens,
            output_tokens=self.usage.output_tokens,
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

    def answer(self, shape: type[Answer]) -> Answer:
        """The stop reason comes first: an answer that was cut off or refused can still be valid JSON."""
        check_stop(self.stop_reason)
        text = "".join(block.text for block in self.content if block.type == "text")
        try:
            return shape.model_validate_json(text)
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
            where = ".".join(map(str, problem["loc"])) or "answer"
            raise TransientError(f"Claude's answer is not valid ({where}: {problem['type']})") from None
