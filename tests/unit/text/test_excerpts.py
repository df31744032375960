import pytest
from hypothesis import given, settings, strategies as st

from memline.text.excerpts import cut, search_terms
from memline.text.terms import keywords
from memline.text.words import word_count

SENTENCE = "The worker holds its lease until the upload ends, e.g. for version 3.11 of the client."
PARTS = [
    "word",
    "Done.",
    " ",
    "\n",
    "\n\n",
    "# ",
    "```",
    "好。",
    "缓存" * 150,
    "x" * 900,
    "a, " * 99,
    "\u3000",
]


def texts(message, role="user"):
    return [message[start:end] for start, end, _ in cut(message, role)]


def test_an_excerpt_is_whole_sentences():
    assert texts(" ".join([SENTENCE] * 3)) == [f"{SENTENCE} {SENTENCE}", SENTENCE]


def test_a_heading_opens_an_excerpt_and_stays_with_what_follows():
    assert texts(f"{SENTENCE}\n\n## Cause\n\n1. A leak.") == [SENTENCE, "## Cause\n\n1. A leak."]


def test_chinese_is_cut_at_its_full_stops():
    sentence = "上传测试一直卡住，是因为模拟的套接字没有关闭，客户端就一直在等。"
    assert texts(sentence * 3) == [sentence * 2, sentence]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join))
def test_every_character_is_in_exactly_one_excerpt_of_bounded_size(message):
    found = texts(message)
    assert "".join("".join(found).split()) == "".join(message.split())
    assert all(len(each) <= 1600 and word_count(each) <= 140 for each in found)


@pytest.mark.parametrize(
    ("role", "message", "weight"),
    [
        ("assistant", "Tests pass. Now let me run the linter.", 0),
        ("assistant", "让我先看一下配置文件。", 0),
        ("assistant", "The socket was never closed, so the client waited. Let me fix that.", 1),
        ("assistant", "Now the port is 9090.", 1),
        ("user", "Let me think about the schema.", 1),
        ("assistant", "```python\nclient.close()\nsocket.shutdown()\n```", 0.5),
    ],
)
def test_announcements_count_nothing_and_code_less_than_prose(role, message, weight):
    assert [each.weight for each in cut(message, role)] == [weight]


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("PAY4417", "4417"),
        ("PAY-4417", "pay4417"),
        ("getUserBalance", "user balance"),
        ("user_balance", "UserBalance"),
        ("HTTPServer", "server"),
    ],
)
def test_an_identifier_is_found_whole_and_by_its_parts(said, asked):
    assert {*keywords(asked), *keywords(said)} <= set(search_terms(said))
