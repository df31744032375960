"""The maintenance jobs, and when each is due. To add one, write its function and list it here."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from memline.config.settings import Settings
from memline.lifecycle import leftovers, retention, review, rules, summaries
from memline.lifecycle.job_run import JobRun
from memline.lifecycle.probe import probe_recall
from memline.store.operations.jobs import JobState

_FIRST_RETRY = timedelta(minutes=5)


@dataclass(frozen=True, slots=True)
class Job:
    """`run` counts what it does, changes nothing in a dry run, and raises to fail."""

    name: str
    run: Callable[[JobRun], None]
    every_hours: Callable[[Settings], float]
    asks_backend: bool = False
    """With Claude it costs money."""

    def is_due(self, state: JobState, settings: Settings, now: datetime) -> bool:
        """One run makes up for any number of missed ones. After a failure the wait starts short."""
        last, wait = state.last_success_at, timedelta(hours=self.every_hours(settings))
        if state.failures:
            last, wait = state.last_error_at, min(wait, _FIRST_RETRY * 2 ** min(state.failures - 1, 20))
        # A time far ahead was written by a wrong clock, and must not hold the job back until then.
        return not state.running(now) and (last is None or abs(now - last) >= wait)


# In running order: summaries are made from what the rules leave.
JOBS = [
    Job("expire", rules.expire, lambda settings: settings.expire_every_hours),
    Job("downgrade", rules.downgrade, lambda settings: settings.downgrade_every_hours),
    Job("prune", rules.prune, lambda settings: settings.prune_every_hours),
    Job("retention", retention.trim_history, lambda settings: settings.expire_every_hours),
    Job("housekeeping", leftovers.tidy, lambda settings: settings.housekeeping_every_hours),
    Job("review", review.count_waiting, lambda settings: settings.review_every_hours),
    Job("summarise", summaries.summarise, lambda settings: settings.summarise_every_hours, asks_backend=True),
]
# It loads a model, so it runs only where someone can see its result: where metrics are recorded.
PROBE = Job("probe", probe_recall, lambda settings: settings.probe_every_hours)
