"""The price of a Claude model."""

from memline.config.claude import Price
from memline.config.settings import Settings
from memline.errors import UnavailableError

_USUAL_CACHE_READ = 0.1


def price_of(settings: Settings, model: str) -> Price:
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
