"""Searching and reading past conversations."""

from pydantic import Field

from memline import Excerpt, KeptConversation, Transcript
from memline.client.arguments import MAX_RECALLED
from memline.domain.events import Id, OptionalId
from memline.server.api.bodies import Amount, Asked, Body, Bound, Limit, Wanted
from memline.server.api.caller import Caller, keyed_router

router = keyed_router()


class HistoryQuery(Body):
    """What to look for in history."""

    query: Asked
    project: OptionalId = None
    limit: int = Field(default=8, ge=1, le=MAX_RECALLED)
    since: Bound | None = None
    until: Bound | None = None
    metadata: Wanted | None = None


@router.post("/search")
def search(wanted: HistoryQuery, caller: Caller) -> list[Excerpt]:
    """Excerpts of past conversations, from both sides, that bear on a question. Best first."""
    return caller.memline.search(**caller.arguments(wanted))


@router.get("/conversations")
def list_conversations(
    caller: Caller,
    project: OptionalId = None,
    since: Bound | None = None,
    until: Bound | None = None,
    limit: Limit = None,
    offset: Amount = 0,
) -> list[KeptConversation]:
    """The conversations in history that were going on in the period, newest first."""
    return caller.memline.conversations(
        user=caller.user(), project=project, since=since, until=until, limit=limit, offset=offset
    )


@router.get("/conversations/{conversation_id:path}")
def get_conversation(
    conversation_id: Id, caller: Caller, around: OptionalId = None, before: Amount = 3, after: Amount = 3
) -> Transcript:
    """The kept text of a conversation or, with `around`, one message and so many before and after it."""
    return caller.memline.conversation(
        conversation_id, user=caller.user(), around=around, before=before, after=after
    )
