"""Cut a message into the sentences that its author typed, each an exact span of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memline.backends.local.questions import CLAUSE_BREAK, asks, statement_in
from memline.text.pastes import OMITTED, looks_typed
from memline.text.words import CJK, word_count

# Leaves room within a memory's 60 words for a name and for resolved dates.
MAX_SENTENCE_WORDS = 50
SHORT_REMARK_WORDS = 30
_MAX_SENTENCE_CHARACTERS = 500

_LINE = re.compile(r"[^\r\n]+")
_LIST_MARKER = re.compile(r"(?:[-*•+]\s+(?:\[[ x]\]\s+)?|\d{1,2}[.)]\s+|\d{1,2}、)")
ENCLOSED = re.compile(
    r'`[^`]{1,300}`|(?<!\w)"[^"]{1,600}"|“[^“”]{1,600}”|「[^「」]{1,600}」|\([^()]{1,200}\)|（[^（）]{1,100}）'
)
_STOP = re.compile(rf"(?<![.!?…])[.!?…]++[\"”’')]*(?=\s)|[。！？؟।]+[”」）]*|[!?](?=[{CJK}])")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:(?i:mrs?|ms|dr|prof|st|mt|vs|e\.g|i\.e|approx|jr|sr)|(?:[A-Z]\.)+[A-Z])\.$"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    start: int
    line: int
    listed: bool = False
    """It stands in an item of a list."""
    cut: bool = False
    """It is a later piece of a sentence that was too long."""
    within_question: bool = False
    """It was taken from a question that begins with other words."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def asks(self) -> bool:
        return asks(self.text)

    @property
    def of_a_question(self) -> bool:
        """It is one, or was taken from within one."""
        return self.asks or self.within_question


def split_sentences(text: str) -> list[Sentence]:
    """The prose of a text whose pasted parts have been blanked."""
    sentences = []
    for number, (start, line) in enumerate(_prose_lines(text)):
        marker = _LIST_MARKER.match(line)
        for begin, end in _sentence_spans(line, marker.end() if marker else 0):
            for offset, piece in _bounded(line[begin:end]):
                if any(character.isalpha() for character in piece):
                    indent = len(piece) - len(piece.lstrip())
                    at = start + begin + offset + indent
                    sentences.append(Sentence(piece.strip(), at, number, marker is not None, offset > 0))
    return sentences


def without_question(sentence: Sentence) -> Sentence | None:
    """What a question states besides asking."""
    span = statement_in(sentence.text) if sentence.asks else None
    if span is None:
        return None
    start, end = span
    said = sentence.text[start:end]
    return replace(sentence, text=said, start=sentence.start + start, cut=False, within_question=start > 0)


def as_one_remark(text: str, sentences: Sequence[Sentence]) -> Sentence | None:
    """A message of two or three brief statements as one, since `It changed. Use 9090.` needs both."""
    if not 2 <= len(sentences) <= 3 or any(each.of_a_question for each in sentences):
        return None
    if any(each.line != sentences[0].line for each in sentences):
        return None
    remark = text.strip()
    whole = (
        remark == text[sentences[0].start : sentences[-1].end] and word_count(remark) <= SHORT_REMARK_WORDS
    )
    return Sentence(remark, sentences[0].start, sentences[0].line) if whole else None


def _prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each run of typed text with its offset. A line that was wrapped mid-sentence runs on."""
    run: tuple[int, int] | None = None
    for match in _LINE.finditer(text):
        line = match[0].strip().rstrip("\\ ")
        if not line or line.startswith("#") or OMITTED in line or not looks_typed(match[0]):
            continue
        start = match.end() - len(match[0].lstrip())
        if run and _runs_on(text, run, start):
            run = (run[0], start + len(line))
            continue
        if run:
            yield run[0], text[run[0] : run[1]]
        run = (start, start + len(line))
    if run:
        yield run[0], text[run[0] : run[1]]


def _runs_on(text: str, run: tuple[int, int], start: int) -> bool:
    if start - run[1] > 4 or text[run[1] : start].strip(" ") not in ("\n", "\r\n"):
        return False
    last_line = text[max(run[0], run[1] - 200) : run[1]].rpartition("\n")[2]
    return 60 <= len(last_line) <= 100 and last_line[-1] not in ".!?:" and text[start].islower()


def _sentence_spans(line: str, begin: int) -> Iterator[tuple[int, int]]:
    # A quotation or a parenthesis stays inside the sentence that introduces it.
    masked = ENCLOSED.sub(lambda quoted: "_" * (len(quoted[0]) - 2) + quoted[0][-2:], line)
    for stop in _STOP.finditer(masked, begin):
        if not _ABBREVIATION.search(masked, max(0, stop.end() - 12), stop.end()):
            yield begin, stop.end()
            begin = stop.end()
    yield begin, len(line)


def _bounded(sentence: str) -> Iterator[tuple[int, str]]:
    """Cut a sentence that is too long for a memory: at a clause if there is one, else at a space."""
    offset = 0
    while offset < len(sentence):
        piece = sentence[offset : offset + _MAX_SENTENCE_CHARACTERS]
        while (excess := word_count(piece) - MAX_SENTENCE_WORDS) > 0:
            piece = piece[:-excess]
        if offset + len(piece) < len(sentence):
            clauses = [each.end() for each in CLAUSE_BREAK.finditer(piece, len(piece) // 3)]
            piece = piece[: clauses[-1] if clauses else piece.rfind(" ", len(piece) // 2) + 1 or None]
        yield offset, piece
        offset += len(piece)
