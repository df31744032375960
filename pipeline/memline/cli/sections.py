"""The sections of `memline --help`."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Every day": "setup search recall list remember forget open status",
    "See what is kept": "conversations conversation profile show projects",
    "Correct memories": "review edit pin unpin promote restore merge unmerge",
    "Bring in and take out": "backfill batches publish export import entities documents",
    "Connect a model or a program": "backend chat context calibrate evaluate hooks hook mcp serve keys",
    "Look after the store": "doctor retry maintain backup migrate copy-store reembed wipe prepare",
    "Run it for a team": "worker beat alive",
}
_OTHERS = "Other commands"
_WHOLE_SENTENCE = 200


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = {title: names.split() for title, names in SECTIONS.items()}
        placed = {name for names in sections.values() for name in names}
        sections[_OTHERS] = [name for name in self.commands if name not in placed]
        width = max(map(len, self.commands))
        for title, names in sections.items():
            if rows := [
                (name.ljust(width), self.commands[name].get_short_help_str(_WHOLE_SENTENCE)) for name in names
            ]:
                with formatter.section(title):
                    formatter.write_dl(rows)
