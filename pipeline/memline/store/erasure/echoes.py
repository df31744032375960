"""The places where one memory's text can turn up in records that are about something else."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, Row, select

from memline.store.database import in_chunks
from memline.store.expressions import for_ids, one_of
from memline.store.tables.derived import derived, derived_members
from memline.store.tables.memories import history, links, memories, sources, wordings

Echoes = Callable[[str], bool]


def texts(connection: Connection, user: str) -> Iterable[Row[Any]]:
    """A row for each of the user's sources, with the texts of its wording."""
    columns = (*wordings.c["memory_id", "content", "reason", "cues"], *sources.c["fingerprint", "quote"])
    query = select(*columns).select_from(memories.join(wordings).join(sources))
    return connection.execute(query.where(memories.c.user_id == user))


def clear_reasons(connection: Connection, user: str, echoes: Echoes) -> None:
    """A judge sees several pairs at once, so its reason for one can repeat another."""
    own = select(memories.c.id).where(memories.c.user_id == user)
    for owner, text in ((links.c.first_id, links.c.reason), (history.c.memory_id, history.c.detail)):
        given = connection.scalars(select(text).where(owner.in_(own), text.is_not(None)).distinct()).all()
        for chunk in in_chunks(filter(echoes, given)):
            connection.execute(
                text.table.update().where(owner.in_(own), text.in_(chunk)).values({text: None})
            )


def withdraw_derived(
    connection: Connection, user: str, echoes: Echoes, conversations: Collection[str | None]
) -> None:
    own = derived.c.user_id == user
    rows = connection.execute(select(derived).where(own, derived.c.body.is_not(None))).all()
    tainted = [
        row.id
        for row in rows
        if (row.kind == "anchor" and row.key in conversations) or echoes(" ".join(_strings(row.body)))
    ]
    for_ids(connection, derived.update().where(one_of(derived.c.id, "ids")).values(body=None), tainted)
    # A summary's key is a tag, which is text too.
    empty = ~select(derived_members).where(derived_members.c.derived_id == derived.c.id).exists()
    connection.execute(derived.delete().where(own, derived.c.body.is_(None), empty))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
