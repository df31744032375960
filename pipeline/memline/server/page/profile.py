"""The profile, and what the next conversation will be given."""

from fastapi import Request, Response

from memline.server.page.render import render
from memline.server.page.visitor import Visitor, page_router

router = page_router()


@router.get("/profile")
def preview(request: Request, visitor: Visitor, project: str = "") -> Response:
    memline, user = visitor.memline, visitor.user
    # The call that the start hook makes. Looking is no use of a memory, and nothing waits on it.
    context = memline.context(user=user, project=project, touch=False, timeout=60)
    return render(
        request,
        "profile",
        project=project,
        profile=memline.profile(user=user, project=project),
        context=context,
        given="\n".join(filter(None, (context.system, context.user_prefix))),
    )
