"""Removing messages from history once `history_days` have passed. The memories made from them stay."""

from memline.lifecycle.job_run import JobRun
from memline.store import users
from memline.store.history import old_messages, writer

_LEAST_BATCH = 32


def trim_history(turn: JobRun) -> None:
    runtime = turn.runtime
    if runtime.settings.history_days is None:
        return
    with runtime.database.read() as connection:
        due = old_messages.said_before(connection, turn.days_ago(runtime.settings.history_days))
    turn.counts["messages"] = sum(map(len, due.values())) if turn.dry_run else 0
    for user, rows in () if turn.dry_run else due.items():
        for batch in turn.batches(rows, least=_LEAST_BATCH):
            with runtime.database.write() as connection:
                users.lock(connection, user)
                writer.mark_partial(connection, writer.remove(connection, user, batch))
            turn.counts["messages"] += len(batch)
