"""`memline review`: walking through the review list at a terminal. Each answer is stored at once."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from memline.cli.forget import say_what_is_left
from memline.cli.options import Json, Project, User, opened
from memline.cli.output import complain, dim, memory_line, to_print
from memline.domain.memory import Memory, ReviewItem, ReviewReason, Status
from memline.errors import InvalidInputError, NotFoundError

if TYPE_CHECKING:
    from memline import Memline

commands = typer.Typer()

_QUESTIONS = {
    ReviewReason.RETRACTED: "You took this back, so it is not recalled. Erase it, or restore it?",
    ReviewReason.UNSURE_PAIR: "Does the newer replace the older?",
    ReviewReason.LOW_CONFIDENCE: "Is this true? It is too doubtful to be recalled.",
    ReviewReason.STALE: "Is this still true?",
}
_PAIR_ANSWERS = ("newer wins", "both true", "edit", "forget", "skip", "quit")
_RETRACTED_ANSWERS = ("forget", "restore", "skip", "quit")
_SINGLE_ANSWERS = ("keep", "edit", "forget", "skip", "quit")


@commands.command()
def review(
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most entries to show.")] = 20,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Go through unsure pairs, doubtful memories and old ones.

    Without a terminal, or with --json, it only lists them.
    """
    with opened() as memline:
        found = memline.review_list(user=user, project=project, limit=limit)
        items = to_print(found, as_json, "There is nothing to review.")
        if items and sys.stdin.isatty() and sys.stdout.isatty():
            walk(memline, found, user=user, project=project)
        else:
            for item in items:
                _show(item, project)


def _show(item: ReviewItem, project: str | None, lead: str = "") -> None:
    typer.echo(lead + _QUESTIONS[item.reason])
    labelled = [("older  ", item.other), ("newer  ", item.memory)] if item.other else [("", item.memory)]
    for label, memory in labelled:
        typer.echo(f"  {dim(label)}{memory_line(memory, within=project)}")


def walk(memline: "Memline", items: list[ReviewItem], *, user: str | None, project: str | None) -> None:
    answered = 0
    for number, listed in enumerate(items, 1):
        while item := _as_it_stands(memline, listed, user):
            _show(item, project, f"{number}/{len(items)}  ")
            answer = _choose(_answers(item), default="skip")
            if answer == "quit":
                typer.echo(f"Reviewed {answered} of {len(items)}.")
                return
            try:
                settled = answer == "skip" or _act(memline, item, answer, user)
            except (InvalidInputError, NotFoundError) as error:
                complain(str(error))
                settled = False
            typer.echo()
            if settled:
                answered += answer != "skip"
                break
    typer.echo(f"Reviewed {answered} of {len(items)}.")


def _answers(item: ReviewItem) -> tuple[str, ...]:
    if item.reason is ReviewReason.RETRACTED:
        return _RETRACTED_ANSWERS
    return _PAIR_ANSWERS if item.other else _SINGLE_ANSWERS


def _as_it_stands(memline: "Memline", item: ReviewItem, user: str | None) -> ReviewItem | None:
    """None if an earlier answer, or another process, has settled it."""
    try:
        found = [memline.get(each.id, user=user) for each in (item.memory, item.other) if each]
    except NotFoundError:
        return None
    listed_as = Status.RETRACTED if item.reason is ReviewReason.RETRACTED else Status.ACTIVE
    if any(each.status is not listed_as for each in found) or len({each.id for each in found}) < len(found):
        return None
    # An edit counts as said now, so it can turn a pair around.
    newer, *older = sorted(found, key=lambda each: each.said_at, reverse=True)
    return ReviewItem(newer, item.reason, older[0] if older else None)


def _act(memline: "Memline", item: ReviewItem, answer: str, user: str | None) -> bool:
    """False if the question is still open."""
    if item.other and answer in ("newer wins", "both true"):
        memline.resolve_pair(item.memory.id, item.other.id, replaces=answer == "newer wins", user=user)
        return True
    memory = _which(item)
    if answer == "forget":
        sure = typer.confirm("Forget it for good?")
        if sure:
            say_what_is_left(memline, memline.forget([memory.id], user=user))
        return sure
    if answer == "restore":
        memline.restore(memory.id, user=user)
        return True
    if answer == "edit":
        if not (text := typer.prompt("New text (empty to go back)", "", show_default=False).strip()):
            return False
        memory = memline.edit(memory.id, content=text, user=user)
    memline.confirm(memory.id, user=user)
    return item.other is None


def _which(item: ReviewItem) -> Memory:
    return item.other if item.other and _choose(("older", "newer")) == "older" else item.memory


def _choose(answers: tuple[str, ...], default: str | None = None) -> str:
    menu = ", ".join(f"[{answer[0]}]{answer[1:]}" for answer in answers)
    while True:
        typed = typer.prompt(menu, default, show_default=False).strip().lower()
        if chosen := next((answer for answer in answers if typed and answer.startswith(typed)), None):
            return chosen
