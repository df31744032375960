"""Addresses within a session, and how one says what an action did."""

from http import HTTPStatus
from urllib.parse import parse_qsl, urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field, ValidationError

_LONGEST = 4000
_MOST_IDS = 200


class ActionResult(BaseModel):
    """It holds no memory's text, because a browser keeps addresses where forgetting cannot reach."""

    done: str
    ids: list[str] = Field(default=[], max_length=_MOST_IDS)
    since: int = Field(default=0, ge=0, lt=2**63)
    """The changes that the action made are numbered above this, and up to `until`."""
    until: int = 0
    count: int = 0
    was: list[str] = []
    """After a move, each former project, behind the places in `ids` of those that left it."""

    @staticmethod
    def of(request: Request) -> "ActionResult | None":
        query = request.query_params
        try:
            lists = {"ids": query.get("ids", "").split(), "was": query.getlist("was")}
            return ActionResult.model_validate({**query, **lists}) if "done" in query else None
        except ValidationError:
            return None


def address(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"{path}?{given}" if given else path


def here(request: Request, root: str) -> str:
    """The page's own address, without what belongs to one visit."""
    passing = {*ActionResult.model_fields, "used", "all", "edit"}
    kept = urlencode([each for each in request.query_params.multi_items() if each[0] not in passing])
    return str(request.scope["path"]).removeprefix(root) + (f"?{kept}" if kept else "")


def within_the_page(back: str) -> str:
    """It is put behind the session's root, so it cannot lead to another site."""
    return back if back.startswith("/") and len(back) <= _LONGEST else "/"


def with_outcome(back: str, outcome: ActionResult) -> str:
    page, _, place = back.partition("#")
    path, _, query = page.partition("?")
    told = outcome.model_dump() | {"ids": " ".join(outcome.ids)}
    kept = [each for each in parse_qsl(query) if each[0] not in told]
    pairs = urlencode([*kept, *(each for each in told.items() if each[1])], doseq=True)
    return f"{path}?{pairs}#{place}".removesuffix("#")


def go_to(url: str) -> Response:
    return RedirectResponse(url, HTTPStatus.SEE_OTHER)
