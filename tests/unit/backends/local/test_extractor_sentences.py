import pytest
from hypothesis import given, strategies as st

from memline.backends.local.sentences import MAX_SENTENCE_WORDS, split_sentences
from memline.text.words import word_count

WRAPPED = "We moved the whole of the billing service over to the new cluster in\nthe spring."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I see Dr. Okoro. We use Python 3.12!", ["I see Dr. Okoro.", "We use Python 3.12!"]),
        ("我住在大连。你呢？", ["我住在大连。", "你呢？"]),
        ('He said "I left. I am done" to me. Odd.', ['He said "I left. I am done" to me.', "Odd."]),
        ("My rules:\r\n- no tabs\r\n2. no globals", ["My rules:", "no tabs", "no globals"]),
        (WRAPPED, [WRAPPED]),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(text, expected):
    assert [each.text for each in split_sentences(text)] == expected


@pytest.mark.parametrize("text", ["and then we walked on, " * 40, "word " * 300, "我们一直往前走" * 60])
def test_an_endless_sentence_is_cut_without_losing_words(text):
    pieces = [each.text for each in split_sentences(text)]
    assert max(map(word_count, pieces)) <= MAX_SENTENCE_WORDS
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


@given(st.text(alphabet='ab I.?!\n\r\t-"`。我，\\', max_size=200))
def test_each_sentence_is_an_exact_span_in_order(text):
    end = 0
    for sentence in split_sentences(text):
        assert sentence.start >= end
        assert text[sentence.start : sentence.end] == sentence.text
        end = sentence.end
