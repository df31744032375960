"""Reading a chat completion. Servers differ in what they leave out, so its shape is checked here."""

from pydantic import BaseModel, Field, NonNegativeInt

from memline.backends.llm.failures import CutOffError, OversizedError
from memline.backends.llm.prices import dollars
from memline.backends.llm.question import ModelQuestion
from memline.config.claude import Price
from memline.domain.usage import Usage
from memline.errors import MemlineError, PermanentError, TransientError
from memline.text.tokens import estimate_tokens
from memline.text.words import word_count

_WINDOW_STEP = 1024
_SMALLEST_WINDOW = 2048
_WINDOW_SLACK = 4


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Alternative(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _PromptDetails(BaseModel):
    cached_tokens: NonNegativeInt | None = None


class _Counts(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _PromptDetails | None = None


class ChatCompletion(BaseModel):
    choices: list[_Alternative] = Field(min_length=1)
    usage: _Counts | None = None

    @property
    def text(self) -> str:
        content = self.choices[0].message.content or ""
        return content if isinstance(content, str) else "".join(p.text for p in content if p.type == "text")

    def charge(
        self, question: ModelQuestion[BaseModel], model: str, price: Price | None, seconds: float
    ) -> Usage:
        """Tokens that the server does not count are estimated, so that a cap still holds."""
        counts = self.usage or _Counts()
        read = counts.prompt_tokens or question.input_tokens()
        written = counts.completion_tokens or estimate_tokens(self.text)
        cached = min((counts.prompt_tokens_details or _PromptDetails()).cached_tokens or 0, read)
        return Usage(
            model=model,
            purpose=question.purpose,
            input_tokens=read,
            output_tokens=written,
            cached_tokens=cached,
            cost=dollars(price, read - cached, written, cache_read=cached) if price else 0.0,
            seconds=seconds,
        )

    def error(self, question: ModelQuestion[BaseModel]) -> MemlineError | None:
        """None if the model read the whole question and ended its answer."""
        [first, *_] = self.choices
        if self.usage and self.usage.prompt_tokens and _was_cut(question, self.usage.prompt_tokens):
            return OversizedError("the server cut the request short; give the model a larger context window")
        if first.message.refusal or first.finish_reason == "content_filter":
            return PermanentError("the model declined to read this text; MEMLINE_EXTRACTOR=local can read it")
        if first.finish_reason == "length":
            return CutOffError(
                "the model's answer was cut off; raise MEMLINE_OPENAI_MAX_TOKENS or its context window"
            )
        if first.finish_reason in ("tool_calls", "function_call", "abort", "error"):
            return TransientError(f"the model stopped before its answer was complete ({first.finish_reason})")
        return None


def _was_cut(question: ModelQuestion[BaseModel], tokens_read: int) -> bool:
    """Ollama drops what does not fit without a word, and only the count of tokens gives it away.

    That count is then too low for the text, or is the size of a window. A prompt that has such a size
    by chance is merely asked again in halves.
    """
    window = round(tokens_read / _WINDOW_STEP) * _WINDOW_STEP
    fills_a_window = window >= _SMALLEST_WINDOW and abs(tokens_read - window) <= _WINDOW_SLACK
    return tokens_read < word_count(question.data) or (
        fills_a_window and tokens_read < question.input_tokens()
    )
