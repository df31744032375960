"""What every form shares: where it came from, and how far the memories' histories had come before it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Form, Request, Response

from memline import Memline
from memline.server.page.addresses import ActionResult
from memline.server.page.visitor import Guest, Visitor

MOST_CHOSEN = 100
# So many rows of a list are seen without scrolling.
_IN_VIEW = 3

Field = Annotated[str, Form()]
Version = Annotated[list[str], Form(min_length=1)]
"""Of each memory as the form showed it."""
Chosen = Annotated[list[str], Form(default_factory=list, max_length=MOST_CHOSEN)]


@dataclass(frozen=True, slots=True)
class Underway:
    visitor: Guest
    memline: Memline
    user: str
    back: str
    since: int

    def done(self, kind: str, ids: Iterable[str] = (), **more: Any) -> Response:
        """Return to where the person was, and say what happened."""
        outcome = ActionResult(
            done=kind, ids=list(ids), since=self.since, until=_last_change(self.visitor), **more
        )
        return self.visitor.return_to(self.back, outcome)


def _last_change(visitor: Guest) -> int:
    return next((each.number for each in visitor.memline.changes(user=visitor.user, limit=1)), 0)


async def _back(request: Request) -> str:
    """From a list, it is the row of the first memory that was ticked, whatever then stands there."""
    form = await request.form()
    rows, chosen = str(form.get("rows", "")).split(), form.getlist("chosen")
    row = next((number for number, each in enumerate(rows, 1) if each in chosen), 0)
    return f"{request.state.back}#n{row}" if row > _IN_VIEW else str(request.state.back)


def _begin(visitor: Visitor, back: Annotated[str, Depends(_back)]) -> Underway:
    return Underway(visitor, visitor.memline, visitor.user, back, _last_change(visitor))


Action = Annotated[Underway, Depends(_begin)]
