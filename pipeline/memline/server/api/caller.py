"""Every route under /v1 checks the key, and then the size of the body, before it reads anything."""

import json
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any, NoReturn

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders

from memline import Key, Memline
from memline.domain.events import MAX_EVENT_BYTES, MAX_NESTING, Id
from memline.importers.density import MAX_EVENT_VALUES, TOO_MANY_VALUES, overflow
from memline.server.api.bodies import Body, Problem
from memline.server.refusals import invalid
from memline.server.request import SMALL_BODY_BYTES, client_of, limited

_BEARER = HTTPBearer(auto_error=False, description="A key from `memline keys create`.")
_REFUSALS = {
    401: "The key is missing, unknown or revoked.",
    403: "A user's key named another user.",
    404: "This user has no such memory or event.",
    413: "The body is too large.",
    422: "The request is invalid.",
    503: "The store or the model service is away.",
}


@dataclass(frozen=True, slots=True)
class _Caller:
    memline: Memline
    key: Key
    named_in_url: str | None

    def arguments(self, body: Body | None) -> dict[str, Any]:
        """A body's fields as the client's keyword arguments. Without one, the client's defaults hold."""
        given = body.model_dump() if body else {}
        return given | {"user": self.user(given.get("user"))}

    def user(self, named: str | None = None) -> str:
        """Whose data the request means. A service must say, or all who go unnamed would share one memory."""
        if (user := self.user_or_all(named)) is None:
            raise invalid("user", "a service key must name its user, with `?user=` or `user` in the body")
        return user

    def user_or_all(self, named: str | None = None) -> str | None:
        """None only for a service that names nobody."""
        names = {name for name in (self.key.user, self.named_in_url, named) if name is not None}
        if len(names) <= 1:
            return next(iter(names), None)
        if self.key.user is None:
            raise invalid("user", "the URL and the body name different users")
        raise HTTPException(403, "this key reaches only its own user; leave `user` out, or use a service key")


async def _caller(
    request: Request,
    user: Annotated[Id | None, Query(description="Whose data. A user's key needs no name.")] = None,
) -> _Caller:
    caller = _Caller(client_of(request), request.state.key, user)
    caller.user_or_all()
    return caller


Caller = Annotated[_Caller, Depends(_caller)]


def keyed_router() -> APIRouter:
    return APIRouter(
        prefix="/v1", route_class=_KeyedRoute, dependencies=[Depends(_BEARER)], responses=refusals(_REFUSALS)
    )


def refusals(reasons: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": reason} for status, reason in reasons.items()}


class _KeyedRoute(APIRoute):
    """FastAPI reads a body before it runs dependencies, so these checks cannot be one."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        most = MAX_EVENT_BYTES if self.name == "publish" else SMALL_BODY_BYTES
        parameters = _query_names(self.dependant)

        async def checked(request: Request) -> Response:
            given = await _BEARER(request)
            key = (
                await run_in_threadpool(client_of(request).admin.gate.key, given.credentials)
                if given
                else None
            )
            if not key:
                detail = "send a valid key as `Authorization: Bearer KEY`; `memline keys create` makes one"
                raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
            request.state.key, request.state.key_id = key, key.id
            _check_query(request, parameters)
            # No cookie opens these routes, so it is safe to take JSON from a plain `curl -d`.
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(_JsonRequest(request.scope, limited(request, most).receive))

        return checked


def _query_names(dependant: Dependant) -> set[str]:
    return {field.alias for field in dependant.query_params}.union(*map(_query_names, dependant.dependencies))


def _check_query(request: Request, known: set[str]) -> None:
    """Ignoring `?user_id=`, or one of two users, would answer for the wrong person."""
    for name in request.query_params:
        if name not in known:
            raise invalid(
                name, f"there is no such query parameter; this route takes {', '.join(sorted(known))}"
            )
    if len(set(request.query_params.getlist("user"))) > 1:
        raise invalid("user", "the URL names several users")


class _JsonRequest(Request):
    async def json(self) -> Any:
        try:
            body = await self.body()
            text = body.decode(json.detect_encoding(body), "surrogatepass")
            if overflow(text, MAX_EVENT_VALUES):
                raise HTTPException(413, TOO_MANY_VALUES)
            return json.loads(text, parse_constant=_refuse_constant)
        except RecursionError:
            reason = f"it is limited to {MAX_NESTING} levels of nesting"
        except json.JSONDecodeError as error:
            reason = f"it is not JSON at line {error.lineno}, column {error.colno}"
        except ValueError:
            reason = "it must be JSON in UTF-8, without NaN, Infinity or thousands of digits in a number"
        raise HTTPException(422, f"body: {reason}")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)
