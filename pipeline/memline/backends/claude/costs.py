"""What reading some passages with Claude is likely to cost, worked out offline."""

from collections.abc import Iterable
from dataclasses import dataclass

from memline.backends.claude.extractor import extraction_question
from memline.backends.claude.judge import judging_question
from memline.backends.claude.prices import dollars
from memline.config.settings import Settings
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

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.dollars + other.dollars,
        )


def estimate(
    passages: Iterable[Passage], settings: Settings, *, batch: bool = False, extracted: bool = False
) -> Estimate:
    """`batch` halves the price of extraction only. Passages already `extracted` cost only their judging."""
    judging = judging_question([])
    judging_tokens = judging.input_tokens()

    def call(model: str, read: int, written: int, *, batch: bool = False) -> Estimate:
        written = min(_THINKING_TOKENS + written, settings.claude_max_tokens)
        cost = dollars(settings, model, input_tokens=read, output_tokens=written, batch=batch)
        return Estimate(read, written, cost)

    total = Estimate()
    for passage in passages:
        said = sum(estimate_tokens(turn.text) for turn in passage.turns if turn.new)
        if not said:
            continue
        memories = min(1 + said // _USER_TOKENS_PER_MEMORY, _MOST_MEMORIES)
        pairs = memories * _PAIRS_PER_MEMORY
        if not extracted:
            question = extraction_question(passage)
            total += call(
                question.model(settings), question.input_tokens(), memories * _MEMORY_TOKENS, batch=batch
            )
        total += call(judging.model(settings), judging_tokens + pairs * _PAIR_TOKENS, pairs * _VERDICT_TOKENS)
    return total
