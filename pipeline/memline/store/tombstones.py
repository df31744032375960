"""What forgetting leaves behind, so that what was forgotten does not come back."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from memline.records import Record, Saying
from memline.store.database import in_chunks
from memline.store.progress import last_event_id
from memline.store.tables.memories import tombstones

_BY_DIGEST = select(tombstones).where(
    tombstones.c.user_id == bindparam("user"), tombstones.c.digest.in_(bindparam("digests", expanding=True))
)


class Tombstones:
    """Those of a user's tombstones that concern some messages and wordings."""

    def __init__(self, connection: Connection, user: str, digests: Iterable[str]) -> None:
        self._rows: defaultdict[str, list[Row[Any]]] = defaultdict(list)
        for chunk in in_chunks(digests):
            for row in connection.execute(_BY_DIGEST, {"user": user, "digests": chunk}):
                self._rows[row.digest].append(row)

    def __contains__(self, digest: str) -> bool:
        return bool(self._rows[digest])

    def cover_quote(self, fingerprint: str, start: int, end: int) -> bool:
        """Any overlap counts, because another extractor may cut the same words differently."""
        return any(row.start < end and start < row.end for row in self._rows[fingerprint])

    def cover_wording(self, digest: str, *, event_id: int, said_at: datetime | None) -> bool:
        """Whether it was on its way, or already said, when it was forgotten. Otherwise it is said anew."""
        return any(
            event_id <= row.last_event_id or (said_at is not None and said_at <= row.said_at)
            for row in self._rows[digest]
        )


def bury(connection: Connection, user: str, forgotten: Iterable[tuple[Record, Iterable[Saying]]]) -> None:
    """Leave tombstones for sayings that are about to be erased, and for wordings that go with them."""
    last_event = last_event_id(connection)
    rows: list[dict[str, Any]] = []
    for record, some in forgotten:
        sayings = {saying.id: saying for saying in some}
        kept = {saying.wording_id for saying in record.sayings.values() if saying.id not in sayings}
        last_said = max(saying.said_at for saying in sayings.values())
        rows += [{"digest": s.fingerprint, "start": s.start, "end": s.end} for s in sayings.values()]
        rows += [
            {"digest": wording.digest, "said_at": last_said, "last_event_id": last_event}
            for wording in record.wordings.values()
            if wording.id not in kept
        ]
    blank = {"user_id": user, "start": None, "end": None, "said_at": None, "last_event_id": None}
    if rows := [blank | row for row in rows if row["digest"]]:
        connection.execute(tombstones.insert(), rows)
