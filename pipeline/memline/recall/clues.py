"""What a question says besides its topic: when, who, and which very thing."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import numpy as np

from memline.index.arrays import Index, Mask
from memline.text.dates import Period, period_labels
from memline.text.identifiers import identifiers
from memline.text.telling_words import is_distinctive
from memline.text.terms import keywords
from memline.text.words import has_cjk

# People tell of a thing in the days after it happened.
_TOLD_WITHIN = timedelta(days=7)
_MOST_PERIODS = 4
# An identifier that more memories hold is a topic, and has to compete as other words do.
_RARE = 5
_DIGITS_ALONE = 4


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


def identified(index: Index, pool: Mask, text: str) -> Mask:
    """The rows that hold a rare identifier of the question's, however much else it says."""
    found = np.zeros(len(index), np.bool_)
    for parts in _identifier_keywords(text):
        holders = pool & (index.keyword_counts(parts) == len(parts))
        if np.count_nonzero(holders) <= _RARE:
            found |= holders
    return found


def _identifier_keywords(text: str) -> Iterator[list[str]]:
    """An index has only the parts, so `get_time` would match any memory with those two words."""
    for parts in map(keywords, identifiers(text)):
        telling = [part for part in parts if is_distinctive(part)]
        if len(telling) >= min(len(parts), 2):
            yield parts
        if len(parts) == 2 and parts[1].isdigit() and len(parts[1]) >= _DIGITS_ALONE:
            yield from _identifier_keywords(parts[1])


def spoken_by_someone_named(index: Index, asked: Sequence[str]) -> Mask:
    """The rows of the speakers whose names are among the question's keywords."""
    return index.about_person(*_named(index, set(asked)))


def _named(index: Index, asked: set[str]) -> Iterator[str]:
    for name in index.people:
        # A first name will do. A Chinese name is held with spaces, and must be there in full.
        parts = keywords(name.replace(" ", "")) if has_cjk(name) else keywords(name)[:1]
        if parts and asked.issuperset(parts):
            yield name
