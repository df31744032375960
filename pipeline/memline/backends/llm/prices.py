"""What a model charges, and dollars for tokens."""

from memline.config.claude import Price
from memline.config.settings import Settings
from memline.errors import UnavailableError

CACHE_WRITE = 1.25
_BATCH = 0.5
_USUAL_CACHE_READ = 0.1


def dollars(
    price: Price, read: int, written: int, *, cache_read: int = 0, cache_written: int = 0, batch: bool = False
) -> float:
    """`read` counts the input that was neither read from the prompt cache nor written to it."""
    cached_price = price.input if price.cache_read is None else price.cache_read
    cost = (read + CACHE_WRITE * cache_written) * price.input + cache_read * cached_price
    cost += written * price.output
    if price.long_prompt_tokens and read + cache_read + cache_written > price.long_prompt_tokens:
        cost *= price.long_prompt_factor
    return cost / 1_000_000 * (_BATCH if batch else 1)


def price_of(settings: Settings, model: str) -> Price:
    """Of a Claude model."""
    price = settings.claude_prices.get(model)
    if price is None:
        # A guessed price would let spending pass a cap unseen.
        raise UnavailableError(
            f"no price is known for the model {model}; check MEMLINE_CLAUDE_MODEL, or give dollars for a "
            f'million tokens in MEMLINE_CLAUDE_PRICES, like {{"{model}": {{"input": 2, "output": 10}}}}',
            retry_after=60,
        )
    if price.cache_read is None:
        return price.model_copy(update={"cache_read": _USUAL_CACHE_READ * price.input})
    return price
