"""Removing messages from history once `history_days` have passed. The memories made from them stay."""

from memline.lifecycle.job_run import LEAST_LOCKED_BATCH, JobRun
from memline.store import users
from memline.store.history import reader, writer


def trim_history(run: JobRun) -> None:
    runtime = run.runtime
    if runtime.settings.history_days is None:
        return
    with runtime.database.read() as connection:
        due = reader.said_before(connection, run.days_ago(runtime.settings.history_days))
    run.counts["messages"] = sum(map(len, due.values())) if run.dry_run else 0
    for user, rows in () if run.dry_run else due.items():
        for batch in run.batches(rows, least=LEAST_LOCKED_BATCH):
            with runtime.database.write() as connection:
                users.lock(connection, user)
                writer.mark_partial(connection, writer.remove(connection, user, batch))
            run.counts["messages"] += len(batch)
