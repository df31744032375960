import pytest
from hypothesis import given, settings, strategies as st

from memline.text.tokens import estimate_tokens


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.text(st.characters(), max_size=30), min_size=1, max_size=6))
def test_joining_texts_costs_no_more_than_their_sum_and_no_less_than_any_one(parts):
    estimates = [estimate_tokens(part) for part in parts]
    assert max(estimates) <= estimate_tokens("".join(parts)) <= sum(estimates)


def test_only_the_empty_text_is_free():
    assert estimate_tokens("") == 0
    assert all(estimate_tokens(character) >= 1 for character in " a\n\x00é中😀\ud800")


def test_english_is_counted_above_the_usual_four_characters_a_token_but_not_wildly():
    text = "The user moved the billing service to PostgreSQL because the old database kept locking."
    assert len(text) / 3.5 < estimate_tokens(text) < len(text) / 2.5


@pytest.mark.parametrize(
    ("text", "each"), [("用户住在上海。", 1.5), ("사용자", 1.5), ("привет", 1), ("สวัสดี", 2), ("😀🎉", 4)]
)
def test_each_script_has_its_own_rate(text, each):
    assert estimate_tokens(text * 2) == len(text) * 2 * each
