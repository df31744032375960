"""Which OpenAI-compatible server is called, and what it costs."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from memline.config.choice import Choice
from memline.config.claude import Price
from memline.errors import ConfigError


class OpenAISettings(BaseModel):
    openai_base_url: str | None = Field(
        default=None, repr=False, description="The server's address, such as `http://localhost:11434/v1`."
    )
    openai_model: str | None = Field(default=None, description="The model, by the server's name for it.")
    openai_api_key: str | None = Field(
        default=None, repr=False, description="If the server needs one. `OPENAI_API_KEY` is never read."
    )
    openai_price: Price | None = Field(
        default=None,
        description="US dollars for a million `input` and `output` tokens. By default, free on this machine "
        "and unknown elsewhere.",
    )
    openai_max_tokens: int = Field(
        default=4096, ge=256, description="The longest answer, thinking included. Work is split to fit."
    )
    openai_timeout_seconds: float = Field(default=300, gt=0, le=3600, description="The wait for one answer.")

    def openai_choice(self) -> Choice:
        """The server that these settings name."""
        if not (self.openai_base_url and self.openai_model):
            raise ConfigError(
                "the openai back end needs a server and a model; run `memline backend openai --base-url URL "
                "--model NAME`, or set MEMLINE_OPENAI_BASE_URL and MEMLINE_OPENAI_MODEL"
            )
        url = self.openai_base_url.strip()
        price = self.openai_price or (Price(input=0, output=0) if is_loopback_url(url) else None)
        return Choice(
            backend="openai",
            url=url,
            key=(self.openai_api_key or "").strip(),
            model=self.openai_model,
            price=price.model_dump(exclude_defaults=True) if price else None,
        )


def is_loopback_url(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
