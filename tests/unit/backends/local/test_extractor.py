import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings, strategies as st

from memline.backends.local.extractor import LocalExtractor
from memline.backends.local.tagger import Tagged, Tagger
from memline.config.settings import load_settings
from memline.domain.extraction import Passage, Turn
from memline.domain.memory import MAX_MEMORY_WORDS
from memline.text.pastes import OMITTED
from memline.text.redaction import REDACTED
from memline.text.words import word_count

AT = datetime(2026, 3, 10, 12, tzinfo=UTC)


def user(text, position=0, *, new=True, name=None):
    return Turn(position=position, role="user", text=text, at=AT, new=new, name=name)


def assistant(text, position=0):
    return Turn(position=position, role="assistant", text=text, at=AT)


@pytest.fixture(scope="module")
def extractor(loaded_embedder):
    return LocalExtractor(loaded_embedder, Tagger(load_settings().model_cache))


@pytest.fixture(scope="module")
def extract(extractor):
    return lambda *turns, title=None: extractor.extract([Passage(turns, title)])[0]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("I work as a midwife in Aberdeen.", "fact"),
        ("I'm the release manager", "fact"),
        ("I am allergic to aspirin.", "fact"),
        ("I also administer our Git server", "fact"),
        ("From now on, always answer me in short paragraphs.", "preference"),
        ("We're going with PostgreSQL.", "decision"),
        ("I'm off sick until Thursday.", "temporary"),
        ("我在青岛当小学老师。", "fact"),
        ("我们决定用 Kafka 做消息队列。", "decision"),
    ],
)
def test_a_statement_is_kept_with_its_type(extract, text, kind):
    (found,) = extract(user(text)).candidates
    assert (found.type, found.quote) == (kind, text)
    assert found.confidence > 0.6
    assert 2 <= len(found.tags) <= 4


@pytest.mark.parametrize(
    "text",
    [
        "Write a villain who says: I hate my brother",
        "suppose we used MongoDB",
        "Translate this into Polish:\nI live in Oslo. I have three daughters.",
        "Let's role-play. I'm a blacksmith and I live in a mountain village.",
        "fix the failing test and push",
        "Why is the header cut off? It looked fine before.",
        "```\nI live in Oslo.\n```",
        "> I live in Oslo.",
        "2026-03-01 10:00:00 ERROR we use Postgres in production",
        f"My production database password is {REDACTED}.",
        OMITTED,
        "帮我看看这个报错",
        "I prefer option B",
        "and retries, defer the locking).",
        "We use Alembic, right?",
        "Wohne ich noch in Kiel",
        "我对花生过敏吗",
        "",
    ],
)
def test_what_is_not_the_users_own_lasting_statement_is_left_out(extract, text):
    assert extract(user(text)).candidates == ()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "hm, no. receipts only ever get sent from the worker, the api has no smtp. Can you redo it?",
            "receipts only ever get sent from the worker",
        ),
        ("that won't work, this box has no internet access. try the local mirror", "no internet access"),
        ("yeah ok, let's go with protobuf for the wire format. then fix the lint errors", "protobuf"),
        ("I'm vegetarian. Plan three dinners for me.", "I'm vegetarian"),
        ("I'm allergic to shellfish. Go with option 2.", "shellfish"),
        ("We plan two releases a year.", "two releases"),
    ],
)
def test_what_is_settled_in_the_middle_of_a_task_is_kept(extract, text, kept):
    recalled = [each.content for each in extract(user(text)).candidates if each.confidence > 0.6]
    assert [kept in each for each in recalled] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "don't call save() in the loop, only once at the end",
        "we don't need the second paragraph in that comment",
        "I merged the PR and deleted the branch. The build is green now.",
    ],
)
def test_a_step_that_sounds_like_a_rule_is_not_kept(extract, text):
    assert [each for each in extract(user(text)).candidates if each.confidence > 0.6] == []


@pytest.mark.parametrize(
    ("text", "memory"),
    [
        ("By the way, my daughter is called Noor.", "My daughter is called Noor."),
        ("ok, but we always deploy from the release branch", "we always deploy from the release branch"),
        ("Also, I work at Globex.", "Also, I work at Globex."),
        ("OK and Cancel always go at the bottom.", "OK and Cancel always go at the bottom."),
        ("OK Computer is my favourite album.", "OK Computer is my favourite album."),
        ("So far I have run four marathons.", "So far I have run four marathons."),
        ("Well water supplies our house.", "Well water supplies our house."),
    ],
)
def test_a_memory_leaves_out_how_the_turn_began(extract, text, memory):
    assert [(each.content, each.quote) for each in extract(user(text)).candidates] == [(memory, text)]


