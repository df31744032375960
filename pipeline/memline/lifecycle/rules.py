"""Expiry, the ageing of decisions, and pruning.

Each rule finds its memories without a lock, and looks at them again under their user's.
"""

from collections.abc import Callable
from datetime import datetime

from memline.domain.records import Record
from memline.lifecycle.job_run import JobRun
from memline.store.memories import overdue
from memline.store.memories.editor import Editor
from memline.store.memories.overdue import IdsByUser, Outcome

_LEAST_BATCH = 32


def expire(turn: JobRun) -> None:
    _age(turn, "expired", turn.runtime.settings.temporary_days)


def downgrade(turn: JobRun) -> None:
    settings = turn.runtime.settings
    _age(turn, "archived" if settings.old_decisions == "archive" else "downgraded", settings.decision_days)


def prune(turn: JobRun) -> None:
    settings = turn.runtime.settings
    cutoff, below = turn.days_ago(settings.prune_days), settings.prune_confidence

    def delete(editor: Editor, ids: list[str]) -> int:
        doomed = [record for record in editor.open(ids) if _prunable(record, cutoff, below)]
        for record in doomed:
            # Unlike forgetting, this leaves no tombstone: nobody asked for it to stay away.
            editor.erase(record, list(record.sayings.values()), overrule=True)
        editor.save()
        return len(doomed)

    with turn.runtime.database.read() as connection:
        due = overdue.unused_since(connection, cutoff, below=below)
    _apply(turn, "pruned", due, delete)


def _prunable(record: Record, cutoff: datetime, below: float) -> bool:
    unused = max(record.stored_at, record.used_at or record.stored_at) <= cutoff
    return unused and record.confidence < below and not record.pinned


def _age(turn: JobRun, outcome: Outcome, days: float) -> None:
    cutoff, detail = turn.days_ago(days), f"not said for {days:g} days"
    with turn.runtime.database.read() as connection:
        due = overdue.find(connection, outcome, cutoff, turn.now)
    _apply(turn, outcome, due, lambda editor, ids: overdue.age(editor, ids, outcome, cutoff, detail))


def _apply(turn: JobRun, outcome: str, due: IdsByUser, change: Callable[[Editor, list[str]], int]) -> None:
    turn.counts[outcome] = 0
    for user, ids in due.items():
        if turn.dry_run:
            turn.counts[outcome] += len(ids)
            turn.retired.update(() if outcome == "downgraded" else ids)
            continue
        for batch in turn.batches(ids, least=_LEAST_BATCH):
            with turn.runtime.editing(user, actor="maintain", now=turn.now) as editor:
                changed = change(editor, batch)
            turn.counts[outcome] += changed
