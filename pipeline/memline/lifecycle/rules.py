"""Expiry, the ageing of decisions, and pruning.

Each rule finds its memories without a lock, and looks at them again under their user's.
"""

from collections.abc import Callable
from datetime import datetime

from memline.domain.records import Record
from memline.lifecycle.job_run import LEAST_LOCKED_BATCH, JobRun
from memline.store.memories import overdue
from memline.store.memories.editor import Editor
from memline.store.memories.overdue import IdsByUser, Outcome


def expire(run: JobRun) -> None:
    _age(run, "expired", run.runtime.settings.temporary_days)


def downgrade(run: JobRun) -> None:
    settings = run.runtime.settings
    _age(run, "archived" if settings.old_decisions == "archive" else "downgraded", settings.decision_days)


def prune(run: JobRun) -> None:
    settings = run.runtime.settings
    cutoff, below = run.days_ago(settings.prune_days), settings.prune_confidence

    def delete(editor: Editor, ids: list[str]) -> int:
        doomed = [record for record in editor.open(ids) if _prunable(record, cutoff, below)]
        for record in doomed:
            # Unlike forgetting, this leaves no tombstone: nobody asked for it to stay away.
            editor.erase(record, list(record.sayings.values()), overrule=True)
        editor.save()
        return len(doomed)

    with run.runtime.database.read() as connection:
        due = overdue.unused_since(connection, cutoff, below=below)
    _apply(run, "pruned", due, delete)


def _prunable(record: Record, cutoff: datetime, below: float) -> bool:
    unused = max(record.stored_at, record.used_at or record.stored_at) <= cutoff
    return unused and record.confidence < below and not record.pinned


def _age(run: JobRun, outcome: Outcome, days: float) -> None:
    cutoff, detail = run.days_ago(days), f"not said for {days:g} days"
    with run.runtime.database.read() as connection:
        due = overdue.find(connection, outcome, cutoff, run.now)
    _apply(run, outcome, due, lambda editor, ids: overdue.age(editor, ids, outcome, cutoff, detail))


def _apply(run: JobRun, outcome: str, due: IdsByUser, change: Callable[[Editor, list[str]], int]) -> None:
    run.counts[outcome] = 0
    for user, ids in due.items():
        if run.dry_run:
            run.counts[outcome] += len(ids)
            run.retired.update(() if outcome == "downgraded" else ids)
            continue
        for batch in run.batches(ids, least=LEAST_LOCKED_BATCH):
            with run.runtime.editing(user, actor="maintain", now=run.now) as editor:
                changed = change(editor, batch)
            run.counts[outcome] += changed
