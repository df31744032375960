from datetime import UTC, datetime
from itertools import combinations

import pytest

from memline.backends.local.judge import LocalJudge
from memline.backends.local.judge.reader import PairReader
from memline.config.settings import load_settings
from memline.domain.memory import MemoryType
from memline.domain.verdicts import JudgedStatement, Pair, Relation

REPLACED = [
    ("I work at Norvik", "I've started at Halden"),
    ("I prefer tabs over spaces", "I prefer spaces over tabs"),
    ("The project uses Python 3.11", "The project uses Python 3.12"),
    ("Our database is SQLite.", "We moved the database to PostgreSQL."),
    ("我住在南京。", "我搬到青岛了。"),
    ("I work at Norvik.", "I work at Halden."),
    ("I live in Utrecht.", "I live in Turin."),
    ("我们用 Jest 写测试。", "又换回 Mocha 了"),
]
BOTH_TRUE = [
    ("I'm the release manager", "I also administer our Git server"),
    ("Order 78912 was delivered", "Order 78913 was delivered"),
    ("I like Python", "I like Rust"),
    ("If you are unsure, say so. It is fine not to know.", "Cite your sources."),
    ("Be terse.", "Be blunt."),
    ("My brother lives in Oslo.", "My aunt has moved to Bergen."),
    ("I ran a race last week (May 2023).", "I ran a race last week (September 2023)."),
    ("我养了一只猫。", "我养了一只狗。"),
]
FACTS = [
    ("I live in Utrecht.", "My home is in Utrecht.", "I'm based in Utrecht."),
    ("I'm allergic to walnuts.", "I have a walnut allergy.", "Walnuts give me an allergic reaction."),
    ("I work as a pharmacist.", "I'm a pharmacist.", "My job is being a pharmacist."),
    ("I prefer short answers.", "I like concise replies.", "Keep your answers brief."),
    ("Our team uses PostgreSQL.", "We use Postgres on our team.", "PostgreSQL is our team's database."),
]
MERGED = {Relation.REPEATS, Relation.REFINES}


def pair(earlier, later, person=None):
    return Pair(
        JudgedStatement(earlier, MemoryType.FACT, datetime(2023, 5, 20, tzinfo=UTC), person),
        JudgedStatement(later, MemoryType.FACT, datetime(2023, 9, 20, tzinfo=UTC), person),
    )


@pytest.fixture(scope="module")
def judge(loaded_embedder):
    return LocalJudge(loaded_embedder, load_settings().model_cache, 1)


@pytest.mark.parametrize(("earlier", "later"), REPLACED)
def test_a_new_value_replaces_the_old(judge, earlier, later):
    assert judge.judge([pair(earlier, later)])[0].relation is Relation.REPLACES


@pytest.mark.parametrize(("earlier", "later"), BOTH_TRUE)
def test_another_thing_coexists(judge, earlier, later):
    assert judge.judge([pair(earlier, later)])[0].relation is Relation.COEXISTS


@pytest.mark.parametrize("wordings", FACTS)
def test_wordings_of_one_fact_merge(judge, wordings):
    verdicts = judge.judge([pair(*two) for two in combinations(wordings, 2)])
    assert {verdict.relation for verdict in verdicts} <= MERGED


def test_different_facts_stay_apart_and_nobody_is_asked(judge):
    pairs = [pair(a, b) for one, other in combinations(FACTS, 2) for a in one for b in other]
    assert {(each.relation, each.unsure) for each in judge.judge(pairs)} == {(Relation.COEXISTS, False)}


def test_a_refinement_names_the_side_that_says_more(judge):
    vague, detailed = "I have a rabbit.", "I have a grey rabbit called Biscuit."
    verdicts = judge.judge([pair(vague, detailed), pair(detailed, vague)])
    assert [(each.relation, each.specific) for each in verdicts] == [
        (Relation.REFINES, "later"),
        (Relation.REFINES, "earlier"),
    ]


def test_a_count_that_changes_in_passing_is_replaced_or_flagged(judge):
    earlier = "I've been knitting a lot this winter, and I've finished three hats for the charity stall."
    later = "I need more wool, since I'm up to eight hats for the stall and still going."
    (verdict,) = judge.judge([pair(earlier, later)])
    assert verdict.relation is Relation.REPLACES or verdict.unsure


def test_a_shared_speaker_does_not_make_statements_alike(judge):
    named = [pair(f"Ana: {a}", f"Ana: {b}", "Ana") for a, b in REPLACED + BOTH_TRUE]
    relations = [Relation.REPLACES] * len(REPLACED) + [Relation.COEXISTS] * len(BOTH_TRUE)
    assert [verdict.relation for verdict in judge.judge(named)] == relations


@pytest.mark.parametrize(
    ("earlier", "later", "relation"),
    [
        (
            "Thanks, Bo! I still coach the juniors.",
            "Hey Bo, long time no talk! I dropped the juniors off.",
            "coexists",
        ),
        (
            "Good for you, Bo. Choir keeps me sane.",
            "Yep, Bo. Life's about singing. Glad we can share it.",
            "coexists",
        ),
        ("Oh, nice. I live in Leeds.", "Big news! I moved to York.", "replaces"),
    ],
)
def test_a_story_in_a_chat_is_replaced_only_on_plain_signs(judge, earlier, later, relation):
    (verdict,) = judge.judge([pair(f"Ana: {earlier}", f"Ana: {later}", "Ana")])
    assert (verdict.relation, verdict.unsure) == (relation, False)


def test_a_verdict_does_not_depend_on_the_rest_of_the_call(judge):
    pairs = [pair(*two) for two in REPLACED + BOTH_TRUE]
    alone = [judge.judge([each])[0] for each in pairs]
    assert judge.judge(pairs) == alone == judge.judge(pairs[::-1])[::-1]


def test_unrelated_statements_never_reach_the_nli_model(judge, monkeypatch):
    monkeypatch.delattr(PairReader, "inferences")
    (verdict,) = judge.judge([pair("My niece plays the oboe.", "The invoices are exported as CSV.")])
    assert verdict.relation is Relation.COEXISTS


def test_an_empty_call_loads_nothing(loaded_embedder, tmp_path):
    assert LocalJudge(loaded_embedder, tmp_path / "models", 1).judge([]) == []
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize("odd", ["", "🙂", "(May 2023)", "²³ ٣ ① 1.2.3 k", "9" * 500 + " k", "word " * 5000])
def test_odd_text_retires_nothing(judge, odd):
    verdicts = judge.judge([pair("I live in Utrecht.", odd), pair(odd, "I live in Utrecht.")])
    assert [verdict.relation for verdict in verdicts] == [Relation.COEXISTS] * 2
