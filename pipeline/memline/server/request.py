"""The client that a request is served from, and its body within a limit."""

from fastapi import HTTPException, Request
from starlette.types import Message

from memline import Memline

SMALL_BODY_BYTES = 1024 * 1024


def client_of(request: Request) -> Memline:
    memline: Memline = request.app.state.memline
    return memline


def limited(request: Request, most: int) -> Request:
    """The same request, refused as soon as its declared length, or what has come of it, passes `most`."""
    too_large = HTTPException(413, f"this request's body is limited to {most >> 20} MiB")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and float(declared) > most:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return Request(request.scope, receive)
