"""Asking the judge about a memory that a person has said again, as about any new statement."""

from collections.abc import Iterable

from memline.domain.memory import Origin
from memline.domain.records import Record
from memline.domain.work import Nomination, Stage, Work
from memline.ingest.stages.neighbours import neighbours_of
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.memories.editor import Editor
from memline.store.queue import ledger


def warm_index(runtime: Runtime, user_id: str) -> None:
    """Loading a large index must not happen under the lock."""
    with runtime.database.read() as connection:
        if user := users.find(connection, user_id):
            with runtime.indexes.current(connection, user):
                pass


def queue(
    runtime: Runtime, editor: Editor, record: Record, origin: Origin, also: Iterable[Record] = ()
) -> int | None:
    """Add a ledger row for its unjudged neighbours. Call it before saving. Returns the event, if any."""
    with runtime.indexes.current(editor.connection, editor.user) as index:
        near = neighbours_of(index, record)

    def order(each: Record) -> tuple[object, ...]:
        return (each is record and origin is Origin.EDIT, each.first_said_at)

    nominations = []
    for other in editor.open([*(each.id for each in also), *near]):
        earlier, later = (each.wording.digest for each in sorted((other, record), key=order))
        if earlier and later and other is not record and not editor.link_between(record, other):
            nominations.append(Nomination(earlier=earlier, later=later))
    if not nominations:
        return None
    return ledger.add(
        editor.connection,
        [Work(nominations=nominations)],
        user=editor.user.id,
        now=editor.now,
        stage=Stage.CONFLICTS,
        origin=origin,
        project=record.project,
    )[0]
