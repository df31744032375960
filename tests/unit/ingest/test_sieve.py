"""Forgetting never reads a text that the sieve stops, so it must pass all that have the keywords."""

from itertools import product

from memline.ingest.erasure.sieve import Sieve
from memline.text.terms import keywords

BEGINNINGS = "d l t v sk us cr hop happ rat poss sens gent ear sing on ug id geol commun plan agr new caf"
ENDINGS = """
    e y ie ies ied ying ing ed eed edly ingly ly s is sses ency ancy ably ibility ability bly ization izer
    ational ation ator alism ality ally fulness ously ousness iveness ivity ogy ogist fully lessly alize
    icate icity ical ative ement ping ling ated ized bled é
"""


def test_a_word_passes_for_its_own_keyword_however_the_stemmer_respells_it():
    words = [
        *map("".join, product(BEGINNINGS.split(), ENDINGS.split())),
        "ＰＡＹ",
        "Straße",
        "C++",
        "我住在杭州",
    ]
    assert [word for word in words if not Sieve([frozenset(keywords(word))], share=1).passes(word)] == []


def test_it_stops_a_text_with_too_few_of_the_words_unless_one_counts_alone():
    phrase = frozenset(keywords("daughter Birchwood school"))
    sieve = Sieve([phrase], share=0.6, alone={"birchwood"})
    texts = ["The build failed.", "School is out.", "Daughters at school.", "Call Birchwood."]
    assert list(map(sieve.passes, texts)) == [False, False, True, True]
