"""Listening, and running the server until it is told to stop."""

import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from memline import Memline
from memline.client.gate import SignIn
from memline.errors import ConfigError
from memline.server.announcement import announced
from memline.server.app import create_app
from memline.telemetry import logs

_GRACE_SECONDS = 10
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(host: str, port: int, *, or_any: bool = False) -> socket.socket:
    """With `or_any`, a port that is taken gives way to a free one."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        if or_any:
            return listen(host, 0)
        number = getattr(error, "errno", None) or 0
        reason = os.strerror(number) if number > 0 else "no such address"
        raise ConfigError(
            f"cannot listen on {host} port {port}: {reason}; choose another --host or --port"
        ) from None
    # Connections inherit it. Without it, a small answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    memline: Memline, listener: socket.socket, *, sign_in: tuple[str, Callable[[str], None]] | None = None
) -> None:
    """`sign_in` is a user, and what to do with an operator's link to their page."""
    logs.configure(memline.settings.log_level or ("warning" if sign_in else "info"), service=True)
    # Uvicorn sends itself the signal again once it has stopped, which would skip the tidying below.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is not signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda *_: sys.exit(0))
    gate, url = memline.admin.gate, _local_url(listener)
    with listener, suppress(KeyboardInterrupt):
        store = memline.admin.store
        server = uvicorn.Server(
            uvicorn.Config(
                create_app(memline),
                log_config=None,
                access_log=False,
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )
        with announced(memline.settings.home, url, gate.own_secret):
            logs.log.info("serving", url=url, store=store, backend=memline.admin.backend)
            if sign_in:
                user, show = sign_in
                show(gate.link(SignIn(gate.own_key.id, user, operator=True), url))
            server.run([listener])


def _local_url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = _LOOPBACK_FOR.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
