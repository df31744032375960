"""Which of a user's projects a name or a folder means.

A project is named for the folder that it was first seen in. From then on the store knows that folder by
its marks, so the project stays the same wherever the folder goes.
"""

from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING

from memline.domain.events import MAX_ID_LENGTH
from memline.domain.projects import MarkKind, ProjectMark
from memline.domain.timeline import Timeline
from memline.errors import InvalidInputError
from memline.importers.folder_marks import marks_of
from memline.importers.projects import WINDOWS_PATH
from memline.store import Connection, users
from memline.store.database import Database
from memline.store.memories.editor import Editor
from memline.store.projects import marks, names
from memline.store.transfer.project_move import move
from memline.store.users import User

if TYPE_CHECKING:
    from memline.runtime.parts import Runtime

_INODES = (MarkKind.FOLDER, MarkKind.REPOSITORY)


class Sighting:
    """A name or path as it was given, compared with what the store knows. Creating it changes nothing."""

    def __init__(self, connection: Connection, user: User, given: str) -> None:
        self._connection, self._user, self._given = connection, user, given
        self._known = marks.of_user(connection, user.id)
        self._found = marks_of(given)
        self._digests = {kind: _digest(user, value) for kind, value in (self._found or {}).items()}
        inodes = (self._known.get(self._digests.get(kind, "")) for kind in _INODES)
        self._places = {given, *(mark.place for mark in inodes if mark)}
        """Where the folder is, and where it was last seen."""
        self._match = self._by_name() if self._found is None else self._by_marks()

    @property
    def project(self) -> str:
        """The name to read under. A new folder sees nothing of the project that had its path before."""
        return self._match or (_suffixed(self._given, "new") if self._displaces else self._given)

    @property
    def is_folder(self) -> bool:
        return self._found is not None

    @property
    def is_news(self) -> bool:
        """Whether `record` has anything to write."""
        return bool(self._new_marks() or self._former_remotes()) or self._respelt

    @property
    def _respelt(self) -> bool:
        """Whether an older store has one Windows path as two projects."""
        match, given = self._match or self._given, self._given
        return match != given and _spelling(match) == _spelling(given) and bool(self._in_use(given))

    @property
    def _displaces(self) -> bool:
        """Whether the folder stands where another project got its name."""
        elsewhere = self._found is not None and self._match != self._given
        return elsewhere and names.in_use(self._connection, self._user.id, self._given)

    def record(self, editor: Editor) -> str:
        """Keep what was learnt, and return the name to write under. It may save the editor."""
        if self._respelt:
            # They stay apart if their documents clash, until a person merges them.
            with suppress(InvalidInputError):
                move(editor, self._given, self.project)
                editor.save()
        elif self._displaces:
            move(editor, self._given, self._free_name())
            editor.save()
        marks.remove(self._connection, self._user.id, self._former_remotes())
        marks.put(self._connection, self._user.id, self._new_marks())
        return self._match or self._given

    def _by_name(self) -> str | None:
        """For a name, or for a folder that is not here."""
        given = self._given
        if named := self._named(given):
            return named
        roots = {mark.project for mark in self._known.values() if mark.kind is MarkKind.REPOSITORY}
        path = (PureWindowsPath if WINDOWS_PATH.match(given) else PurePosixPath)(given)
        parents = path.parents if roots and path.is_absolute() else ()
        around = next((each for parent in parents if (each := self._named(str(parent))) in roots), None)
        return None if around and names.in_use(self._connection, self._user.id, given) else around

    def _by_marks(self) -> str | None:
        """The very folder comes first, then its path, then a copy of it, and then another clone."""
        matches = {
            kind: mark.project for kind, each in self._digests.items() if (mark := self._known.get(each))
        }
        if same_folder := next((matches[kind] for kind in _INODES if kind in matches), None):
            return same_folder
        here = self._named(self._given) or self._in_use(self._given)
        if here and not self._has_other_remote(here) and not self._moved_away(here):
            return here
        if (copied := matches.get(MarkKind.CHECKOUT)) and not self._has_other_remote(copied):
            return copied
        remote = (self._found or {}).get(MarkKind.REMOTE)
        return matches.get(MarkKind.REMOTE) or (remote and self._in_use(remote))

    def _named(self, name: str) -> str | None:
        mark = self._known.get(_digest(self._user, name))
        return mark.project if mark else None

    def _in_use(self, name: str) -> str | None:
        return name if names.in_use(self._connection, self._user.id, name) else None

    def _marks(self, project: str, *kinds: MarkKind) -> list[ProjectMark]:
        return [mark for mark in self._known.values() if mark.project == project and mark.kind in kinds]

    def _has_other_remote(self, project: str) -> bool:
        theirs = {mark.digest for mark in self._marks(project, MarkKind.REMOTE)}
        return bool(theirs and (ours := self._digests.get(MarkKind.REMOTE)) and ours not in theirs)

    def _moved_away(self, project: str) -> bool:
        places = {_spelling(mark.place) for mark in self._marks(project, *_INODES)}
        return bool(places) and _spelling(self._given) not in places

    def _new_marks(self) -> list[ProjectMark]:
        given, project = self._given, self._match or self._given
        if self._found is None and not WINDOWS_PATH.match(given):
            return []
        new = []
        for kind, digest in (self._digests | {MarkKind.NAME: _digest(self._user, given)}).items():
            mark, known = ProjectMark(digest, kind, project, given), self._known.get(digest)
            # A path has one project. What clones share stays with the first, and moves with it.
            moved = known and kind is not MarkKind.NAME and known.place in self._places and mark != known
            if not known or moved or (kind is MarkKind.NAME and known.project != project):
                new.append(mark)
        return new

    def _former_remotes(self) -> list[str]:
        """A folder that began as a clone of a template must not share with the template's next clone."""
        if self._found is None or self._match is None:
            return []
        here = [mark for mark in self._marks(self._match, MarkKind.REMOTE) if mark.place in self._places]
        return [mark.digest for mark in here if mark.digest != self._digests.get(MarkKind.REMOTE)]

    def _free_name(self) -> str:
        """For the project that is displaced: where its folder went, or else its name with a number."""
        went = sorted({mark.place for mark in self._marks(self._given, *_INODES)} - {self._given})
        if free := [each for each in went if self._named(each) == self._given and not self._in_use(each)]:
            return free[0]
        numbered = (_suffixed(self._given, str(number)) for number in count(1))
        return next(name for name in numbered if not (self._in_use(name) or self._named(name)))


