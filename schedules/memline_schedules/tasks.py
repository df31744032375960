"""The periodic tasks."""

from memline.backfill.batches import Batching
from memline.errors import ConfigError, StoreError
from memline.ingest import sweep as sweeping
from memline.lifecycle import rounds
from memline.telemetry.logs import log
from memline_workers.app import runtime
from memline_workers.tasks import task


@task("memline.sweep")
def sweep() -> None:
    try:
        if sent := sweeping.sweep(runtime()):
            log.info("swept", messages=sent)
    except (StoreError, ConfigError) as error:
        log.error("the store cannot be used", stage="sweep", reason=str(error))


@task("memline.maintain")
def maintain() -> None:
    """The store knows which jobs are due, so any number of beats may tick this."""
    try:
        rounds.run_due(runtime(), paid=True)
    except (StoreError, ConfigError) as error:
        log.error("the store cannot be used", stage="maintain", reason=str(error))


@task("memline.batches", queue="memline.maintain")
def batches() -> None:
    try:
        batching = Batching(runtime())
        batching.collect()
        batching.submit()
    except (StoreError, ConfigError) as error:
        log.error("the store cannot be used", stage="batches", reason=str(error))
        return
    for trouble in batching.troubles:
        log.warning("batches are held up", stage="batches", reason=trouble)
