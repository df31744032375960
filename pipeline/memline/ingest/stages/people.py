"""One person under two names: after `Mei is my sister`, news of Mei bears on what is known of the sister."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from memline.domain.memory import Status
from memline.domain.work import Draft
from memline.index.arrays import Index, Mask, Scores, best_rows
from memline.store import Connection
from memline.store.memories import loader
from memline.text.relatives import ROLES, Introduction, introduction_in, roles_in
from memline.text.terms import keywords
from memline.text.words import CJK

_MOST_READ, _MOST_COMPARED = 24, 3
_ROLE_KEYWORDS = [keywords(role)[-1] for role in ROLES]
# A Chinese name has no mark, but opens the sentence that is about it.
_PERHAPS_A_NAME = re.compile(rf"\b[A-Z][^\W\d_]+|^(?!我)[{CJK}]{{2}}")


class People:
    """The introductions that bear on an event's drafts, by the digests of their wordings."""

    def __init__(self, connection: Connection, index: Index, drafts: Sequence[Draft]) -> None:
        self._connection, self._index = connection, index
        texts = {draft.digest: draft.candidate.content for draft in drafts if not draft.retracts}
        self._mentions: dict[str, list[tuple[bool, bool]]] = {}
        self._new = _introductions(texts)
        labels = [
            each for text in texts.values() for each in (*roles_in(text), *_PERHAPS_A_NAME.findall(text))
        ]
        found = self._new | self._stored(labels)
        found |= self._stored([each.role for each in found.values()])
        # With two sisters, `my sister` may be either.
        self._known = {
            digest: each
            for digest, each in found.items()
            if len({other.name for other in found.values() if other.role == each.role}) == 1
        }

    def under_other_name(self, index: Index, text: str, cosines: Scores, pool: Mask) -> Iterator[int]:
        """The nearest rows that speak of the same person by the other name."""
        for each, (named, described) in zip(self._known.values(), self._ways(text), strict=True):
            if named != described:
                speaking = pool & _speaking_of(index, each.role if named else each.name)
                yield from best_rows(cosines, speaking, _MOST_COMPARED)

    def newly_joined(self) -> Iterator[tuple[str, str]]:
        """Pairs of stored memories that this event shows to be about one person."""
        index = self._index
        for digest, each in self._known.items():
            if digest in self._new and index.row_of:
                described = _speaking_of(index, each.role)
                for row in best_rows(index.last_said, _speaking_of(index, each.name), 2 * _MOST_COMPARED):
                    nearest = best_rows(index.vectors @ index.vectors[row], described, _MOST_COMPARED)
                    yield from ((index.ids[row], index.ids[other]) for other in nearest)

    def joining(self, one: str, other: str) -> str | None:
        """The introduction that shows two statements to be about one person, if it takes one."""
        for digest, ways in zip(
            self._known, zip(self._ways(one), self._ways(other), strict=True), strict=True
        ):
            if set(ways) == {(True, False), (False, True)}:
                return digest
        return None

    def _ways(self, text: str) -> list[tuple[bool, bool]]:
        """For each person, whether the text has their name, and whether it has their role."""
        if text not in self._mentions:
            roles = roles_in(text) if self._known else set()
            self._mentions[text] = [
                (each.is_named_in(text), each.role in roles) for each in self._known.values()
            ]
        return self._mentions[text]

    def _stored(self, labels: list[str]) -> dict[str, Introduction]:
        index = self._index
        if not (labels and index.row_of):
            return {}
        scores = index.keyword_scores(keywords(" ".join(labels)), self._with_a_role)
        ids = [index.ids[row] for row in best_rows(scores, scores > 0, _MOST_READ)]
        return _introductions(loader.shown_texts(self._connection, ids))

    @cached_property
    def _with_a_role(self) -> Mask:
        holding = self._index.in_reach(None) & self._index.with_status(Status.ACTIVE, Status.REFINED)
        return holding & (self._index.keyword_counts(_ROLE_KEYWORDS) > 0)


def _introductions(texts: dict[str, str]) -> dict[str, Introduction]:
    return {digest: found for digest, text in texts.items() if (found := introduction_in(text))}


def _speaking_of(index: Index, label: str) -> Mask:
    words = keywords(label)
    speaking: Mask = index.in_reach(None) & (index.keyword_counts(words) == len(words))
    return speaking
