"""Signing in, by a one-time link or with a key."""

from typing import Annotated

from fastapi import Form, HTTPException, Request, Response

from memline.client.gate import SignIn
from memline.domain.events import OptionalId
from memline.server.page.render import go_to
from memline.server.page.visitor import COOKIE, Visitor, page_router
from memline.server.site import Site

router = page_router(signed_in=False)
leaving = page_router()


@router.get("/enter")
def enter_by_link(request: Request, token: str = "") -> Response:
    if sign_in := Site.of(request).gate.take_link(token):
        return _start_session(request, sign_in)
    raise HTTPException(401, "that link has been used or has expired")


@router.post("/enter")
def enter_with_key(
    request: Request, key: Annotated[str, Form()] = "", user: Annotated[OptionalId, Form()] = None
) -> Response:
    site = Site.of(request)
    if (found := site.gate.key(key.strip())) is None:
        raise HTTPException(401, "that key is unknown or revoked")
    if found.user and user not in (None, found.user):
        raise HTTPException(403, "that key reaches only its own user")
    owner = found.user or user or site.memline.settings.user
    return _start_session(request, SignIn(found.id, owner, operator=found.user is None))


@leaving.post("/leave")
def leave(visitor: Visitor) -> Response:
    visitor.site.gate.end_session(visitor.session)
    response = go_to("/")
    response.delete_cookie(COOKIE)
    return response


def _start_session(request: Request, sign_in: SignIn) -> Response:
    gate, response = Site.of(request).gate, go_to("/")
    response.set_cookie(
        COOKIE,
        gate.start_session(sign_in),
        max_age=round(gate.session_life.total_seconds()),
        httponly=True,
        # Strict would drop it on the way in from a link on another site. Nothing but a POST changes data.
        samesite="lax",
        secure=request.scope["scheme"] == "https",
    )
    return response
