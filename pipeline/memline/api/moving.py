"""Moving memories: out to a file, in from one, and over to another embedding model."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import IO

from memline.api.base import DEFAULT, Base, User, choice
from memline.config.core import full_model_name
from memline.domain.memory import Memory
from memline.errors import InvalidInputError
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


class Moving(Base):
    def export(
        self,
        file: File,
        *,
        format: str = "jsonl",
        user: User = DEFAULT,
        project: str | None = None,
        all_users: bool = False,
    ) -> int:
        """Write memories of every status to a path or text stream, and return how many.

        `jsonl` is complete, and `load` reads it. `markdown` and `csv` are for people, and with a
        project hold its memories and the user-wide ones. A path is replaced whole or not at all.
        """
        from memline.curation import archive, sheets

        form, project = choice(Format, format), self._project(project)
        if all_users and (isinstance(user, str) or form is not Format.JSONL):
            raise InvalidInputError("an export of all users is in jsonl, and names no user")
        if project and form is Format.JSONL:
            raise InvalidInputError("a jsonl export holds a whole user; export a project as markdown or csv")
        user, database = self._user(DEFAULT if all_users else user), self._runtime.open_database()
        if isinstance(file, str | os.PathLike) and Path(file).resolve() == Path(database.name).resolve():
            raise InvalidInputError(f"{file} is the store itself; name another file")
        with user_rows.snapshot(database) as connection, _written(file) as out:
            if form is Format.JSONL:
                model = users.embedding_model(connection)
                header = archive.Header(exported_at=self._runtime.clock(), embedding_model=model)
                # If writing fails, the cursor must be closed while its connection is still open.
                with closing(user_rows.rows(connection, None if all_users else user)) as rows:
                    return archive.write(out, header, rows)
            memories = self._every_memory(connection, user, project)
            if form is Format.CSV:
                return sheets.write_csv(out, memories)
            return sheets.write_markdown(out, user, memories)

    def load(self, file: File) -> Loaded:
        """Load a `jsonl` export, from a path or text stream, into a store that has nothing of its users.

        A file that is cut off, changed or of another kind loads nothing.
        """
        from memline.curation import archive

        runtime = self._runtime
        try:
            with _read(file) as stream:
                reader = archive.Reader(stream)
                model = reader.header.embedding_model
                if model not in (None, self.settings.embedding_model):
                    raise InvalidInputError(
                        f"its vectors come from {model}; import it with MEMLINE_EMBEDDING_MODEL set to that, "
                        "and then `memline reembed` can move it"
                    )
                with runtime.database.write(durable=True) as connection:
                    if model:
                        runtime.check_embedding_model(users.adopt_embedding_model(connection, model))
                    counts = user_rows.Loader(connection, runtime.clock()).load(reader.rows())
        except InvalidInputError as error:
            name = file if isinstance(file, str | os.PathLike) else "the input"
            raise type(error)(f"nothing was imported from {name}: {error}") from None
        return Loaded(counts["users"], counts["memories"])

    def reembed(
        self, model: str, *, on_progress: Callable[[int, int], None] = lambda done, total: None
    ) -> int:
        """Move the whole store to another embedding model, and return how many vectors were replaced.

        The store works on the old model until one switch at the end, and an interrupted run resumes.
        This client follows the switch. Every other needs the `embedding_model` setting changed.
        """
        from memline.curation.reembed import reembed

        if not model.strip():
            raise InvalidInputError("name a sentence-transformers model, such as all-MiniLM-L6-v2")
        runtime, model = self._runtime, full_model_name(model.strip())
        replaced = reembed(runtime.open_database(), runtime.load_embedder(model), on_progress)
        runtime.follow_embedding_model(model)
        return replaced

    def _every_memory(self, connection: Connection, user: str, project: str | None) -> Iterator[Memory]:
        for chunk in in_chunks(lists.ids_by_place(connection, user, project, self._expiry())):
            records = loader.records(connection, user, chunk)
            yield from (self._as_memory(records[each]) for each in chunk)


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