def look_up(connection: Connection, user: str, given: str) -> Sighting:
    return Sighting(connection, users.get(connection, user), given)


def learn(runtime: "Runtime", user: str, given: str) -> str:
    """The name to write under. It takes the user's lock only for a folder that is new or has changed."""
    with runtime.database.read() as connection:
        if not (sighting := look_up(connection, user, given)).is_news:
            return sighting.project
    with runtime.editing(user, actor="write") as editor:
        return Sighting(editor.connection, editor.user, given).record(editor)


def leave_name(editor: Editor, old: str, new: str) -> None:
    """After a move, both names lead to the project."""
    by_digest = {_digest(editor.user, name): name for name in (old, new)}
    left = (ProjectMark(digest, MarkKind.NAME, new, name) for digest, name in by_digest.items())
    marks.put(editor.connection, editor.user.id, left)


def carry_over(database: Database, timeline: Timeline, now: datetime) -> None:
    """Learn the marks of the folders that an older store knows only by their paths, before they move."""
    with database.read() as connection:
        known = names.by_user(connection)
    for user, project in known:
        if WINDOWS_PATH.match(project) or marks_of(project):
            with database.write() as connection:
                editor = Editor(connection, user, timeline, now, "write")
                Sighting(connection, editor.user, project).record(editor)


def _spelling(name: str) -> str:
    return name.lower() if WINDOWS_PATH.match(name) else name


def _digest(user: User, value: str) -> str:
    """The same for every kind, so that a remote's address serves as a name, and a path as a remote."""
    return user.digest("project mark", _spelling(value))


def _suffixed(name: str, suffix: str) -> str:
    return f"{name} ({suffix})"[-MAX_ID_LENGTH:]
