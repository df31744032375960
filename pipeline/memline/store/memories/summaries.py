"""Tag summaries, and the memories that they are made from."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, union

from memline.domain.memory import MemoryType, Status
from memline.domain.profile import Importance
from memline.store.database import insert_rows
from memline.store.expressions import for_ids, one_of
from memline.store.memories.overviews import SAID_BY_THE_USER
from memline.store.tables.derived import derived, derived_members
from memline.store.tables.memories import memories, wordings

_SUMMARY = derived.c.kind == "summary"


class Topic(NamedTuple):
    project: str | None
    tag: str


def users_concerned(connection: Connection, threshold: int) -> list[str]:
    """Those who have a summary, or enough memories to need one."""
    many = select(memories.c.user_id).group_by(memories.c.user_id).having(func.count() > threshold)
    return sorted(connection.scalars(union(many, select(derived.c.user_id).where(_SUMMARY))))


def tagged(connection: Connection, user: str, min_confidence: float) -> Iterator[tuple[Topic, str]]:
    """Each memory that a summary may hold, under each of its tags. The most recently said come first."""
    query = select(*memories.c["id", "project", "tags"]).where(memories.c.user_id == user)
    query = query.where(_summarisable(min_confidence)).order_by(memories.c.last_said_at.desc(), memories.c.id)
    for memory_id, project, tags in connection.execute(query):
        for tag in tags:
            yield Topic(project, tag), memory_id


def statements(
    connection: Connection, topic: Topic, ids: Iterable[str], min_confidence: float
) -> dict[str, str]:
    """The texts of those memories that still belong under the topic."""
    query = select(*memories.c["id", "project", "tags"], wordings.c.content).join_from(
        memories, wordings, wordings.c.id == memories.c.wording_id
    )
    rows = for_ids(connection, query.where(one_of(memories.c.id, "ids"), _summarisable(min_confidence)), ids)
    return {row.id: row.content for row in rows if row.project == topic.project and topic.tag in row.tags}


def standing(connection: Connection, user: str) -> dict[Topic, set[str]]:
    """The members of each summary that has not been withdrawn."""
    query = select(derived.c.scope, derived.c.key, derived_members.c.memory_id).join_from(
        derived, derived_members
    )
    members: dict[Topic, set[str]] = defaultdict(set)
    for scope, tag, memory_id in connection.execute(
        query.where(derived.c.user_id == user, _SUMMARY, derived.c.body.is_not(None))
    ):
        members[Topic(scope or None, tag)].add(memory_id)
    return dict(members)


def remove(connection: Connection, user: str, topic: Topic) -> None:
    named = derived.delete().filter_by(user_id=user, scope=topic.project or "", key=topic.tag)
    connection.execute(named.where(_SUMMARY))


def replace(
    connection: Connection, user: str, topic: Topic, text: str, members: Collection[str], at: datetime
) -> None:
    remove(connection, user, topic)
    row = {"user_id": user, "kind": "summary", "scope": topic.project or "", "key": topic.tag, "at": at}
    added = connection.scalar(derived.insert().returning(derived.c.id), row | {"body": {"text": text}})
    insert_rows(connection, derived_members, [{"derived_id": added, "memory_id": each} for each in members])


def _summarisable(min_confidence: float) -> ColumnElement[bool]:
    """A summary would carry a doubtful memory into prompts, and a temporary one past its expiry.

    It would also repeat what is pinned or in the profile, and pass a finding off as the user's word.
    """
    lasting = (memories.c.type != MemoryType.TEMPORARY) & (memories.c.confidence > min_confidence)
    shown_anyway = memories.c.pinned | (memories.c.importance > Importance.NONE)
    return lasting & (memories.c.status == Status.ACTIVE) & ~shown_anyway & SAID_BY_THE_USER
