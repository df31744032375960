"""Dollars for tokens."""

from memline.config.settings import Settings
from memline.errors import UnavailableError

_CACHE_READ = 0.1
_CACHE_WRITE = 1.25
_BATCH = 0.5


def dollars(
    settings: Settings,
    model: str,
    *,
    input_tokens: int = 0,
    output_tokens: int = 0,
    cache_read: int = 0,
    cache_written: int = 0,
    batch: bool = False,
) -> float:
    """`input_tokens` are those that were neither read from the prompt cache nor written to it."""
    price = settings.claude_prices.get(model)
    if price is None:
        # A guessed price would let spending pass a cap unseen.
        raise UnavailableError(
            f"no price is known for the model {model}; check MEMLINE_CLAUDE_MODEL, or give dollars for a "
            f'million tokens in MEMLINE_CLAUDE_PRICES, like {{"{model}": {{"input": 2, "output": 10}}}}',
            retry_after=60,
        )
    weighted_input = input_tokens + _CACHE_READ * cache_read + _CACHE_WRITE * cache_written
    full = (weighted_input * price.input + output_tokens * price.output) / 1_000_000
    return full * _BATCH if batch else full
