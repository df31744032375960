"""Turning a long text into a summary, numbered conclusions and the passages that they rest on."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from memline.backends.protocols import Backend
from memline.domain.references import Conclusion, Document
from memline.errors import InvalidInputError
from memline.text.names import readable
from memline.text.redaction import redact
from memline.text.words import CJK, clip, word_count

MAX_DOCUMENT_BYTES = 1024 * 1024

_PASSAGE_WORDS = 80
_SENTENCE_CHARACTERS = 600
_HEADING_CHARACTERS = 80
_SUMMARY_WORDS = 50
_OPENING_WORDS = range(5, 26)
_CONCLUSIONS = range(5, 21)
_FRONT_MATTER = re.compile(r"\A---\n\w[\w -]*:.*?\n---\n", re.DOTALL)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?] )|(?<=[。！？])|(?<=\n)")
_WRAPPED_CJK = re.compile(f"(?<=[{CJK}，。；：！？、])\n(?=[{CJK}])")
_WRAP_WIDTHS = range(40, 121)


@dataclass(frozen=True, slots=True)
class Paragraph:
    heading: str
    text: str
    prose: bool = True

    @property
    def as_read(self) -> str:
        """For the keyless summariser, which takes no conclusion from a heading, a table or code."""
        text = self.text if self.prose else f"```\n{self.text}\n```"
        return f"# {self.heading}\n{text}" if self.heading else text

    @property
    def as_stored(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


def split_passages(text: str, *, markdown: bool) -> list[Paragraph]:
    """Runs of about 80 words under one heading, without secrets or markup."""
    lines = readable(text).removeprefix("\ufeff").splitlines()
    text = redact("\n".join(line.rstrip() for line in lines) + "\n")
    passages: list[Paragraph] = []
    for block in _markdown_blocks(text) if markdown else _plain_blocks(text):
        for piece in _pieces(block.text):
            last = passages[-1] if passages else None
            joined = f"{last.text}\n{piece}" if last else piece
            alike = last and (last.heading, last.prose) == (block.heading, block.prose)
            if alike and word_count(joined) <= _PASSAGE_WORDS // 2:
                passages[-1] = Paragraph(block.heading, joined, block.prose)
            else:
                passages.append(Paragraph(block.heading, piece, block.prose))
    return passages


def digest(
    name: str, project: str | None, passages: list[Paragraph], backend: Backend, now: datetime
) -> Document:
    limit = min(max(sum(passage.prose for passage in passages), _CONCLUSIONS[0]), _CONCLUSIONS[-1])
    texts = [passage.as_stored if backend.remote else passage.as_read for passage in passages]
    found = backend.summariser.conclude(texts, limit)
    if not found:
        raise InvalidInputError("there are no sentences in it to draw conclusions from")
    return Document(
        name=name,
        project=project,
        added_at=now,
        summary=_summary(name, passages, [text for text, _ in found], backend),
        conclusions=[
            Conclusion(n, text, [at + 1 for at in behind]) for n, (text, behind) in enumerate(found, 1)
        ],
        passages={
            at + 1: passages[at].as_stored for at in sorted({at for _, behind in found for at in behind})
        },
    )


def _summary(name: str, passages: list[Paragraph], concluded: list[str], backend: Backend) -> str:
    """A document's opening usually says what it is about, and its conclusions say the rest."""
    leads = (_SENTENCE_BREAK.split(passage.text, 1)[0].strip() for passage in passages if passage.prose)
    opening = next((lead for lead in leads if word_count(lead) in _OPENING_WORDS), "")
    others = [each for each in concluded if each != opening]
    if backend.remote or not opening:
        return backend.summariser.summarise(name, [opening, *others] if opening else others, _SUMMARY_WORDS)
    # A summariser that only picks sentences might pass the opening over.
    rest = backend.summariser.summarise(name, others, _SUMMARY_WORDS - word_count(opening))
    return f"{opening} {rest}".strip()


def _plain_blocks(text: str) -> Iterator[Paragraph]:
    for paragraph in re.split(r"\n{2,}", text):
        lines = [line.strip() for line in paragraph.strip().split("\n")]
        wrapped = max(map(len, lines)) in _WRAP_WIDTHS
        yield Paragraph("", _unwrapped("\n".join(lines)) if wrapped else "\n".join(lines))


def _markdown_blocks(text: str) -> Iterator[Paragraph]:
    from markdown_it import MarkdownIt

    heading, opened = "", ""
    table: list[list[str]] = []
    for token in MarkdownIt("commonmark").enable("table").parse(_FRONT_MATTER.sub("", text)):
        if token.type in ("fence", "code_block"):
            yield Paragraph(heading, token.content, prose=False)
        elif token.type == "html_block" and not token.content.lstrip().startswith("<!--"):
            yield Paragraph(heading, redact(re.sub(r"<[^<>]*>", " ", token.content)))
        elif token.type == "tr_open":
            table.append([])
        elif token.type == "table_close":
            yield Paragraph(heading, "\n".join(" | ".join(row) + ";" for row in table), prose=False)
            table = []
        elif token.type == "inline":
            kept = (each for each in token.children or () if each.type not in ("image", "html_inline"))
            # Markup can hide a secret's shape from the first pass.
            words = redact(
                _unwrapped("".join("\n" if "break" in each.type else each.content for each in kept))
            )
            if opened == "heading_open":
                heading = clip(words, _HEADING_CHARACTERS)
            elif opened in ("th_open", "td_open"):
                table[-1].append(words)
            else:
                yield Paragraph(heading, words)
        opened = token.type


def _unwrapped(text: str) -> str:
    return " ".join(_WRAPPED_CJK.sub("", text).split())


def _pieces(text: str) -> Iterator[str]:
    """Cut between sentences, and within one only if it is far too long."""
    piece = ""
    for whole in _SENTENCE_BREAK.split(text):
        long = len(whole) > _SENTENCE_CHARACTERS
        for sentence in (
            textwrap.wrap(whole, _SENTENCE_CHARACTERS, drop_whitespace=False) if long else [whole]
        ):
            longer = piece + sentence
            if piece.strip() and (word_count(longer) > _PASSAGE_WORDS or len(longer) > _SENTENCE_CHARACTERS):
                yield piece.strip()
                longer = sentence
            piece = longer
    if piece.strip():
        yield piece.strip()
