"""One search of memories and history."""

from fastapi import Request, Response

from memline.server.page.render import render
from memline.server.page.visitor import Visitor, page_router

router = page_router()

_MEMORIES = 5
_EXCERPTS = 20


@router.get("/search")
def search(request: Request, visitor: Visitor, q: str = "", project: str = "") -> Response:
    memline, user, q = visitor.memline, visitor.user, q.strip()
    memories, total = (
        memline.browse(q, user=user, project=project, status=None, limit=_MEMORIES) if q else ([], 0)
    )
    excerpts = memline.search(q, user=user, project=project, limit=_EXCERPTS) if q else []
    return render(
        request,
        "search",
        query=q,
        project=project,
        memories=memories,
        total=total,
        excerpts=excerpts,
        titles=visitor.titles_of(excerpts),
    )
