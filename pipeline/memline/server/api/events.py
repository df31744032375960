"""Publishing, and following events through the pipeline."""

from typing import Annotated

from fastapi import HTTPException, Query, Response

from memline import EventState, Receipt
from memline.domain.events import Conversation
from memline.domain.work import State
from memline.server.api.bodies import Count, Requeued, Retry
from memline.server.api.caller import Caller, keyed_router, refusals
from memline.server.refusals import RETRY_SECONDS

router = keyed_router()

FULL = refusals({429: "The backlog is full. Send it again after `Retry-After` seconds."})


def need_room(caller: Caller, user: str) -> None:
    if not caller.memline.admin.has_room_for(user):
        detail = "the backlog is full, so this was not stored; send it again later"
        raise HTTPException(429, detail, {"Retry-After": str(RETRY_SECONDS)})


@router.post("/conversations", status_code=202, responses=FULL)
def publish(conversation: Conversation, caller: Caller, response: Response) -> Receipt:
    """Store a conversation for the pipeline. Sending the same messages again changes nothing."""
    user = caller.user(conversation.user)
    need_room(caller, user)
    receipt = caller.memline.publish(conversation, user=user)
    if receipt.event_id:
        response.headers["Location"] = f"/v1/events/{receipt.event_id}"
    return receipt


@router.get("/events")
def list_events(
    caller: Caller, state: State | None = None, limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> list[EventState]:
    """The newest events. A service that names no user gets everyone's."""
    return caller.memline.events(user=caller.user_or_all(), state=state, limit=limit)


@router.get("/events/{event_id}")
def get_event(event_id: int, caller: Caller) -> EventState:
    """How far an event has come."""
    return caller.memline.event(event_id, user=caller.user_or_all())


@router.post("/retry")
def retry(caller: Caller, body: Retry | None = None) -> Requeued:
    """Queue failed events again. A service that names no user means everyone's."""
    body = body or Retry()
    requeued = caller.memline.retry(body.event_ids, user=caller.user_or_all(body.user))
    caller.memline.admin.background.wake()
    return Requeued(requeued=requeued)


@router.post("/dismiss")
def dismiss(caller: Caller, body: Retry | None = None) -> Count:
    """Remove the record of events that were refused at intake."""
    body = body or Retry()
    return Count(count=caller.memline.dismiss(body.event_ids, user=caller.user_or_all(body.user)))
