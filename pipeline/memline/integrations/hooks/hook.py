"""`memline hook`: one payload in, at most one JSON object out, and exit status 0 whatever happens.

It runs on every prompt, so whatever the resident process can do for it is imported only in its absence.
"""

import gc
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from memline.config.home import pin_home
from memline.errors import ConfigError, InvalidInputError, UnavailableError
from memline.integrations.hooks import line
from memline.integrations.hooks.call import EVENTS, Answer, Call, parse, with_settings


def main(arguments: list[str]) -> NoReturn:
    """Exit status 2 would erase the person's prompt, and stray output would reach the model."""
    home, event = None, "hook"
    try:
        # Most of this process's short life is spent importing. Collecting would add a third.
        gc.disable()
        output = _take_standard_output()
        home = pin_home(_option(arguments, "--home"), _option(arguments, "--user"))
        call = parse(sys.stdin.buffer.read())
        if call.event in EVENTS:
            event = call.event
            run(home, call, lambda answer: _print(output, event, answer))
    except BaseException as error:  # noqa: BLE001 - logged for `memline status`
        if home:
            _log(home, event, error)
    finally:
        # Waits for no thread that is stuck in a frozen store.
        os._exit(0)


def run(home: Path, call: Call, say: Callable[[Answer], None]) -> None:
    try:
        call = with_settings(call, home)
    except ConfigError:
        if not call.hands_over:
            raise
    if call.hands_over:
        _hand_over(home, call)
    try:
        if (answer := line.ask(home, call)) is not None:
            say(answer)
            return
    except UnavailableError as error:
        if not call.hands_over:  # A handover is on disk, and loses nothing by the wait.
            _log(home, call.event, error)
    _stand_in(home, call, say)


def _hand_over(home: Path, call: Call) -> None:
    from memline.integrations.hooks.state import Handover, HookState

    if not call.transcript:
        raise InvalidInputError('the payload had no "transcript_path"')
    HookState(home).hand_over(Handover(call.transcript, call.user, call.keep_history))


def _stand_in(home: Path, call: Call, say: Callable[[Answer], None]) -> None:
    """Answer from keywords, and start a resident process for the rest."""
    from memline.integrations.environment import seal
    from memline.integrations.hooks import launcher

    seal(home)
    try:
        if not call.hands_over:
            from memline.integrations.hooks.responder import respond_alone

            say(respond_alone(home, call))
    finally:
        launcher.start_for(home, call)


def _option(arguments: list[str], name: str) -> str | None:
    following = arguments[arguments.index(name) + 1 :] if name in arguments else []
    return following[0] if following else None


def _print(output: int, event: str, answer: Answer) -> None:
    fields: dict[str, object] = {"systemMessage": answer.notice} if answer.notice else {}
    if answer.text:
        fields["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": answer.text}
    with os.fdopen(output, "w", encoding="ascii") as stream:
        stream.write(json.dumps(fields) + "\n" if fields else "")


def _log(home: Path, event: str, error: BaseException) -> None:
    from memline.telemetry import hook_log

    hook_log.record(home, event, hook_log.describe(error))


def _take_standard_output() -> int:
    """Keep the real one for the answer, and send whatever a library prints to nowhere."""
    output, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    return output
