"""The list of conversations, and reading one."""

from fastapi import Request, Response

from memline import KeptMessage
from memline.server.page.memories import PageNumber
from memline.server.page.render import render
from memline.server.page.visitor import Visitor, page_router

router = page_router()

_CONVERSATIONS = 20
_MESSAGES = 60


@router.get("/conversations")
def list_conversations(
    request: Request, visitor: Visitor, project: str = "", page: PageNumber = 1
) -> Response:
    found = visitor.memline.conversations(
        user=visitor.user, project=project, limit=_CONVERSATIONS + 1, offset=(page - 1) * _CONVERSATIONS
    )
    return render(
        request,
        "conversations",
        conversations=found[:_CONVERSATIONS],
        has_more=len(found) > _CONVERSATIONS,
        project=project,
        page=page,
    )


@router.get("/conversation")
def read(
    request: Request,
    visitor: Visitor,
    id: str,
    at: str = "",
    q: str = "",
    memory: str = "",
    page: PageNumber = 1,
) -> Response:
    """It opens at the message `at`, with the words of `q` or the quote of `memory` marked."""
    conversation = visitor.memline.conversation(id, user=visitor.user)
    sources = cited.sources if (cited := visitor.find(memory)) else []
    place = (conversation.conversation_id, at)
    quote = next(
        (each.quote for each in sources if (each.conversation_id, each.message_id or "") == place), ""
    )
    sought = _place(conversation.messages, at, quote)
    page = page if sought is None else sought // _MESSAGES + 1
    start = (page - 1) * _MESSAGES
    return render(
        request,
        "conversation",
        conversation=conversation,
        messages=conversation.messages[start : start + _MESSAGES],
        sought=None if sought is None else conversation.messages[sought],
        query=q,
        quote=quote,
        page=page,
        start=start,
    )


def _place(messages: list[KeptMessage], message_id: str, quote: str) -> int | None:
    """A message that came without an id is found by the words that were quoted from it."""
    named = [n for n, each in enumerate(messages) if each.message_id == message_id]
    quoted = (n for n, each in enumerate(messages) if quote and quote in each.text)
    return named[0] if named else next(quoted, None)
