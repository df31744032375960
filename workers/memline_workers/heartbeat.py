"""A heartbeat from a worker's main loop, and its last metrics."""

from typing import Any

from celery import bootsteps, signals

from memline.monitoring.heartbeat import Heartbeat
from memline.runtime.parts import Runtime
from memline_workers.app import app, runtime, settings

PULSE_SECONDS = min(1, settings.monitor_seconds)


class WorkerHeartbeat(bootsteps.StartStopStep):  # type: ignore[misc]
    """A step of the consumer, so a worker that has lost Redis falls silent until it is back."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def __init__(self, consumer: Any, **options: Any) -> None:
        super().__init__(consumer, **options)
        self._heartbeat = Heartbeat(Runtime(settings), "worker")
        self._timer: Any = None
        signals.worker_shutdown.connect(self._leave, weak=False)

    def start(self, consumer: Any) -> None:
        queues = [queue.name.removeprefix("memline.") for queue in consumer.task_consumer.queues]
        self._timer = consumer.timer.call_repeatedly(PULSE_SECONDS, self._heartbeat.pulse, (queues,))

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()

    def shutdown(self, consumer: Any) -> None:
        self.stop(consumer)

    def _leave(self, **_: Any) -> None:
        self._heartbeat.stop()


app.steps["consumer"].add(WorkerHeartbeat)


@signals.worker_shutdown.connect  # type: ignore[untyped-decorator]
@signals.worker_process_shutdown.connect  # type: ignore[untyped-decorator]
def _store_metrics(**_: Any) -> None:
    runtime().recorder.close()
