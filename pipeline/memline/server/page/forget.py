"""Forgetting, which asks first because it cannot be undone."""

from typing import Annotated

from fastapi import Query, Request, Response

from memline.server.page import addresses
from memline.server.page.action import MOST_CHOSEN, Action, Chosen, Field, Version
from memline.server.page.render import render
from memline.server.page.visitor import Visitor, page_router

router = page_router()


@router.post("/forget/chosen")
def ask_about_the_chosen(action: Action, chosen: Chosen) -> Response:
    if not chosen:
        return action.done("none-chosen")
    return addresses.go_to(action.visitor.url("/forget", chosen=chosen, back=action.back))


@router.get("/forget")
def ask_before_forgetting(
    request: Request,
    visitor: Visitor,
    chosen: Annotated[list[str], Query(max_length=MOST_CHOSEN)],
    back: str = "/",
) -> Response:
    memories = [visitor.memline.get(each, user=visitor.user) for each in chosen]
    return render(request, "forget", memories=memories, back=addresses.within_the_page(back))


@router.post("/forget")
def forget_for_good(action: Action, chosen: Chosen, version: Version) -> Response:
    erasure = action.memline.forget(chosen, if_unchanged=version, user=action.user)
    if erasure.remaining:
        return action.done("said-elsewhere", erasure.remaining[:MOST_CHOSEN])
    return action.done("forgotten", chosen, count=erasure.messages)


@router.get("/conversation/forget")
def ask_about_a_conversation(request: Request, visitor: Visitor, id: str) -> Response:
    return render(
        request, "forget_conversation", conversation=visitor.memline.conversation(id, user=visitor.user)
    )


@router.post("/conversation/forget")
def forget_conversation(action: Action, conversation_id: Field) -> Response:
    erasure = action.memline.forget_conversation(conversation_id, user=action.user)
    return action.done("conversation-forgotten", count=erasure.memories)
