"""What comes first in recall, and what does not come at all."""

import pytest

from tests.support.chats import contents, ingest

PARSER = "We could keep the old parser and patch it, which is less work"


@pytest.fixture
def database():
    """Ranking happens in memory, so one database is enough."""
    return "sqlite"


@pytest.mark.parametrize("keywords_only", [False, True])
@pytest.mark.parametrize("question", ["How does a transistor work?", "海王星有几颗卫星？"])
def test_one_everyday_word_or_chinese_character_is_not_enough(memline, question, keywords_only):
    memline.remember(PARSER)
    memline.remember("我对海鲜过敏")

    assert memline.recall(question, keywords_only=keywords_only) == []


def test_meaning_beats_an_everyday_word_in_another_sense(memline):
    memline.remember("I've started at Halden")
    memline.remember(PARSER)

    assert contents(memline.recall("where do I work")) == ["I've started at Halden"]


def test_keywords_find_a_memory_inside_a_long_prompt(memline):
    rule = memline.remember("Always run the linter before you commit")
    memline.remember(PARSER)
    paths = " ".join(f"src/area{number}/part{number}.py" for number in range(30))

    hits = memline.recall(f"Tidy {paths} and then run the linter and commit", keywords_only=True)

    assert contents(hits) == [rule.content]


@pytest.mark.parametrize(
    ("question", "city"),
    [
        ("Which city did I visit in March 2026?", "Porto"),
        ("Which city did I visit last month?", "Ghent"),
        ("Which city did I visit in 2024?", "Turin"),
        ("我2026年3月去了哪个城市？", "Porto"),
    ],
)
def test_a_date_prefers_what_was_said_then_or_names_that_time(memline, question, city):
    memline.remember("I visited Porto", at="2026-03-10")
    memline.remember("I visited Ghent", at="2026-06-10")
    memline.remember("I visited Turin two years ago (2024)", at="2026-01-10")

    first = memline.recall(question)[0]

    assert city in first.memory.content
    assert first.explanation["date"] > 0


def test_what_was_said_near_the_best_match_comes_before_its_equal(memline, claude):
    claude.judge = lambda earlier, later: "coexists"
    memline.remember("I sailed the boat to Orkney", at="2026-03-10T10:00:00Z")
    near = memline.remember("The boat leaked at berth 12", at="2026-03-10T10:20:00Z")
    memline.remember("The boat leaked at berth 14", at="2026-05-10T10:00:00Z")

    hits = memline.recall("How was sailing the boat to Orkney?")

    assert [hit.explanation["nearby"] > 0 for hit in hits] == [False, True, False]
    assert hits[1].memory.id == near.id


def test_a_named_speaker_comes_before_one_who_mentions_them(keyless):
    said = {"Ada": "I play the cello.", "Ben": "I play the drums with Ada."}
    ingest(keyless, {"messages": [{"role": "user", "name": n, "content": t} for n, t in said.items()]})

    hits = keyless.recall("What does Ada play?")

    assert [("cello" in hit.memory.content, hit.explanation["speaker"] > 0) for hit in hits] == [
        (True, True),
        (False, False),
    ]


def test_a_near_duplicate_is_left_out_and_a_look_alike_is_not(memline, claude):
    claude.judge = lambda earlier, later: "coexists"
    memline.remember("Order 78912 was delivered")
    memline.remember("Order 78912 was delivered", project="shop")
    memline.remember("Order 78913 was delivered")

    found = contents(memline.recall("Which orders were delivered?"))

    assert sorted(found) == ["Order 78912 was delivered", "Order 78913 was delivered"]


def test_a_newer_memory_of_an_unsure_pair_must_bear_on_the_question(memline, claude):
    claude.judge = lambda earlier, later: "unsure"
    memline.remember("I prefer short answers", at="2026-01-01")
    memline.remember("I prefer trains to planes", at="2026-02-01")

    assert [item.reason for item in memline.review_list()] == ["unsure_pair"]
    assert contents(memline.recall("short answers")) == ["I prefer short answers"]


def test_a_question_about_the_past_is_not_given_the_newer_value_first(memline, claude):
    claude.judge = lambda earlier, later: "unsure"
    memline.remember("My best 5K time is 27 minutes", at="2026-01-10")
    memline.remember("My best 5K time is 25 minutes", at="2026-05-10")

    assert "25" in contents(memline.recall("What is my best 5K time?"))[0]
    assert "27" in contents(memline.recall("What was my best 5K time in January?"))[0]


@pytest.mark.parametrize(
    ("question", "topic", "count"),
    [
        ("How many hens do I keep in the garden?", "I keep hens in the garden", "I'm up to nine hens"),
        ("我在院子里养了几只鸡？", "我在院子里养鸡", "现在有九只鸡了"),
    ],
)
def test_how_many_is_answered_first_by_the_memory_with_the_count(memline, question, topic, count):
    memline.remember(topic)
    memline.remember(count)

    assert contents(memline.recall(question)) == [count, topic]


@pytest.mark.parametrize("step", [1, -1])
def test_the_later_of_two_like_answers_comes_first(memline, step):
    older, newer = ["I park the van behind the bakery", "I park the van behind the chemist"][::step]
    memline.remember(older, at="2026-01-01")
    memline.remember(newer, at="2026-02-01")

    assert contents(memline.recall("Where do I park the van?")) == [newer, older]
