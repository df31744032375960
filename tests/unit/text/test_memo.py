import pytest

from memline.text import memo
from memline.text.memo import Memo


@pytest.mark.parametrize("text", ["", "\0\0 quetiapine", "我吃喹硫平", "half a pair \ud83d"])
def test_a_rule_sees_each_text_once(text):
    seen = []
    rule = Memo(lambda given: seen.append(given) or given.upper())

    assert [rule(text), rule("other"), rule(text)] == [text.upper(), "OTHER", text.upper()]
    assert seen == [text, "other"]


def test_it_holds_nothing_readable():
    rule = Memo(str.strip)

    rule(" I take quetiapine ")

    assert "quetiapine" not in repr(vars(rule))


def test_old_results_make_room(monkeypatch):
    monkeypatch.setattr(memo, "MOST_BYTES", 1000)
    seen = []
    rule = Memo(lambda given: seen.append(given) or given)

    for text in ("a" * 600, "b" * 600, "a" * 600):
        rule(text)

    assert len(seen) == 3
