"""Every route of the page checks the session, and every form where it came from, before it runs."""

import hmac
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from memline import Memline
from memline.server.bodies import SMALL_BODY_BYTES, limited
from memline.server.site import Site

COOKIE = "memline_session"


@dataclass(frozen=True, slots=True)
class _Visitor:
    site: Site
    user: str
    operator: bool
    session: str

    @property
    def memline(self) -> Memline:
        return self.site.memline

    @property
    def form_token(self) -> str:
        """Only a page of this session can know it, and the session cannot be worked out from it."""
        return hmac.new(self.session.encode(), b"form", "sha256").hexdigest()


async def _visitor(request: Request) -> _Visitor:
    visitor: _Visitor = request.state.visitor
    return visitor


Visitor = Annotated[_Visitor, Depends(_visitor)]


def page_router(*, signed_in: bool = True) -> APIRouter:
    return APIRouter(route_class=_SignedInRoute if signed_in else _OpenRoute, include_in_schema=False)


class _OpenRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            if request.method == "POST" and _is_from_elsewhere(request):
                raise HTTPException(403, "this form was sent from another site")
            request = limited(request, SMALL_BODY_BYTES)
            await self.admit(request)
            return await handle(request)

        return checked

    async def admit(self, request: Request) -> None:
        pass


class _SignedInRoute(_OpenRoute):
    async def admit(self, request: Request) -> None:
        site, session = Site.of(request), request.cookies.get(COOKIE, "")
        sign_in = await run_in_threadpool(site.gate.session, session) if session else None
        if sign_in is None:
            raise HTTPException(401, "your session has ended" if session else "")
        visitor = _Visitor(site, sign_in.user, sign_in.operator, session)
        request.state.visitor, request.state.key_id = visitor, sign_in.key_id
        if request.method == "POST":
            sent = str((await request.form(max_files=0)).get("form_token", ""))
            if not hmac.compare_digest(sent.encode(errors="replace"), visitor.form_token.encode()):
                raise HTTPException(403, "this form is not from your session; reload its page and try again")


def _is_from_elsewhere(request: Request) -> bool:
    """Another port of this host counts as elsewhere, although the browser sends it the cookie."""
    if fetched_from := request.headers.get("sec-fetch-site"):
        return fetched_from not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
