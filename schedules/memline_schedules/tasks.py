"""The periodic tasks."""

from memline.backfill.batches import Batching
from memline.ingest.sweep import sweep
from memline.lifecycle import rounds
from memline.telemetry.logs import log
from memline_workers.app import runtime
from memline_workers.tasks import task


@task("memline.sweep")
def wake_workers() -> None:
    if sent := sweep(runtime()):
        log.info("swept", messages=sent)


@task("memline.maintain")
def maintain() -> None:
    """The store knows which jobs are due, so any number of beats may tick this."""
    rounds.run_due(runtime(), paid=True)


@task("memline.batches", queue="memline.maintain")
def batches() -> None:
    batching = Batching(runtime())
    batching.collect()
    batching.submit()
    for trouble in batching.troubles:
        log.warning("batches are held up", stage="batches", reason=trouble)
