"""Adding, changing and forgetting memories."""

from typing import Annotated

from fastapi import Query

from memline import Erasure
from memline.domain.events import OptionalId
from memline.domain.memory import Memory, ReviewItem
from memline.server.api.bodies import Body, Correction, Count, Edit, Move, Other, Pin, Resolution, Statement
from memline.server.api.caller import Caller, keyed_router
from memline.server.api.events import FULL, need_room

router = keyed_router()


@router.post("/memories", status_code=201, responses=FULL)
def remember(statement: Statement, caller: Caller) -> Memory:
    """Store a statement as typed, through dedupe and conflicts, and give the memory that it ended in."""
    given = caller.arguments(statement)
    need_room(caller, given["user"])
    return caller.memline.remember(given.pop("content"), **given)


@router.patch("/memories/{memory_id}")
def edit(memory_id: str, changes: Edit, caller: Caller) -> Memory:
    """Change a memory's text, type, tags or reason. The old wording stays in its history."""
    return caller.memline.edit(memory_id, **caller.arguments(changes))


@router.delete("/memories/{memory_id}")
def forget(memory_id: str, caller: Caller) -> Erasure:
    """Erase a memory for good. Publishing its conversation again does not bring it back."""
    return caller.memline.forget([memory_id], user=caller.user())


@router.post("/memories/{memory_id}/pin")
def pin(memory_id: str, caller: Caller, body: Pin | None = None) -> Memory:
    """Pin a memory, or unpin it with `{"pinned": false}`."""
    return caller.memline.pin(memory_id, **caller.arguments(body))


@router.post("/memories/{memory_id}/move")
def move(memory_id: str, body: Move, caller: Caller) -> Memory:
    """Put a memory in another project, or make it user-wide."""
    return caller.memline.move(memory_id, **caller.arguments(body))[0]


@router.put("/profile/{memory_id}")
def add_to_profile(memory_id: str, caller: Caller, body: Body | None = None) -> Memory:
    """Have a memory come with every request."""
    return caller.memline.add_to_profile(memory_id, **caller.arguments(body))


@router.delete("/profile/{memory_id}")
def remove_from_profile(memory_id: str, caller: Caller) -> Memory:
    """Keep a memory out of the profile. It is still recalled when it is relevant."""
    return caller.memline.remove_from_profile(memory_id, user=caller.user())


@router.post("/memories/{memory_id}/promote")
def promote(memory_id: str, caller: Caller, body: Correction | None = None) -> Memory:
    """Make a temporary memory a decision, so that it does not expire."""
    return caller.memline.promote(memory_id, **caller.arguments(body))


@router.post("/memories/{memory_id}/restore")
def restore(memory_id: str, caller: Caller, body: Correction | None = None) -> Memory:
    """Make a memory current again, as if it were said now."""
    return caller.memline.restore(memory_id, **caller.arguments(body))


@router.post("/memories/{memory_id}/merge")
def merge(memory_id: str, body: Other, caller: Caller) -> Memory:
    """Make one memory of two that say the same."""
    return caller.memline.merge(memory_id, **caller.arguments(body))


@router.post("/memories/{memory_id}/unmerge")
def unmerge(memory_id: str, caller: Caller, body: Body | None = None) -> list[Memory]:
    """Undo a merge, and give the memories that it was made of."""
    return caller.memline.unmerge(memory_id, **caller.arguments(body))


@router.get("/review")
def review_list(
    caller: Caller,
    project: OptionalId = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    offset: int = 0,
) -> list[ReviewItem]:
    """The memories that most need a person's look."""
    return caller.memline.review_list(user=caller.user(), project=project, limit=limit, offset=offset)


@router.get("/review/count")
def review_count(caller: Caller, project: OptionalId = None) -> Count:
    """How long the whole review list is."""
    return Count(count=caller.memline.review_count(user=caller.user(), project=project))


@router.post("/memories/{memory_id}/confirm")
def confirm(memory_id: str, caller: Caller, body: Correction | None = None) -> Memory:
    """Say that a memory on the review list still holds."""
    return caller.memline.confirm(memory_id, **caller.arguments(body))


@router.post("/memories/{memory_id}/resolve", status_code=204)
def resolve_pair(memory_id: str, body: Resolution, caller: Caller) -> None:
    """Settle a pair that the judge was unsure of."""
    caller.memline.resolve_pair(memory_id, **caller.arguments(body))
