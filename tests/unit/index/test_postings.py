"""The keyword postings, against a plain list of rows."""

import numpy as np

from memline.index import postings
from memline.text.terms import CUE

TERMS = [0, 2, 4, 2**31, 2**32 - 2]


def test_a_term_finds_exactly_its_rows_through_any_adding_and_dropping(monkeypatch):
    monkeypatch.setattr(postings, "MOST_RECENT", 20)
    chance, found, rows = np.random.default_rng(0), postings.Postings(), []
    for _ in range(300):
        held = [int(term) | int(chance.integers(2)) * CUE for term in chance.choice(TERMS, 3, replace=False)]
        found.add(np.array(held, np.uint32), np.full(3, len(rows)))
        rows.append(held)
        if chance.random() < 0.05:
            alive = chance.random(len(rows)) < 0.7
            found.keep(alive)
            rows = [row for row, kept in zip(rows, alive, strict=True) if kept]
        if chance.random() < 0.5:
            assert sorted(zip(*found.find(TERMS), strict=True)) == [
                (which, number, term not in row)
                for which, term in enumerate(TERMS)
                for number, row in enumerate(rows)
                if {term, term | CUE} & set(row)
            ]
