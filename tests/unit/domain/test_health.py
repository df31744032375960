from datetime import UTC, datetime

import pytest

from memline.domain.health import guarded
from memline.domain.memory import MemoryType
from memline.domain.verdicts import JudgedStatement, Pair, Relation, Verdict

REPLACES, REPEATS = Verdict(Relation.REPLACES, "judged"), Verdict(Relation.REPEATS, "judged")


def pair(earlier, later, tags=()):
    at = datetime(2026, 1, 1, tzinfo=UTC)
    return Pair(
        JudgedStatement(earlier, MemoryType.FACT, at, tags=tags), JudgedStatement(later, MemoryType.FACT, at)
    )


@pytest.mark.parametrize(
    ("fact", "later"),
    [
        ("I'm allergic to sesame.", "I eat everything now."),
        ("I'm allergic to sesame.", "I've outgrown my egg allergy."),
        ("I have asthma.", "I no longer use an inhaler."),
        ("I have epilepsy.", "I've stopped my epilepsy medication."),
        ("I'm on 25 mg of quetiapine.", "My dose went up to 50 mg."),
        ("I take warfarin.", "I've stopped taking aspirin."),
        ("Ich habe eine Nussallergie.", "Ich lebe nicht mehr vegan."),
        ("Soy alérgica al marisco.", "Ya no soy vegetariana."),
        ("У меня аллергия на орехи.", "Я больше не вегетарианец."),
        ("我对海鲜过敏。", "我现在不吃素了。"),
        ("卵アレルギーがあります。", "もうベジタリアンではありません。"),
    ],
)
def test_a_statement_about_something_else_only_puts_a_health_fact_up_for_review(fact, later):
    for either_way in (pair(fact, later), pair(later, fact)):
        assert guarded(either_way, REPEATS).relation is Relation.COEXISTS
    verdict = guarded(pair(fact, later), REPLACES)
    assert (verdict.relation, verdict.unsure) == (Relation.COEXISTS, True)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I'm allergic to sesame.", "My sesame allergy is gone."),
        ("The user takes 5 mg of ramipril.", "The user's ramipril was raised to 10 mg."),
        ("I take 20 mg of Vyvanse.", "I've stopped Vyvanse."),
        ("I have hypertension.", "My blood pressure is back to normal."),
        ("Ich habe eine Nussallergie.", "Ich bin nicht mehr gegen Nuss allergisch."),
        ("我对海鲜过敏。", "我对海鲜不过敏了。"),
        ("I eat prawns every week.", "I've become allergic to prawns."),
        ("I live in Graz.", "I moved to Linz."),
    ],
)
def test_a_statement_about_that_very_fact_replaces_it(earlier, later):
    assert guarded(pair(earlier, later), REPLACES) is REPLACES


def test_a_tag_marks_a_health_fact_in_a_language_that_the_vocabulary_lacks():
    fact = "Minulla on sydänvika."
    assert guarded(pair(fact, "En ole enää kasvissyöjä.", ("health",)), REPLACES).unsure
    assert guarded(pair(fact, "Sydänvikani on korjattu.", ("health",)), REPLACES) is REPLACES


def test_a_health_fact_is_not_linked_to_an_unrelated_statement_that_could_be_said_again():
    assert guarded(pair("I eat everything.", "I'm allergic to sesame."), REPLACES).unsure


def test_two_wordings_of_one_allergy_merge():
    assert guarded(pair("I'm allergic to sesame.", "I have a sesame allergy."), REPEATS) is REPEATS
