"""The retry policy. A stage that returns is done; this decides, purely, what becomes of one that raises."""

import traceback
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from memline.config.settings import Settings
from memline.errors import ConfigError, MemlineError, PermanentError, SuspectError, UnavailableError
from memline.store.queue.pauses import Pause
from memline.text.words import storable

LONGEST_WAIT_SECONDS = 300
_LONGEST_PAUSE_SECONDS = 60
_CONTROLS_BEFORE_FAILING = 3


@dataclass(frozen=True, slots=True)
class Later:
    """The attempt is used up, and the row is tried again."""

    reason: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Outage:
    """Trouble that no event caused. The row waits for the service, and gets its attempt back."""

    reason: str
    retry_after: float = 0


@dataclass(frozen=True, slots=True)
class GivenUp:
    reason: str


Decision = Later | Outage | GivenUp


def decide(
    error: Exception, attempts: int, now: datetime, settings: Settings, *, others_succeed: bool = False
) -> Decision:
    """`attempts` includes this one. `others_succeed` says that the service is known to answer other calls."""
    if isinstance(error, SuspectError) and others_succeed:
        reason = f"{error.symptom} for this event, while other calls succeed"
    elif isinstance(error, UnavailableError):
        return Outage(describe(error), error.retry_after or 0)
    elif isinstance(error, ConfigError):
        return Outage(describe(error))
    else:
        reason = describe(error)
    if isinstance(error, PermanentError) or attempts >= settings.max_attempts:
        return GivenUp(reason)
    return Later(reason, now + timedelta(seconds=_doubling(settings, attempts, LONGEST_WAIT_SECONDS)))


def decide_at_claim(attempts: int, settings: Settings) -> GivenUp | None:
    """A row is claimed past its last attempt only if none of them reported back."""
    return GivenUp("each worker that took it died or froze") if attempts > settings.max_attempts else None


def controls_needed(error: Exception, attempts: int, settings: Settings) -> int:
    """How many other calls must succeed before the event is blamed. A shaky service can pass one."""
    if not isinstance(error, SuspectError):
        return 0
    return _CONTROLS_BEFORE_FAILING if attempts >= settings.max_attempts else 1


def pause_after(outage: Outage, stage: str, last: Pause | None, now: datetime, settings: Settings) -> Pause:
    # Calls that were in flight together count as one failure.
    times = 1 if last is None else last.times + (last.until <= now)
    asked = min(outage.retry_after, LONGEST_WAIT_SECONDS)
    until = now + timedelta(seconds=max(asked, _doubling(settings, times, _LONGEST_PAUSE_SECONDS)))
    return Pause(
        stage, last.since if last else now, max(until, last.until if last else now), times, outage.reason
    )


def describe(error: Exception) -> str:
    """A reason that is safe to log. Another library's message could quote the conversation."""
    if isinstance(error, MemlineError):
        return storable(str(error))
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"unexpected {type(error).__name__} in {place.name} ({Path(place.filename).name}:{place.lineno})"


def _doubling(settings: Settings, times: int, longest: float) -> float:
    return min(settings.retry_seconds * 2.0 ** min(times - 1, 30), longest)
