"""Loading, listing and removing the entities and documents that context draws on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from memline.api.base import DEFAULT, Base, User, several
from memline.domain.references import Document, Entity
from memline.errors import InvalidInputError, LimitError, NotFoundError
from memline.store import Connection, references, users
from memline.text.names import stored_name
from memline.text.words import normalise

_ELSEWHERE = "one in a project is removed with that project named"


class Referencing(Base):
    def add_entities(
        self,
        entities: Mapping[str, str] | Iterable[tuple[str, str]],
        *,
        user: User = DEFAULT,
        project: str | None = None,
    ) -> int:
        """Store names with their descriptions, all or none. Returns how many were new or changed.

        A name that is there already, in any case, gets the new description.
        """
        from memline.curation.entities import MAX_ENTITIES, checked_entities, too_many

        user, project = self._user(user), self._project(project)
        pairs = entities.items() if isinstance(entities, Mapping) else entities
        checked = checked_entities((f"entity {n}", name, text) for n, (name, text) in enumerate(pairs, 1))
        given = {normalise(each.name): replace(each, project=project) for each in checked}
        with self._runtime.database.read() as connection:
            stored = set(references.list_entities(connection, user, project).values())
        if not (changed := [each for each in given.values() if each not in stored]):
            return 0
        vectors = self._vectors([references.entity_content(each) for each in changed])
        with self._runtime.database.write(durable=True) as connection:
            self._lock_for_vectors(connection, user)
            references.put_entities(connection, user, zip(changed, vectors, strict=True))
            if references.count_entities(connection, user) > MAX_ENTITIES:
                raise too_many()
        return len(changed)

    def entities(self, *, user: User = DEFAULT, project: str | None = None) -> list[Entity]:
        """A user's entities by name. With a project, they are that project's and the user-wide ones."""
        with self._runtime.database.read() as connection:
            return list(
                references.list_entities(connection, self._user(user), self._project(project)).values()
            )

    def remove_entities(
        self, names: Iterable[str], *, user: User = DEFAULT, project: str | None = None
    ) -> int:
        """Remove these entities of the project, or user-wide ones. If one is not there, none is removed."""
        names = list({normalise(name): name for name in map(stored_name, several(names))}.values())
        with self._runtime.database.write(durable=True) as connection:
            removed = references.remove_entities(connection, self._user(user), self._project(project), names)
            if removed < len(names):
                raise NotFoundError(
                    f"{len(names) - removed} of {len(names)} names not found, so nothing was removed; "
                    f"`memline entities list` shows them, and {_ELSEWHERE}"
                )
        return removed

    def add_document(
        self,
        name: str,
        text: str,
        *,
        user: User = DEFAULT,
        project: str | None = None,
        markdown: bool = True,
    ) -> Document:
        """Digest a text into a summary, conclusions and passages. It replaces a document of that name.

        Adding the same text again costs no model call.
        """
        from memline.curation.documents import MAX_DOCUMENT_BYTES, digest, split_passages

        runtime, user, project = self._runtime, self._user(user), self._project(project)
        name = stored_name(name)
        if len(text.encode(errors="replace")) > MAX_DOCUMENT_BYTES:
            raise LimitError(f"a document is limited to {MAX_DOCUMENT_BYTES >> 20} MiB; add it in parts")
        if not (passages := split_passages(text, markdown=markdown)):
            raise InvalidInputError("the document has no text")
        with runtime.database.write() as connection:
            whole = [passage.as_read for passage in passages]
            fingerprint = users.lock(connection, user).digest("document", runtime.backend_name, whole)
            if known := references.document_with(connection, user, project, name, fingerprint):
                return references.list_documents(connection, user, project, known)[0]
        made = digest(name, passages, runtime.backend)
        document = Document(
            name=name,
            project=project,
            added_at=runtime.clock(),
            summary=made.summary,
            conclusions=made.conclusions,
            passages=made.passages,
        )
        texts = [made.summary, *(each.text for each in made.conclusions), *made.passages.values()]
        vectors = dict(zip(texts, self._vectors(texts), strict=True))
        with runtime.database.write(durable=True) as connection:
            self._lock_for_vectors(connection, user)
            references.put_document(connection, user, document, fingerprint, vectors)
        return document

    def documents(self, *, user: User = DEFAULT, project: str | None = None) -> list[Document]:
        """A user's documents, latest first. With a project, that project's and the user-wide ones."""
        with self._runtime.database.read() as connection:
            return references.list_documents(connection, self._user(user), self._project(project))

    def remove_document(self, name: str, *, user: User = DEFAULT, project: str | None = None) -> None:
        """Remove a document of the project, or a user-wide one, with its conclusions and passages."""
        user, project = self._user(user), self._project(project)
        with self._runtime.database.write(durable=True) as connection:
            if not references.remove_document(connection, user, project, stored_name(name)):
                raise NotFoundError(
                    f"there is no such document; `memline documents list` shows them, and {_ELSEWHERE}"
                )

    def _vectors(self, texts: Sequence[str]) -> list[bytes]:
        return [vector.astype("<f4").tobytes() for vector in self._runtime.embedder.embed(texts)]

    def _lock_for_vectors(self, connection: Connection, user: str) -> None:
        stored = users.lock(connection, user).embedding_model
        model = stored or users.adopt_embedding_model(connection, self._runtime.embedder.name)
        self._runtime.check_embedding_model(model)
