"""One thin task for each stage, and the door for services that have only a Celery client."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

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


def task(name: str, *, queue: str | None = None, **options: Any) -> Callable[[Function], Function]:
    register: Callable[[Function], Function] = app.task(name=name, queue=queue or name, **options)
    return register


def _run(stage: Stage) -> None:
    try:
        due = runtime().once(Runner).step(stage, limit=_BATCH)
    except (StoreError, ConfigError) as error:
        log.error("the store cannot be used", stage=stage.value, reason=str(error))
        return
    if broker := runtime().broker:
        broker.wake(filter(None, due))


@task(task_of(Stage.EXTRACT))
def extract() -> None:
    _run(Stage.EXTRACT)


@task(task_of(Stage.EMBED))
def embed() -> None:
    _run(Stage.EMBED)


@task(task_of(Stage.DEDUPE))
def dedupe() -> None:
    _run(Stage.DEDUPE)


@task(task_of(Stage.CONFLICTS))
def conflicts() -> None:
    _run(Stage.CONFLICTS)


@task(task_of(Stage.WRITE))
def write() -> None:
    _run(Stage.WRITE)


@task("memline.ingest", acks_late=True, reject_on_worker_lost=True)
def ingest(event: object = None, *_: object, **__: object) -> None:
    """The message is the event's only copy, so it stays in Redis until the ledger has it."""
    try:
        try:
            if isinstance(event, InvalidInputError):  # It was refused as it was decoded.
                raise event
            Intake(runtime(), dated(runtime(), Conversation.parse(event))).commit()
        except InvalidInputError as error:
            record_refusal(runtime(), event, error)
            log.error("event refused", stage="ingest", reason=str(error))
    except (StoreError, ConfigError) as error:
        log.error("the store cannot be used", stage="ingest", reason=str(error))
        time.sleep(_STORE_AWAY_SECONDS)
        raise Reject(requeue=True) from None
