"""`memline hook`: one payload in, at most one JSON object out, and exit status 0 whatever happens.

It runs on every prompt, so it first passes the payload to the resident process unread. All else is
imported only if that does not settle it.
"""

import gc
import os
import sys

from memline.errors import UnavailableError
from memline.integrations.hooks import line


def main(arguments: list[str]) -> None:
    """It never returns. Exit status 2 would erase the prompt, and stray output would reach the model."""
    try:
        # Most of this process's short life is spent importing. Collecting would add a third.
        gc.disable()
        output = _take_standard_output()

        def say(printed: bytes) -> None:
            with os.fdopen(output, "wb") as stream:
                stream.write(printed)

        home, user = _option(arguments, "--home"), _option(arguments, "--user")
        payload, silence = sys.stdin.buffer.read(), None
        # A handover must be on disk before anything is waited for.
        if home and b'"SessionEnd"' not in payload and b'"PreCompact"' not in payload:
            try:
                if (printed := line.relay(home, user or "", payload)) is not None:
                    return say(printed)
            except UnavailableError as error:
                silence = error
            except Exception:  # noqa: BLE001 - the hook's own work meets it again, and logs it
                pass
        from memline.integrations.hooks.own_work import run

        run(home, user, payload, say, silence)
    finally:
        # Waits for no thread that is stuck in a frozen store.
        os._exit(0)


def _option(arguments: list[str], name: str) -> str | None:
    following = arguments[arguments.index(name) + 1 :] if name in arguments else []
    return following[0] if following else None


def _take_standard_output() -> int:
    """Keep the real one for the answer, and send whatever a library prints to nowhere."""
    output, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    return output
