"""What a hook does itself: handing a transcript over, and answering while no resident process does."""

from collections.abc import Callable
from pathlib import Path

from memline.config.home import pin_home
from memline.errors import ConfigError, InvalidInputError, UnavailableError
from memline.integrations.hooks import line
from memline.integrations.hooks.call import EVENTS, Answer, Call, parse, with_settings


def run(
    home_given: str | None,
    user: str | None,
    payload: bytes,
    say: Callable[[bytes], None],
    silence: UnavailableError | None,
) -> None:
    """`silence` is set if the resident process has been waited for already."""
    home, event = pin_home(home_given, user), "hook"
    try:
        call = parse(payload)
        if call.event in EVENTS:
            event = call.event
            _see_to(home, call, lambda answer: say(answer.printed(event)), silence)
    except BaseException as error:  # noqa: BLE001 - logged for `memline status`
        _log(home, event, error)


def _see_to(home: Path, call: Call, say: Callable[[Answer], None], silence: UnavailableError | None) -> None:
    try:
        call = with_settings(call, home)
    except ConfigError:
        if not call.hands_over:
            raise
    if call.hands_over:
        _hand_over(home, call)
    try:
        if not silence and (answer := line.ask(home, call)) is not None:
            say(answer)
            return
    except UnavailableError as error:
        silence = error
    if silence and not call.hands_over:  # A handover is on disk, and loses nothing by the wait.
        _log(home, call.event, silence)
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


def _log(home: Path, event: str, error: BaseException) -> None:
    from memline.telemetry import hook_log

    hook_log.record(home, event, hook_log.describe(error))
