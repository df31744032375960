"""Telling what a person typed from what they pasted, and leaving long pastes out."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

from memline.text.memo import Memo
from memline.text.patterns import deferred
from memline.text.words import CJK

OMITTED = "[pasted text left out]"
MAX_MESSAGE_CHARACTERS = 20_000

_SNIPPET_CHARACTERS = 600
# Room for a traceback, or for a table or an example in a pasted plan.
_DUMP_CHARACTERS = 2_000
_LONG_LINE = 1_000
# Nobody types this much, so text of this size is a paste even if it reads like prose.
_UNTYPABLE = 5 * MAX_MESSAGE_CHARACTERS
# How far from either end of a paste the person's own words are looked for.
_EDGE = 2_000
_REPEATS = 3
# Judging a line is slow, so of a longer message only this many at either end are read.
_EDGE_LINES = 5_000

_FENCE = deferred(r"^[ \t]{0,8}(`{3,}+|~{3,}+)[^`\n]*+$|(?<!`)(`{3,}+)[\w+-]*+\r?$", re.MULTILINE)
_BLOB = deferred(rf"(?<![!-~])[!-~]{{{_SNIPPET_CHARACTERS},}}")
_BULLET = deferred(r"\s*(?:[-*•>]|#{1,6}|\d{1,3}[.)])\s(?!\s)(?:\[[ x]\] )?")
_MENTION = deferred(r"`[^`]+`|https?://[!-~]+|(?<![!-~])[\w.~@-]*+(?:/[\w.@*-]++)+/?", re.ASCII)
_MACHINE_START = deferred(
    r"""
    \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ])?\d\d:\d\d:\d\d | \w{3}\ +\d\d?\ \d\d:\d\d:\d\d
    | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL|PASSED|FAILED)\b
    | \[(?:[\d.\ :/-]+|info|warn|error|debug)\] | npm\ (?:ERR|WARN|warn|error)
    | (?:error|warning|fatal)[:\[] | [-dl](?:[-r][-w][-xst]){3}
    | Traceback\ \( | \$\ | >>>
    | During\ handling\ of | The\ above\ exception | File\ " | Caused\ by: | at\ \S+\ ?\(
    | [\w.]*(?:Error|Exception|Warning): | [\w./-]+\.\w+:\d+: | Requirement\ already
    | diff\ -- | index\ \w+\.\. | @@ | \+\+\+ | --- | [+-](?:\t|\ {2}) | // | /\* | \#(?:!|include)
    | [\w.-]+@[\w.-]+[:\ ]\S*[$\#] | ["'][\w.-]+["']: | </?\w+[^<>]*> | [a-z_][\w.-]*:(?:\ \S+)?$(?<!:)
    | (?:async\ )?(?:def|func|fn|function)\ \w+\( | class\ \w+[(:] | import\ [\w.]+(?:\ as\ \w+)?$
    | from\ [\w.]+\ import\ | (?:(?:const|let|var|export)\ )?[\w.\[\]]+\ ?[-+:]?=\ ?\S+(?:$|\ [^a-zA-Z])
    | (?:return|raise|yield|await)(?:\ \S+)?$ | (?:else|try|finally|pass):?$ | for\ \w+\ in\ \S+:$
    | (?:if|elif|while|except)\ \S+(?:\ [=!<>]=?\ \S+)?:$ | SELECT\ | INSERT\ INTO | CREATE\ TABLE
    """,
    re.VERBOSE | re.ASCII,
)
_CODE_END = deferred(r"(?:[{\[(]|[)\]}];|=.*;)$")
_CJK_RUN = deferred(f"[{CJK}]{{1,2}}")
_WORD = deferred(r"""[("'“‘*_]*[^\W\d_]{1,24}(?:['’&-][^\W_]+)*[)"'”’*_.,;:!?…]*""")
_CODE_SIGN = deferred(r"[=<>{}\[\]|\\_]|\w\(|\d:\d\d:|,\D[^,]*,.")
_PAUSE = deferred("[，。！？；：、（）“”—]")
_PIECE = deferred(rf"[{CJK}]|[^\W{CJK}]+|\S")
_LAST_COLON = deferred(r".*(?::(?= )|：)")
_HAS_DIGIT = deferred(r"\d")
_SENTENCE_END = deferred(r"[.!?:](?=\s)|[。！？：\n]")


def looks_typed(line: str) -> bool:
    """Whether a line is a person's prose rather than code, a log or terminal output."""
    line = line[:_LONG_LINE].rstrip()
    bullet = _BULLET.match(line)
    body = line[bullet.end() :] if bullet else line.lstrip()
    if not body or body == OMITTED or _MACHINE_START.match(body):
        return False
    body = _MENTION.sub(" ", body)
    if _CODE_END.search(body[-80:]):
        return False
    chunks = _CJK_RUN.sub(" w ", _PAUSE.sub(" ", body)).split()
    others = [chunk for chunk in chunks if not _WORD.fullmatch(chunk)]
    words = len(chunks) - len(others)
    signs = sum(1 for chunk in others if _CODE_SIGN.search(chunk))
    if not bullet and line.startswith(("\t", "    ")) and (signs or words < 4):
        return False
    columns = body.count("\t") + line.strip().count("   ")
    return words > 0 and words >= len(others) / 2 + 1.5 * signs + columns


@Memo
def without_pastes(text: str) -> str:
    """Replace long code, logs and dumps with `OMITTED`, keeping the words typed around them.

    The result is at most `MAX_MESSAGE_CHARACTERS` long.
    """
    if len(text) <= _SNIPPET_CHARACTERS:
        return text
    text = _BLOB.sub(OMITTED, _without_middle_lines("".join(_without_long_fences(text))))
    lines = [_shortened(line) for line in text.split("\n")]
    text = "\n".join(_without_long_runs("\n".join(lines).split("\n")))
    if len(text) > _UNTYPABLE:
        return _typed_edges(text)
    if len(text) > MAX_MESSAGE_CHARACTERS:
        half = (MAX_MESSAGE_CHARACTERS - len(OMITTED)) // 2 - 1
        return _around(_whole_words(text[:half]), _whole_words(text[-half:][::-1])[::-1])
    return text


def without_dumps(text: str, *, typed: bool) -> str:
    """Milder than `without_pastes`: prose stays, and so does all but encoded data unless it was `typed`."""
    text = _BLOB.sub(OMITTED, text)
    if not typed or len(text) <= _DUMP_CHARACTERS:
        return text
    return _without_typed_dumps(text)


@Memo
def _without_typed_dumps(text: str) -> str:
    lines = "\n".join(map(_shortened, _without_middle_lines(text).split("\n"))).split("\n")
    return "\n".join(_without_long_runs(lines, _DUMP_CHARACTERS))


def _without_middle_lines(text: str) -> str:
    if text.count("\n") <= 2 * _EDGE_LINES:
        return text
    first, last = text.split("\n", _EDGE_LINES)[:-1], text.rsplit("\n", _EDGE_LINES)[1:]
    return "\n".join([*first, OMITTED, *last])


def _around(before: str, after: str) -> str:
    parts = (before.removesuffix(OMITTED).rstrip(), OMITTED, after.removeprefix(OMITTED).lstrip())
    return "\n".join(part for part in parts if part)


def _whole_words(start: str) -> str:
    """Drop a word that was cut: half of a key would no longer be recognised as a secret."""
    return start.rstrip("".join(map(chr, range(ord("!"), ord("~") + 1))))


def _without_long_fences(text: str) -> Iterator[str]:
    """A fence that is never closed is left to be judged line by line."""
    position, opening = 0, None
    for fence in _FENCE.finditer(text):
        if opening is None:
            opening = fence
        elif (fence[1] or fence[2]).startswith(opening[1] or opening[2]):
            if fence.start() - opening.end() > _SNIPPET_CHARACTERS:
                yield text[position : opening.start()] + OMITTED
                position = fence.end(1 if fence[1] else 2)
            opening = None
    yield text[position:]


def _shortened(line: str) -> str:
    if len(line) <= _LONG_LINE:
        return line
    middle = len(line) // 2
    if len(line) <= _UNTYPABLE and looks_typed("so " + line[middle - 300 : middle + 300].strip("{[(; ")):
        return line
    return _typed_edges(line)


def _shape(piece: str) -> str:
    return "0" if _HAS_DIGIT.search(piece) else piece


def _opening(line: str) -> tuple[str, ...]:
    return tuple(map(_shape, line[:80].split()[:4]))


def _judged(lines: list[str]) -> Iterator[tuple[bool, str]]:
    """Each line with whether it was typed, going by its neighbours as well as its looks."""
    typed = {line: looks_typed(line) for line in set(lines)}
    size = sum(map(len, lines))
    openings: Counter[tuple[str, ...]] = Counter()
    if size > _UNTYPABLE or 2 * sum(len(line) for line in lines if not typed[line]) > size:
        # Inside a paste, lines that keep beginning alike are a program's, however well they read.
        openings.update(_opening(line) for line in lines if typed[line])
    in_paste = False
    for line in lines:
        if not line.strip():
            yield False, line
            continue
        # Indented prose that follows code is its comment or docstring.
        continues = in_paste and line.startswith(("\t", "    "))
        in_paste = continues or not typed[line] or (bool(openings) and openings[_opening(line)] > _REPEATS)
        colon = None if in_paste or not openings else _LAST_COLON.match(line)
        if colon and openings[_opening(line[colon.end() :])] > _REPEATS:
            yield from ((True, colon[0]), (False, line[colon.end() :]))
        else:
            yield not in_paste, line


def _without_long_runs(lines: list[str], longest: int = _SNIPPET_CHARACTERS) -> Iterator[str]:
    for is_typed, group in groupby(_judged(lines), itemgetter(0)):
        run = "\n".join(line for _, line in group)
        body = run.strip()
        if not is_typed and len(body) > longest:
            blank_before = run.count("\n", 0, len(run) - len(run.lstrip())) > 0
            blank_after = run.count("\n", len(run.rstrip())) > 0
            run = "\n" * blank_before + OMITTED + "\n" * blank_after
        yield run


def _typed_edges(text: str) -> str:
    """Keep what was typed before and after a paste whose bounds no line break shows.

    A log repeats itself, so it begins where the wording starts to be that of its middle.
    """
    edge = min(_EDGE, len(text) // 3)
    middle = [_shape(piece) for piece in _PIECE.findall(text[edge:-edge][:_UNTYPABLE])]
    head, tail = text[:edge], text[-edge:]
    before = _unlike(head, middle, backwards=False)
    if before is None or (before.strip() and not looks_typed(before)):
        first = _SENTENCE_END.search(head)
        before = head[: first.end()] if first else ""
    mirrored = _unlike(tail[::-1], middle[::-1], backwards=True)
    after = (mirrored or "")[::-1].lstrip("]}) ")
    if mirrored is None or (after.strip() and not looks_typed(after)):
        last = list(_SENTENCE_END.finditer(tail.rstrip()[:-1]))
        after = tail[last[-1].end() :] if last else ""
    return _around(*(part.strip() if looks_typed(part.strip()) else "" for part in (before, after)))


def _unlike(edge: str, middle: list[str], *, backwards: bool) -> str | None:
    """The start of `edge`, up to where it goes on like `middle`; None if it never does."""
    pieces = list(_PIECE.finditer(edge))
    shapes = [_shape(piece[0][::-1] if backwards else piece[0]) for piece in pieces]
    familiar = set(pairwise(middle))
    known = [pair in familiar for pair in pairwise(shapes)]
    for index in range(len(known) - 12):
        if all(known[index : index + 3]) and sum(known[index : index + 12]) >= 10:
            ends_sentence = index > 0 and not backwards and shapes[index] in ".!?:。！？："
            return edge[: pieces[index].end() if ends_sentence else pieces[index].start()]
    return None
