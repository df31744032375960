"""Expiry, the ageing of decisions, and pruning."""

from collections.abc import Callable

from memline.lifecycle.turn import Turn
from memline.memory import MemoryType, Status
from memline.records import Record
from memline.store import ageing
from memline.store.ageing import IdsByUser
from memline.store.editor import Editor

Rule = Callable[[Editor, Record], bool]
"""Changes a record if it is still due, and says whether it was."""


def expire(turn: Turn) -> None:
    def rule(editor: Editor, record: Record) -> bool:
        # Saving settles the status, and may have done so already along with a linked memory.
        return record.status is not Status.SUPERSEDED and editor.timeline.expired(record, turn.now)

    with turn.runtime.database.read() as connection:
        cutoff = turn.days_ago(turn.runtime.settings.temporary_days)
        due = ageing.last_said_by(connection, MemoryType.TEMPORARY, cutoff)
    _apply(turn, rule, due, "expired", retires=True)


def downgrade(turn: Turn) -> None:
    settings = turn.runtime.settings
    cutoff, archive = turn.days_ago(settings.decision_days), settings.old_decisions == "archive"

    def rule(editor: Editor, record: Record) -> bool:
        standing = record.status is Status.ACTIVE and record.type is MemoryType.DECISION
        if record.pinned or not standing or record.last_said_at > cutoff:
            return False
        if archive:
            record.archived_at = turn.now
        else:
            record.downgraded = True
            editor.note(record, "downgraded", f"not said for {settings.decision_days:g} days")
        return True

    with turn.runtime.database.read() as connection:
        due = ageing.last_said_by(connection, MemoryType.DECISION, cutoff)
    _apply(turn, rule, due, "archived" if archive else "downgraded", retires=archive)


def prune(turn: Turn) -> None:
    settings = turn.runtime.settings
    cutoff = turn.days_ago(settings.prune_days)

    def rule(editor: Editor, record: Record) -> bool:
        unused = max(record.stored_at, record.used_at or record.stored_at) <= cutoff
        if record.pinned or not unused or record.confidence >= settings.prune_confidence:
            return False
        # Unlike forgetting, this leaves no tombstone: nobody asked for it to stay away.
        editor.erase(record, list(record.sayings.values()), overrule=True)
        return True

    with turn.runtime.database.read() as connection:
        due = ageing.unused_since(connection, cutoff, below=settings.prune_confidence)
    _apply(turn, rule, due, "pruned", retires=True)


def _apply(turn: Turn, rule: Rule, due: IdsByUser, outcome: str, *, retires: bool) -> None:
    turn.counts[outcome] = 0
    for user, ids in due.items():
        if turn.dry_run:
            turn.counts[outcome] += len(ids)
            turn.retired.update(ids if retires else ())
            continue
        for batch in turn.batches(ids):
            with turn.runtime.editing(user, actor="maintain", now=turn.now) as editor:
                changed = sum(rule(editor, record) for record in editor.open(batch))
                editor.save()
            turn.counts[outcome] += changed
