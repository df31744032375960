"""Listing, renaming and merging projects."""

from memline import ProjectSummary
from memline.domain.events import Id
from memline.server.api.bodies import Body
from memline.server.api.caller import Caller, keyed_router

router = keyed_router()


class Renamed(Body):
    """A project, and the name that it is to go by."""

    project: Id
    name: Id


@router.get("/projects")
def projects(caller: Caller) -> list[ProjectSummary]:
    """A user's projects, by name."""
    return caller.memline.projects(user=caller.user())


@router.post("/projects/rename", status_code=204)
def rename_project(body: Renamed, caller: Caller) -> None:
    """Give a project a name that is not in use."""
    caller.memline.rename_project(body.project, body.name, user=caller.user(body.user))


@router.post("/projects/merge")
def merge_projects(body: Renamed, caller: Caller) -> str:
    """Move everything of a project into the one called `name`, for good."""
    return caller.memline.merge_projects(body.project, body.name, user=caller.user(body.user))
