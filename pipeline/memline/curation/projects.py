"""Renaming a project, and merging one into another."""

from memline.curation import rejudge
from memline.errors import InvalidInputError, NotFoundError
from memline.runtime import projects
from memline.runtime.parts import Runtime
from memline.store.projects import names
from memline.store.transfer.project_move import move


def rename(runtime: Runtime, user: str, project: str, name: str) -> None:
    old = _existing(runtime, user, project)
    with runtime.editing(user, actor="person", durable=True) as editor:
        meant = projects.Sighting(editor.connection, editor.user, name).project
        if any(each != old and names.in_use(editor.connection, user, each) for each in (name, meant)):
            raise InvalidInputError(f"{name!r} is a project already; `memline projects merge` joins the two")
        if name != old:
            move(editor, old, name)
            projects.leave_name(editor, old, name)
            editor.save()


def merge(runtime: Runtime, user: str, project: str, into: str) -> str:
    """Returns the name of the project that is left. What the two say is compared, as any new memory is."""
    old, new = _existing(runtime, user, project), _existing(runtime, user, into, or_folder=True)
    if old == new:
        raise InvalidInputError(f"both name the project {new!r}, so there is nothing to merge")
    rejudge.warm_index(runtime, user)
    with runtime.editing(user, actor="person", durable=True) as editor:
        events = rejudge.queue_moved(runtime, editor, move(editor, old, new))
        projects.leave_name(editor, old, new)
        editor.save()
    rejudge.finish(runtime, user, *events)
    return new


def _existing(runtime: Runtime, user: str, given: str, *, or_folder: bool = False) -> str:
    """A name as it is listed comes before any project that it leads to."""
    with runtime.database.read() as connection:
        sighting = projects.look_up(connection, user, given)
        name = next(
            (each for each in (given, sighting.project) if names.in_use(connection, user, each)), None
        )
    if name is None and not (or_folder and sighting.is_folder):
        raise NotFoundError(f"there is no project {given!r}; `memline projects` lists them")
    if name is None or sighting.project == name:
        return projects.learn(runtime, user, given)
    return name
