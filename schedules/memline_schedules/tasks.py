"""The periodic tasks."""

from memline import sweeping
from memline.errors import ConfigError, StoreError
from memline.logs import log
from memline_workers.app import runtime
from memline_workers.tasks import task


@task("memline.sweep")
def sweep() -> None:
    try:
        if sent := sweeping.sweep(runtime()):
            log.info("swept", messages=sent)
    except (StoreError, ConfigError) as error:
        log.error("the store cannot be used", stage="sweep", reason=str(error))
