"""Words, in spaced scripts and in Chinese, for comparing and searching statements."""

import re
import unicodedata
from collections.abc import Iterable

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
MAX_TAGS = 4
MAX_TAG_LENGTH = 40
_SHORTEST_MISSPELT = 5

Span = tuple[int, int]

SENTENCE = re.compile(r"\S.*?(?:[。！？；]+|[.!?;]+(?=\s)|$)", re.MULTILINE)
# A semicolon does not end it.
WHOLE_SENTENCE = re.compile(r"\S.*?(?:[。！？]+|[.!?]+(?=\s)|$)", re.MULTILINE)

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CJK_CHARACTER = re.compile(f"[{CJK}]")
# Keeps `c++`, `c#` and `3.11` whole: they differ from `c` and `3`.
_TOKEN = re.compile(rf"[{CJK}]+|\d+(?:\.\d+)+|[^\W_{CJK}]+(?:\+\+|#(?!\w))?")
_SENTENCE_PUNCTUATION = re.compile(r"[。、]|[.,;:!]+(?=\s|$)|(?<=\D)[,;!]")


def storable(text: str) -> str:
    """Replace NUL, which PostgreSQL rejects, and lone surrogates, which are not UTF-8."""
    return _UNSTORABLE.sub("\ufffd", text)


def has_cjk(text: str) -> bool:
    return _CJK_CHARACTER.search(text) is not None


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def tokens(text: str) -> list[str]:
    """Folded words in order. A run of CJK characters is one token."""
    return _TOKEN.findall(fold(text))


def normalise(text: str) -> str:
    """Equal for texts that differ only in case, width, spacing or sentence punctuation.

    Symbols stay, because `>= 3` is not `<= 3`.
    """
    spaced = _CJK_CHARACTER.sub(r" \g<0> ", _SENTENCE_PUNCTUATION.sub(" ", fold(text)))
    return " ".join(spaced.split())


def word_count(text: str) -> int:
    """Words, with two CJK characters counted as one."""
    rest, characters = _CJK_CHARACTER.subn(" ", text)
    return len(rest.split()) + (characters + 1) // 2


def normalise_tags(tags: Iterable[str]) -> list[str]:
    """One spelling for each tag, so that `Postgres` and `#postgres` are the same."""
    spelled = (re.sub(r"[\s_]+", "-", fold(storable(tag)).strip().lstrip("#")) for tag in tags)
    return list(dict.fromkeys(tag[:MAX_TAG_LENGTH] for tag in spelled if tag))


def blank(text: str, spans: Iterable[Span], filler: str = " ") -> str:
    """Overwrite parts of a text. The rest keeps its place, because quotes are found by position."""
    for start, end in spans:
        text = text[:start] + filler * len(text[start:end]) + text[end:]
    return text


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def is_respelling(one: str, other: str) -> bool:
    """Whether two texts differ only in spacing, hyphens, or a slip of one letter in some longer words."""
    ours, theirs = (normalise(text).replace("'", "").split() for text in (one, other))
    if re.sub(r"-(?!\d)", "", "".join(ours)) == re.sub(r"-(?!\d)", "", "".join(theirs)):
        return True
    return len(ours) == len(theirs) and all(
        a == b or _is_slip(a, b) for a, b in zip(ours, theirs, strict=True)
    )


def _is_slip(one: str, other: str) -> bool:
    """A letter added, dropped, changed or swapped. Not the first, since `typical` is not `atypical`."""
    if not (one + other).isalpha() or max(len(one), len(other)) < _SHORTEST_MISSPELT or one[0] != other[0]:
        return False
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    swapped = one[1::-1] + one[2:] == other
    return swapped or one[1:] == other[1:] or one[1:] == other or one == other[1:]
