"""The Celery application with its timetable: `celery -A memline_schedules.timetable` works too."""

from typing import Any

from celery.beat import Scheduler

from memline.monitoring.heartbeat import Heartbeat
from memline.runtime.parts import Runtime
from memline_schedules import tasks
from memline_workers.app import app, settings
from memline_workers.heartbeat import PULSE_SECONDS

__all__ = ["app", "tasks"]


class BeatingScheduler(Scheduler):  # type: ignore[misc]
    """It keeps no file: what is due is in the store, so beat only has to tick."""

    def setup_schedule(self) -> None:
        super().setup_schedule()
        self._heartbeat = Heartbeat(Runtime(settings), "beat")

    def tick(self, *arguments: Any, **options: Any) -> float:
        for entry in self.schedule.values():
            # After the clock is set back, Celery would wait for the time that it had reached.
            if entry.last_run_at > (now := entry.default_now()):
                entry.last_run_at, self._heap = now, None
        wait: float = super().tick(*arguments, **options)
        self._heartbeat.pulse()
        return min(wait, PULSE_SECONDS)

    def close(self) -> None:
        self._heartbeat.stop()
        super().close()


def _every(seconds: float, task: str, queue: str) -> dict[str, object]:
    # Those that pile up while no worker runs are dropped, since the next one does the same work.
    return {"task": task, "schedule": seconds, "options": {"queue": queue, "expires": max(4 * seconds, 60)}}


app.conf.update(
    beat_scheduler=BeatingScheduler,
    beat_schedule={
        "sweep": _every(settings.sweep_seconds, "memline.sweep", "memline.sweep"),
        "batches": _every(settings.batch_poll_seconds, "memline.batches", "memline.maintain"),
        "maintain": _every(settings.sweep_seconds, "memline.maintain", "memline.maintain"),
    },
)
