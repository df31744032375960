"""How the pipeline stands for one user, with charts and failed events."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Literal

from fastapi import Form, Request, Response

from memline import ChangedError, InvalidInputError
from memline.monitoring import trends
from memline.server.page import charts
from memline.server.page.action import Action
from memline.server.page.render import render
from memline.server.page.visitor import Visitor, page_router

router = page_router()

_FAILURES_SHOWN = 50


@dataclass(frozen=True, slots=True)
class Span:
    name: str
    unit: str
    step: timedelta
    steps: int
    label: str


_SPANS = {
    "day": Span("24 hours", "hour", timedelta(hours=1), 24, "{0:%H:%M}"),
    "month": Span("30 days", "day", timedelta(days=1), 30, "{0.day} {0:%b}"),
    "year": Span("52 weeks", "week", timedelta(weeks=1), 52, "{0.day} {0:%b} ’{0:%y}"),
}


@router.get("/activity")
def activity(request: Request, visitor: Visitor, span: Literal["day", "month", "year"] = "month") -> Response:
    report = visitor.memline.status(user=visitor.user)
    return render(
        request,
        "activity",
        report=report,
        spent_today=charts.dollars(report.spend_today.cost),
        failures=visitor.memline.events(user=visitor.user, state="failed", limit=_FAILURES_SHOWN),
        charts=_charts(visitor, _SPANS[span]),
        spans=_SPANS,
        span=span,
    )


@router.post("/activity/retry")
def try_again(action: Action, event_id: Annotated[int | None, Form()] = None) -> Response:
    try:
        requeued = action.memline.retry(None if event_id is None else [event_id], user=action.user)
    except InvalidInputError:
        raise ChangedError("it has been retried already") from None
    action.memline.admin.background.wake()
    return action.done("retried" if requeued else "unchanged", count=requeued)


@router.post("/activity/dismiss")
def dismiss(action: Action, event_id: Annotated[int | None, Form()] = None) -> Response:
    dismissed = action.memline.dismiss(None if event_id is None else [event_id], user=action.user)
    return action.done("dismissed" if dismissed else "unchanged", count=dismissed)


def _charts(visitor: Visitor, span: Span) -> list[charts.Chart]:
    memline = visitor.memline
    edges = trends.edges_until(visitor.display.local(memline.admin.now()), span.step, span.steps)
    labels = [span.label.format(start) for start in edges[:-1]]
    active, retired, waiting, spend = memline.admin.trends(visitor.user, edges)
    memories = {"Current today": active, "No longer current": retired}
    backlog = {"Events": waiting}
    kept = timedelta(days=memline.settings.ledger_days)
    gap = (
        f". Done events are kept {memline.settings.ledger_days:g} days"
        if kept < span.step * span.steps
        else ""
    )
    drawn = [
        charts.stacked(
            "Memories", f"How many had been said by the end of each {span.unit}", labels, memories
        ),
        charts.stacked(
            "Backlog", f"The most events pending at once in each {span.unit}{gap}", labels, backlog
        ),
    ]
    # Spend is the whole store's, so it would tell a user how busy the others are.
    if visitor.sign_in.operator:
        caption = f"Calls to the model in each {span.unit}, for all users"
        drawn.append(charts.stacked("Spend", caption, labels, {"Cost": spend}, charts.dollars))
    return drawn
