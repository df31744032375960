"""Reading the numbers in a statement, in digits, English or Chinese, and wording a count."""

from itertools import pairwise

from memline.text.words import has_cjk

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
_WEAK_COUNTS = frozenset(["one", "first", "second", "once", "一"])


def numbers_in(words: tuple[str, ...]) -> list[tuple[str, int, int]]:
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


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
