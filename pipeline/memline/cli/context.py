"""Commands that put memory into a prompt."""

from typing import Annotated

import typer

from memline.cli import chat
from memline.cli.chat import Budget, DoubleAnchor, StyleOption, TemplateOption
from memline.cli.options import Json, Project, Tags, Types, User, opened
from memline.cli.output import complain, print_json, printable, remark
from memline.context.result import Style

commands = typer.Typer()


@commands.command()
def context(
    query: Annotated[str | None, typer.Argument(help="The user's message. Without it, an overview.")] = None,
    budget: Budget = 800,
    style: StyleOption = Style.PLAIN,
    double_anchor: DoubleAnchor = False,
    template: TemplateOption = None,
    types: Types = None,
    tags: Tags = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="The most memories, besides pinned ones.")] = 8,
    document: Annotated[str | None, typer.Option(help="Draw on the document of this name.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Add the last conversation's hand-off.")] = False,
    profile: Annotated[bool, typer.Option(help="Include the memories that apply to every request.")] = True,
    excerpts: Annotated[bool, typer.Option("--excerpts", help="Quote history on a strong match.")] = False,
    keywords_only: Annotated[bool, typer.Option("--keywords-only", help="Load no model.")] = False,
    prompt_tokens: Annotated[
        int, typer.Option(min=0, help="The size of the rest of the request, for the 92% rule.")
    ] = 0,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Print the memory for a prompt, within a token budget.

    The block for the system prompt comes first, then any for the start of the user's message.
    """
    with opened() as memline:
        built = memline.context(
            query,
            user=user,
            project=project,
            budget=budget,
            style=style,
            double_anchor=double_anchor,
            template=template,
            types=types or (),
            tags=tags or (),
            limit=limit,
            document=document,
            resume=resume or None,
            keywords_only=keywords_only,
            profile=profile,
            excerpts=excerpts,
            prompt_tokens=prompt_tokens,
        )
    if built.skipped:
        complain(f"going on without memory: {built.skipped}")
    if as_json:
        print_json(built)
    elif built.tokens:
        for line in f"{built.system}\n\n{built.user_prefix}".strip().split("\n"):
            typer.echo(printable(line))
    elif not built.skipped:
        remark(f"Nothing relevant is remembered that fits in {budget:,} tokens.")


@commands.command()
def calibrate(as_json: Json = False) -> None:
    """Compare the token estimate with the API's counts, and correct it. Needs a key, and is free."""
    chat.require_key("counting tokens")
    with opened() as memline:
        scale = memline.admin.calibrate()
    if as_json:
        print_json(scale)
    else:
        typer.echo(
            f"Estimates for {memline.settings.chat_model} are now multiplied by "
            f"{scale.latin:g} for Latin text and {scale.cjk:g} for Chinese, Japanese and Korean."
        )
