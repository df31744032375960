"""What the words rule out, however sure the judge's heads are."""

import pytest

from memline.backends.local.judge.decision import decide
from memline.backends.local.judge.heads import Chances
from memline.backends.local.judge.surface import read
from memline.domain.verdicts import Relation

LOSSES = ["repeats", "replaces", "later_says_more", "earlier_says_more"]


def when_sure(relation, earlier, later):
    return decide(Chances(*(float(each == relation) for each in Chances._fields)), read(earlier), read(later))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Ticket 41 is closed.", "Ticket 14 is closed."),
        ("We need version >= 3.", "We need version <= 3."),
        ("I swam yesterday (1 May 2023).", "I swam yesterday (9 May 2023)."),
        ("我有三个孩子。", "我有四个孩子。"),
        ("I write C++ at work.", "I write C# at work."),
        ("I have met Joanna.", "I have met Johanna."),
        ("Tom is a baker.", "Tim is a baker."),
        ("I like olives.", "I don't like olives."),
    ],
)
def test_different_particulars_never_merge_however_sure_the_head_is(earlier, later):
    assert when_sure("repeats", earlier, later).relation is Relation.COEXISTS


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("The budget is 2,000.", "The budget is two thousand."),
        ("I own 25 hens.", "I own twenty-five hens."),
        ("房租两千五。", "房租2500。"),
        ("We use Postgres.", "We use PostgreSQL."),
    ],
)
def test_another_spelling_does_not_stop_a_merge(earlier, later):
    assert when_sure("repeats", earlier, later).relation is Relation.REPEATS


def test_a_plausible_replacement_keeps_both_and_asks():
    torn = Chances(coexists=0.5, replaces=0.5, repeats=0, later_says_more=0, earlier_says_more=0)
    verdict = decide(torn, read("I use Vim."), read("I use Helix."))
    assert (verdict.relation, verdict.unsure) == (Relation.COEXISTS, True)


LONG = "I spent the weekend repainting the kitchen, sanding the old cupboards and arguing about tiles."


@pytest.mark.parametrize(
    ("relation", "earlier", "later"),
    [
        ("repeats", LONG, "The kitchen is coming along, and my sister has promised us her spare oven."),
        ("replaces", LONG, "The kitchen is green now."),
        ("later_says_more", "I work at Norvik", "I have Node, but I don't want it to work only for me."),
    ],
)
def test_a_statement_that_would_lose_much_stays_however_sure_the_head_is(relation, earlier, later):
    assert when_sure(relation, earlier, later).relation is Relation.COEXISTS


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I lent my cousin a tent.", "My cousin lent me a tent."),
        ("Noor coaches Felix.", "Felix coaches Noor."),
        ("小陈教我日语。", "我教小陈日语。"),
        ("Ich schulde meinem Onkel Geld.", "Mein Onkel schuldet mir Geld."),
        ("My aunt is a judge.", "My niece is a judge."),
        ("My sister has a farm.", "My sister-in-law has a farm."),
        ("My sister has a farm.", "My wife's sister has a farm."),
        ("My older brother has a farm.", "My younger brother has a farm."),
        ("我大姑是会计。", "我二姑是会计。"),
        ("我表哥在开饭店。", "我堂哥在开饭店。"),
        ("Мой дядя работает врачом.", "Мой дед работает врачом."),
        ("I sailed to Malta in 2011.", "I sailed to Malta in 2017."),
        ("I had mumps when I was six.", "I had measles when I was nine."),
        ("我2012年去过冰岛。", "我2019年去过冰岛。"),
        ("Nel 2010 ho corso una maratona.", "Nel 2018 ho corso una maratona."),
    ],
)
def test_other_roles_relatives_and_past_events_all_stay(earlier, later):
    assert {when_sure(each, earlier, later).relation for each in LOSSES} == {Relation.COEXISTS}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("My wife and I live in Ghent.", "I moved to Lille."),
        ("My father lives alone.", "We moved him to a care home."),
        ("I moved to Ghent in 2019.", "I live in Lille now."),
        ("I was born in 1984.", "Sorry, I was born in 1985."),
        ("我住在芝加哥。", "我搬到墨西哥了。"),
    ],
)
def test_what_only_looks_like_another_person_or_event_can_be_replaced(earlier, later):
    assert when_sure("replaces", earlier, later).relation is Relation.REPLACES


@pytest.mark.parametrize(
    ("specific", "general"),
    [
        ("We run Kafka 3.6.", "We run Kafka."),
        ("I take 75 mg of clopidogrel.", "Remember, I take clopidogrel."),
        ("I drive an electric van.", "I drive a van."),
        ("我们用 Java 17。", "我们用 Java。"),
    ],
)
def test_the_general_neither_repeats_nor_replaces_the_specific(specific, general):
    after, before = when_sure("repeats", specific, general), when_sure("repeats", general, specific)
    assert (after.relation, after.specific) == (Relation.REFINES, "earlier")
    assert (before.relation, before.specific) == (Relation.REFINES, "later")
    assert when_sure("replaces", specific, general).relation is Relation.COEXISTS


def test_an_aside_adds_no_detail():
    assert when_sure("repeats", "I keep bees.", "By the way, I still keep bees.").relation is Relation.REPEATS


@pytest.mark.parametrize(("version", "replaced"), [("Kafka 3.6", True), ("Angular 17", False)])
def test_an_upgrade_that_names_nothing_replaces_only_a_version_just_below(version, replaced):
    verdict = when_sure("replaces", f"We run {version}.", "We upgraded to 4.")
    assert (verdict.relation is Relation.REPLACES) == replaced


def test_one_trip_does_not_replace_another():
    assert when_sure("replaces", "I flew to Quito.", "I flew to Lima.").relation is Relation.COEXISTS


def test_a_move_does_not_retire_who_a_relative_is():
    assert when_sure("replaces", "I live in Bern with my son Luca.", "I moved to Basel.").unsure


@pytest.mark.parametrize(("earlier", "unsure"), [("We run Redis 6.", True), ("We run Ubuntu 22.", False)])
def test_an_upgrade_that_names_nothing_goes_to_review_with_a_version_just_below(earlier, unsure):
    assert when_sure("coexists", earlier, "We bumped it to 7.").unsure is unsure
