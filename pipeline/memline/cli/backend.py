"""Choosing a store's back end, by options or by asking."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from memline.cli.options import opened
from memline.cli.output import printable, remark
from memline.config.choice import (
    DEFAULT_DAILY_LIMIT,
    LOCAL,
    SERVICES,
    Choice,
    host_of,
    save_choice,
    saved_choice,
)
from memline.config.home import find_home
from memline.errors import ConfigError
from memline.integrations.environment import routes

commands = typer.Typer()

BACKEND_HELP = "`local`, or `claude`, whose key is taken from ANTHROPIC_API_KEY or asked for."
BaseUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="A gateway. By default, ANTHROPIC_BASE_URL or Anthropic's own API."),
]
DailyLimit = Annotated[
    float | None,
    typer.Option(metavar="DOLLARS", help=f"The most to spend in a day. At first, {DEFAULT_DAILY_LIMIT:g}."),
]


@commands.command()
def backend(
    name: Annotated[str | None, typer.Argument(help=BACKEND_HELP)] = None,
    base_url: BaseUrl = None,
    daily_limit: DailyLimit = None,
) -> None:
    """Show or choose the store's back end. Hooks, the MCP server and every command then use it."""
    home = find_home()
    if name or base_url or daily_limit is not None:
        earlier = saved_choice(home) or Choice()
        choice = decide(earlier, name, base_url, daily_limit)
        adopt(home, replace(choice, variables=earlier.variables | routes(os.environ)))
    with opened() as memline:
        typer.echo(printable(f"Hooks and the MCP server use {memline.status().hooks_use}."))


def decide(earlier: Choice, name: str | None, url: str | None, limit: float | None) -> Choice:
    """Only naming a service takes a key from the shell, so a key never moves to a new address unasked."""
    choice = earlier if limit is None else replace(earlier, daily_limit=limit)
    if name in SERVICES:
        key = os.environ.get(SERVICES[name].key_variable, "").strip() or _ask_for_key(name)
        kept = earlier.url if earlier.backend == name else ""
        return replace(choice, backend=name, url=url or _offered_url(name, kept), key=key)
    if name:
        choice = replace(choice, backend=name, url="", key="")
    if url or (limit is not None and not choice.remote):
        raise ConfigError("--base-url and --daily-limit are for a paid back end; name one, such as claude")
    return choice


def ask_for_backend(url: str | None, limit: float | None) -> str | None:
    """None where there is nobody to ask."""
    if not sys.stdin.isatty():
        return None
    remark("memline can read your conversations on this machine, for free, or have Claude read them.")
    question = (
        f"Send them to Claude at {host_of(url or _offered_url('claude'))}, on your API key, "
        f"for up to ${DEFAULT_DAILY_LIMIT if limit is None else limit:g} a day?"
    )
    return "claude" if typer.confirm(printable(question), default=False, err=True) else LOCAL


def adopt(home: Path, choice: Choice) -> None:
    """Work that waited on the earlier key or limit need wait no longer."""
    save_choice(home, choice)
    with opened() as memline:
        memline.resume()


def _offered_url(name: str, kept: str = "") -> str:
    service = SERVICES[name]
    return os.environ.get(service.url_variable, "").strip() or kept or service.default_url


def _ask_for_key(name: str) -> str:
    if not sys.stdin.isatty():
        raise ConfigError(f"the {name} back end needs an API key; set {SERVICES[name].key_variable}")
    return str(typer.prompt("API key", hide_input=True, err=True)).strip()
