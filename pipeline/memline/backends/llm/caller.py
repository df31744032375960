"""One metered call to a language model, and what a vendor's transport must provide for it."""

from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel

from memline.backends.llm.failures import TimedOutError
from memline.backends.llm.prices import CACHE_WRITE, dollars
from memline.backends.llm.question import ModelQuestion, Purpose, Shape, read_answer
from memline.config.claude import Price
from memline.domain.usage import Meter, Usage
from memline.errors import MemlineError


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    usage: Usage
    error: MemlineError | None
    """Why the answer is not whole. One that was cut off or refused can still be valid JSON."""

    def answer(self, shape: type[Shape]) -> Shape:
        if self.error:
            raise self.error
        return read_answer(self.text, shape)


class Transport(Protocol):
    """It is shared between threads, never retries, and raises only memline's errors."""

    max_tokens: int

    def price(self, purpose: Purpose) -> Price | None:
        """Found offline. None if it is not known."""

    def send(self, question: ModelQuestion[BaseModel]) -> Completion: ...

    def check(self) -> list[str]:
        """The models that answer. It is free, sends nobody's text, and raises as a real call would."""


def worst_cost(
    transport: Transport, question: ModelQuestion[BaseModel], *, batch: bool = False
) -> float | None:
    """All of the input at its dearest rate, and the longest answer."""
    price, read = transport.price(question.purpose), round(CACHE_WRITE * question.input_tokens())
    return dollars(price, read, transport.max_tokens, batch=batch) if price else None


@dataclass(frozen=True, slots=True)
class Caller:
    transport: Transport
    meter: Meter

    def ask(self, question: ModelQuestion[Shape]) -> Shape:
        """An answer that turns out useless is still paid for, so it is settled before it is read."""
        reservation = self.meter.reserve(worst_cost(self.transport, question))
        try:
            completion = self.transport.send(question)
        except TimedOutError:
            raise  # Its reservation stays counted, so that a cap stays hard.
        except BaseException:
            self.meter.settle(reservation, None)
            raise
        self.meter.settle(reservation, completion.usage)
        return completion.answer(question.shape)
