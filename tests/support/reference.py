"""Write the command, settings and Python references from the code. A test checks that they are current."""

import ast
import dataclasses
import enum
import inspect
import json
import re
import textwrap
from pathlib import Path

import typer.main

import memline
from memline.cli.app import SECTIONS, app
from memline.config.settings import Settings

REFERENCE = Path(__file__).parents[2] / "docs" / "reference"
ROOT_COMMAND = typer.main.get_command(app)
GENERATED = "<!-- `make reference` writes this page from the code. -->\n"

COMMANDS_OPENING = """# Commands

Results go to standard output, and progress and logs to standard error. The exit status is 0 for success,
1 for a failure, even a partial one, and 2 for a usage error. A `TIME` is ISO 8601 or epoch seconds. An `ID`
can be cut to its first four characters. Several commands share these options:
"""
SETTINGS_OPENING = """# Settings

A setting is read from the first of these that has it:

1. a keyword argument, as in `Memline(min_confidence=0.7)`
2. an environment variable, as in `MEMLINE_MIN_CONFIDENCE=0.7` (lists and tables as JSON)
3. `memline.toml` in the home folder, as in `min_confidence = 0.7`

Hooks and the MCP server [ignore most variables](../how-to/claude-code.md), so put their settings in the file.
"""
PYTHON_OPENING = """# Python

[Memory for your product](../start/product.md) has examples. Everything here is imported from `memline`;
the modules below it are internal. `AsyncMemline` has the same methods as `Memline`, awaited.

An `Id` is a string, a whole number or a UUID, and a project may also be a path. A `Time` is a datetime,
a date, ISO 8601 text or epoch seconds. A `Question` is a string, content blocks or a message. `user=...`
stands for the `user` setting. Times that are returned are in UTC, and JSON uses the same field names.
"""


def one_line(text):
    return " ".join(str(text or "").split())


def leaves(command, path):
    if not command.hidden and getattr(command, "invoke_without_command", True):
        yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from leaves(child, f"{path} {name}")


def spelling(parameter):
    """How a parameter is typed, as in `--limit=N` or `[QUERY]`."""
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name).upper().strip("[].")
        name += "..." if parameter.nargs == -1 else ""
        return name if parameter.required else f"[{name}]"
    names = "/".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return names
    if parameter.nargs > 1:
        return f"{names} {parameter.metavar}"
    kind = parameter.get_help_record(typer.Context(ROOT_COMMAND))[0]
    choices = re.search(r"\w+(\|\w+)+", kind)
    value = parameter.metavar or ("N" if re.search("<(int|float)", kind) else parameter.opts[0][2:].upper())
    return f"{names}={choices[0] if choices else value}"


def described(parameter):
    default = parameter.default
    shown = isinstance(default, str | int | float) and not isinstance(default, bool) and default
    return f"- `{spelling(parameter)}`: {one_line(parameter.help)}" + (
        f" Default: {default}." if shown else ""
    )


def commands():
    sections = {
        title: [leaf for name in names.split() for leaf in leaves(ROOT_COMMAND.commands[name], name)]
        for title, names in SECTIONS.items()
    }
    placed = {path for section in sections.values() for path, _ in section}
    assert placed == {path for name, each in ROOT_COMMAND.commands.items() for path, _ in leaves(each, name)}
    every = [described(p) for section in sections.values() for _, each in section for p in each.params]
    shared = [line for line in dict.fromkeys(every) if every.count(line) > 1 and line.startswith("- `-")]
    # An option that has two shared meanings is explained once for the commoner, and in place for the other.
    shared = sorted({line.partition(":")[0]: line for line in sorted(shared, key=every.count)}.values())
    lines = [GENERATED + COMMANDS_OPENING, *shared, ""]
    for title, section in sections.items():
        lines.append(f"## {title}\n")
        for path, command in section:
            arguments = [p for p in command.params if p.param_type_name == "argument"]
            options = [p for p in command.params if p not in arguments and not p.hidden]
            own = [described(p) for p in options if described(p) not in shared]
            own[:0] = [
                described(p) for p in arguments if p.help and not spelling(p).lstrip("[").startswith("ID")
            ]
            common = ", ".join(f"`{p.opts[0]}`" for p in options if described(p) in shared)
            usage = " ".join(["memline", path, *map(spelling, arguments)])
            lines += [f"### `{usage}`\n", one_line(command.help) + (common and f" Takes {common}."), *own, ""]
    return "\n".join(lines)


