"""Asking the judge about a memory that a person has said again, as about any new statement."""

from collections.abc import Iterable

from memline.domain.memory import Origin, Status
from memline.domain.records import LinkKind, Record
from memline.domain.work import Stage, Work
from memline.ingest.drain import drain
from memline.runtime.parts import Runtime
from memline.store import users
from memline.store.memories.editor import Editor
from memline.store.queue import ledger
from memline.store.queue.progress import Selection


def warm_index(runtime: Runtime, user_id: str) -> None:
    """Loading a large index must not happen under the lock."""
    with runtime.database.read() as connection:
        if user := users.find(connection, user_id):
            with runtime.indexes.current(connection, user):
                pass


def queue(
    runtime: Runtime, editor: Editor, records: list[Record], origin: Origin, also: Iterable[Record] = ()
) -> int | None:
    """Add a ledger row that compares them with each other, with the first one's neighbours and with `also`.

    Call it before saving. Returns the event, if any.
    """
    from memline.ingest.stages.neighbours import neighbours_of
    from memline.ingest.stages.pairs import pair_of_records

    with runtime.indexes.current(editor.connection, editor.user) as index:
        near = neighbours_of(index, records[0])
    others = editor.open([*(each.id for each in (*records, *also)), *near])
    nominations = [
        pair
        for number, record in enumerate(records, 1)
        for other in others[number:]
        if (link := editor.link_between(record, other)) is None or link.kind is LinkKind.APART
        if (pair := pair_of_records(record, other))
    ]
    if not nominations:
        return None
    return ledger.add(
        editor.connection,
        [Work(nominations=nominations)],
        user=editor.user.id,
        now=editor.now,
        stage=Stage.CONFLICTS,
        origin=origin,
        project=records[0].project,
    )[0]


def queue_moved(runtime: Runtime, editor: Editor, moved: list[Record]) -> list[int | None]:
    """Each current one is compared with the memories where it has arrived."""
    return [queue(runtime, editor, [each], Origin.RESTORE) for each in moved if each.status is Status.ACTIVE]


def finish(runtime: Runtime, user: str, *event_ids: int | None) -> None:
    """Run the queued comparisons in this process, once the lock is free."""
    for event_id in filter(None, event_ids):
        drain(runtime, Selection(user=user, event_id=event_id), here=True)
