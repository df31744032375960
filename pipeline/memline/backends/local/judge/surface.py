"""What can be read off a statement without a model: its words, numbers, names, people and tense."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import Stemmer

from memline.backends.local.judge.people import Person, people_in
from memline.backends.local.judge.tense import CALENDAR, Tense, tense_of
from memline.domain.verdicts import JudgedStatement
from memline.text.lexicon import mentions, words_of
from memline.text.negation import is_negated
from memline.text.numbers import numbers_in
from memline.text.words import CJK, WHOLE_SENTENCE, clip, fold, has_cjk

# A memory has at most 60 words. The cut bounds the work on anything longer.
_LONGEST = 600


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FUNCTION_WORDS = _listed(
    """a an the i me my mine we us our you your he him his she her it its they them their this that these
    those there here is am are was were be been being have has had do does did will would can could should
    may might must shall s m d t ll ve re to of in on at for with by from as and or but so if than then
    about into just really very some any all also too now not no please which who what when how
    我 们 你 他 她 它 的 地 得 了 着 过 是 在 有 和 与 就 都 也 还 很 把 被 给
    个 这 那 吧 吗 呢 啊 呀 啦 哦 请 不 没"""
)
# German, Spanish, French, Portuguese and Italian, less those that are English words too.
_FOREIGN_FUNCTION_WORDS = _listed(
    """ich wir mein meine meinem meinen unser unsere bin ist sind habe haben der das dem ein eine einen
    und bei nach auf für mit als zu yo mi mis nuestro soy es estoy tengo el la los las un una en de del al
    y con para por que je j nous mon ma mes notre suis est ai le les une du des à au aux et chez dans
    eu meu minha é em uma mio mia sono è il di"""
)

_UNITS = _listed(
    """second minut hour day week month year time am pm st nd rd th percent dollar euro pound
    mg g kg kilo km mile m cm ms kb mb gb tb"""
)

_RESOLVED_DATE = re.compile(r" ?[(（][^()（）]{0,30}(?<!\d)(?:19|20)\d\d(?!\d)[^()（）]{0,12}[)）]")
_CONTRACTED_NOT = re.compile(r"n't\b|(?:(?<=\bdo)|(?<=\bca)|(?<=\bdoes)|(?<=\bis)|(?<=\bdid))nt\b")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_AMOUNT_WITH_UNIT = re.compile(r"\b(\d+)(?=[a-z]{1,3}\b)")
_LATIN_WORD = re.compile(rf"[^\W\d_{CJK}][^\W_{CJK}]*(?:\+\+|#)?|[.!?:]")
_UNREAD_SCRIPT = re.compile("[\u0370-\u1dff\u3040-\u30ff\uac00-\ud7af]")
_SYMBOL = re.compile(r"[<>≤≥!]=|[<>≤≥$€£¥]|(?<![\w-])-(?=\d)")


@dataclass(frozen=True, slots=True)
class Surface:
    content: str
    """As it is stored, and so as it has been embedded."""
    text: str
    """Without the speaker's name and the dates that the extractor resolved."""
    words: tuple[str, ...]
    """Folded and in order. Each CJK character is a word."""
    stems: tuple[str, ...]
    """One for each word."""
    terms: frozenset[str]
    """The stems that carry meaning, and pairs of CJK characters."""
    numbers: tuple[str, ...]
    counted: frozenset[tuple[str, str]]
    """Each number with the stems that stand near it."""
    tallies: frozenset[tuple[str, str]]
    """Each number with the thing that it counts, unless that is a mere unit."""
    names: frozenset[str]
    negated: bool
    dates: frozenset[str]
    symbols: tuple[str, ...]
    people: tuple[Person, ...]
    rivals: frozenset[tuple[str, str]]
    """The products that it names, each after its kind: `("database", "MySQL")`."""
    topics: frozenset[str]
    foreign: bool
    """It is neither English nor Chinese."""
    cues: frozenset[str]
    """The kinds of cue word that it has, such as `change` and `addition`."""
    tense: Tense
    gist: frozenset[str]
    """Its terms, less those of asides such as `by the way`."""
    story: bool
    """It is several sentences of one speaker's turn in a chat between people."""