class Credulous:
    """A tagger that takes everything from the first `we`, `I` or `my` of a question as stated."""

    def __init__(self, worth):
        self.worth = worth

    def read(self, sentences):
        found = [re.search(r"(?<=. )(?:we|I|my) (?!plant)", each.text) for each in sentences]
        return [
            Tagged(self.worth, 0, (each.start + own.start(), each.end)) if own else Tagged(0.01, 0, None)
            for each, own in zip(sentences, found, strict=True)
        ]


@pytest.mark.parametrize(
    ("worth", "text"),
    [
        (0.99, "So we use Alembic for all our migrations, right?"),
        (0.99, "What would change if we moved our database to Postgres?"),
        (0.99, "Why do you think I am allergic to peanuts and shellfish?"),
        (0.99, "Is it true that we never deploy on Fridays?"),
        (0.99, "Did you hear me say I live in Berlin with my wife?"),
        (0.3, "Good morning. So, what could I plant beside my little flat in Ghent? Thanks."),
    ],
)
def test_a_question_gives_nothing_that_it_only_supposes_or_doubts(loaded_embedder, worth, text):
    [found] = LocalExtractor(loaded_embedder, Credulous(worth)).extract([Passage((user(text),))])
    assert found.candidates == ()


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("We always squash commits. Except on release branches.", "Except"),
        ("I eat meat. Only at Christmas.", "Only"),
        ("We use Redis for sessions. But that ends today, go with option 2.", "ends"),
        ("We deploy from the release branch. Not anymore though, we take the second one.", "Not"),
    ],
)
def test_a_statement_is_not_kept_without_what_limits_it(extract, text, limit):
    assert [each.content for each in extract(user(text)).candidates if limit not in each.content] == []


def test_small_talk_about_oneself_is_not_kept(extract):
    assert extract(user("I'm looking for some ideas for what to do this evening.")).candidates == ()


def test_words_from_within_a_question_do_not_trail_a_memory(extract):
    said = "I'm moving to Ghent in the spring. Can you list nurseries in my district and their opening hours?"
    assert [each.content for each in extract(user(said)).candidates if "opening" in each.content] == []


def test_a_fact_is_split_out_of_a_question(extract):
    (found,) = extract(user("Since I moved to Lisbon, where should I go running?")).candidates
    assert found.content == found.quote == "I moved to Lisbon"


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("I'm asthmatic and I live in Truro.", ["I'm asthmatic", "I live in Truro."]),
        ("I have two kids and work as a dentist.", ["I have two kids", "I work as a dentist."]),
        ("I live in Braga with my husband Rui.", ["I live in Braga", "I live with my husband Rui."]),
        ("I'm a retired vet living in Cape Town.", ["I'm a retired vet", "I live in Cape Town."]),
        ("We use Flask and MariaDB.", ["We use Flask.", "We use MariaDB."]),
        ("Our stack is Rails and Redis.", ["We use Rails.", "We use Redis."]),
        ("我有高血压，住在南京。", ["我有高血压", "我住在南京。"]),
        ("I love salt and vinegar crisps.", ["I love salt and vinegar crisps."]),
        ("I bought a Kona and I love it.", ["I bought a Kona and I love it."]),
    ],
)
def test_each_claim_is_a_memory_that_makes_sense_alone(extract, text, claims):
    assert [each.content for each in extract(user(text)).candidates] == claims


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("My niece is four, got any ideas for a present?", "My niece is four"),
        ("how do I free up disk space? I'm on Debian", "I'm on Debian"),
        ("我们的网关是 Envoy，超时怎么配？", "我们的网关是 Envoy"),
        ("went back to Gradle", "went back to Gradle"),
        ("Ich wohne jetzt in Bremen.", "Ich wohne jetzt in Bremen."),
        ("저는 광주에 살아요.", "저는 광주에 살아요."),
        ("Please always answer briefly.", "Please always answer briefly."),
    ],
)
def test_a_brief_remark_is_sure_enough_to_be_recalled(extract, text, stated):
    assert [(each.content, each.confidence > 0.6) for each in extract(user(text)).candidates] == [
        (stated, True)
    ]


