"""The review list."""

from typing import Annotated, Literal

from fastapi import Form, Request, Response

from memline.server.page.render import go_to, render
from memline.server.page.visitor import Visitor, page_router

router = page_router()


@router.get("/review")
def review(request: Request, visitor: Visitor) -> Response:
    return render(request, "review", items=visitor.memline.review_list(user=visitor.user))


@router.post("/memories/{memory_id}/confirm")
def keep(visitor: Visitor, memory_id: str) -> Response:
    visitor.memline.confirm(memory_id, user=visitor.user)
    return go_to("/review", done="confirmed")


@router.post("/memories/{memory_id}/resolve")
def settle_pair(
    visitor: Visitor,
    memory_id: str,
    other_id: Annotated[str, Form()],
    verdict: Annotated[Literal["replaces", "coexists", "repeats"], Form()],
) -> Response:
    if verdict == "repeats":
        visitor.memline.merge(memory_id, other_id, user=visitor.user)
        return go_to("/review", done="merged")
    visitor.memline.resolve_pair(memory_id, other_id, replaces=verdict == "replaces", user=visitor.user)
    return go_to("/review", done="resolved")
