"""The resident process's end of the line."""

import hmac
import json
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import Any

from memline.config.files import replace_file
from memline.integrations.hooks.call import Answer
from memline.integrations.hooks.line import LOOPBACK, Address, address_file

_SILENCE_SECONDS = 5


class _Server(ThreadingTCPServer):
    request_queue_size = socket.SOMAXCONN


@contextmanager
def answering(home: Path, answer: Callable[[dict[str, Any]], Answer | None]) -> Iterator[None]:
    """Each request is answered in a thread of its own. Those under way are finished before this ends."""

    class Handler(StreamRequestHandler):
        timeout = _SILENCE_SECONDS
        disable_nagle_algorithm = True

        def handle(self) -> None:
            knock = f"{address.knock}\n".encode()
            with suppress(OSError, ValueError):
                if hmac.compare_digest(self.rfile.readline(len(knock)), knock):
                    self.wfile.write(f"{address.reply}\n".encode())
                    self.wfile.write(json.dumps(answer(json.loads(self.rfile.readline()))).encode() + b"\n")

    with _Server((LOOPBACK, 0), Handler) as server:
        address = Address(os.getpid(), server.server_address[1], secrets.token_hex(), secrets.token_hex())
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            replace_file(address_file(home), json.dumps(address._asdict()).encode(), private=True)
            yield
        finally:
            address_file(home).unlink(missing_ok=True)
            server.shutdown()
