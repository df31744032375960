"""Filling in templates. Jinja escapes every value, and no template marks one as safe."""

import re
import secrets
from http import HTTPStatus
from typing import Any

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from memline.server.page import addresses, notices, prose
from memline.server.page.visitor import Guest
from memline.server.refusals import Refusal
from memline.text.numbers import counted
from memline.text.words import clip, storable

_COMMAND_LINE_ADVICE = re.compile(r"; [^;]*`memline .*", re.DOTALL)
_TITLES = {404: "That is not here", 422: "That did not work", 503: "Try again in a moment"}


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:].rstrip(".") + "."


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("memline.server.page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"address": addresses.address, "stretches": prose.stretches}
_templates.filters |= {
    "number": "{:,}".format,
    "counted": counted,
    "clip": clip,
    "sentence": _sentence,
    "problem": lambda text: _sentence(_COMMAND_LINE_ADVICE.sub("", text)),
}


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> Response:
    visitor: Guest = request.state.visitor
    framed = {
        "notice": notices.notice(visitor, addresses.ActionResult.of(request)),
        "to_review": visitor.memline.review_count(user=visitor.user),
        "zone": visitor.display.zone(visitor.memline.admin.now()),
        "display": visitor.display,
    }
    return _filled(request, template, status, framed | values)


def sign_in_form(request: Request, status: int, problem: str = "", user: str = "") -> Response:
    return _filled(request, "sign_in", status, {"problem": problem, "user": user})


def refused(request: Request, refusal: Refusal) -> Response:
    """It reads nothing from the store, which may be what went wrong."""
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        response = sign_in_form(request, refusal.status, refusal.detail)
    else:
        mistyped = request.method == "GET" and refusal.status == HTTPStatus.UNPROCESSABLE_ENTITY
        values = {
            "title": _TITLES.get(refusal.status, HTTPStatus(refusal.status).phrase.capitalize()),
            "problem": "part of this address is mistyped" if mistyped else refusal.detail,
            "back": getattr(request.state, "back", "/"),
        }
        response = _filled(request, "refused", refusal.status, values)
    response.headers.update(refusal.headers)
    return response


def _filled(request: Request, template: str, status: int, values: dict[str, Any]) -> Response:
    visitor: Guest | None = getattr(request.state, "visitor", None)
    frame = {
        "visitor": visitor,
        "url": visitor.url if visitor else addresses.address,
        "here": addresses.here(request, visitor.root if visitor else ""),
        # Tells a form that was sent twice from the same form on a page that was drawn again.
        "drawn": secrets.token_hex(8),
        "notice": None,
        "to_review": 0,
        "zone": None,
        "query": "",
    }
    return HTMLResponse(storable(_templates.get_template(f"{template}.html").render(frame | values)), status)
