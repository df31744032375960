"""Moving memories out to a file, and in from one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import IO

from memline.domain.memory import Memory
from memline.errors import InvalidInputError, blamed_on
from memline.recall import lookup
from memline.runtime.parts import Runtime
from memline.store import Connection, users
from memline.store.database import in_chunks
from memline.store.memories import lists, loader
from memline.store.transfer import user_rows

File = str | os.PathLike[str] | IO[str]


class Format(StrEnum):
    JSONL = "jsonl"
    MARKDOWN = "markdown"
    CSV = "csv"


@dataclass(frozen=True, slots=True)
class Loaded:
    users: int
    memories: int


def export(runtime: Runtime, file: File, form: Format, user: str | None, project: str | None) -> int:
    """With no user, it holds them all."""
    from memline.curation import jsonl_export, readable_export

    if project and form is Format.JSONL:
        raise InvalidInputError("a jsonl export holds a whole user; export a project as markdown or csv")
    database = runtime.open_database()
    if isinstance(file, str | os.PathLike) and Path(file).resolve() == Path(database.name).resolve():
        raise InvalidInputError(f"{file} is the store itself; name another file")
    with user_rows.snapshot(database) as connection, _written(file) as out:
        if user is None or form is Format.JSONL:
            header = jsonl_export.Header(
                exported_at=runtime.clock(), embedding_model=users.embedding_model(connection)
            )
            # If writing fails, the cursor must be closed while its connection is still open.
            owner = user and users.get(connection, user).id
            with closing(user_rows.rows(connection, owner)) as rows:
                return jsonl_export.write(out, header, rows)
        memories = _every_memory(runtime, connection, user, project)
        if form is Format.CSV:
            return readable_export.write_csv(out, memories)
        return readable_export.write_markdown(out, user, memories)


def load(runtime: Runtime, file: File) -> Loaded:
    from memline.curation import jsonl_export

    name = file if isinstance(file, str | os.PathLike) else "the input"
    with blamed_on(f"nothing was imported from {name}"), _read(file) as stream:
        reader = jsonl_export.ArchiveReader(stream)
        model = reader.header.embedding_model
        if model not in (None, runtime.settings.embedding_model):
            raise InvalidInputError(
                f"its vectors come from {model}; import it with MEMLINE_EMBEDDING_MODEL set to that, "
                "and then `memline reembed` can move it"
            )
        with runtime.database.write(durable=True) as connection:
            if model:
                runtime.check_embedding_model(users.adopt_embedding_model(connection, model))
            counts = user_rows.Loader(connection, runtime.clock()).load(reader.rows())
    return Loaded(counts["users"], counts["memories"])


def _every_memory(
    runtime: Runtime, connection: Connection, user: str, project: str | None
) -> Iterator[Memory]:
    for chunk in in_chunks(lists.ids_by_place(connection, user, project, lookup.expiry(runtime))):
        records = loader.records(connection, user, chunk)
        yield from (lookup.as_memory(runtime, records[each]) for each in chunk)


@contextmanager
def _written(file: File) -> Iterator[IO[str]]:
    """A new file is for its owner's eyes only, like the store."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    path = Path(file).resolve()
    try:
        if path.exists() and not path.is_file():
            raise InvalidInputError(f"{file} is not a regular file; name one, or write to standard output")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".memline-") as folder:
            draft = Path(folder, path.name)
            draft.touch(mode=0o600)
            with draft.open("w", encoding="utf-8", newline="") as out:
                yield out
                out.flush()
                os.fsync(out.fileno())
            draft.replace(path)
    except OSError as error:
        raise InvalidInputError(f"{file} cannot be written: {error.strerror}") from None


@contextmanager
def _read(file: File) -> Iterator[IO[str]]:
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    try:
        with Path(file).open(encoding="utf-8-sig") as stream:
            yield stream
    except OSError as error:
        raise InvalidInputError(f"it cannot be read: {error.strerror}") from None