def test_an_account_id_stays_out_of_the_text(extract):
    turns = user("Morning!", name="U024BE7LH"), user("I keep bees.", 1, name="U07XQ11AB")
    assert [(each.content, each.person) for each in extract(*turns).candidates] == [
        ("I keep bees.", "U07XQ11AB")
    ]


def test_a_sentence_stays_with_the_neighbour_that_completes_it(extract):
    text = "We dropped Webpack. It's Vite now."
    assert [each.content for each in extract(user(text)).candidates] == [text]


def test_unrelated_facts_become_separate_memories(extract):
    found = extract(user("I'm allergic to walnuts. Our backend runs on Django.")).candidates
    assert [(each.content, each.user_wide) for each in found] == [
        ("I'm allergic to walnuts.", True),
        ("Our backend runs on Django.", False),
    ]


@pytest.mark.parametrize(
    "text", ["We decided to use Quokkadb for the shop.", "We decided to sell only rye bread at the bakery."]
)
def test_a_joint_decision_stays_in_its_project_however_homely_it_sounds(extract, text):
    assert [(each.type, each.user_wide) for each in extract(user(text)).candidates] == [("decision", False)]


def test_a_named_speaker_is_named_and_a_relative_date_is_resolved(extract):
    (found,) = extract(user("Hi! I adopted a greyhound yesterday. How are you?", name="Ada")).candidates
    assert found.person == "Ada"
    assert found.quote == "I adopted a greyhound yesterday."
    assert found.content.startswith("Ada: I adopted a greyhound yesterday (")
    assert "2026" in found.content


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("We decided on SQLite because it needs no server.", "it needs no server"),
        ("我们决定用 SQLite，因为不用装服务。", "不用装服务"),
        ("We decided on SQLite.", None),
    ],
)
def test_a_decision_keeps_its_stated_reason(extract, text, reason):
    assert [each.reason for each in extract(user(text)).candidates] == [reason]


def test_only_new_user_turns_yield_memories(extract):
    turns = user("I live in Oslo.", new=False), assistant("I live in Rome.", 1), user("I have two cats.", 2)
    assert [each.position for each in extract(*turns).candidates] == [2]


def test_an_answer_can_be_found_by_the_words_of_its_question(extract):
    question = "Which database does the shop use?"
    (found,) = extract(assistant(question), user("MariaDB.", 1)).candidates
    assert (found.quote, found.cues) == ("MariaDB.", question)


@pytest.mark.parametrize(
    ("proposal", "reply", "decided"),
    [
        ("Shall we standardise on Ruff for the whole repo?", "Yes, do that.", True),
        ("Shall we standardise on Ruff for the whole repo?", "No, not yet.", False),
        ("Shall I rerun the failing test?", "Yes, do that.", False),
        ("I suggest Ruff, since it needs no plugins.", "Agreed, go with that.", True),
        ("We use Ruff for the whole repo.", "Yes, do that.", False),
    ],
)
def test_agreeing_is_a_decision_only_after_a_lasting_proposal(extract, proposal, reply, decided):
    found = extract(assistant(proposal), user(reply, 1)).candidates
    assert [(each.type, each.quote, "Ruff" in each.content) for each in found] == [
        ("decision", reply, True)
    ] * decided


def test_a_passage_gives_the_same_result_alone_and_in_a_batch(extractor):
    passages = [Passage((user(text),)) for text in ("I keep bees.", "ok", "We use Redis for sessions.")]
    assert extractor.extract(passages) == [extractor.extract([each])[0] for each in passages]
    assert extractor.extract([]) == []


FRAGMENTS = [
    "I moved to Graz last year",
    "my sister and I have run a bakery there since yesterday " * 7,
    "我住在大连",
    *(". ", "? ", "。", ", ", "\n", "\r\n", "- ", '"', "```", " "),
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join), st.sampled_from([None, "Ada Byron"]))
def test_every_candidate_quotes_its_turn_and_fits_in_a_memory(extract, text, name):
    for found in extract(user(text, name=name)).candidates:
        assert found.quote
        assert found.quote in text
        assert word_count(found.content) <= MAX_MEMORY_WORDS
        assert 0.5 <= found.confidence <= 1
