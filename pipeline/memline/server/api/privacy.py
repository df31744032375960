"""What a privacy request needs: a copy of a user's data, and erasing some or all of it."""

import tempfile
from collections.abc import Iterator

from fastapi.responses import StreamingResponse

from memline import Erasure
from memline.curation.exports import Format
from memline.domain.events import Id, OptionalId
from memline.server.api.caller import Caller, keyed_router

router = keyed_router()

_MEDIA_TYPES = {
    Format.JSONL: "application/x-ndjson",
    Format.MARKDOWN: "text/markdown",
    Format.CSV: "text/csv",
}
_CHUNK_CHARACTERS = 1 << 16


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}},
)
def export(caller: Caller, format: Format = Format.JSONL, project: OptionalId = None) -> StreamingResponse:
    """Everything of one user's as `jsonl`, which `memline import` reads, or their memories to read."""
    # Written out first, so that a failure is an error and never half an export. The file has no name.
    file = tempfile.TemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115 - the response closes it
    try:
        caller.memline.export(file, format=format, user=caller.user(), project=project)
        file.seek(0)
    except BaseException:
        file.close()
        raise

    def chunks() -> Iterator[str]:
        with file:
            yield from iter(lambda: file.read(_CHUNK_CHARACTERS), "")

    return StreamingResponse(chunks(), media_type=_MEDIA_TYPES[format])


@router.delete("/conversations/{conversation_id:path}")
def forget_conversation(conversation_id: Id, caller: Caller) -> Erasure:
    """Erase a conversation's history, and the memories that were said only there."""
    return caller.memline.forget_conversation(conversation_id, user=caller.user())


@router.delete("/projects/{project:path}")
def forget_project(project: Id, caller: Caller) -> Erasure:
    """Erase a project's history, memories and documents."""
    return caller.memline.forget_project(project, user=caller.user())


@router.delete("/users/{user_id:path}")
def forget_user(user_id: Id, caller: Caller) -> Erasure:
    """Erase everything of a user's, their keys included. If there was nothing, `found` is false."""
    return caller.memline.forget_user(caller.user(user_id))
