"""The line from a hook to the resident process: a knock, its reply, a request and an answer.

Only the home's owner can read the knock and the reply. So nobody else is answered, and no prompt goes to
a program that has taken over the port of a resident process that was killed.
"""

import json
import os
import socket
from pathlib import Path
from typing import Any, NamedTuple

from memline.config.home import HOOKS_FOLDER
from memline.errors import UnavailableError
from memline.integrations.hooks.call import Answer, Call

LOOPBACK = "127.0.0.1"
INSTALLATION = str(Path(__file__).parents[2])

KNOCK_SECONDS = 0.5
# The resident process keeps to the hook's time by itself, and this lets it say so.
_GRACE_SECONDS = 1


class Address(NamedTuple):
    pid: int
    port: int
    knock: str
    reply: str


def address_file(home: Path) -> Path:
    return home / HOOKS_FOLDER / "resident.json"


def ask(home: Path, call: Call) -> Answer | None:
    """None if there is no resident process, or if it is giving way."""
    answer = _exchange(home, {"installation": INSTALLATION, "call": call}, call.seconds + _GRACE_SECONDS)
    return None if answer is None else Answer(*answer)


def ask_to_leave(home: Path) -> None:
    """It gives way to any installation but its own."""
    _exchange(home, {"installation": None}, _GRACE_SECONDS)


def address_of(home: Path) -> Address | None:
    try:
        address = Address(**json.loads(address_file(home).read_bytes()))
        if os.name == "posix":
            os.kill(address.pid, 0)
    except (OSError, ValueError, TypeError):
        return None
    return address


def _exchange(home: Path, request: dict[str, object], seconds: float) -> Any:
    if (address := address_of(home)) is None:
        return None
    try:
        with socket.socket() as connection, connection.makefile("rb") as incoming:
            connection.settimeout(KNOCK_SECONDS)
            connection.connect((LOOPBACK, address.port))
            connection.sendall(f"{address.knock}\n".encode())
            reply = f"{address.reply}\n".encode()
            if incoming.readline(len(reply)) != reply:
                return None
            connection.settimeout(seconds)
            connection.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(incoming.readline())
    except TimeoutError:
        raise UnavailableError(f"the resident process (id {address.pid}) did not answer in time") from None
    except (OSError, ValueError):
        return None
