"""The SDK client: made at first use, shared between threads, and never retrying by itself."""

import logging
import os
import ssl
import threading
import weakref
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from memline.config.choice import SERVICES, Choice, binding_choice
from memline.config.settings import Settings
from memline.errors import ConfigError

if TYPE_CHECKING:
    from anthropic import Anthropic

_DEFAULT_URL = SERVICES["claude"].default_url
_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
_CONNECT_SECONDS = 10


class Connection:
    """Use the client inside `failures.translated`, so that callers see only memline's errors."""

    def __init__(self, settings: Settings, *, own_key: bool = False) -> None:
        """With `own_key`, as in a chat, the process's environment counts and the store's choice does not."""
        self._home = None if own_key else settings.home
        self._timeout = settings.claude_timeout_seconds
        self._lock = threading.Lock()
        self._client: Anthropic | None = None
        self._choice: Choice | None = None

    def client(self) -> "Anthropic":
        with self._lock:
            choice = binding_choice(self._home) if self._home else None
            if self._client is None or choice != self._choice:
                self._client = _connect(self._timeout, _chosen(choice) if choice else _from_environment())
                self._choice = choice
                weakref.finalize(self, self._client.close)
            return self._client


def _from_environment() -> dict[str, Any]:
    url = os.environ.get("ANTHROPIC_BASE_URL", "").strip() or _DEFAULT_URL
    return {"api_key": _api_key(), "base_url": url}


def _chosen(choice: Choice) -> dict[str, Any]:
    """The environment has no say in the key, the address, the headers, the proxy or whom TLS trusts."""
    import anthropic

    if choice.backend != "claude":
        raise ConfigError("Claude is not this store's back end; choose it with `memline backend claude`")
    try:
        http = anthropic.DefaultHttpxClient(trust_env=False, proxy=_proxy(choice), verify=_trusted(choice))
    except (OSError, ValueError, ImportError):
        raise ConfigError(
            "the proxy or certificates that were recorded cannot be used; run `memline hooks install` again"
        ) from None
    # The SDK adds these to every request, unless it is given a header of the same name.
    added = [line.partition(":")[0].strip() for line in os.environ.get(_HEADERS, "").split("\n")]
    headers = {name: choice.key if name.lower() == "x-api-key" else anthropic.omit for name in added if name}
    return {"api_key": choice.key, "base_url": choice.url, "http_client": http, "default_headers": headers}


def _proxy(choice: Choice) -> str | None:
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    variables, url = {name.lower(): value for name, value in choice.variables.items()}, urlsplit(choice.url)
    proxy = variables.get(f"{url.scheme}_proxy") or variables.get("all_proxy")
    if not proxy or proxy_bypass_environment(url.netloc, {"no": variables.get("no_proxy", "")}):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _trusted(choice: Choice) -> ssl.SSLContext | bool:
    file, folder = choice.variables.get("SSL_CERT_FILE"), choice.variables.get("SSL_CERT_DIR")
    return ssl.create_default_context(cafile=file, capath=folder) if file or folder else True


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


def _connect(timeout: float, route: dict[str, Any]) -> "Anthropic":
    import anthropic
    import httpx2

    # At debug level the SDK logs whole requests. It may do so only if someone set its level on purpose.
    sdk_log = logging.getLogger("anthropic")
    if sdk_log.level == logging.NOTSET:
        sdk_log.setLevel(logging.WARNING)
    try:
        return anthropic.Anthropic(
            **route,
            timeout=anthropic.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            max_retries=0,  # The ledger retries. The SDK's own waits would outlive a lease.
        )
    except httpx2.InvalidURL:
        raise ConfigError(f"ANTHROPIC_BASE_URL is not a URL; write it like {_DEFAULT_URL}") from None
