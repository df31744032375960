"""Exports for people to read. A memory's text stays text, in a page and in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from typing import IO

from memline.domain.memory import Memory
from memline.text.clock import day_of

_COLUMNS = (
    *("id", "type", "status", "project", "content", "tags", "confidence", "reason", "pinned"),
    *("superseded_by", "first_said_at", "last_said_at", "sources", "quote", "conversation_id", "origin"),
)
# Where a cell could begin, also for a spreadsheet that splits at semicolons or tabs and ignores the quotes.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])|^(?=\s)""")
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$@{}]|:(?=//)|(?<=www)\.|^[-+=]", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def write_csv(out: IO[str], memories: Iterable[Memory]) -> int:
    # Without the mark, Excel does not read it as UTF-8.
    out.write("\ufeff")
    writer, count = csv.writer(out, quoting=csv.QUOTE_ALL), 0
    writer.writerow(_COLUMNS)
    for memory in memories:
        newest = memory.sources[0]
        row = (
            *(memory.id, memory.type, memory.status, memory.project, memory.content, " ".join(memory.tags)),
            *(memory.confidence, memory.reason, str(memory.pinned).lower(), memory.superseded_by),
            *(source.said_at.isoformat(timespec="seconds") for source in (memory.sources[-1], newest)),
            *(len(memory.sources), newest.quote, newest.conversation_id, newest.origin),
        )
        writer.writerow("" if value is None else _cell(str(value)) for value in row)
        count += 1
    return count


def write_markdown(out: IO[str], user: str, memories: Iterable[Memory]) -> int:
    """The memories come grouped by project and, within one, by status."""
    out.write(f"# Memories of {_inline(user)}\n")
    section, count = None, 0
    for memory in memories:
        if section != (section := (memory.project, memory.status)):
            place = f"Project {_inline(memory.project)}" if memory.project else "User-wide"
            out.write(f"\n## {place}: {memory.status}\n\n")
        notes = [memory.type, f"confidence {memory.confidence:.2f}", f"id `{memory.id}`"]
        notes += ["found by the assistant"] if memory.is_finding else []
        notes += ["pinned"] if memory.pinned else []
        notes += [f"superseded by `{memory.superseded_by}`"] if memory.superseded_by else []
        out.write(f"- {_inline(memory.content)}\n  - {', '.join(notes)}\n")
        if memory.tags:
            out.write(f"  - Tags: {_inline(', '.join(memory.tags))}\n")
        if memory.reason:
            out.write(f"  - Reason: {_inline(memory.reason)}\n")
        for source in memory.sources:
            place = (
                f"in {_inline(source.conversation_id)}" if source.conversation_id else f"by {source.origin}"
            )
            out.write(f"  - {day_of(source.said_at)} {place}: “{_inline(source.quote)}”\n")
        count += 1
    return count


def _cell(text: str) -> str:
    return _FORMULA.sub(r"\g<0>'", _CONTROL.sub("\ufffd", text))


def _inline(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", _CONTROL.sub("\ufffd", " ".join(text.split())))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