def settings():
    lines = [GENERATED + SETTINGS_OPENING]
    for group in Settings.__bases__[:-1]:
        lines.append(f"## {group.__name__.removesuffix('Settings')}\n")
        for name, field in group.model_fields.items():
            plain = isinstance(field.default, str | int | float)
            default = f" (`{json.dumps(field.default).strip(chr(34))}`)" if plain else ""
            lines.append(f"- `{name}`{default}: {one_line(field.description)}")
        lines.append("")
    return "\n".join(lines)


def signature(function, name=None):
    """As the source has it, with a type wherever no default shows one."""

    def written(node):
        return ast.unparse(node).replace("'", '"').replace("DEFAULT", "...")

    def kind(node):
        return ast.unparse(node).replace("'", "").replace(" | ", "|")

    def parameter(argument, default):
        return (
            f"{argument.arg}={written(default)}"
            if default
            else f"{argument.arg}: {kind(argument.annotation)}"
        )

    given = function.args
    positional = [each for each in given.args if each.arg != "self"]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    parts = list(map(parameter, positional, defaults))
    parts += ["*", *map(parameter, given.kwonlyargs, given.kw_defaults)] if given.kwonlyargs else []
    parts += [f"**{given.kwarg.arg}"] if given.kwarg else []
    returned = "" if kind(function.returns) == "None" else f" -> {kind(function.returns)}"
    return f"**`{name or function.name}({', '.join(parts)}){returned}`**\\"


def methods(kind):
    """Each public method with its docstring, under the headings that the class's own comments give."""
    source = textwrap.dedent(inspect.getsource(kind))
    [tree] = ast.parse(source).body
    parts = [
        (number, f"### {line.strip(' #')}\n")
        for number, line in enumerate(source.splitlines(), 1)
        if line.startswith("    # ")
    ]
    for each in tree.body:
        if isinstance(each, ast.FunctionDef) and each.name == "__init__" and kind is memline.Memline:
            parts.append((0, f"{signature(each, tree.name)}\n{one_line(kind.__doc__)}\n"))
        elif isinstance(each, ast.FunctionDef) and each.name[0] != "_" and not each.decorator_list:
            parts.append((each.lineno, f"{signature(each)}\n{one_line(ast.get_docstring(each))}\n"))
    return [text for _, text in sorted(parts)]


def members(kind):
    if issubclass(kind, enum.Enum):
        return [f'"{each.value}"' for each in kind]
    names = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return [name for name in names or getattr(kind, "model_fields", ()) if name[0] != "_"]


def python():
    public = [getattr(memline, name) for name in memline.__all__]
    classes = [each for each in public if inspect.isclass(each)]
    errors = [each for each in classes if issubclass(each, Exception)]
    lines = [GENERATED + PYTHON_OPENING, "## Memline\n", *methods(memline.Memline)]
    lines += ["## Chat\n", *methods(memline.Chat), "## Functions\n"]
    for each in filter(inspect.isfunction, public):
        [tree] = ast.parse(inspect.getsource(each)).body
        lines.append(f"{signature(tree)}\n{one_line(each.__doc__)}\n")
    lines.append("## Records\n")
    lines += [f"- **{each.__name__}**: `{', '.join(members(each))}`" for each in classes if members(each)]
    lines.append("\n## Errors\n")
    lines += [f"- `{each.__name__}`: {one_line(each.__doc__)}" for each in errors]
    return "\n".join([*lines, ""])


PAGES = {REFERENCE / f"{write.__name__}.md": write for write in (commands, settings, python)}

if __name__ == "__main__":
    for page, write in PAGES.items():
        page.write_text(write(), "utf-8")
