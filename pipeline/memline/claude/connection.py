"""The SDK client: made at first use, shared between threads, and never retrying by itself."""

import logging
import os
import threading
import weakref
from typing import TYPE_CHECKING

from memline.config import Settings
from memline.errors import ConfigError

if TYPE_CHECKING:
    from anthropic import Anthropic

_DEFAULT_URL = "https://api.anthropic.com"
_CONNECT_SECONDS = 10


class Connection:
    """Use the client inside `failures.translated`, so that callers see only memline's errors."""

    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.claude_timeout_seconds
        self._lock = threading.Lock()
        self._client: Anthropic | None = None

    def client(self) -> "Anthropic":
        with self._lock:
            if self._client is None:
                self._client = _connect(_api_key(), self._timeout)
                weakref.finalize(self, self._client.close)
            return self._client


def _api_key() -> str:
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    if not key:
        raise ConfigError(
            "Claude needs an API key: create one in the Claude Console and run "
            "`export ANTHROPIC_API_KEY=...`, or set MEMLINE_EXTRACTOR=local to extract without one"
        )
    if not (key.isascii() and key.isprintable()):
        raise ConfigError("ANTHROPIC_API_KEY holds characters that no key has; copy the key again")
    return key


def _connect(key: str, timeout: float) -> "Anthropic":
    import anthropic
    import httpx2

    # At debug level the SDK logs whole requests. It may do so only if someone set its level on purpose.
    sdk_log = logging.getLogger("anthropic")
    if sdk_log.level == logging.NOTSET:
        sdk_log.setLevel(logging.WARNING)
    try:
        return anthropic.Anthropic(
            api_key=key,
            base_url=os.environ.get("ANTHROPIC_BASE_URL", "").strip() or _DEFAULT_URL,
            timeout=anthropic.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            max_retries=0,  # The ledger retries. The SDK's own waits would outlive a lease.
        )
    except httpx2.InvalidURL:
        raise ConfigError(f"ANTHROPIC_BASE_URL is not a URL; write it like {_DEFAULT_URL}") from None
