"""Getting memories out."""

from dataclasses import fields, replace
from typing import Annotated, Literal

from fastapi import HTTPException, Query, Request

from memline.client.gate import LINK_LIFE, SignIn
from memline.context.result import Context
from memline.domain.events import OptionalId
from memline.domain.memory import Hit, LoggedChange, Memory, MemoryType, Status
from memline.server.api.bodies import (
    Amount,
    Browse,
    Limit,
    Link,
    LinkRequest,
    Matches,
    MemoryWithHistory,
    Prompt,
    Question,
    Reply,
)
from memline.server.api.caller import Caller, keyed_router

router = keyed_router()


@router.post("/recall")
def recall(question: Question, caller: Caller) -> list[Hit]:
    """The current memories that bear on a question, best first, and none if nothing does."""
    return caller.memline.recall(**caller.arguments(question))


@router.post("/context")
def context(prompt: Prompt, caller: Caller) -> Context:
    """Memory as text for a prompt, within a budget of tokens."""
    made = caller.memline.context(**caller.arguments(prompt))
    if caller.key.user and made.skipped and made.skipped.startswith("recall failed"):
        # The rest of it can say where the store is.
        return replace(made, skipped="recall failed")
    return made


@router.get("/profile")
def profile(caller: Caller, project: OptionalId = None) -> list[Memory]:
    """The few memories that apply to every request, most important first."""
    return caller.memline.profile(user=caller.user(), project=project)


@router.get("/memories")
def list_memories(
    caller: Caller,
    project: OptionalId = None,
    status: Status | Literal["all"] = Status.ACTIVE,
    types: Annotated[list[MemoryType] | None, Query(alias="type")] = None,
    tags: Annotated[list[str] | None, Query(alias="tag")] = None,
    limit: Limit = None,
    offset: Amount = 0,
) -> list[Memory]:
    """Memories, most recently said first. With a project: that project's and the user-wide ones."""
    return caller.memline.memories(
        user=caller.user(),
        project=project,
        status=None if status == "all" else status,
        types=types or (),
        tags=tags or (),
        limit=limit,
        offset=offset,
    )


@router.post("/browse")
def browse(body: Browse, caller: Caller) -> Matches:
    """A page of the memories that match, of any status, and how many match in all."""
    asked = caller.arguments(body)
    asked["status"] = None if body.status == "all" else body.status
    found, total = caller.memline.browse(**asked)
    return Matches(memories=found, total=total)


@router.get("/changes")
def changes(caller: Caller, after: int = 0, limit: int = 100) -> list[LoggedChange]:
    """What has happened to any of the user's memories since the change numbered `after`, newest first."""
    return caller.memline.changes(user=caller.user(), after=after, limit=limit)


@router.get("/memories/{memory_id}")
def get_memory(memory_id: str, caller: Caller) -> MemoryWithHistory:
    """One memory, with what has happened to it, oldest first."""
    memory = caller.memline.get(memory_id, user=caller.user())
    return MemoryWithHistory(
        **{each.name: getattr(memory, each.name) for each in fields(memory)},
        history=caller.memline.history(memory.id, user=caller.user()),
    )


@router.get("/memories/{memory_id}/lineage")
def lineage(memory_id: str, caller: Caller) -> list[Memory]:
    """A memory with those that it replaced or was replaced by, most recently said first."""
    return caller.memline.lineage(memory_id, user=caller.user())


@router.post("/cited")
def cited(reply: Reply, caller: Caller) -> list[Memory]:
    """The memories whose markers a reply cites. Their use is recorded."""
    return caller.memline.cited(reply.reply, Context(markers=reply.markers), user=caller.user(reply.user))


@router.post("/sign-in-links", status_code=201)
def create_sign_in_link(request: Request, caller: Caller, body: LinkRequest | None = None) -> Link:
    """A link that opens one user's review page. It works once, and its session ends with this key."""
    body = body or LinkRequest()
    user = caller.user(body.user)
    if body.operator and caller.key.user is not None:
        raise HTTPException(403, "an operator's link needs a service key")
    expires_at = caller.memline.admin.now() + LINK_LIFE
    url = caller.memline.admin.gate.link(SignIn(caller.key.id, user, body.operator), str(request.base_url))
    return Link(url=url, expires_at=expires_at)
