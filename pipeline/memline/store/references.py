"""Keeping entities and documents. A reader in a project also sees the user-wide ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Table, and_, exists, func, null, or_, select

from memline.domain.references import Conclusion, Document, Entity
from memline.store.database import in_chunks
from memline.store.expressions import for_ids, one_of, put_rows
from memline.store.tables.references import conclusions, documents, entities, passages
from memline.text.names import phrase
from memline.text.words import normalise


@dataclass(frozen=True, slots=True)
class ReferenceRow:
    """An entity, summary, conclusion or passage, as far as matching needs it."""

    id: int
    name: str
    project: str | None
    vector: bytes | None
    phrase: str = ""
    text: str = ""
    number: int = 0
    """A conclusion's or a passage's, whose `id` is that of its document."""


def entity_content(entity: Entity) -> str:
    return f"{entity.name}: {entity.description}"


def any_for(connection: Connection, user: str, project: str | None) -> bool:
    either = (exists().where(_in_reach(table, user, project)) for table in (entities, documents))
    return bool(connection.scalar(select(or_(*either))))


def put_entities(connection: Connection, user: str, given: Iterable[tuple[Entity, bytes]]) -> None:
    rows = [
        {"user_id": user, "scope": entity.project or "", "key": normalise(entity.name), "name": entity.name}
        | {"phrase": phrase(entity.name), "content": entity_content(entity), "vector": vector}
        for entity, vector in given
    ]
    put_rows(connection, entities, *rows, by=("user_id", "scope", "key"))


def count_entities(connection: Connection, user: str) -> int:
    return connection.scalar(select(func.count()).where(entities.c.user_id == user)) or 0


def list_entities(
    connection: Connection, user: str, project: str | None, ids: Sequence[int] | None = None
) -> dict[int, Entity]:
    query = select(entities.c.id, entities.c.name, entities.c.content, entities.c.scope)
    query = query.where(_in_reach(entities, user, project)).order_by(entities.c.key, entities.c.scope)
    rows = connection.execute(query if ids is None else query.where(entities.c.id.in_(ids)))
    return {
        row.id: Entity(row.name, row.content.removeprefix(f"{row.name}: "), row.scope or None) for row in rows
    }


def entity_entries(
    connection: Connection, user: str, project: str | None, *, vectors: bool
) -> list[ReferenceRow]:
    vector = entities.c.vector if vectors else null()
    query = select(
        entities.c.id, entities.c.name, func.nullif(entities.c.scope, ""), vector, entities.c.phrase
    )
    return [ReferenceRow(*row) for row in connection.execute(query.where(_in_reach(entities, user, project)))]


def remove_entities(connection: Connection, user: str, project: str | None, names: Iterable[str]) -> int:
    return sum(
        connection.execute(entities.delete().where(_named(entities, user, project, chunk))).rowcount
        for chunk in in_chunks(names)
    )


def put_document(
    connection: Connection, user: str, document: Document, digest: str, vectors: Mapping[str, bytes]
) -> None:
    """`vectors` holds one for each of the document's texts."""
    remove_document(connection, user, document.project, document.name)

    def embedded(text: str, **others: object) -> dict[str, object]:
        return {"content": text, "vector": vectors[text], **others}

    row = embedded(document.summary, name=document.name, key=normalise(document.name), digest=digest)
    row |= {"user_id": user, "scope": document.project or "", "added_at": document.added_at}
    added = connection.execute(documents.insert().returning(documents.c.id), row).scalar_one()
    drawn = [
        embedded(each.text, document_id=added, number=each.number, passages=each.passages)
        for each in document.conclusions
    ]
    connection.execute(conclusions.insert(), drawn)
    behind = [embedded(text, document_id=added, number=n) for n, text in document.passages.items()]
    connection.execute(passages.insert(), behind)


def document_with(
    connection: Connection, user: str, project: str | None, name: str, digest: str
) -> int | None:
    same = and_(_named(documents, user, project, [name]), documents.c.digest == digest)
    found: int | None = connection.scalar(select(documents.c.id).where(same))
    return found


def list_documents(
    connection: Connection, user: str, project: str | None, only: int | None = None
) -> list[Document]:
    """The latest first."""
    chosen = and_(_in_reach(documents, user, project), *([] if only is None else [documents.c.id == only]))
    heads = select(*(column for column in documents.c if column.name != "vector")).where(chosen)
    found = {
        row.id: Document(
            name=row.name,
            project=row.scope or None,
            added_at=row.added_at,
            summary=row.content,
            conclusions=[],
            passages={},
        )
        for row in connection.execute(heads.order_by(documents.c.added_at.desc(), documents.c.id.desc()))
    }
    drawn = select(*conclusions.c["document_id", "number", "content", "passages"]).order_by("number")
    for row in for_ids(connection, drawn.where(one_of(conclusions.c.document_id, "ids")), found):
        found[row.document_id].conclusions.append(Conclusion(*row[1:]))
    behind = select(*passages.c["document_id", "number", "content"]).order_by("number")
    for row in for_ids(connection, behind.where(one_of(passages.c.document_id, "ids")), found):
        found[row.document_id].passages[row.number] = row.content
    return list(found.values())


def document_entries(
    connection: Connection, user: str, project: str | None, *, vectors: bool
) -> list[ReferenceRow]:
    """Every summary and then every conclusion, the latest document's first."""
    entries = []
    for table, source in ((documents, documents), (conclusions, conclusions.join(documents))):
        number = table.c.get("number", null())
        owner = (documents.c.id, documents.c.name, documents.c.scope)
        query = select(*owner, table.c.vector if vectors else null(), table.c.content, number)
        query = query.select_from(source).where(_in_reach(documents, user, project))
        rows = connection.execute(query.order_by(documents.c.added_at.desc(), documents.c.id.desc()))
        entries += [
            ReferenceRow(document_id, name, scope or None, vector, text=text, number=n or 0)
            for document_id, name, scope, vector, text, n in rows
        ]
    return entries


def passage_entries(connection: Connection, document_id: int) -> list[ReferenceRow]:
    rows = connection.execute(select(passages).where(passages.c.document_id == document_id))
    return [
        ReferenceRow(document_id, "", None, row.vector, text=row.content, number=row.number) for row in rows
    ]


def remove_document(connection: Connection, user: str, project: str | None, name: str) -> bool:
    return connection.execute(documents.delete().where(_named(documents, user, project, [name]))).rowcount > 0


def _in_reach(table: Table, user: str, project: str | None) -> ColumnElement[bool]:
    own = table.c.user_id == user
    return and_(own, table.c.scope.in_(("", project))) if project else own


def _named(table: Table, user: str, project: str | None, names: Iterable[str]) -> ColumnElement[bool]:
    keys = [normalise(name) for name in names]
    return and_(table.c.user_id == user, table.c.scope == (project or ""), table.c.key.in_(keys))
