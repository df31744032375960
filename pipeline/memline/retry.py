"""The retry policy: what becomes of an event when a stage raises."""

import traceback
from datetime import datetime, timedelta
from pathlib import Path

from memline.config import Settings
from memline.errors import ConfigError, MemlineError, PermanentError, UnavailableError
from memline.store.pauses import Pause
from memline.text import storable

_LONGEST_RETRY_SECONDS = 300
_LONGEST_PAUSE_SECONDS = 60


def is_outage(error: Exception) -> bool:
    """Trouble that no event caused. Work pauses, and no attempt is used up."""
    return isinstance(error, UnavailableError | ConfigError)


def pause_after(error: Exception, stage: str, last: Pause | None, now: datetime, settings: Settings) -> Pause:
    # Calls that were in flight together count as one failure.
    times = 1 if last is None else last.times + (last.until <= now)
    asked = min(getattr(error, "retry_after", None) or 0, _LONGEST_RETRY_SECONDS)
    until = now + timedelta(seconds=max(asked, _doubling(settings, times, _LONGEST_PAUSE_SECONDS)))
    return Pause(
        stage, last.since if last else now, max(until, last.until if last else now), times, str(error)
    )


def next_try(error: Exception, attempts: int, now: datetime, settings: Settings) -> datetime | None:
    """When to try again, or None if the event has failed."""
    if isinstance(error, PermanentError) or attempts >= settings.max_attempts:
        return None
    return now + timedelta(seconds=_doubling(settings, attempts, _LONGEST_RETRY_SECONDS))


def describe(error: Exception) -> str:
    """A reason that is safe to log. Another library's message could quote the conversation."""
    if isinstance(error, MemlineError):
        return storable(str(error))
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"unexpected {type(error).__name__} in {place.name} ({Path(place.filename).name}:{place.lineno})"


def _doubling(settings: Settings, times: int, longest: float) -> float:
    return min(settings.retry_seconds * 2.0 ** min(times - 1, 30), longest)
