"""Every route of the page checks the session, and every form where it came from, before it runs.

A browser sends a cookie to every port of a host. So a session lives under a path that nobody can guess,
its cookie is sent to that path alone, and its token is the two together.
"""

import hmac
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from memline import ChangedError, Excerpt, InvalidInputError, Memline, Memory, NotFoundError, Source
from memline.client.gate import SignIn
from memline.server.page import addresses
from memline.server.page.addresses import ActionResult
from memline.server.page.display import Display
from memline.server.page.repeats import Repeats
from memline.server.request import SMALL_BODY_BYTES, client_of, limited

COOKIE = "memline_page"

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

_repeats = Repeats()


@dataclass(frozen=True)
class Guest:
    memline: Memline
    sign_in: SignIn
    root: str
    session: str

    @property
    def user(self) -> str:
        return self.sign_in.user

    @property
    def form_token(self) -> str:
        """Only a page of this session can know it, and the session cannot be worked out from it."""
        return hmac.new(self.session.encode(), b"form", "sha256").hexdigest()

    @cached_property
    def display(self) -> Display:
        projects = [each.name for each in self.memline.projects(user=self.user)]
        return Display(self.memline.settings.timezone, projects)

    def find(self, memory_id: str) -> Memory | None:
        """For an id from an address, which may be mistyped or since forgotten."""
        with suppress(NotFoundError, InvalidInputError):
            return self.memline.get(memory_id, user=self.user)
        return None

    def titles_of(self, quotes: Iterable[Source | Excerpt]) -> dict[str, str]:
        """For each of their conversations that history has: its title, or else what was asked in it."""
        titles = {}
        cited = {each.conversation_id: each.message_id for each in quotes if each.conversation_id}
        for name, message_id in cited.items():
            with suppress(NotFoundError, InvalidInputError):
                kept = self.memline.conversation(name, user=self.user, around=message_id, before=0, after=0)
                titles[kept.conversation_id] = kept.title or kept.handoff.asked
        return titles

    def url(self, path: str, **query: object) -> str:
        return self.root + addresses.address(path, **query)

    def return_to(self, back: str, outcome: ActionResult) -> Response:
        return addresses.go_to(self.root + addresses.with_outcome(back, outcome))


async def _visitor(request: Request) -> Guest:
    visitor: Guest = request.state.visitor
    return visitor


Visitor = Annotated[Guest, Depends(_visitor)]


def root_of(place: str) -> str:
    return f"/s/{place}"


def page_router(*, signed_in: bool = True) -> APIRouter:
    if signed_in:
        return APIRouter(prefix=root_of("{place}"), route_class=_SignedInRoute, include_in_schema=False)
    return APIRouter(route_class=_OpenRoute, include_in_schema=False)


class _OpenRoute(APIRoute):
    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            if request.method == "POST" and _is_from_elsewhere(request):
                raise HTTPException(403, "this form was sent from another site")
            return await self.serve(limited(request, SMALL_BODY_BYTES), handle)

        return checked

    async def serve(self, request: Request, handle: Handler) -> Response:
        return await handle(request)


class _SignedInRoute(_OpenRoute):
    async def serve(self, request: Request, handle: Handler) -> Response:
        visitor = await _admit(request)
        if request.method != "POST":
            return await handle(request)
        body, form = await request.body(), await request.form(max_files=0)
        sent = str(form.get("form_token", "")).encode(errors="replace")
        if not hmac.compare_digest(sent, visitor.form_token.encode()):
            raise HTTPException(403, "this form is not from your session; reload its page and try again")
        back = request.state.back = addresses.within_the_page(str(form.get("back", "")))

        async def act() -> Response:
            try:
                return await handle(request)
            except ChangedError:
                return visitor.return_to(back, ActionResult(done="stale"))
            except NotFoundError:
                return visitor.return_to(back, ActionResult(done="gone"))

        return await (_repeats.once(request.url.path.encode() + body, act) if "drawn" in form else act())


async def _admit(request: Request) -> Guest:
    memline, place = client_of(request), request.path_params["place"]
    session = f"{place}/{request.cookies.get(COOKIE, '')}"
    if (sign_in := await run_in_threadpool(memline.admin.gate.session, session)) is None:
        by_link = "used" in request.query_params
        raise HTTPException(
            401, "that link has been used or has expired" if by_link else "your session has ended"
        )
    visitor = request.state.visitor = Guest(memline, sign_in, root_of(place), session)
    request.state.key_id = sign_in.key_id
    return visitor


def _is_from_elsewhere(request: Request) -> bool:
    """Another port of this host counts as elsewhere."""
    if fetched_from := request.headers.get("sec-fetch-site"):
        return fetched_from not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
