"""One thin task for each stage, and the door for services that have only a Celery client."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from celery import Task
from celery.exceptions import Reject

from memline.domain.events import Conversation
from memline.domain.work import Stage
from memline.errors import ConfigError, InvalidInputError, StoreError
from memline.ingest.intake import Intake, record_refusal
from memline.ingest.message_times import dated
from memline.ingest.runner import Runner
from memline.runtime.broker import task_of
from memline.telemetry.logs import log
from memline_workers.app import app, runtime

Function = TypeVar("Function", bound=Callable[..., None])

# Small, so that a live conversation never waits long behind a batch.
_BATCH = 4
_STORE_AWAY_SECONDS = 1


class StoreTask(Task):  # type: ignore[misc]
    """Every task's base. The ledger keeps the work, so one that finds the store away only says so."""

    def __call__(self, *arguments: Any, **options: Any) -> None:
        try:
            self.run(*arguments, **options)
        except (StoreError, ConfigError) as error:
            log.error("the store cannot be used", stage=self.name.removeprefix("memline."), reason=str(error))
            if self.acks_late:  # Its message is the only copy.
                time.sleep(_STORE_AWAY_SECONDS)
                raise Reject(requeue=True) from None


def task(name: str, *, queue: str | None = None, **options: Any) -> Callable[[Function], Function]:
    register: Callable[[Function], Function] = app.task(
        base=StoreTask, name=name, queue=queue or name, **options
    )
    return register


def _register(stage: Stage) -> None:
    @task(task_of(stage))
    def step() -> None:
        # Handing an event on through Redis costs more than most stages do.
        taken = [each for each in Stage if task_of(each) in app.amqp.queues.consume_from]
        due = runtime().once(Runner).step(stage, limit=_BATCH, onward=taken)
        if broker := runtime().broker:
            broker.wake(filter(None, due))


for _stage in Stage:
    _register(_stage)


@task("memline.ingest", acks_late=True, reject_on_worker_lost=True)
def ingest(event: object = None, *_: object, **__: object) -> None:
    """The message is the event's only copy, so it stays in Redis until the ledger has it."""
    try:
        if isinstance(event, InvalidInputError):  # It was refused as it was decoded.
            raise event
        Intake(runtime(), dated(runtime(), Conversation.parse(event))).commit()
    except InvalidInputError as error:
        record_refusal(runtime(), event, error)
        log.error("event refused", stage="ingest", reason=str(error))
