"""Dollars for tokens."""

from memline.config.claude import Price

CACHE_WRITE = 1.25
_BATCH = 0.5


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
