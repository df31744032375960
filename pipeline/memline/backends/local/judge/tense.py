"""Whether a statement tells how things are, or what once happened."""

import re
from enum import IntEnum

from memline.text.words import has_cjk

_MONTHS = "january february march april june july august september october november december"
CALENDAR = frozenset(f"monday tuesday wednesday thursday friday saturday sunday {_MONTHS}".split())

_YEAR = r"(?<![\d.])(?:19|20)\d\d(?![\d.]\d|\d)"
_IN_A_YEAR = re.compile(
    rf"\b(?:in|of) (?:[^\W\d]+ )?{_YEAR}|{_YEAR} ?[年년]"
    r"|\bwhen i was\b|\bas an? (?:child|kid|teenager|student)\b|\bat (?:the )?age\b|小时候|岁的?(?:时|那年)"
)
_RECENTLY = re.compile(
    rf"\b(?:in|on|last) (?:\d+\w* )?(?:{'|'.join(sorted(CALENDAR))}|may)\b"
    r"|\b(?:ago|yesterday|last (?:night|week|weekend|month|year|spring|summer|autumn|fall|winter))\b"
    r"|[去前]年|上个?(?:月|周|星期)|[昨前]天|[年月天周]前"
)
_PAST_VERB = re.compile(
    r"(?<!\bis )(?<!\bare )(?<!\bam )(?<!\bbe )(?<!'m )(?<!'s )(?<!'re )(?<!ing )"
    r"\b(?:\w{2,}[^e\W]ed|was|were|had|did|went|got|ran|won|saw|took|gave|broke|caught|bought|sold|met|made"
    r"|spoke|wrote|flew|drove|swam|lost|fell|spent|sang|taught|built|came|ate|tore|hurt|paid|held|threw|rode"
    r"|sat|found|left|began|became|underwent)\b"
)
_PAST_PARTICLE = re.compile("(?<![不通经超错难])过(?![敏程期滤去来])")
_STILL_TO_COME = re.compile("[将要]|到期|打算|计划|定在|以来|年起|年开始")


class Tense(IntEnum):
    """Each is also all that come before it, but the first."""

    PRESENT = 0
    PAST = 1
    DATED = 2
    """It says when: `last week`."""
    HISTORY = 3
    """It gives a year or an age."""


def tense_of(folded: str, *, dated: bool, english: bool) -> Tense:
    """Only English shows its tense to a pattern. Elsewhere, to name a time is mostly to look back."""
    marked = bool((_PAST_VERB if english else _PAST_PARTICLE).search(folded))
    if marked or not (english or _STILL_TO_COME.search(folded)):
        if _IN_A_YEAR.search(folded) or (not english and re.search(_YEAR, folded) and not has_cjk(folded)):
            return Tense.HISTORY
        if dated or _RECENTLY.search(folded):
            return Tense.DATED
    return Tense.PAST if marked else Tense.PRESENT
