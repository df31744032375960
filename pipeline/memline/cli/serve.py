"""Commands for the HTTP server and its keys."""

import threading
from typing import Annotated

import typer

from memline.cli.options import Json, User, opened
from memline.cli.output import dim, printable, remark, to_print

commands = typer.Typer()
keys = typer.Typer(help="Create, list and revoke keys to the server.", no_args_is_help=True)
commands.add_typer(keys, name="keys")


@commands.command()
def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. By default, MEMLINE_LISTEN_HOST.")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The port, or 0 for any. By default, MEMLINE_LISTEN_PORT."),
    ] = None,
) -> None:
    """Serve the HTTP API and the review page. Without a broker, it also does the work."""
    from memline.server import launch

    with opened() as memline:
        settings = memline.settings
        port = settings.listen_port if port is None else port
        launch.serve(memline, launch.listen(host or settings.listen_host, port))


@commands.command("open")
def open_page(
    user: User = None,
    browser: Annotated[bool, typer.Option(help="Open the link in a browser, or only print it.")] = True,
) -> None:
    """Open the review page, signed in. If no server is running, this serves it until Ctrl-C."""
    import webbrowser

    from memline.server import announcement

    def show(link: str) -> None:
        typer.echo(link)
        remark("This link signs you in once, within five minutes.")
        if browser:
            # A browser that runs in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=(link,)).start()

    with opened() as memline:
        settings, user = memline.settings, memline.admin.user_id(user)
        if link := announcement.ask_for_link(settings.home, user):
            show(link)
            return

        from memline.server import launch

        listener = launch.listen("127.0.0.1", settings.listen_port, or_any=True)
        remark("No server was running, so this command serves the page. Ctrl-C stops it.")
        launch.serve(memline, listener, sign_in=(user, show))


@keys.command()
def create(
    user: Annotated[str | None, typer.Option("--user", help="The one user whom the key reaches.")] = None,
    service: Annotated[bool, typer.Option("--service", help="Make a key that may name any user.")] = False,
    name: Annotated[str | None, typer.Option(help="A note on what it is for.")] = None,
) -> None:
    """Print a new key. It is shown only this once."""
    if service == (user is not None):
        raise typer.BadParameter("give either --user USER or --service")
    with opened() as memline:
        typer.echo(memline.create_key(user=user, service=service, name=name))


@keys.command("list")
def list_keys(
    user: Annotated[str | None, typer.Option("--user", help="Only this user's keys.")] = None,
    as_json: Json = False,
) -> None:
    """List keys, without their secrets."""
    with opened() as memline:
        found = memline.keys(user=user)
    for key in to_print(found, as_json, "No keys. `memline keys create --user USER` makes one."):
        reach = "service" if key.user is None else f"user {key.user}"
        notes = [key.name, key.revoked_at and f"revoked {key.revoked_at:%Y-%m-%d}"]
        aside = "".join(dim(f"  [{printable(note)}]") for note in notes if note)
        typer.echo(f"{key.id}  {dim(f'{key.created_at:%Y-%m-%d}')}  {printable(reach)}{aside}")


@keys.command()
def revoke(key: Annotated[str, typer.Argument(metavar="ID", help="A key's id, or the key itself.")]) -> None:
    """End a key at once, and every sign-in that was made with it."""
    with opened() as memline:
        typer.echo(f"Revoked {memline.revoke_key(key).id}.")
