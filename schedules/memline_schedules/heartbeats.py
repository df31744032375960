"""Heartbeats from the main loops of a worker and of beat, and a worker's last metrics."""

from typing import Any

from celery import bootsteps, signals
from celery.beat import Scheduler

from memline.monitoring.heartbeat import Heartbeat
from memline.runtime.parts import Runtime
from memline_workers.app import runtime, settings

_PULSE_SECONDS = min(1, settings.monitor_seconds)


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
        self._timer = consumer.timer.call_repeatedly(_PULSE_SECONDS, self._heartbeat.pulse, (queues,))

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()

    def shutdown(self, consumer: Any) -> None:
        self.stop(consumer)

    def _leave(self, **_: Any) -> None:
        self._heartbeat.stop()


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
        return min(wait, _PULSE_SECONDS)

    def close(self) -> None:
        self._heartbeat.stop()
        super().close()


@signals.worker_shutdown.connect  # type: ignore[untyped-decorator]
@signals.worker_process_shutdown.connect  # type: ignore[untyped-decorator]
def _store_metrics(**_: Any) -> None:
    runtime().recorder.close()
