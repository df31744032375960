"""The list of memories, and the page of each."""

from typing import Annotated, Any, Literal

from fastapi import Form, Query, Request, Response
from pydantic import BaseModel, Field

from memline.client.arguments import MAX_STATEMENT_CHARACTERS
from memline.domain.memory import Memory, MemoryType, Status
from memline.errors import InvalidInputError
from memline.server.page.render import go_to, render
from memline.server.page.visitor import Visitor, page_router
from memline.text.words import normalise_tags

router = page_router()

_PAGE = 25


class Filters(BaseModel):
    q: str = ""
    status: Literal["active", "superseded", "expired", "archived", "all"] = "all"
    type: MemoryType | Literal[""] = ""
    project: str = ""
    tag: str = ""
    page: int = Field(default=1, ge=1, le=1_000_000)


class Draft(BaseModel):
    content: str = ""
    type: MemoryType
    tags: str = ""


@router.get("/")
def browse(request: Request, visitor: Visitor, filters: Annotated[Filters, Query()]) -> Response:
    start = (filters.page - 1) * _PAGE
    found, total = visitor.memline.browse(
        filters.q,
        user=visitor.user,
        project=filters.project,
        status=None if filters.status == "all" else Status(filters.status),
        types=[filters.type] if filters.type else [],
        tags=[filters.tag] if filters.tag else [],
        limit=_PAGE,
        offset=start,
    )
    return render(
        request,
        "memories",
        memories=found,
        total=total,
        start=start,
        filters=filters,
        chosen=filters.model_dump(mode="json", exclude={"page"}, exclude_defaults=True),
        projects=[each.name for each in visitor.memline.projects(user=visitor.user) if each.last_said_at],
        statuses=list(Status),
        types=list(MemoryType),
    )


@router.get("/memories/{memory_id}")
def show(request: Request, visitor: Visitor, memory_id: str) -> Response:
    memory = visitor.memline.get(memory_id, user=visitor.user)
    draft = Draft(content=memory.content, type=memory.type, tags=", ".join(memory.tags))
    return _memory_page(request, visitor, memory, draft)


@router.post("/memories/{memory_id}/edit")
def save_edit(
    request: Request, visitor: Visitor, memory_id: str, draft: Annotated[Draft, Form()]
) -> Response:
    memory = visitor.memline.get(memory_id, user=visitor.user)
    sent: dict[str, Any] = {
        "content": draft.content.replace("\r\n", "\n").strip(),
        "type": draft.type,
        "tags": normalise_tags(draft.tags.replace("，", ",").split(",")),
    }
    # The form sends every field, changed or not.
    changes = {name: value for name, value in sent.items() if value != getattr(memory, name)}
    if not changes:
        return _back_to(memory, "unchanged")
    try:
        edited = visitor.memline.edit(memory.id, user=visitor.user, **changes)
    except InvalidInputError as error:
        return _memory_page(request, visitor, memory, draft, problem=str(error))
    return _back_to(edited, "edited" if "content" in changes else "changed")


@router.post("/memories/{memory_id}/pin")
def set_pin(visitor: Visitor, memory_id: str, pinned: Annotated[bool, Form()] = True) -> Response:
    memory = visitor.memline.pin(memory_id, pinned=pinned, user=visitor.user)
    return _back_to(memory, "pinned" if pinned else "unpinned")


@router.post("/memories/{memory_id}/promote")
def make_decision(visitor: Visitor, memory_id: str) -> Response:
    return _back_to(visitor.memline.promote(memory_id, user=visitor.user), "promoted")


@router.post("/memories/{memory_id}/restore")
def bring_back(visitor: Visitor, memory_id: str) -> Response:
    return _back_to(visitor.memline.restore(memory_id, user=visitor.user), "restored")


@router.get("/memories/{memory_id}/forget")
def ask_before_forgetting(
    request: Request, visitor: Visitor, memory_id: str, review: bool = False
) -> Response:
    return render(request, "forget", memory=visitor.memline.get(memory_id, user=visitor.user), review=review)


@router.post("/memories/{memory_id}/forget")
def forget_for_good(visitor: Visitor, memory_id: str, review: Annotated[bool, Form()] = False) -> Response:
    if others := visitor.memline.forget([memory_id], user=visitor.user).remaining:
        return go_to(f"/memories/{others[0]}", done="said-elsewhere")
    return go_to("/review" if review else "/", done="forgotten")


def _back_to(memory: Memory, done: str) -> Response:
    return go_to(f"/memories/{memory.id}", done=done)


def _memory_page(
    request: Request, visitor: Visitor, memory: Memory, draft: Draft, problem: str | None = None
) -> Response:
    memline = visitor.memline
    return render(
        request,
        "memory",
        status=422 if problem else 200,
        memory=memory,
        history=memline.history(memory.id, user=visitor.user),
        lineage={each.id: each for each in memline.lineage(memory.id, user=visitor.user)},
        draft=draft,
        problem=problem,
        types=list(MemoryType),
        longest=MAX_STATEMENT_CHARACTERS,
    )
