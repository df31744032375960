"""What can be read off a statement without a model: its words, numbers, names and negation."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import Stemmer

from memline.domain.verdicts import Statement
from memline.text.words import CJK, clip, fold, has_cjk, tokens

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
_NEGATIONS = _listed("not no never none nothing nobody neither nor without cannot 不 没 别 无 未 勿 禁")
_COUNTS = {
    word: float(value)
    for words, values in (
        ("zero one two three four five six seven eight nine ten eleven twelve", range(13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety", range(20, 100, 10)),
        ("first second third fourth fifth sixth seventh eighth ninth tenth", range(1, 11)),
        ("once twice", (1, 2)),
        ("零 一 二 三 四 五 六 七 八 九", range(10)),
        ("〇 两 俩", (0, 2, 2)),
    )
    for word, value in zip(words.split(), values, strict=True)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "grand": 1e3, "k": 1e3, "million": 1e6}
_SCALES |= {"十": 10, "百": 100, "千": 1e3, "万": 1e4, "亿": 1e8}
# These are as often an article or an adverb as a count.
_WEAK_COUNTS = _listed("one first second once 一")
_CALENDAR = _listed(
    """monday tuesday wednesday thursday friday saturday sunday
    january february march april june july august september october november december"""
)

_RESOLVED_DATE = re.compile(r" ?[(（][^()（）]{0,30}(?<!\d)(?:19|20)\d\d(?!\d)[^()（）]{0,12}[)）]")
_CONTRACTED_NOT = re.compile(r"n't\b")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_AMOUNT_WITH_UNIT = re.compile(r"\b(\d+)(?=[a-z]{1,3}\b)")
_LATIN_WORD = re.compile(rf"[^\W\d_{CJK}][^\W_{CJK}]*(?:\+\+|#)?|[.!?:]")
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
    names: frozenset[str]
    negated: bool
    dates: frozenset[str]
    symbols: tuple[str, ...]


def wording_of(statement: Statement) -> Surface:
    return read(statement.content, statement.person)


@lru_cache(maxsize=4096)
def read(content: str, person: str | None = None) -> Surface:
    said = clip(content.removeprefix(f"{person}: ") if person else content, _LONGEST)
    text = _as_sentence(_RESOLVED_DATE.sub("", said).strip())
    plain = _AMOUNT_WITH_UNIT.sub(r"\1 ", _THOUSANDS.sub("", _CONTRACTED_NOT.sub(" not", fold(text))))
    words = tuple(word for token in tokens(plain) for word in (token if has_cjk(token) else [token]))
    stems = tuple(Stemmer.Stemmer("english", 0).stemWords(words))
    meaningful = [None if word in _FUNCTION_WORDS else stem for word, stem in zip(words, stems, strict=True)]
    joined = {a + b for a, b in pairwise(meaningful) if a and b and has_cjk(a) and has_cjk(b)}
    numbers = _numbers(words)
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
        names=_names(text) | (_CALENDAR & {word.removesuffix("s") for word in words}),
        negated=not _NEGATIONS.isdisjoint(words),
        dates=frozenset(date.strip() for date in _RESOLVED_DATE.findall(said)),
        symbols=tuple(_SYMBOL.findall(plain)),
    )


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


def _numbers(words: tuple[str, ...]) -> list[tuple[str, int, int]]:
    """Each number in one spelling, so that `two grand` is `2000`, with the words that it spans."""
    found = []
    start = 0
    while start < len(words):
        end = start + 1
        if words[start][0].isdecimal() or words[start] in _COUNTS or words[start] in _SCALES:
            while end < len(words) and _continues(words[end - 1], words[end]):
                end += 1
            if end - start > 1 or words[start] not in _WEAK_COUNTS:
                found.append((_value(words[start:end]), start, end))
        start = end
    return found


def _continues(before: str, word: str) -> bool:
    return word in _SCALES or (word in _COUNTS and (before in _SCALES or before.endswith("ty")))


def _value(words: tuple[str, ...]) -> str:
    if words[0][0].isdecimal() and (len(words) == 1 or not words[0].replace(".", "", 1).isdecimal()):
        return words[0]
    total = last = 0.0
    for before, word in pairwise(("", *words)):
        if word not in _SCALES:
            count = _COUNTS[word] if word in _COUNTS else float(word)
            # 两千五 is 2,500: a closing digit takes the next place down.
            last += count * (_SCALES[before] / 10 if has_cjk(before) and before in _SCALES else 1)
            if has_cjk(before) and word != words[-1]:
                last = count
        elif _SCALES[word] > total > 0:
            total, last = (total + last) * _SCALES[word], 0
        else:
            total, last = total + (last or 1) * _SCALES[word], 0
    return f"{total + last:.15g}"
