"""The list of memories, and the page of each."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from memline import Memory, MemoryType, Status
from memline.client.arguments import MAX_STATEMENT_CHARACTERS
from memline.server.page import addresses, story
from memline.server.page.notices import draft_of
from memline.server.page.render import render
from memline.server.page.visitor import Guest, Visitor, page_router

router = page_router()

_PAGE = 50
_QUOTES_SHOWN = 20
_IN_ANY_CASE = BeforeValidator(lambda value: value.strip().lower())

PageNumber = Annotated[int, Field(ge=1, le=1_000_000)]


class Filters(BaseModel):
    q: str = ""
    status: Annotated[Status | Literal["all", ""], _IN_ANY_CASE] = ""
    type: Annotated[MemoryType | Literal[""], _IN_ANY_CASE] = ""
    project: str = ""
    scope: Annotated[Literal["", "project", "user"], _IN_ANY_CASE] = ""
    tag: str = ""
    pinned: bool = False
    page: PageNumber = 1


@router.get("/")
def browse(request: Request, visitor: Visitor, filters: Annotated[Filters, Query()]) -> Response:
    def page(number: int) -> tuple[list[Memory], int]:
        return visitor.memline.browse(
            filters.q,
            user=visitor.user,
            project=None if filters.scope == "user" else filters.project,
            exact_project=filters.scope == "user" or bool(filters.scope and filters.project),
            status=None if filters.status in ("", "all") else filters.status,
            types=[filters.type] if filters.type else [],
            tags=[filters.tag] if filters.tag else [],
            pinned=filters.pinned or None,
            limit=_PAGE,
            offset=(number - 1) * _PAGE,
        )

    found, total = page(number := filters.page)
    if total and not found:  # The last page has been emptied.
        found, total = page(number := -(-total // _PAGE))
    return render(
        request,
        "memories",
        memories=found,
        total=total,
        page=number,
        start=(number - 1) * _PAGE,
        filters=filters,
        query=filters.q,
        narrowed=filters.model_dump(mode="json", exclude={"page"}, exclude_defaults=True),
        all_ticked="all" in request.query_params,
        statuses=[each for each in Status if each is not Status.REQUEST],
        types=list(MemoryType),
    )


@router.get("/memories/{memory_id}")
def show(request: Request, visitor: Visitor, memory_id: str, back: str = "/", edit: bool = False) -> Response:
    back = addresses.within_the_page(back)
    return memory_page(request, visitor, memory_id, back=back, after_edit=back if edit else None)


def memory_page(
    request: Request,
    visitor: Guest,
    memory_id: str,
    draft: Mapping[str, Any] | None = None,
    *,
    back: str = "/",
    after_edit: str | None = None,
    status: int = 200,
    problem: str = "",
) -> Response:
    """With `after_edit`, the edit form is open and leads there."""
    memline, user = visitor.memline, visitor.user
    memory = memline.get(memory_id, user=user)
    lineage = memline.lineage(memory.id, user=user)
    history = memline.history(memory.id, user=user)
    sources = memory.sources[:_QUOTES_SHOWN]
    return render(
        request,
        "memory",
        status=status,
        here=addresses.address(f"/memories/{memory.id}", back=back != "/" and back),
        back=back,
        memory=memory,
        successor=next((each for each in lineage if each.id == memory.superseded_by), None),
        refinement=memory.refined_by and memline.get(memory.refined_by, user=user),
        in_profile=any(each.id == memory.id for each in memline.profile(user=user, project=memory.project)),
        reigns=story.reigns(lineage),
        entries=story.entries(memory, history, lineage),
        sources=sources,
        titles=visitor.titles_of(sources),
        draft=draft_of(memory) | dict(draft or {}),
        after_edit=after_edit,
        problem=problem,
        types=list(MemoryType),
        longest=MAX_STATEMENT_CHARACTERS,
    )
