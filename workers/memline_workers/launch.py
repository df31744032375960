"""Starting a worker, as `memline worker` does."""

import os
import socket
import sys

from memline.runtime.parts import Runtime
from memline.telemetry import logs
from memline_workers.app import app, settings


def run_worker(queues: list[str], concurrency: int | None, *, processes: bool) -> None:
    announce("worker", queues=queues)
    worker = app.Worker(
        hostname=f"memline-{os.getpid()}@{socket.gethostname()}",
        queues=queues,
        pool_cls="prefork" if processes else "threads",
        concurrency=concurrency or (os.cpu_count() if processes else settings.concurrency),
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def announce(service: str, **details: object) -> None:
    """Open the store first, so that a wrong setting stops the start and not every task."""
    logs.configure(settings.log_level or "info", service=True)
    runtime = Runtime(settings)
    try:
        logs.log.info(
            f"{service} starting", store=runtime.database.name, backend=runtime.backend_name, **details
        )
    finally:
        runtime.close()
