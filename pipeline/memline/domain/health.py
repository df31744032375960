"""Health and safety facts, which only a statement about that very fact may retire.

A judge that takes "I eat meat again" for the end of a peanut allergy does harm that no other wrong
verdict does, so every judge's verdicts are checked against the words themselves.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memline.domain.verdicts import JudgedStatement, Pair, Relation, Verdict
from memline.text.terms import keywords
from memline.text.words import fold, has_cjk

# Extractors give these by meaning, so they also mark what the vocabulary has no word for.
_TAGS = frozenset(["health", "medical", "medication", "allergy", "allergies", "safety", "健康", "过敏"])
# Words are cut to this length, so that the endings of languages without a stemmer do not count.
_ROOT = 5
_KEPT = Verdict(Relation.COEXISTS, "One is a health fact, and the other may not be about it.", unsure=True)
_APART = Verdict(Relation.COEXISTS, "They are not about the same health fact.")


class _Vocabulary(NamedTuple):
    allergy: re.Pattern[str]
    treatment: re.Pattern[str]
    medicine: re.Pattern[str]
    illness: re.Pattern[str]
    conditions: list[re.Pattern[str]]
    generic: frozenset[str]


def guarded(pair: Pair, verdict: Verdict) -> Verdict:
    """The verdict, unless it would hide a health fact behind a statement about something else."""
    earlier, later = pair.earlier, pair.later
    if verdict.relation is Relation.REPLACES:
        # The earlier one can be said again, and would then retire the later.
        exposed = _is_named(later) and not _is_named(earlier) and not _share_a_word(earlier, later)
        return verdict if _may_give_way(earlier, later) and not exposed else _KEPT
    if verdict.relation is Relation.REPEATS:
        named = ((a, b) for a, b in ((earlier, later), (later, earlier)) if _is_named(a))
        return verdict if all(_may_give_way(*each) for each in named) else _APART
    return verdict


def _may_give_way(fact: JudgedStatement, other: JudgedStatement) -> bool:
    if _is_named(fact):
        return _names_all_of(_text(fact), _text(other))
    return _TAGS.isdisjoint(fact.tags) or _share_a_word(fact, other)


def _is_named(statement: JudgedStatement) -> bool:
    return speaks_of_health(_text(statement))


def speaks_of_health(text: str) -> bool:
    """Whether it names an allergy, an illness or a treatment."""
    known, text = _vocabulary(), fold(text)
    marks = (known.allergy, known.treatment, known.medicine, known.illness, *known.conditions)
    return any(each.search(text) for each in marks)


def _share_a_word(one: JudgedStatement, other: JudgedStatement) -> bool:
    ours, theirs = _text(one), _text(other)
    shared = _particulars(ours) & _particulars(theirs)
    return bool(shared) or any(each.search(ours) and each.search(theirs) for each in _vocabulary().conditions)


def _names_all_of(fact: str, other: str) -> bool:
    """Whether `other` names what the fact is about, and is not about its treatment instead."""
    known = _vocabulary()
    own = _particulars(fact)
    missing = own - _particulars(other)
    if treatments := set(known.treatment.findall(fact)):
        # It is about the medicine, and says what for only in passing.
        return treatments <= set(known.treatment.findall(other))
    ailments = [each for each in (known.allergy, *known.conditions) if each.search(fact)]
    if not ailments:
        return len(missing) <= len(own) / 2
    if known.treatment.search(other) or (known.medicine.search(other) and not known.medicine.search(fact)):
        return False
    return all(each.search(other) for each in ailments) and not (known.allergy in ailments and missing)


def _particulars(text: str) -> set[str]:
    """The words that tell one health fact from another: the allergen, the medicine, the limb."""
    known = _vocabulary()
    # `Nussallergie` leaves `nuss`, and `allergic` nothing.
    rest = re.sub(r"\0[a-zà-žа-я]*", " ", known.allergy.sub("\0", text))
    return {
        word[:_ROOT]
        for word in keywords(rest)
        if word not in known.generic and not word[0].isdecimal() and not (has_cjk(word) and word[1:])
    }


def _text(statement: JudgedStatement) -> str:
    return fold(statement.content.removeprefix(f"{statement.person}: "))


@cache
def _vocabulary() -> _Vocabulary:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return _Vocabulary(
        allergy=_any_of(listed["allergy"]),
        treatment=_any_of(listed["treatment"]),
        medicine=_any_of(listed["medicine"]),
        illness=_any_of(listed["illness"]),
        conditions=[_any_of(names) for names in listed["conditions"].strip().splitlines()],
        generic=frozenset(keywords(listed["generic"])),
    )


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()).replace("_", " "))
