"""The Celery application, and the runtime that its tasks share."""

import os
import threading
from typing import Any

from celery import Celery, signals
from kombu import serialization
from kombu.utils import json

from memline.config.settings import load_settings
from memline.errors import ConfigError, LimitError
from memline.importers.density import MAX_EVENT_VALUES, TOO_MANY_VALUES, overflow
from memline.runtime.broker import check_url
from memline.runtime.parts import Runtime
from memline.telemetry import logs

settings = load_settings()
if settings.broker_url is None:
    raise ConfigError("workers and beat need Redis; set MEMLINE_BROKER_URL, as in redis://localhost:6379/0")

app = Celery("memline", include=["memline_workers.tasks"])
app.conf.update(
    broker_url=check_url(settings.broker_url),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Only `memline.ingest` is acknowledged late, and it should not wait an hour for a dead worker.
    broker_transport_options={"visibility_timeout": settings.lease_seconds},
    task_ignore_result=True,
    task_publish_retry=False,
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
)


def _decode(body: str | bytes) -> object:
    """Celery decodes a message before any task sees it. One past the limit becomes a call with the error."""
    text = body if isinstance(body, str) else bytes(body).decode()
    if overflow(text, MAX_EVENT_VALUES):
        return [[LimitError(TOO_MANY_VALUES)], {}, {}]
    return json.loads(text)  # type: ignore[no-untyped-call]


serialization.register("json", json.dumps, _decode, "application/json")  # type: ignore[no-untyped-call]

_runtimes: dict[int, Runtime] = {}
_starting = threading.Lock()


def runtime() -> Runtime:
    """One for each process, made after any fork: connections and model threads do not survive one."""
    with _starting:
        if os.getpid() not in _runtimes:
            _runtimes[os.getpid()] = Runtime(settings)
        return _runtimes[os.getpid()]


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def _configure_logging(**_: Any) -> None:
    logs.configure(settings.log_level or "info", service=True)
