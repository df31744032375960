"""Write the command and settings references from the code. A test checks that they are current."""

import json
from pathlib import Path

import typer.main

from memline.cli.app import app
from memline.config.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"

COMMANDS_OPENING = """# Commands

Results go to standard output, and progress and logs to standard error. The exit status is 0 for
success, 1 for a failure (also a partial one) and 2 for a usage error. A `TIME` is ISO 8601 or epoch
seconds, and is in UTC unless it has a zone. `make reference` writes this page from the code.
"""
SETTINGS_OPENING = """# Settings

A setting is read from the first of these that has it:

1. a keyword argument, as in `Memline(min_confidence=0.7)`
2. an environment variable, as in `MEMLINE_MIN_CONFIDENCE=0.7` (lists and tables as JSON)
3. `memline.toml` in the home folder, as in `min_confidence = 0.7`

Claude's key comes from `ANTHROPIC_API_KEY`. `make reference` writes this page from the code.
"""


def cell(text):
    return " ".join(str(text or "").split()).replace("|", "\\|")


def leaves(group, path):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command, f"{path} {name}")
        elif not command.hidden:
            yield f"{path} {name}", command


def commands():
    lines = [COMMANDS_OPENING]
    for path, command in leaves(typer.main.get_command(app), "memline"):
        context = typer.Context(command, info_name=path, terminal_width=100, help_option_names=[])
        lines += [f"## {path}\n", "```", command.get_help(context), "```\n"]
    return "\n".join(lines)


def settings():
    lines = [SETTINGS_OPENING]
    for group in Settings.__bases__[:-1]:
        lines += [
            f"## {group.__name__.removesuffix('Settings')}\n",
            "| Setting | Default | Meaning |",
            "|---|---|---|",
        ]
        for name, field in group.model_fields.items():
            plain = isinstance(field.default, str | int | float)
            default = f"`{json.dumps(field.default).strip(chr(34))}`" if plain else ""
            lines.append(f"| `{name}` | {default} | {cell(field.description)} |")
        lines.append("")
    return "\n".join(lines)


PAGES = {DOCS / "reference/commands.md": commands, DOCS / "reference/settings.md": settings}

if __name__ == "__main__":
    for page, write in PAGES.items():
        page.write_text(write(), "utf-8")
