"""`memline chat`, and the options that it shares with `memline context`."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memline.cli.options import Project, User, opened
from memline.cli.output import complain, memory_line, remark
from memline.config.choice import CLAUDE, SERVICES
from memline.context.result import Style
from memline.errors import ConfigError, MemlineError
from memline.text.numbers import counted

if TYPE_CHECKING:
    from memline.chat.loop import Chat, ChatReply

commands = typer.Typer()

Budget = Annotated[int, typer.Option(min=0, max=10_000_000, help="The most tokens that memory may take.")]
StyleOption = Annotated[Style, typer.Option(help="`marked` adds rules, and a marker to cite each memory by.")]
DoubleAnchor = Annotated[
    bool, typer.Option("--double-anchor", help="Repeat pinned memories before the user's message.")
]
TemplateOption = Annotated[
    str | None, typer.Option(help="`support`, `coding`, one of your own, or `auto` to pick by the question.")
]

# A terminal would obey these. Line breaks and tabs are part of a reply.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LEAVING = "Ctrl-D or /exit ends the chat."
_ENDINGS = {
    "max_tokens": "the reply was cut off; raise MEMLINE_CHAT_MAX_TOKENS",
    "model_context_window_exceeded": "this chat has filled the model's context window; start another",
    "refusal": "Claude declined to answer",
    "tool_use": "Claude kept searching and gave no answer",
}


@commands.command()
def chat(
    message: Annotated[str | None, typer.Argument(help="Send only this message, then exit.")] = None,
    system: Annotated[str, typer.Option(help="Your own system prompt. Memory follows it.")] = "",
    model: Annotated[str | None, typer.Option(help="By default, MEMLINE_CHAT_MODEL.")] = None,
    fallback_model: Annotated[
        str | None, typer.Option(help="By default, MEMLINE_CHAT_FALLBACK_MODEL.")
    ] = None,
    budget: Budget = 800,
    style: StyleOption = Style.PLAIN,
    double_anchor: DoubleAnchor = False,
    template: TemplateOption = None,
    user: User = None,
    project: Project = None,
) -> None:
    """Talk to Claude, with memory.

    Each line is a message, and each exchange is remembered. Ctrl-C stops a reply.
    Ctrl-D or /exit ends the chat.
    """
    require_key("chat")
    models: dict[str, Any] = {"chat_model": model, "chat_fallback_model": fallback_model}
    interactive = message is None and sys.stdin.isatty()
    failures = 0
    with opened(logging=True, **{name: value for name, value in models.items() if value}) as memline:
        with memline.chat(
            user=user,
            project=project,
            system=system,
            budget=budget,
            style=style,
            double_anchor=double_anchor,
            template=template,
        ) as conversation:
            if interactive:
                remark(f"Talking to {memline.settings.chat_model}. {_LEAVING}")
            for text in _typed(interactive) if message is None else [message]:
                failures += not _exchange(conversation, text, project, interactive)
            if interactive and conversation.messages:
                remark("Remembering this chat…")
        unfinished = [] if memline.settings.broker_url else conversation.unfinished()
    if unfinished:
        complain(
            f"{counted(len(unfinished), 'exchange')} stored but not yet remembered "
            f"({unfinished[0].error or 'still waiting'}); see `memline status`"
        )
    if failures and not interactive:
        raise typer.Exit(1)


def require_key(purpose: str) -> None:
    if not SERVICES[CLAUDE].has_payer(os.environ):
        raise ConfigError(
            f"{purpose} needs an API key: create one in the Claude Console and run "
            "`export ANTHROPIC_API_KEY=...`. `memline context` works without one"
        )


def _typed(interactive: bool) -> Iterator[str]:
    if interactive:
        with suppress(ImportError):
            import readline  # noqa: F401 - gives `input` editing and history
    while True:
        try:
            line = input("\n> " if interactive else "").strip()
        except EOFError:
            if interactive:
                typer.echo(err=True)  # Leaves the prompt's line.
            return
        except KeyboardInterrupt:
            if not interactive:
                raise
            # As in a shell. A second press that was meant for a reply must not end the chat.
            typer.echo(err=True)
            remark(_LEAVING)
            continue
        except UnicodeDecodeError:
            raise MemlineError("the input is not UTF-8 text; save it as UTF-8") from None
        if line in ("/exit", "/quit"):
            return
        if line:
            yield line


def _exchange(conversation: "Chat", text: str, project: str | None, interactive: bool) -> bool:
    mid_line = False

    def show(piece: str) -> None:
        nonlocal mid_line
        mid_line = not piece.endswith("\n")
        typer.echo(_CONTROLS.sub("", piece), nl=False)

    def end_line(note: str | None = None) -> None:
        if mid_line:
            show("\n")
        if note:
            complain(note)

    try:
        reply = conversation.send(text, on_text=show, on_fallback=end_line)
    except MemlineError as error:
        end_line(str(error))
        return False
    except KeyboardInterrupt:
        if not interactive:
            raise
        end_line("stopped; that message is not part of the chat")
        return False
    end_line(_ENDINGS.get(reply.stop_reason))
    _footnotes(reply, project)
    return True


def _footnotes(reply: "ChatReply", project: str | None) -> None:
    if reply.context.skipped:
        complain(f"answered without memory: {reply.context.skipped}")
    if reply.left_out:
        remark(f"This chat is long, so Claude no longer sees its first {counted(reply.left_out, 'message')}.")
    for memory in reply.cited:
        typer.echo(memory_line(memory, within=project), err=True)
