import pytest
from hypothesis import given, strategies as st

from memline.backends.local.sentences import split_sentences
from memline.backends.local.tagger import Tagger
from memline.backends.local.windows import windows
from memline.config.settings import load_settings


@pytest.fixture(scope="module")
def read():
    tagger = Tagger(load_settings().model_cache)
    return lambda text: tagger.read(split_sentences(text))


@pytest.mark.parametrize("text", ["我住在大连。", "Я живу в Казани.", "Ich wohne seit drei Jahren in Kiel."])
def test_it_stands_back_from_other_languages(read, text):
    assert read(text) == [None]


def test_it_finds_the_words_that_state_a_fact_within_a_question(read):
    text = "What could I plant on the north-facing balcony of my flat in Ghent?"
    (tagged,) = read(text)
    stated = text[slice(*tagged.stated)]
    assert ("my flat in Ghent" in stated, "What" in stated) == (True, False)


@pytest.mark.parametrize("odd", ["\u200b", "[SEP] [CLS]", "x/" * 200])
def test_an_odd_word_leaves_the_next_sentence_readable(read, odd):
    assert read(f"See {odd} there. I am allergic to sesame.")[-1].lasting > 0.5


@given(st.lists(st.tuples(st.integers(1, 50), st.sampled_from([". ", ".\n"])), max_size=12))
def test_windows_hold_every_word_once_and_stay_short(shapes):
    text = "".join(" ".join(["word"] * count) + end for count, end in shapes)
    found = list(windows(split_sentences(text)))
    assert [text[each.start : each.end] for run in found for each in run if each.sentence] == text.split()
    assert all(len(run) <= 110 for run in found)
