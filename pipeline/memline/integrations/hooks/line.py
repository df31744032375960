"""The line from a hook to the resident process: a knock, its reply, a request, the time allowed, an answer.

Only the home's owner can read the knock and the reply. So nobody else is answered, and no prompt goes to
a program that has taken over the port of a resident process that was killed.

Every prompt waits for these imports. `socket`, `json`, `pathlib` and `typing` would take longer than the
search does, so it makes do with what is built into Python.
"""

# ruff: noqa: PTH117, PTH118, PTH123
import _socket
import marshal
import os
from collections import namedtuple

from memline.config import HOOKS_FOLDER
from memline.errors import UnavailableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

    from memline.integrations.hooks.call import Answer, Call

LOOPBACK = "127.0.0.1"
INSTALLATION = __file__.rsplit(os.sep, 3)[0]
# One process serves every project, so these come with each call.
OF_ONE_CALL = ("MEMLINE_USER", "MEMLINE_KEEP_HISTORY", "MEMLINE_HOOK_SECONDS", "MEMLINE_HOOK_SCRIPTS")

KNOCK_SECONDS = 0.5
# The resident process keeps to the hook's time by itself, and this lets it say so.
_GRACE_SECONDS = 1
_LENGTH_BYTES = 8

Address = namedtuple("Address", ["pid", "port", "knock", "reply"])


def address_file(home: "Path | str") -> str:
    return os.path.join(home, HOOKS_FOLDER, "resident.txt")


def relay(home: str, user: str, payload: bytes) -> bytes | None:
    """What the hook is to print for a payload that it has not read. None if it has to do more than that."""
    if not os.path.isabs(home):
        return None
    variables = {name: os.environ.get(name, "") for name in (*OF_ONE_CALL, "CLAUDE_CODE_ENTRYPOINT")}
    request = {"payload": payload, "variables": variables | {"MEMLINE_USER": user}}
    printed: bytes | None = _exchange(home, {"installation": INSTALLATION, **request})
    return printed


def ask(home: "Path", call: "Call") -> "Answer | None":
    """None if there is no resident process, or if it is giving way."""
    from memline.integrations.hooks.call import Answer

    answer = _exchange(home, {"installation": INSTALLATION, "call": tuple(call)})
    return None if answer is None else Answer(*answer)


def ask_to_leave(home: "Path") -> None:
    """It gives way to any installation but its own."""
    _exchange(home, {"installation": None})


def address_of(home: "Path | str") -> Address | None:
    try:
        with open(address_file(home), "rb") as file:
            pid, port, knock, reply = file.read().split()
        if os.name == "posix":
            os.kill(int(pid), 0)
        return Address(int(pid), int(port), knock, reply)
    except (OSError, ValueError):
        return None


def send(connection: _socket.socket, value: "Any") -> None:
    packed = marshal.dumps(value)
    connection.sendall(len(packed).to_bytes(_LENGTH_BYTES) + packed)


def receive(connection: _socket.socket) -> "Any":
    """Only from an end that has shown who it is."""
    return marshal.loads(read(connection, int.from_bytes(read(connection, _LENGTH_BYTES))))


def read(connection: _socket.socket, length: int) -> bytes:
    received = bytearray()
    while len(received) < length:
        if not (more := connection.recv(length - len(received))):
            raise ConnectionResetError
        received += more
    return bytes(received)


def _exchange(home: "Path | str", request: dict[str, object]) -> "Any":
    if (address := address_of(home)) is None:
        return None
    connection = _socket.socket()
    try:
        connection.settimeout(KNOCK_SECONDS)
        connection.connect((LOOPBACK.encode(), address.port))  # A str would import a codec.
        connection.sendall(address.knock)
        if read(connection, len(address.reply)) != address.reply:
            return None
        connection.settimeout(KNOCK_SECONDS + _GRACE_SECONDS)
        send(connection, request)
        connection.settimeout(receive(connection) + _GRACE_SECONDS)
        return receive(connection)
    except TimeoutError:
        raise UnavailableError(f"the resident process (id {address.pid}) did not answer in time") from None
    except (OSError, ValueError):
        return None
    finally:
        connection.close()