def surface_of(statement: JudgedStatement) -> Surface:
    return read(statement.content, statement.person)


@lru_cache(maxsize=4096)
def read(content: str, person: str | None = None) -> Surface:
    said = clip(content.removeprefix(f"{person}: ") if person else content, _LONGEST)
    text = _as_sentence(_RESOLVED_DATE.sub("", said).strip())
    plain = _AMOUNT_WITH_UNIT.sub(r"\1 ", _THOUSANDS.sub("", _CONTRACTED_NOT.sub(" not", fold(text))))
    words = words_of(plain)
    foreign = _is_foreign(plain, words)
    empty = _FOREIGN_FUNCTION_WORDS if foreign else _FUNCTION_WORDS
    stems = tuple(Stemmer.Stemmer("english", 0).stemWords(words))
    meaningful = [None if word in empty else stem for word, stem in zip(words, stems, strict=True)]
    joined = {a + b for a, b in pairwise(meaningful) if a and b and has_cjk(a) and has_cjk(b)}
    numbers = numbers_in(words)
    asides = {place for each in mentions("asides", words) for place in range(each.start, each.end)}
    dates = frozenset(date.strip() for date in _RESOLVED_DATE.findall(said))
    return Surface(
        content=content,
        text=text,
        words=words,
        stems=stems,
        terms=frozenset(filter(None, meaningful)) | joined,
        numbers=tuple(value for value, _, _ in numbers),
        counted=frozenset(
            (value, stem)
            for value, start, end in numbers
            for stem in meaningful[max(start - 2, 0) : start] + meaningful[end : end + 3]
            if stem
        ),
        tallies=frozenset(
            (value, stem)
            for value, _, end in numbers
            for stem in meaningful[end : end + 1]
            if stem and stem not in _UNITS and not has_cjk(stem)
        ),
        names=_names(text) | (CALENDAR & {word.removesuffix("s") for word in words}),
        negated=is_negated(text),
        dates=dates,
        symbols=tuple(_SYMBOL.findall(plain)),
        people=people_in(words),
        rivals=frozenset((each.kind, each.entry) for each in mentions("rivals", words)),
        topics=frozenset(each.kind for each in mentions("topics", words)),
        foreign=foreign,
        cues=frozenset(each.kind for each in mentions("cues", words)),
        tense=tense_of(plain, dated=bool(dates), english=not (foreign or has_cjk(plain))),
        gist=frozenset(term for place, term in enumerate(meaningful) if term and place not in asides),
        story=content.startswith(f"{person}: ") and len(WHOLE_SENTENCE.findall(text)) > 1,
    )


def _is_foreign(plain: str, words: tuple[str, ...]) -> bool:
    if _UNREAD_SCRIPT.search(plain):
        return True
    english = sum(word in _FUNCTION_WORDS and len(word) > 1 for word in words) + ("i" in words)
    accented = any(not word.isascii() for word in words)
    other = sum(word in _FOREIGN_FUNCTION_WORDS for word in words) + accented / 2
    return not has_cjk(plain) and other > english


def _as_sentence(text: str) -> str:
    """Whether someone types a capital and a full stop must not sway the models."""
    stop = ("。" if has_cjk(text) else ".") if text[-1:].isalnum() else ""
    return text[:1].upper() + text[1:] + stop


def _names(text: str) -> frozenset[str]:
    """Words with a capital that does not merely open a sentence, and Latin words amid Chinese."""
    found = _LATIN_WORD.findall(unicodedata.normalize("NFKC", text))
    chinese = has_cjk(text)
    return frozenset(
        fold(word)
        for before, word in pairwise([".", *found])
        if word[0].isalpha()
        and word != "I"
        and (chinese or (not word[1:].islower() and word[1:]) or (word[0].isupper() and before[0].isalpha()))
    )
