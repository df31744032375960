"""Filling in templates. Jinja escapes every value, and no template marks one as safe."""

from datetime import datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import jinja2
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from memline.server.refusals import Refusal
from memline.text.clock import is_undated
from memline.text.words import storable

# A URL names a notice and cannot write one, so a link from elsewhere puts no words on the page.
_NOTICES = {
    "edited": "Saved. The earlier wording stays in the history.",
    "changed": "Saved.",
    "unchanged": "Nothing was changed.",
    "pinned": "Pinned. It will not expire or come up for review.",
    "unpinned": "Unpinned.",
    "promoted": "It is now a decision, and will not expire.",
    "restored": "Restored. It is current again.",
    "forgotten": "Forgotten for good.",
    "said-elsewhere": "Forgotten for good. This other memory still says the same.",
    "confirmed": "Kept.",
    "merged": "The two are now one memory.",
    "resolved": "Settled.",
    "retried": "Queued again.",
}


def _day(moment: datetime) -> str:
    return "undated" if is_undated(moment) else f"{moment.day} {moment:%b %Y}"


def _address(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("memline.server.page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals["address"] = _address
_templates.filters |= {
    "day": _day,
    "minute": lambda moment: f"{_day(moment)}, {moment:%H:%M} UTC",
    "number": "{:,}".format,
    "sentence": lambda text: text[:1].upper() + text[1:].rstrip(".") + ".",
}


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> Response:
    html = _templates.get_template(f"{template}.html").render(
        visitor=getattr(request.state, "visitor", None),
        notice=_NOTICES.get(request.query_params.get("done", "")),
        **values,
    )
    return HTMLResponse(storable(html), status)


def go_to(path: str, *, done: str | None = None) -> Response:
    return RedirectResponse(_address(path, done=done), HTTPStatus.SEE_OTHER)


def refused(request: Request, refusal: Refusal) -> Response:
    template = "sign_in" if refusal.status == HTTPStatus.UNAUTHORIZED else "refused"
    title = HTTPStatus(refusal.status).phrase.capitalize()
    response = render(request, template, status=refusal.status, title=title, problem=refusal.detail)
    response.headers.update(refusal.headers)
    return response
