"""Waking workers through Redis. The ledger is the truth, so a message that is lost costs only time.

A message names no event. A worker that wakes claims the most urgent rows that are due, which is how
a live conversation overtakes a backfill.
"""

import time
from collections.abc import Iterable
from typing import Any

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from memline.domain.work import Stage
from memline.errors import ConfigError
from memline.telemetry.logs import log

_TIMEOUT_SECONDS = 0.25
_REST_SECONDS = 2
_BROKER_ERRORS = (OperationalError, RedisError, OSError)


def task_of(stage: Stage) -> str:
    """A stage's task and its queue have the same name."""
    return f"memline.{stage}"


def check_url(url: str) -> str:
    if not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise ConfigError("the broker must be Redis; write MEMLINE_BROKER_URL as redis://host:6379/0")
    return url


class Broker:
    """Fails fast, and then leaves Redis alone for a while. The sweeper makes up for what was not sent."""

    def __init__(self, url: str) -> None:
        self._app = Celery("memline.publisher", set_as_current=False)
        self._app.conf.update(
            broker_url=check_url(url),
            task_publish_retry=False,
            broker_transport_options={
                "max_retries": 0,
                "socket_timeout": _TIMEOUT_SECONDS,
                "socket_connect_timeout": _TIMEOUT_SECONDS,
            },
        )
        self._resting_until = 0.0

    def wake(self, stages: Iterable[Stage]) -> bool:
        """Send one message for each stage given. False if Redis is away."""
        if time.monotonic() < self._resting_until:
            return False
        try:
            for stage in stages:
                self._app.send_task(task_of(stage), queue=task_of(stage), ignore_result=True)
        except _BROKER_ERRORS as error:
            self._rest(error)
            return False
        return True

    def waiting(self) -> dict[Stage, int] | None:
        """The messages in each stage's queue, or None if Redis is away."""
        try:
            with self._app.connection_for_write() as connection:
                client: Any = connection.default_channel.client
                return {stage: client.llen(task_of(stage)) for stage in Stage}
        except _BROKER_ERRORS as error:
            self._rest(error)
            return None

    def close(self) -> None:
        self._app.close()

    def _rest(self, error: Exception) -> None:
        self._resting_until = time.monotonic() + _REST_SECONDS
        log.warning(
            "Redis is away; the work is stored and the sweeper will send it", error=type(error).__name__
        )
