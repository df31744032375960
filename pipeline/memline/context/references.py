"""The lines that a question draws from entities and documents."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np

from memline.context.lines import Line, Section
from memline.domain.references import Conclusion, Document
from memline.errors import NotFoundError
from memline.models.graph import Floats
from memline.recall.query import Query
from memline.store import Connection, references
from memline.store.references import ReferenceRow
from memline.text.names import Mentions, phrase
from memline.text.telling_words import telling_keywords
from memline.text.terms import keywords
from memline.text.words import fold, normalise

ENTITIES = 3

_ENTITY_SIMILAR = 0.4
_DOCUMENT_MATCH = 0.45
# Of the best conclusion's match.
_NEARLY_AS_GOOD = 0.8
_LEAST_SHARED_KEYWORDS = 2
_CHINESE_DIGITS = "一二三四五六七八九"
_NUMBER = rf"\d{{1,3}}(?!\d)|[{_CHINESE_DIGITS}十]{{1,3}}"
_NAMED_CONCLUSION = re.compile(
    rf"(?:(?<![a-z])conclusions?\s*(?:#|no\.?|number)?|结论)\s*"
    rf"((?:{_NUMBER})(?:\s*(?:,|and|&|、|和)\s*(?:{_NUMBER}))*)(?![定般下直样些起])"
    rf"|第\s*({_NUMBER})\s*[条个项点]?结论"
)


class RelatedMaterial:
    """`vector` is the question's. Without it, names and keywords decide."""

    def __init__(self, connection: Connection, query: Query, vector: Floats | None) -> None:
        self._connection = connection
        self._query = query
        self._vector = vector
        self._mentions = Mentions(query.text)

    def entities(self) -> list[Line]:
        """Those that the question names, then those that are near it in meaning."""
        user, project = self._query.user, self._query.project
        entries = references.entity_entries(self._connection, user, project, vectors=self._vector is not None)
        matches = [
            (named, similarity, len(entry.phrase), entry.id, entry)
            for entry, similarity in zip(entries, self._similarities(entries), strict=True)
            if (named := self._mentions.of(entry.name, entry.phrase)) or similarity >= _ENTITY_SIMILAR
        ]
        own = {entry.phrase for entry in entries if project and entry.project}
        ranked = (entry for *_, entry in sorted(matches, reverse=True))
        ids = [entry.id for entry in ranked if entry.project or entry.phrase not in own][:ENTITIES]
        found = references.list_entities(self._connection, user, project, ids) if ids else {}
        return [
            Line(
                section=Section.ENTITY,
                queue=f"entity {each}",
                label="named",
                name=entity.name,
                text=entity.description,
                project=None if entity.project == project else entity.project,
            )
            for each in ids
            if (entity := found.get(each))
        ]

    def document(self, name: str | None) -> tuple[list[Line], list[Line]]:
        """From the one document that fits best: the lines that were asked for by name, and the others."""
        user, project = self._query.user, self._query.project
        entries = references.document_entries(
            self._connection, user, project, vectors=self._vector is not None
        )
        if name is not None:
            entries = _called(name, entries, project)
        numbers = named_conclusions(self._query.text)
        named = {entry.id for entry in entries if not entry.number and self._names(entry.name)}
        entries = [entry for entry in entries if entry.id in named or not named]
        if not entries:
            return [], []
        match, best = max(zip(self._matches(entries), entries, strict=True), key=lambda each: each[0])
        if match < _DOCUMENT_MATCH and name is None and not named and not numbers:
            return [], []
        chosen = (best if match >= _DOCUMENT_MATCH else entries[0]).id
        for document in references.list_documents(self._connection, user, project, chosen):
            asked = [each for each in document.conclusions if each.number in numbers]
            drawn = [entry for entry in entries if entry.id == chosen and entry.number]
            lines = list(_staged(document, asked or self._fitting(document, chosen, drawn)))
            early = 1 + len(asked) if asked or name is not None else 0
            return lines[:early], lines[early:]
        return [], []

    def _fitting(self, document: Document, document_id: int, drawn: list[ReferenceRow]) -> list[Conclusion]:
        """Those that answer the question, best first. If none does, it is about the whole document."""
        behind = references.passage_entries(self._connection, document_id)
        own, of_passage = (
            dict(zip((entry.number for entry in entries), self._matches(entries), strict=True))
            for entries in (drawn, behind)
        )
        match = {
            each.number: max(own.get(each.number, 0), *(of_passage.get(n, 0) for n in each.passages))
            for each in document.conclusions
        }
        if (best := max(match.values(), default=0)) < _DOCUMENT_MATCH:
            return document.conclusions
        near = [each for each in document.conclusions if match[each.number] >= _NEARLY_AS_GOOD * best]
        return sorted(near, key=lambda each: (-match[each.number], -own.get(each.number, 0)))

    def _names(self, name: str) -> bool:
        """A name of one word counts only with its suffix, or `notes.md` would answer every `note`."""
        stem = phrase(PurePath(name).stem)
        return self._mentions.of(name, stem if len(stem.split()) > 1 else phrase(name))

    def _similarities(self, entries: Sequence[ReferenceRow]) -> list[float]:
        if self._vector is None or not entries:
            return [0.0] * len(entries)
        vectors = np.frombuffer(b"".join(entry.vector or b"" for entry in entries), "<f4")
        similarities: list[float] = (vectors.reshape(len(entries), -1) @ self._vector).tolist()
        return similarities

    def _matches(self, entries: Sequence[ReferenceRow]) -> list[float]:
        """Nearness in meaning, or the share of the question's keywords if that is more."""
        asked = set(telling_keywords(self._query.text))
        shared = (len(asked.intersection(keywords(entry.text))) for entry in entries)
        shares = (count / len(asked) if count >= _LEAST_SHARED_KEYWORDS else 0 for count in shared)
        return list(map(max, self._similarities(entries), shares))


def named_conclusions(question: str) -> set[int]:
    """The numbers in `conclusion 3`, `conclusions 1 and 2`, `结论三` or `第3条结论`."""
    lists = (match[1] or match[2] for match in _NAMED_CONCLUSION.finditer(fold(question)))
    return {_number(each) for listed in lists for each in re.findall(_NUMBER, listed)}


def _number(written: str) -> int:
    if written.isdecimal():
        return int(written)
    tens, ten, units = written.rpartition("十")
    return (10 * (_CHINESE_DIGITS.find(tens) + 1) if ten else 0) + (
        _CHINESE_DIGITS.find(units) + 1 if units else 0
    )


def _called(name: str, entries: list[ReferenceRow], project: str | None) -> list[ReferenceRow]:
    entries = [entry for entry in entries if normalise(entry.name) == normalise(name)]
    if not entries:
        raise NotFoundError("there is no such document; `memline documents list` shows their names")
    return [entry for entry in entries if entry.project == project] or entries


def _staged(document: Document, conclusions: list[Conclusion]) -> Iterator[Line]:
    def line(label: str, number: int, text: str) -> Line:
        return Line(
            section=Section.DOCUMENT,
            queue="document",
            title=document.name,
            label=label,
            name=str(number),
            text=text,
        )

    yield line("summary", 0, document.summary)
    for conclusion in conclusions:
        yield line("conclusion", conclusion.number, conclusion.text)
    said = {conclusion.text for conclusion in conclusions}
    for number in dict.fromkeys(number for each in conclusions for number in each.passages):
        if (text := document.passages.get(number)) and text not in said:
            yield line("passage", number, text)
