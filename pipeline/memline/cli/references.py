"""`memline entities` and `memline documents`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from memline.cli.options import Json, Project, User, opened, source_name
from memline.cli.output import dim, print_json, printable, remark, to_print
from memline.domain.references import Document
from memline.errors import InvalidInputError, LimitError, NotFoundError, blamed_on
from memline.text.numbers import counted
from memline.text.words import normalise

commands = typer.Typer()
entities = typer.Typer(help="Names and descriptions that explain a question.", no_args_is_help=True)
documents = typer.Typer(help="Long texts, digested once for use in prompts.", no_args_is_help=True)
commands.add_typer(entities, name="entities")
commands.add_typer(documents, name="documents")

DocumentName = Annotated[str, typer.Argument(help="As `memline documents list` shows it.")]


@entities.command("add")
def add_entities(
    file: Annotated[str, typer.Argument(help="CSV or JSON Lines with `entity` and `description`, or `-`.")],
    user: User = None,
    project: Project = None,
) -> None:
    """Load entities from a file. A name that is there already gets the new description."""
    from memline.curation.entities import MAX_FILE_BYTES, read_entities

    with blamed_on(source_name(file)):
        pairs = [(each.name, each.description) for each in read_entities(_read(file, MAX_FILE_BYTES))]
    with opened() as memline:
        changed = memline.add_entities(pairs, user=user, project=project)
    typer.echo(f"Read {counted(len(pairs), 'entity', 'entities')}: {changed:,} new or changed.")
    if repeats := len(pairs) - len({normalise(name) for name, _ in pairs}):
        remark(f"{counted(repeats, 'name')} came again; the last description was kept.")


@entities.command("list")
def list_entities(user: User = None, project: Project = None, as_json: Json = False) -> None:
    """List entities."""
    with opened() as memline:
        project = memline.project_name(project, user=user)
        found = memline.entities(user=user, project=project)
    for entity in to_print(found, as_json, "There are no entities. `memline entities add FILE` loads some."):
        typer.echo(printable(f"{entity.name}: {entity.description}") + _place(entity.project, project))


@entities.command("remove")
def remove_entities(
    names: Annotated[list[str] | None, typer.Argument(help="Their names.")] = None,
    every: Annotated[
        bool, typer.Option("--all", help="All of the project's, or all user-wide ones.")
    ] = False,
    user: User = None,
    project: Project = None,
) -> None:
    """Remove entities of one project, or user-wide ones."""
    if bool(names) == every:
        raise typer.BadParameter("give names or --all")
    with opened() as memline:
        if not names:
            project = memline.project_name(project, user=user)
            found = memline.entities(user=user, project=project)
            names = [entity.name for entity in found if entity.project == project]
        removed = memline.remove_entities(names, user=user, project=project)
    typer.echo(f"Removed {counted(removed, 'entity', 'entities')}.")


@documents.command("add")
def add_document(
    file: Annotated[str, typer.Argument(help="Markdown, plain text (.txt), or `-`.")],
    name: Annotated[str | None, typer.Option(help="What to call it. By default, the file's name.")] = None,
    user: User = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Digest a file into a summary, numbered conclusions and passages. It replaces one of the same name."""
    from memline.curation.documents import MAX_DOCUMENT_BYTES

    if file == "-" and not name:
        raise typer.BadParameter("standard input needs --name")
    with blamed_on(source_name(file)):
        text = _read(file, MAX_DOCUMENT_BYTES)
        with opened() as memline:
            markdown = Path(file).suffix.lower() != ".txt"
            document = memline.add_document(
                name or Path(file).name, text, user=user, project=project, markdown=markdown
            )
    remark(f"Digested by the {memline.admin.backend} back end.")
    if as_json:
        print_json(document)
    else:
        _print_document(document, document.project)


@documents.command("list")
def list_documents(user: User = None, project: Project = None, as_json: Json = False) -> None:
    """List documents, latest first."""
    with opened() as memline:
        project = memline.project_name(project, user=user)
        found = memline.documents(user=user, project=project)
    if_none = "There are no documents. `memline documents add FILE` digests one."
    for document in to_print(found, as_json, if_none):
        lead = dim(f"{document.added_at:%Y-%m-%d}  {counted(len(document.conclusions), 'conclusion'):>14}")
        typer.echo(f"{lead}  {printable(document.name)}{_place(document.project, project)}")


@documents.command("show")
def show_document(
    name: DocumentName, user: User = None, project: Project = None, as_json: Json = False
) -> None:
    """Show a document's summary, conclusions and passages."""
    with opened() as memline:
        project = memline.project_name(project, user=user)
        found = memline.documents(user=user, project=project)
    found = [each for each in found if normalise(each.name) == normalise(name)]
    if not found:
        raise NotFoundError("there is no such document; `memline documents list` shows their names")
    document = min(found, key=lambda each: each.project != project)
    if as_json:
        print_json(document)
        return
    _print_document(document, project)
    for number, passage in document.passages.items():
        typer.echo(f"\n{dim(f'Passage {number}')}  {printable(passage)}")


@documents.command("remove")
def remove_document(name: DocumentName, user: User = None, project: Project = None) -> None:
    """Remove a document of one project, or a user-wide one."""
    with opened() as memline:
        memline.remove_document(name, user=user, project=project)
    typer.echo(f"Removed {printable(name)}.")


def _print_document(document: Document, within: str | None) -> None:
    typer.echo(
        f"{printable(document.name)}{_place(document.project, within)}\n{printable(document.summary)}\n"
    )
    for each in document.conclusions:
        behind = dim(f"[passage {', '.join(map(str, each.passages))}]")
        typer.echo(f"{each.number:>2}. {printable(each.text)}  {behind}")


def _place(project: str | None, within: str | None) -> str:
    return dim(f"  [in {printable(project)}]") if project and project != within else ""


def _read(file: str, limit: int) -> str:
    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as stream:
            raw = stream.read(limit + 1)
        if len(raw) > limit:
            raise LimitError(f"it is over the limit of {limit >> 20} MiB; add it in parts")
        text = raw.decode("utf-8-sig")
    except OSError as error:
        raise InvalidInputError(f"it cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInputError("it is not UTF-8 text; save or export it as UTF-8") from None
    if "\0" in text:
        raise InvalidInputError("it holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text")
    return text
