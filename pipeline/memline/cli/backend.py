"""Choosing a store's back end, by options or by asking."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memline.cli import run_summary
from memline.cli.options import Json, Yes, agrees, opened
from memline.cli.output import print_fields, print_json, printable, remark
from memline.config.choice import (
    CLAUDE,
    DEFAULT_DAILY_LIMIT,
    LOCAL,
    SERVICES,
    Choice,
    host_of,
    offered_choice,
    region_of,
    save_choice,
    saved_choice,
)
from memline.config.home import find_home
from memline.errors import ConfigError
from memline.integrations.environment import routes

if TYPE_CHECKING:
    from memline.backends.llm.costs import Estimate

commands = typer.Typer()

BACKEND_HELP = "`local`, `claude`, `bedrock`, `vertex` or `openai`. The key is taken from this shell."
BaseUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The address of an OpenAI-compatible server, or of a gateway."),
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
    model: Annotated[str | None, typer.Option(metavar="NAME", help="For `openai`: the model.")] = None,
    price: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="IN OUT", help="For `openai`: US dollars for a million tokens in and out."),
    ] = None,
) -> None:
    """Show or choose the store's back end. Hooks, the MCP server and every command then use it."""
    home = find_home()
    if (model or price) and not (name in SERVICES and SERVICES[name].any_model):
        raise ConfigError("--model and --price go with `memline backend openai`")
    if name or base_url or daily_limit is not None:
        earlier = saved_choice(home) or Choice()
        choice = decide(earlier, name, base_url, daily_limit, model, price)
        adopt(home, replace(choice, variables=earlier.variables | routes(os.environ)))
    with opened() as memline:
        typer.echo(printable(f"Hooks and the MCP server use {memline.status().hooks_use}."))


@commands.command()
def evaluate(
    mistakes: Annotated[bool, typer.Option("--mistakes", help="List what it got wrong.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Score the back end on a small labelled set, and show what that cost. It asks before it spends."""

    def confirm(estimate: "Estimate") -> bool:
        remark(f"Estimate: {run_summary.describe(estimate)}. Only memline's own examples are sent.")
        return yes or agrees("Go on?", unasked="nothing was sent; add --yes")

    with opened() as memline:
        scores = memline.admin.evaluate(confirm)
    if scores is None:
        raise typer.Exit(1)
    if as_json:
        print_json(scores)
        return
    price = "price not known" if scores.cost is None else run_summary.dollars(scores.cost)
    tokens = f" ({scores.input_tokens:,} tokens in, {scores.output_tokens:,} out)"
    print_fields(
        [
            ("Back end", scores.backend),
            ("Found", f"{scores.found} of {scores.wanted} memories"),
            ("Unwanted", f"{scores.unwanted} of the {scores.kept} that it kept"),
            ("Judged right", f"{scores.judged_right} of {scores.pairs} pairs"),
            ("Wrongly hidden", f"{scores.hidden} by a merge or replacement"),
            ("Unusable answers", scores.unusable_answers),
            ("Cost", price + (tokens if scores.input_tokens else "")),
            ("Time", f"{scores.seconds:.0f} s"),
            *(("Mistake", each) for each in scores.mistakes if mistakes),
        ]
    )


def decide(
    earlier: Choice,
    name: str | None,
    url: str | None,
    limit: float | None,
    model: str | None = None,
    price: tuple[float, float] | None = None,
) -> Choice:
    """Only naming a service takes a key from the shell, so a key never moves to a new address unasked."""
    choice = earlier if limit is None else replace(earlier, daily_limit=limit)
    terms: dict[str, Any] = {"daily_limit": choice.daily_limit, "variables": choice.variables}
    if name in SERVICES:
        kept = earlier if earlier.backend == name else Choice()
        named = _server(kept, url, model, price) if SERVICES[name].any_model else _account(name, kept, url)
        return replace(named, **terms)
    if name:
        choice = Choice(backend=name, **terms)
    if url or (limit is not None and not choice.remote):
        raise ConfigError("--base-url and --daily-limit are for a paid back end; name one, such as claude")
    return choice


def ask_for_backend(url: str | None, limit: float | None) -> str | None:
    """None where there is nobody to ask."""
    if not sys.stdin.isatty():
        return None
    remark("memline can read your conversations on this machine, for free, or have Claude read them.")
    question = (
        f"Send them to Claude at {host_of(url or _offered_url(CLAUDE))}, on your API key, "
        f"for up to ${DEFAULT_DAILY_LIMIT if limit is None else limit:g} a day?"
    )
    return CLAUDE if typer.confirm(printable(question), default=False, err=True) else LOCAL


def adopt(home: Path, choice: Choice) -> None:
    """Work that waited on the earlier key or limit need wait no longer."""
    save_choice(home, choice)
    with opened() as memline:
        memline.resume()


def _account(name: str, kept: Choice, url: str | None) -> Choice:
    """A choice says who pays, so it is not left to the credentials that a later shell happens to hold."""
    service, shell = SERVICES[name], dict(os.environ)
    if not service.cloud_url:
        url = url or _offered_url(name, kept.url)
        if not service.has_payer(shell) and sys.stdin.isatty():
            shell[service.key_variable] = typer.prompt("API key", hide_input=True, err=True)
    choice = offered_choice(name, shell, url or "")
    region_of(name, choice.account)
    if not service.has_payer(shell):
        raise ConfigError(service.without_payer)
    return choice


def _server(kept: Choice, url: str | None, model: str | None, price: tuple[float, float] | None) -> Choice:
    """Options go before settings. The earlier key and price stay only while they are for the same thing."""
    from memline.config.settings import load_settings

    offered = load_settings()
    url = url or offered.openai_base_url or kept.url
    kept = kept if kept.url == url else Choice()
    model = model or offered.openai_model or kept.model
    known_price = offered.openai_price or (kept.price if kept.model == model else None)
    choice = load_settings(
        openai_base_url=url,
        openai_model=model,
        openai_api_key=offered.openai_api_key or kept.key,
        openai_price={"input": price[0], "output": price[1]} if price else known_price,
    ).openai_choice()
    if choice.price is None:
        raise ConfigError(
            "the daily limit needs the model's price; add --price IN OUT, in US dollars for a million "
            "tokens, or --price 0 0 if it is free"
        )
    return choice


def _offered_url(name: str, kept: str = "") -> str:
    service = SERVICES[name]
    return os.environ.get(service.url_variable, "").strip() or kept or service.default_url
