"""The resident process's end of the line."""

import hmac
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
from memline.integrations.hooks import line
from memline.integrations.hooks.call import Answer, Call, relayed

_SILENCE_SECONDS = 5


class _Server(ThreadingTCPServer):
    request_queue_size = socket.SOMAXCONN


@contextmanager
def answering(home: Path, answer: Callable[[str | None, Call | None], Answer | None]) -> Iterator[None]:
    """`answer` gets the hook's installation and its call, in a thread of its own.

    Those under way are finished before this ends.
    """
    knock, reply = secrets.token_hex().encode(), secrets.token_hex().encode()

    class Handler(StreamRequestHandler):
        timeout = _SILENCE_SECONDS
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(OSError, ValueError):
                if hmac.compare_digest(line.read(self.connection, len(knock)), knock):
                    self.connection.sendall(reply)
                    self.serve(line.receive(self.connection))

        def serve(self, request: dict[str, Any]) -> None:
            call = _call_in(request, home) if request["installation"] == line.INSTALLATION else None
            line.send(self.connection, call.seconds if call else 0)
            if (given := answer(request["installation"], call)) is None or call is None:
                line.send(self.connection, None)
            else:
                line.send(self.connection, tuple(given) if "call" in request else given.printed(call.event))

    file = Path(line.address_file(home))
    with _Server((line.LOOPBACK, 0), Handler) as server:
        address = b"%d %d %s %s\n" % (os.getpid(), server.server_address[1], knock, reply)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            replace_file(file, address, private=True)
            yield
        finally:
            file.unlink(missing_ok=True)
            server.shutdown()


def _call_in(request: dict[str, Any], home: Path) -> Call | None:
    if "call" in request:
        return Call(*request["call"])
    return relayed(request["payload"], home, request["variables"])
