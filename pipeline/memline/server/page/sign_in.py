"""Signing in, by a one-time link or with a key."""

import hashlib
import secrets

from fastapi import Request, Response

from memline import InvalidInputError
from memline.client.gate import SignIn
from memline.domain.events import as_id
from memline.server.page.action import Field
from memline.server.page.addresses import go_to
from memline.server.page.render import sign_in_form
from memline.server.page.visitor import COOKIE, Visitor, page_router, root_of
from memline.server.request import client_of

router = page_router(signed_in=False)
leaving = page_router()

_PLACE_BYTES = 12


@router.get("/")
def front_door(request: Request) -> Response:
    return sign_in_form(request, 401)


@router.get("/enter")
def enter_by_link(request: Request, token: str = "") -> Response:
    # The link decides the path, so that the browser which used it finds its session again.
    place = hashlib.blake2s(token.encode(errors="replace"), digest_size=_PLACE_BYTES).hexdigest()
    if sign_in := client_of(request).admin.gate.take_link(token):
        return _start_session(request, sign_in, place)
    return go_to(f"{root_of(place)}/?used=1")


@router.post("/enter")
def enter_with_key(request: Request, key: Field = "", user: Field = "") -> Response:
    memline, user = client_of(request), user.strip()
    if (found := memline.admin.gate.key(key.strip())) is None:
        return sign_in_form(request, 401, "that key is unknown or revoked", user)
    try:
        owner = as_id("user", user) if user else found.user or memline.settings.user
    except InvalidInputError as error:
        return sign_in_form(request, 422, str(error), user)
    if found.user not in (None, owner):
        return sign_in_form(
            request, 403, "that key belongs to another user; leave User empty to use it", user
        )
    sign_in = SignIn(found.id, owner, operator=found.user is None)
    return _start_session(request, sign_in, secrets.token_hex(_PLACE_BYTES))


@leaving.post("/leave")
def leave(visitor: Visitor) -> Response:
    visitor.memline.admin.gate.end_sessions(visitor.sign_in)
    response = go_to("/")
    response.delete_cookie(COOKIE, path=f"{visitor.root}/")
    return response


def _start_session(request: Request, sign_in: SignIn, place: str) -> Response:
    gate, home = client_of(request).admin.gate, f"{root_of(place)}/"
    response = go_to(home)
    response.set_cookie(
        COOKIE,
        gate.start_session(sign_in, f"{place}/").partition("/")[2],
        max_age=round(gate.session_life.total_seconds()),
        path=home,
        httponly=True,
        # Strict would drop it on the way in from a link on another site. Nothing but a POST changes data.
        samesite="lax",
        secure=request.scope["scheme"] == "https",
    )
    return response
