"""Moving everything of one project into another, which may be new."""

from dataclasses import replace

from sqlalchemy import ColumnElement, Table, select

from memline.domain.records import Record
from memline.errors import InvalidInputError
from memline.store import users
from memline.store.erasure import owned_rows
from memline.store.memories import loader
from memline.store.memories.editor import Editor
from memline.store.owners import owned_by
from memline.store.projects import names
from memline.store.tables.derived import derived
from memline.store.tables.ledger import events, fingerprints
from memline.store.tables.memories import memories
from memline.store.tables.references import documents, entities


def move(editor: Editor, old: str, new: str) -> list[Record]:
    """Returns the memories that moved, and did not merge with one in the same words. The caller saves."""
    connection, user = editor.connection, editor.user
    _drop_doubles(editor, old, new)
    moved, digests = rescope(editor, _open_memories(editor, old, new), new, "their projects were merged")
    _move_unfinished_work(editor, old, new, digests)
    for column in names.columns(details=True):
        # The editor writes the memories, so that caches learn of it.
        if column.table is not memories and (owned := owned_by(column.table, user.id)) is not None:
            connection.execute(column.table.update().where(owned, column == old).values({column: new}))
    keyed = fingerprints.update().filter_by(user_id=user.id, project_key=user.project_key(old))
    connection.execute(keyed.values(project_key=user.project_key(new)))
    users.count_change(connection, user, deletion=True)  # Cached excerpts still have the old project.
    return moved


def _drop_doubles(editor: Editor, old: str, new: str) -> None:
    """A project has one entity, document or summary of each name. Summaries are made again."""

    def doubled(table: Table, differing_in: str | None = None) -> list[ColumnElement[bool]]:
        theirs = table.alias()
        alike = [theirs.c[each] == table.c[each] for each in ("user_id", "kind", "key") if each in table.c]
        unlike = [theirs.c[differing_in] != table.c[differing_in]] if differing_in else []
        double = select(theirs.c.id).where(theirs.c.scope == new, *alike, *unlike)
        return [table.c.user_id == editor.user.id, table.c.scope == old, double.exists()]

    for table, text in ((entities, "content"), (documents, "digest")):
        if clash := editor.connection.scalar(select(table.c.name).where(*doubled(table, text)).limit(1)):
            raise InvalidInputError(
                f"both projects have {table.name} named {clash!r}, and they differ; remove one first"
            )
    for table in (entities, documents, derived):
        editor.connection.execute(table.delete().where(*doubled(table)))


def _open_memories(editor: Editor, old: str, new: str) -> list[Record]:
    ids = editor.connection.scalars(select(memories.c.id).filter_by(user_id=editor.user.id, project=old))
    records = editor.open(ids.all())
    for record in records:
        record.sayings = {
            key: replace(saying, project=new) if saying.project == old else saying
            for key, saying in record.sayings.items()
        }
    return records


def rescope(
    editor: Editor, records: list[Record], new: str | None, reason: str
) -> tuple[list[Record], dict[str, str]]:
    """Put memories in a project, or in none. One in the same words as another there is merged, for `reason`.

    Returns those that are left, and each wording's new digest by its old one: a digest is keyed by project.
    """
    connection, user = editor.connection, editor.user
    digests = {
        wording.digest: user.wording_digest(new, wording.person, wording.content, request=record.is_request)
        for record in records
        for wording in record.wordings.values()
        if wording.digest
    }
    taken = loader.ids_by_digest(connection, digests.values())
    for record in records:
        record.project = new
        twins = []
        for wording in record.wordings.values():
            wording.digest = wording.digest and digests[wording.digest]
            if wording.digest in taken:
                twins.append(taken[wording.digest])
                wording.digest = None
            elif wording.digest:
                taken[wording.digest] = record.id
        if twins:
            kept, *others = editor.open(twins)
            for other in (record, *others):
                editor.merge(kept, other, reason)
    return [record for record in records if editor.survivor(record.id) == record.id], digests


def _move_unfinished_work(editor: Editor, old: str, new: str, digests: dict[str, str]) -> None:
    """A worker that holds one of the project's events loses it, or it would write under the old name."""
    connection, user = editor.connection, editor.user
    unfinished = select(events.c.id).filter_by(user_id=user.id, project=old).where(events.c.work.is_not(None))
    inside = set(connection.scalars(unfinished))
    for row in owned_rows.unfinished_rows(connection, user.id, editor.now):
        work = row.work.model_copy(deep=True)
        for draft in work.drafts:
            person, content = draft.candidate.person, draft.candidate.content
            if draft.digest == user.wording_digest(old, person, content, request=draft.retracts):
                digests[draft.digest] = user.wording_digest(new, person, content, request=draft.retracts)
                draft.digest = digests[draft.digest]
        for pair in work.nominations:
            pair.earlier, pair.later = (digests.get(each, each) for each in (pair.earlier, pair.later))
        work.nominations = [pair for pair in work.nominations if pair.earlier != pair.later]
        if work != row.work or (row.leased and row.id in inside):
            owned_rows.replace_work(connection, row, work, editor.now)
