"""Storing and removing the entities and documents that context draws on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memline.curation.documents import MAX_DOCUMENT_BYTES, digest, split_passages
from memline.curation.entities import MAX_ENTITIES, Pair, checked_entities, too_many
from memline.domain.references import Document
from memline.errors import InvalidInputError, LimitError, NotFoundError
from memline.runtime.parts import Runtime
from memline.store import Connection, references, users
from memline.text.names import stored_name
from memline.text.words import normalise

_ELSEWHERE = "one in a project is removed with that project named"


def add_entities(runtime: Runtime, user: str, project: str | None, pairs: Iterable[Sequence[str]]) -> int:
    checked = checked_entities(_pair(f"entity {n}", given) for n, given in enumerate(pairs, 1))
    given = {normalise(each.name): replace(each, project=project) for each in checked}
    with runtime.database.read() as connection:
        stored = set(references.list_entities(connection, user, project).values())
    if not (changed := [each for each in given.values() if each not in stored]):
        return 0
    vectors = _vectors(runtime, [references.entity_content(each) for each in changed])
    with runtime.database.write(durable=True) as connection:
        _lock_for_vectors(runtime, connection, user)
        references.put_entities(connection, user, zip(changed, vectors, strict=True))
        if references.count_entities(connection, user) > MAX_ENTITIES:
            raise too_many()
    return len(changed)


def remove_entities(runtime: Runtime, user: str, project: str | None, names: Iterable[str]) -> int:
    names = list({normalise(name): name for name in map(stored_name, names)}.values())
    with runtime.database.write(durable=True) as connection:
        removed = references.remove_entities(connection, user, project, names)
        if removed < len(names):
            raise NotFoundError(
                f"{len(names) - removed} of {len(names)} names not found, so nothing was removed; "
                f"`memline entities list` shows them, and {_ELSEWHERE}"
            )
    return removed


def add_document(
    runtime: Runtime, user: str, project: str | None, name: str, text: str, markdown: bool
) -> Document:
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
    document = digest(name, project, passages, runtime.backend, runtime.clock())
    texts = [document.summary, *(each.text for each in document.conclusions), *document.passages.values()]
    vectors = dict(zip(texts, _vectors(runtime, texts), strict=True))
    with runtime.database.write(durable=True) as connection:
        _lock_for_vectors(runtime, connection, user)
        references.put_document(connection, user, document, fingerprint, vectors)
    return document


def remove_document(runtime: Runtime, user: str, project: str | None, name: str) -> None:
    with runtime.database.write(durable=True) as connection:
        if not references.remove_document(connection, user, project, stored_name(name)):
            raise NotFoundError(
                f"there is no such document; `memline documents list` shows them, and {_ELSEWHERE}"
            )


def _pair(place: str, given: object) -> Pair:
    match given:
        case [str(name), str(description)]:
            return place, name, description
    raise InvalidInputError(f"{place}: give a name and its description, both as strings")


def _vectors(runtime: Runtime, texts: Sequence[str]) -> list[bytes]:
    return [vector.astype("<f4").tobytes() for vector in runtime.embedder.embed(texts)]


def _lock_for_vectors(runtime: Runtime, connection: Connection, user: str) -> None:
    stored = users.lock(connection, user).embedding_model
    model = stored or users.adopt_embedding_model(connection, runtime.embedder.name)
    runtime.check_embedding_model(model)
