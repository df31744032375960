"""The Celery application with its timetable: `celery -A memline_schedules.timetable` works too."""

from memline_schedules import tasks
from memline_schedules.heartbeats import BeatingScheduler, WorkerHeartbeat
from memline_workers.app import app, settings

__all__ = ["app", "tasks"]


def _every(seconds: float, task: str, queue: str) -> dict[str, object]:
    # Those that pile up while no worker runs are dropped, since the next one does the same work.
    return {"task": task, "schedule": seconds, "options": {"queue": queue, "expires": max(4 * seconds, 60)}}


app.steps["consumer"].add(WorkerHeartbeat)
app.conf.update(
    beat_scheduler=BeatingScheduler,
    beat_schedule={
        "sweep": _every(settings.sweep_seconds, "memline.sweep", "memline.sweep"),
        "batches": _every(settings.batch_poll_seconds, "memline.batches", "memline.maintain"),
        "maintain": _every(settings.sweep_seconds, "memline.maintain", "memline.maintain"),
    },
)
