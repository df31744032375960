"""Lines as text for a prompt. All of it stands between delimiters, so intake strips it again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memline.context.lines import Line, Section
from memline.context.phrases import MARKED_RULES, Phrases, phrases_for
from memline.context.result import Context, Style
from memline.text import injected
from memline.text.clock import day_of
from memline.text.tokens import UNCALIBRATED, Scale, estimate_tokens

_STATIC = injected.wrap(MARKED_RULES)
_IN_USER_MESSAGE = (Section.PINNED_AGAIN, Section.ENTITY)
_MARKER_DIGITS = 4


@dataclass(frozen=True, slots=True)
class Layout:
    style: Style = Style.PLAIN
    scale: Scale = UNCALIBRATED

    def context(self, lines: Sequence[Line]) -> Context:
        marked = self.style is Style.MARKED
        ids = list(dict.fromkeys(line.memory_id for line in lines if line.memory_id))
        markers = _markers(ids) if marked else {}
        anchored = any(line.section is Section.PINNED_AGAIN for line in lines)
        in_system = [line for line in lines if line.section not in _IN_USER_MESSAGE]
        system = _system(in_system, marked, markers, pins_last=anchored)
        user_prefix = _user_prefix([line for line in lines if line.section in _IN_USER_MESSAGE], markers)
        return Context(
            system=system,
            user_prefix=user_prefix,
            tokens=self.tokens(system) + self.tokens(user_prefix),
            memory_ids=ids,
            other_ids=[line.id for line in lines if not line.memory_id],
            static=_STATIC if marked and system else "",
            markers={marker: memory_id for memory_id, marker in markers.items()},
        )

    def tokens(self, text: str) -> int:
        return estimate_tokens(text, self.scale)

    def section_tokens(self, lines: Sequence[Line], phrases: Phrases) -> int:
        markers = _markers([line.memory_id for line in lines if line.memory_id])
        return self.tokens(
            "\n".join(_sections(lines, phrases, markers if self.style is Style.MARKED else {}))
        )


def _markers(ids: list[str]) -> dict[str, str]:
    """The start of each id, so that a marker means the same memory in every turn. All of it in a clash."""
    starts = Counter(each[:_MARKER_DIGITS] for each in ids)
    return {
        each: f"MEM_{each if starts[each[:_MARKER_DIGITS]] > 1 else each[:_MARKER_DIGITS]}" for each in ids
    }


def _sections(lines: Iterable[Line], phrases: Phrases, markers: dict[str, str]) -> list[str]:
    groups: dict[tuple[Section, str], list[str]] = {}
    for line in sorted(lines, key=lambda line: line.section.value):
        heading = phrases.headings[line.section].format(injected.inert(line.title))
        marker = markers.get(line.memory_id or "")
        lead = f"[{marker}]" if marker else "-"
        groups.setdefault((line.section, line.title), [heading]).append(f"{lead} {_worded(line, phrases)}")
    return [text for group in groups.values() for text in group]


def _worded(line: Line, phrases: Phrases) -> str:
    text = phrases.labels[line.label].format(name=line.name, text=line.text) if line.label else line.text
    asides = (
        line.said_at and day_of(line.said_at),
        line.project and phrases.project.format(line.project),
        line.reason and line.reason not in line.text and phrases.reason.format(line.reason),
    )
    aside = phrases.separator.join(each for each in asides if each)
    # Made inert as a whole, so that two fields cannot each bring half of a delimiter.
    return injected.inert(text + phrases.aside.format(aside) if aside else text)


def _user_prefix(lines: list[Line], markers: dict[str, str]) -> str:
    if not lines:
        return ""
    phrases = phrases_for(line.text for line in lines)
    return injected.wrap("\n".join(_sections(lines, phrases, markers))) + "\n\n"


def _system(lines: list[Line], marked: bool, markers: dict[str, str], *, pins_last: bool) -> str:
    if not lines:
        return ""
    phrases = phrases_for(line.text for line in lines)
    last = [line for line in lines if pins_last and line.section is Section.PINNED]
    first = [line for line in lines if not (pins_last and line.section is Section.PINNED)]
    parts = [
        phrases.marked_opening if marked else phrases.opening,
        *_sections(first, phrases, markers),
        phrases.marked_closing if marked else phrases.closing,
        *_sections(last, phrases, markers),
    ]
    block = injected.wrap("\n".join(parts))
    return f"{_STATIC}\n{block}" if marked else block
