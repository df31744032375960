"""Loading whole records, and the links between them."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, func, select, union

from memline.domain.memory import MemoryType, Origin, Status
from memline.domain.records import LinkKind, MemoryLink, Record, Saying, Wording
from memline.domain.verdicts import JudgedStatement
from memline.store.database import in_chunks
from memline.store.expressions import for_ids, one_of
from memline.store.tables.memories import links, memories, sources, wordings

RECORD_COLUMNS = (
    *("id", "project", "stored_at", "status", "superseded_by", "superseded_at", "refined_by", "overruled"),
    *("pinned", "downgraded", "archived_at", "used_at", "reviewed_at", "in_profile"),
)
WORDING_COLUMNS = (
    *("id", "digest", "content", "tags", "reason", "subject", "person", "cues"),
    *("general", "merged_from"),
)
SAYING_COLUMNS = tuple(column.name for column in sources.c)

# One statement, so that a record is never seen half changed. The owner is checked afterwards, because
# a condition on it can make SQLite walk all of that user's memories.
_RECORDS = (
    select(
        *(memories.c[name] for name in RECORD_COLUMNS),
        *(wordings.c[name] for name in WORDING_COLUMNS),
        *sources.c,
        memories.c.user_id,
    )
    .select_from(memories.join(wordings).join(sources))
    .where(one_of(memories.c.id, "ids") | one_of(memories.c.refined_by, "ids"))
)
_LINKS = union(*(select(links).where(one_of(end, "ids")) for end in (links.c.first_id, links.c.second_id)))
_SHOWN = (
    select(wordings.c.digest, wordings.c.content)
    .join_from(memories, wordings, wordings.c.id == memories.c.wording_id)
    .where(one_of(memories.c.id, "ids"), wordings.c.digest.is_not(None))
)
_BY_DIGEST = select(wordings.c.digest, wordings.c.memory_id).where(one_of(wordings.c.digest, "ids"))
_BY_FINGERPRINT = select(wordings.c.memory_id).join(sources).where(one_of(sources.c.fingerprint, "ids"))
_STATED = (
    select(
        *wordings.c["digest", "content", "person", "tags"],
        *memories.c["type", "user_id"],
        select(func.min(sources.c.said_at)).filter_by(wording_id=wordings.c.id).label("said_at"),
    )
    .join_from(wordings, memories)
    .where(one_of(wordings.c.digest, "ids"))
)


def records(connection: Connection, user: str, ids: Iterable[str]) -> dict[str, Record]:
    """Those of the memories that exist and belong to the user."""
    wording_at, saying_at = len(RECORD_COLUMNS), len(RECORD_COLUMNS) + len(WORDING_COLUMNS)
    found: dict[str, Record] = {}
    wanted = set(ids)
    for chunk in in_chunks(wanted):
        for row in map(tuple, connection.execute(_RECORDS, {"ids": chunk}).all()):
            if row[-1] != user:
                continue
            if (record := found.get(row[0])) is None:
                record = found[row[0]] = Record(**dict(zip(RECORD_COLUMNS, row, strict=False)))
                record.status = Status(record.status)
                record.overruled = [datetime.fromisoformat(str(at)) for at in record.overruled]
            if row[wording_at] not in record.wordings:
                wording = Wording(**dict(zip(WORDING_COLUMNS, row[wording_at:], strict=False)))
                record.wordings[wording.id] = wording
            said = dict(zip(SAYING_COLUMNS, row[saying_at:], strict=False))
            said |= {"origin": Origin(said["origin"]), "type": MemoryType(said["type"])}
            record.sayings[said["id"]] = Saying(**said)
    for record in found.values():
        if record.refined_by in found:
            found[record.refined_by].generals.append(record)
    return {key: record for key, record in found.items() if key in wanted}


def statements(connection: Connection, user: str, digests: Iterable[str]) -> dict[str, JudgedStatement]:
    """The user's wordings as a judge sees them, by digest. Each is dated by when it was first said."""
    return {
        row.digest: JudgedStatement(
            row.content, MemoryType(row.type), row.said_at, row.person, tuple(row.tags)
        )
        for row in connection.execute(_STATED, {"ids": list(digests)}).all()
        if row.user_id == user
    }


def shown_texts(connection: Connection, ids: list[str]) -> dict[str, str]:
    """The current wordings of a few memories, by digest."""
    return {row[0]: row[1] for row in for_ids(connection, _SHOWN, ids)}


def links_of(connection: Connection, ids: Iterable[str]) -> list[MemoryLink]:
    rows = for_ids(connection, _LINKS, ids)
    return [MemoryLink(first, second, LinkKind(kind), *rest) for first, second, kind, *rest in rows]


def ids_by_digest(connection: Connection, digests: Iterable[str]) -> dict[str, str]:
    return {row[0]: row[1] for row in for_ids(connection, _BY_DIGEST, digests)}


def ids_citing(connection: Connection, fingerprints: Iterable[str]) -> set[str]:
    return {row[0] for row in for_ids(connection, _BY_FINGERPRINT, fingerprints)}
