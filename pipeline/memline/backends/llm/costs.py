"""What reading some passages with a language model is likely to cost, worked out offline."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from memline.backends.llm.caller import Transport
from memline.backends.llm.extractor import extraction_question
from memline.backends.llm.judge import judging_question
from memline.backends.llm.prices import dollars
from memline.backends.llm.question import Purpose
from memline.domain.extraction import Passage
from memline.text.tokens import estimate_tokens

# Assumptions, on the generous side. They have not been calibrated against the real service.
_USER_TOKENS_PER_MEMORY = 80
_MOST_MEMORIES = 25
_PAIRS_PER_MEMORY = 2
_THINKING_TOKENS = 400
_MEMORY_TOKENS = 130
_PAIR_TOKENS = 90
_VERDICT_TOKENS = 45


@dataclass(frozen=True, slots=True)
class Estimate:
    """Extraction and judging together. Estimates can be added, so an export can be streamed."""

    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0
    priced: bool = True
    """If not, the model's price is unknown and `dollars` says nothing."""

    @property
    def is_free(self) -> bool:
        return self.priced and not self.dollars

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.dollars + other.dollars,
            self.priced and other.priced,
        )


def estimate(
    passages: Iterable[Passage],
    transport: Transport,
    *,
    batch: bool = False,
    extracted: bool = False,
    judged: bool = True,
) -> Estimate:
    """`batch` halves the price of extraction only. Passages already `extracted` cost only their judging."""
    total = Estimate()
    for passage in passages:
        said = sum(estimate_tokens(turn.text) for turn in passage.turns if turn.new)
        if not (said or any(turn.answer for turn in passage.turns)):
            continue
        memories = min(1 + said // _USER_TOKENS_PER_MEMORY, _MOST_MEMORIES)
        if not extracted:
            read = extraction_question(passage).input_tokens()
            total += _call(transport, "extract", read, memories * _MEMORY_TOKENS, batch=batch)
        if judged:
            total += judging_estimate(memories * _PAIRS_PER_MEMORY, transport)
    return total


def judging_estimate(pairs: int, transport: Transport) -> Estimate:
    return _call(transport, "judge", _judging_tokens() + pairs * _PAIR_TOKENS, pairs * _VERDICT_TOKENS)


@cache
def _judging_tokens() -> int:
    return judging_question([]).input_tokens()


def _call(
    transport: Transport, purpose: Purpose, read: int, written: int, *, batch: bool = False
) -> Estimate:
    written = min(_THINKING_TOKENS + written, transport.max_tokens)
    if price := transport.price(purpose):
        return Estimate(read, written, dollars(price, read, written, batch=batch))
    return Estimate(read, written, priced=False)
