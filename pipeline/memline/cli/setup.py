"""`memline setup`: from a fresh install to an assistant that remembers, and back."""

import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from memline.cli import backfill, history
from memline.cli.backend import BACKEND_HELP, BaseUrl, DailyLimit, adopt, decide
from memline.cli.hooks import remark_on_unseen_settings
from memline.cli.options import User, agrees, opened
from memline.cli.output import printable, remark
from memline.config.choice import LOCAL, SERVICES, Choice, saved_choice
from memline.config.home import find_home
from memline.errors import ConfigError
from memline.integrations import environment
from memline.text.numbers import counted

if TYPE_CHECKING:
    from memline.integrations.assistants.catalogue import Assistant
    from memline.integrations.assistants.settings_file import Alteration

commands = typer.Typer()

_BACKENDS = """Who should read your conversations, to pick out what is worth remembering?
  local            small models on this machine: free, and nothing is sent anywhere
  claude           Claude, on your API key: paid, up to a daily limit
  bedrock, vertex  Claude, on your cloud account
  openai           an OpenAI-compatible server, such as Ollama"""
_SUGGESTED_WORDS = 8
_SUGGESTED_CHARACTERS = 80
_EXCERPTS_SHOWN = 3


@commands.command()
def setup(
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing. The back end is the earlier choice, or local.")
    ] = False,
    only: Annotated[
        Literal["claude", "codex"] | None,
        typer.Option(help="This assistant alone, whether it is found or not."),
    ] = None,
    backend: Annotated[str | None, typer.Option(metavar="NAME", help=BACKEND_HELP)] = None,
    base_url: BaseUrl = None,
    daily_limit: DailyLimit = None,
    user: User = None,
    importing: Annotated[
        bool | None,
        typer.Option(
            "--import/--no-import",
            help="Import earlier conversations. By default you are asked; with --yes, they are imported "
            "if the back end is local.",
            show_default=False,
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take memline out again. Memories stay.")] = False,
) -> None:
    """Give Claude Code and Codex a memory, in every project.

    It adds memline's hooks and MCP server to their settings, and offers to import your earlier
    conversations. It shows what it will change first, and is safe to run again.
    """
    from memline.integrations.assistants.invocation import Invocation

    home, assistants = find_home(), _find(only)
    if undo:
        _undo(home, assistants, yes=yes, dry_run=dry_run)
        return
    installed = (each.installed_user() for each in assistants)
    user = user or os.environ.get("MEMLINE_USER") or next(filter(None, installed), None)
    with opened() as memline:
        owner = memline.admin.user_id(user)
    alterations = [a for each in assistants for a in each.adding(Invocation(home, user)) if a.is_needed()]
    earlier = saved_choice(home)
    if backend or earlier or yes or dry_run or not sys.stdin.isatty():
        choice = decide(earlier or Choice(), backend, base_url, daily_limit)
    else:
        choice = _ask_for_choice(base_url, daily_limit)
    choice = replace(choice, variables=environment.routes(os.environ))
    plan = [f"add {each.subject} to {each.file}" for each in alterations]
    if choice != earlier:
        plan += _choosing(choice, earlier or Choice())
    if alterations:
        plan.append(f"keep its memory in {home}" + (f", as the user {user}" if user else ""))
    if not _agreed(plan, yes=yes, dry_run=dry_run):
        return
    if choice != earlier:
        adopt(home, choice)
    _install(home, assistants, alterations, owner)
    try:
        _import(assistants, user, importing, yes=yes, remote=choice.remote)
    except typer.Exit:
        _finish(home, assistants, user, yes=yes)
        raise
    _finish(home, assistants, user, yes=yes)


def _find(only: str | None) -> "list[Assistant]":
    from memline.integrations.assistants.catalogue import claude_code, codex

    found = [each for each in (claude_code(), codex()) if (each.program == only if only else each.is_here)]
    if not found:
        raise ConfigError("neither Claude Code nor Codex was found; install one, or name it with --only")
    if not only:
        remark(f"Found {' and '.join(each.name for each in found)}.")
    return found


def _ask_for_choice(url: str | None, limit: float | None) -> Choice:
    typer.echo(_BACKENDS, err=True)
    while (name := typer.prompt("Back end", default=LOCAL, err=True).lower()) not in (LOCAL, *SERVICES):
        remark("Type one of the names on the left.")
    if name == LOCAL:
        return Choice()
    if not SERVICES[name].any_model:
        return decide(Choice(), name, url, limit)
    url = url or typer.prompt("The server's address", default="http://localhost:11434/v1", err=True)
    model = typer.prompt("The model's name", err=True)
    price_in, price_out = (
        typer.prompt(f"US dollars for a million tokens {way} (0 if it is free)", type=float, err=True)
        for way in ("in", "out")
    )
    return decide(Choice(), name, url, limit, model, (price_in, price_out))


def _choosing(choice: Choice, earlier: Choice) -> Iterator[str]:
    yield f"have your conversations read by {choice.describe()}"
    if taken := sorted(
        name for name, value in choice.variables.items() if earlier.variables.get(name) != value
    ):
        yield f"use this shell's {', '.join(taken)}"
    if dropped := sorted(earlier.variables.keys() - choice.variables.keys()):
        yield f"stop using {', '.join(dropped)}, which this shell does not set"


def _agreed(plan: list[str], *, yes: bool, dry_run: bool) -> bool:
    typer.echo(f"memline {'would' if dry_run else 'will'}:" if plan else "There is nothing to change.")
    for step in plan:
        typer.echo(f"  {printable(step)}")
    if dry_run or yes or not plan:
        return not dry_run
    if not agrees("Go ahead?", default=True, unasked="nothing was changed; add --yes"):
        remark("Nothing was changed.")
        raise typer.Exit(1)
    return True


def _install(home: Path, assistants: "list[Assistant]", alterations: "list[Alteration]", owner: str) -> None:
    with opened() as memline:
        # A store that cannot be opened is found out here, and not by every prompt.
        memline.admin.migrate()
        for alteration in alterations:
            alteration.make()
        for assistant in assistants:
            assistant.watch(home, owner)
        remark("Preparing the local models, which are downloaded the first time.")
        for _ in memline.admin.prepare():
            pass


def _import(
    assistants: "list[Assistant]", user: str | None, wanted: bool | None, *, yes: bool, remote: bool
) -> None:
    counts = {
        folder: len(list(folder.rglob("*.jsonl"))) for each in assistants for folder in each.transcripts
    }
    if not (folders := [folder for folder, count in counts.items() if count]):
        return
    found = f"{counted(sum(counts.values()), 'transcript')} in {' and '.join(map(str, folders))}"
    if wanted is None and not yes and sys.stdin.isatty():
        wanted = typer.confirm(printable(f"Import {found}?"), default=True, err=True)
    if wanted or (wanted is None and yes and not remote):
        remark(f"Importing {found}.")
        backfill.backfill(folders, user=user, yes=yes)
    else:
        remark("Earlier conversations were not imported. `memline setup --import` does that.")


def _finish(home: Path, assistants: "list[Assistant]", user: str | None, *, yes: bool) -> None:
    if query := _first_query(user):
        if not yes and sys.stdin.isatty():
            query = typer.prompt("\nSearch your history for", default=query, err=True)
        typer.echo(f"\n$ memline search {printable(shlex.quote(query))}")
        history.search(query, limit=_EXCERPTS_SHOWN, user=user)
    for assistant in assistants:
        remark(assistant.next_step)
        for obstacle in assistant.obstacles():
            remark(obstacle)
    remark_on_unseen_settings(home)
    remark("`memline status` shows what is kept, and `memline setup --undo` takes memline out.")


def _first_query(user: str | None) -> str:
    """The opening words of what the person last asked for."""
    with opened() as memline:
        for kept in memline.conversations(user=user, limit=1):
            messages = memline.conversation(kept.conversation_id, user=user).messages
            said = kept.title or next((each.text for each in messages if each.role == "user"), "")
            return printable(" ".join(said.split()[:_SUGGESTED_WORDS])[:_SUGGESTED_CHARACTERS])
    return ""


def _undo(home: Path, assistants: "list[Assistant]", *, yes: bool, dry_run: bool) -> None:
    alterations = [a for each in assistants for a in each.removing() if a.is_needed()]
    plan = [f"take {each.subject} out of {each.file}" for each in alterations]
    if not (_agreed(plan, yes=yes, dry_run=dry_run) and alterations):
        return
    for alteration in alterations:
        alteration.make()
    for assistant in assistants:
        assistant.stop_watching(home)
    remark(f"Restart any open conversations. Your memories stay in {home}; `memline forget` erases them.")
