"""Publish a conversation with nothing but a Celery client: `pip install "celery[redis]"`.

    MEMLINE_BROKER_URL=redis://localhost:6379/0 python examples/publish_celery.py

Until a `memline worker` stores it, the event is only as safe as Redis, and is not yet redacted.
An invalid one shows as failed in `memline status`.
"""

import os

from celery import Celery

event = {
    "conversation_id": "example-celery",
    "user": "u1",
    "project": "shop",
    "messages": [
        {"id": "m1", "role": "user", "content": "We're going with PostgreSQL for the orders database."},
        {"id": "m2", "role": "assistant", "content": "I'll write the schema for PostgreSQL."},
    ],
}

with Celery(broker=os.environ["MEMLINE_BROKER_URL"]) as app:
    # By default, a send blocks for over a minute when Redis is frozen. These make it raise at once.
    app.conf.task_publish_retry = False
    app.conf.broker_transport_options = {
        "max_retries": 0,
        "socket_timeout": 0.5,
        "socket_connect_timeout": 0.5,
    }
    # Without `argsrepr`, Celery copies the start of the conversation into a header for its logs.
    app.send_task("memline.ingest", args=[event], queue="memline.ingest", argsrepr="(event,)")
print("Sent to the queue memline.ingest.")
