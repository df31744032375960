"""The review list."""

from typing import Annotated, Literal

from fastapi import Form, Request, Response

from memline.server.page.action import Action, Field, Version
from memline.server.page.memories import PageNumber
from memline.server.page.render import render
from memline.server.page.visitor import Visitor, page_router

router = page_router()

_PAGE = 20


@router.get("/review")
def review(request: Request, visitor: Visitor, page: PageNumber = 1) -> Response:
    total = visitor.memline.review_count(user=visitor.user)
    page = max(min(page, -(-total // _PAGE)), 1)
    start = (page - 1) * _PAGE
    items = visitor.memline.review_list(user=visitor.user, limit=_PAGE, offset=start)
    return render(request, "review", items=items, total=total, page=page, start=start)


@router.post("/memories/{memory_id}/confirm")
def keep(action: Action, memory_id: str, version: Version) -> Response:
    return action.done(
        "confirmed", [action.memline.confirm(memory_id, if_unchanged=version, user=action.user).id]
    )


@router.post("/memories/{memory_id}/resolve")
def settle_pair(
    action: Action,
    memory_id: str,
    other_id: Field,
    version: Version,
    verdict: Annotated[Literal["newer", "older", "both", "same"], Form()],
) -> Response:
    """`memory_id` is the one that was shown as the newer."""
    memline, user = action.memline, action.user
    if verdict == "same":
        return action.done("merged", [memline.merge(memory_id, other_id, if_unchanged=version, user=user).id])
    memline.resolve_pair(
        memory_id,
        other_id,
        replaces=verdict != "both",
        keep_older=verdict == "older",
        if_unchanged=version,
        user=user,
    )
    if verdict == "both":
        return action.done("coexists", [memory_id, other_id])
    return action.done("replaces", [other_id if verdict == "older" else memory_id])
