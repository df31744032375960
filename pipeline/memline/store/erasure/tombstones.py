"""What forgetting leaves behind, so that what was forgotten does not come back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from memline.domain.records import Record, Saying
from memline.domain.work import Draft
from memline.store.expressions import for_ids, one_of
from memline.store.projects import marks
from memline.store.queue import arrivals
from memline.store.queue.progress import last_event_id
from memline.store.tables.memories import tombstones
from memline.store.users import User
from memline.text.words import Span

_BY_DIGEST = select(tombstones).where(
    tombstones.c.user_id == bindparam("user"), one_of(tombstones.c.digest, "ids")
)
_SAID_SINCE = (
    select(tombstones.c.digest, func.max(tombstones.c.said_at))
    .where(tombstones.c.user_id == bindparam("user"), tombstones.c.said_at >= bindparam("since"))
    .group_by(tombstones.c.digest)
)


class Tombstones:
    """Those of a user's tombstones that concern some messages and wordings."""

    def __init__(self, connection: Connection, user: str, digests: Iterable[str]) -> None:
        self._connection = connection
        self._rows: defaultdict[str, list[Row[Any]]] = defaultdict(list)
        for row in for_ids(connection, _BY_DIGEST, digests, user=user):
            self._rows[row.digest].append(row)

    def inherit(self, user: User, project: str | None, drafts: Sequence[Draft]) -> None:
        """A wording's digest is keyed by its project, so also look under the names that the project had."""
        former = {
            user.wording_digest(name, draft.candidate.person, draft.candidate.content): draft.digest
            for name in marks.other_names(self._connection, user.id, project)
            for draft in drafts
            if not draft.candidate.user_wide
        }
        for row in for_ids(self._connection, _BY_DIGEST, former, user=user.id):
            self._rows[former[row.digest]].append(row)

    def __contains__(self, digest: str) -> bool:
        return bool(self._rows[digest])

    def spans(self, fingerprint: str) -> list[Span]:
        return sorted({(row.start, row.end) for row in self._rows[fingerprint]})

    def cover_quote(self, fingerprint: str, start: int, end: int) -> bool:
        """Any overlap counts, because another extractor may cut the same words differently."""
        return any(row.start < end and start < row.end for row in self._rows[fingerprint])

    def cover_wording(self, digest: str, *, event_id: int, said_at: datetime | None, now: datetime) -> bool:
        """Whether it was on its way, or already said, when it was forgotten. Otherwise it is said anew."""
        return any(
            event_id <= row.last_event_id or (said_at is not None and said_at <= self._last_said(row, now))
            for row in self._rows[digest]
        )

    def _last_said(self, row: Row[Any], now: datetime) -> datetime:
        ahead = arrivals.is_ahead(row.said_at, now)
        return arrivals.of_event(self._connection, row.last_event_id) if ahead else row.said_at


def bury(connection: Connection, user: User, forgotten: Iterable[tuple[Record, Iterable[Saying]]]) -> None:
    """Leave tombstones for sayings that are about to be erased, and for wordings that go with them."""
    last_event = last_event_id(connection)
    quotes: list[tuple[str, int, int]] = []
    rows: list[dict[str, Any]] = []
    for record, some in forgotten:
        sayings = {saying.id: saying for saying in some}
        kept = {saying.wording_id for saying in record.sayings.values() if saying.id not in sayings}
        last_said = max(saying.said_at for saying in sayings.values())
        quotes += [(s.fingerprint, s.start, s.end) for s in sayings.values() if s.fingerprint]
        # Worked out afresh, because a wording that was edited away has given up its digest.
        digests = {
            user.wording_digest(record.project, wording.person, wording.content)
            for wording in record.wordings.values()
            if wording.id not in kept
        }
        rows += [{"digest": each, "said_at": last_said, "last_event_id": last_event} for each in digests]
    bury_quotes(connection, user.id, quotes)
    if rows:
        connection.execute(tombstones.insert().values(user_id=user.id), rows)


def bury_quotes(connection: Connection, user: str, quotes: Iterable[tuple[str, int, int]]) -> None:
    """Each is a message's fingerprint, and a span in that message."""
    if rows := [{"digest": digest, "start": start, "end": end} for digest, start, end in set(quotes)]:
        connection.execute(tombstones.insert().values(user_id=user), rows)


def bury_digests(connection: Connection, user: str, digests: Iterable[str]) -> None:
    """Each names a version of a message, or a part of a conversation, that must not be kept."""
    if rows := [{"digest": digest} for digest in set(digests)]:
        connection.execute(tombstones.insert().values(user_id=user), rows)


def bury_labels(connection: Connection, user: User, conversation_ids: Iterable[str]) -> None:
    """History may have none of these conversations, and a later part must not bring their titles in."""
    marks = {user.digest("labels", each) for each in conversation_ids}
    bury_digests(connection, user.id, marks - among(connection, user.id, marks))


def cover_labels(connection: Connection, user: User, conversation_id: str) -> bool:
    return bool(among(connection, user.id, [user.digest("labels", conversation_id)]))


def lift(connection: Connection, user: str, digest: str) -> None:
    connection.execute(tombstones.delete().filter_by(user_id=user, digest=digest))


def among(connection: Connection, user: str, digests: Collection[str]) -> set[str]:
    """Those that have a tombstone."""
    buried = Tombstones(connection, user, digests)
    return {digest for digest in digests if digest in buried}


def bury_sentences(connection: Connection, user: str, sentences: Iterable[tuple[str, datetime]]) -> None:
    """Each is the digest of a sentence that has left history, and when it was said."""
    if rows := [{"digest": digest, "said_at": said_at} for digest, said_at in set(sentences)]:
        connection.execute(tombstones.insert().values(user_id=user), rows)


def said_since(connection: Connection, user: str, since: datetime) -> dict[str, datetime]:
    """When each forgotten wording or sentence was last said, for those that were said since a time."""
    return {row[0]: row[1] for row in connection.execute(_SAID_SINCE, {"user": user, "since": since})}
