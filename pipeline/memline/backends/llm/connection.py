"""An SDK's client: made at first use, shared between threads, and bound to the store's choice."""

import logging
import os
import ssl
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, Protocol, TypeVar
from urllib.parse import urlsplit

from memline.config.choice import SERVICES, Choice, binding_choice
from memline.errors import ConfigError

_CONNECT_SECONDS = 10


class _Closable(Protocol):
    def close(self) -> None: ...


Client = TypeVar("Client", bound=_Closable)


@dataclass(eq=False)
class Connection(Generic[Client]):
    """`offered` counts where `home` has no choice. `connect` is told whether it has one."""

    backend: str
    home: Path | None
    offered: Callable[[], Choice]
    connect: Callable[[Choice, bool], Client]
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _open: tuple[Choice | None, Choice, Client] | None = field(default=None, repr=False)

    def choice(self) -> Choice:
        return self._chosen() or self.offered()

    def open(self) -> tuple[Choice, Client]:
        import httpx2

        with self._lock:
            chosen = self._chosen()
            if self._open is None or self._open[0] != chosen:
                choice = chosen or self.offered()
                try:
                    client = self.connect(choice, chosen is not None)
                except httpx2.InvalidURL:
                    variable = SERVICES[self.backend].url_variable
                    raise ConfigError(f"the address is not a URL; correct {variable}") from None
                self._open = chosen, choice, client
                weakref.finalize(self, client.close)
            return self._open[1:]

    def client(self) -> Client:
        return self.open()[1]

    def _chosen(self) -> Choice | None:
        chosen, name = binding_choice(self.home) if self.home else None, self.backend
        if chosen and chosen.backend != name:
            raise ConfigError(f"{name} is not this store's back end; choose it with `memline backend {name}`")
        return chosen


def imported(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise ConfigError(
            f'the {extra} back end is not installed; in memline\'s folder, run `pip install ".[{extra}]"`'
        ) from None


def client_options(sdk: ModuleType, choice: Choice, timeout: float) -> dict[str, Any]:
    # At debug level an SDK logs whole requests. It may do so only if someone set its level on purpose.
    sdk_log = logging.getLogger(sdk.__name__)
    if sdk_log.level == logging.NOTSET:
        sdk_log.setLevel(logging.WARNING)
    return {
        "base_url": choice.url,
        "timeout": sdk.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
        "max_retries": 0,  # The ledger retries. The SDK's own waits would outlive a lease.
    }


def sealed_http(sdk: ModuleType, choice: Choice, **options: Any) -> Any:
    """The environment has no say in the proxy, or in whom TLS trusts."""
    try:
        options = {"proxy": _proxy(choice), "verify": _trusted(choice)} | options
        return sdk.DefaultHttpxClient(trust_env=False, **options)
    except (OSError, ValueError, ImportError):
        raise ConfigError(
            "the proxy or certificates that were recorded cannot be used; run `memline setup` again"
        ) from None


def without_headers_of(sdk: ModuleType, variable: str, own: dict[str, str]) -> dict[str, Any]:
    """An SDK adds the variable's headers to every request, unless it is given some of the same names."""
    added = [line.partition(":")[0].strip() for line in os.environ.get(variable, "").split("\n")]
    return {name: own.get(name.lower(), sdk.omit) for name in added if name}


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
