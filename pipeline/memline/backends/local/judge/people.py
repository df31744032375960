"""Who a statement speaks of, and in which order."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memline.text.lexicon import mentions
from memline.text.words import has_cjk

SPEAKER = "I"

_SPEAKER_WORDS = frozenset(["i", "me", "we", "us", "我", "ich", "mir", "mich", "yo", "je", "moi"])
# Each makes another person of the relative that it stands before.
_QUALIFIERS = {"step": "step", "half": "half", "great": "great", "ex": "ex", "foster": "foster"}
_QUALIFIERS |= {"maternal": "maternal", "paternal": "paternal"}
_QUALIFIERS |= dict.fromkeys(["older", "elder", "big", "oldest", "eldest"], "older")
_QUALIFIERS |= dict.fromkeys(["younger", "little", "youngest"], "younger")
_BIRTH_ORDER = frozenset("大二三四五小")
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖"
    "田董袁潘蒋蔡杜叶苏魏吕丁沈姚卢姜崔钟谭陆汪范廖贾夏韦邹孟秦"
)
_FAMILIAR_NAME = re.compile(f"[小老阿][{_SURNAMES}]")


class Person(NamedTuple):
    who: str
    start: int
    end: int
    relative: bool = False


def people_in(words: Sequence[str]) -> tuple[Person, ...]:
    """The speaker, relatives, acquaintances and Chinese familiar names, in order."""
    others = [*_relatives(words)]
    others += [Person(each.entry, each.start, each.end) for each in mentions("acquaintances", words)]
    others += [
        Person(name, place, place + 2)
        for place in range(len(words))
        if _FAMILIAR_NAME.fullmatch(name := "".join(words[place : place + 2]))
    ]
    starts = {each.start for each in others}
    speaker = [
        Person(SPEAKER, place, place + 1)
        for place, word in enumerate(words)
        if word in _SPEAKER_WORDS and not _owns(words, place, starts)
    ]
    return tuple(sorted(others + speaker, key=lambda each: each.start))


def _owns(words: Sequence[str], place: int, starts: set[int]) -> bool:
    """In 我姐 and 我的同事, 我 is `my`."""
    following = place + 1 + ("".join(words[place + 1 : place + 2]) in ("的", "家"))
    return words[place] == "我" and following in starts


def _relatives(words: Sequence[str]) -> Iterator[Person]:
    for _, who, start, end in mentions("relatives", words):
        if start and words[start - 1] in _BIRTH_ORDER:
            start -= 1
            who = words[start] + who
        # 哥 is a brother in 我哥, and none in 墨西哥.
        if end - start == 1 and has_cjk(words[start]) and start and words[start - 1] not in "我俺咱他她的":
            continue
        if start and words[start - 1] in _QUALIFIERS:
            start -= 1
            who = f"{_QUALIFIERS[words[start]]} {who}"
        if tuple(words[end : end + 2]) in (("in", "law"), ("in", "laws")):
            end += 2
            who += "-in-law"
        yield Person(who, start, end, relative=True)
