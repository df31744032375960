"""What a question says besides its topic: when, and who."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import numpy as np

from memline.index.arrays import Index, Mask
from memline.text.dates import Period, period_labels
from memline.text.terms import keywords
from memline.text.words import has_cjk

# People tell of a thing in the days after it happened.
_TOLD_WITHIN = timedelta(days=7)
_MOST_PERIODS = 4


def dated(index: Index, periods: Sequence[Period]) -> Mask:
    """The rows that were said in one of the periods or just after it, or that name its month."""
    found = np.zeros(len(index), np.bool_)
    for period in periods[:_MOST_PERIODS]:
        start, end = period.start.timestamp(), period.end.timestamp() + _TOLD_WITHIN.total_seconds()
        for said in (index.first_said, index.last_said):
            found |= (said >= start) & (said < end)
        for label in map(keywords, period_labels(period)):
            found |= index.keyword_counts(label) == len(label)
    return found


def spoken_by_someone_named(index: Index, asked: Sequence[str]) -> Mask:
    """The rows of the speakers whose names are among the question's keywords."""
    return index.about_person(*_named(index, set(asked)))


def _named(index: Index, asked: set[str]) -> Iterator[str]:
    for name in index.people:
        # A first name will do. A Chinese name is held with spaces, and must be there in full.
        parts = keywords(name.replace(" ", "")) if has_cjk(name) else keywords(name)[:1]
        if parts and asked.issuperset(parts):
            yield name
