"""What every form shares: where it came from, and how far the memories' histories had come before it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Form, Request, Response

from memline import Memline
from memline.server.page.addresses import Outcome
from memline.server.page.visitor import Guest, Visitor

MOST_CHOSEN = 100

Field = Annotated[str, Form()]
Version = Annotated[list[str], Form(min_length=1)]
"""Of each memory as the form showed it."""
Chosen = Annotated[list[str], Form(default_factory=list, max_length=MOST_CHOSEN)]


@dataclass(frozen=True, slots=True)
class Underway:
    visitor: Guest
    back: str
    since: int

    @property
    def memline(self) -> Memline:
        return self.visitor.memline

    @property
    def user(self) -> str:
        return self.visitor.user

    def done(self, kind: str, ids: Iterable[str] = (), **more: Any) -> Response:
        """Return to where the person was, and say what happened."""
        outcome = Outcome(
            done=kind, ids=list(ids), since=self.since, until=_last_change(self.visitor), **more
        )
        return self.visitor.return_to(self.back, outcome)


def _last_change(visitor: Guest) -> int:
    return next((each.number for each in visitor.memline.changes(user=visitor.user, limit=1)), 0)


def _begin(request: Request, visitor: Visitor) -> Underway:
    return Underway(visitor, request.state.back, _last_change(visitor))


Action = Annotated[Underway, Depends(_begin)]
