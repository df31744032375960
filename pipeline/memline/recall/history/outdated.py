"""Saying of an excerpt that it states a superseded memory, and what is current."""

import struct
from dataclasses import replace
from typing import Any

from memline.domain.history import Excerpt
from memline.domain.memory import Memory, Status
from memline.recall.phrase import Phrase
from memline.recall.retracted import HiddenLabels
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.memories import loader, wordings
from memline.text.terms import CUE, keywords, term_of
from memline.text.words import SENTENCE, normalise

# Of a statement's keywords, in one sentence that also has its names.
_STATED_SHARE = 0.8
_SHARE_WHERE_SAID = 0.5


def marked(runtime: Runtime, user: str, excerpts: list[Excerpt]) -> list[Excerpt]:
    """The note is part of the text, so that it goes wherever a program puts the excerpt.

    A title that repeats something taken back is left out.
    """
    if not excerpts:
        return []
    with runtime.database.read() as connection:
        hidden = HiddenLabels(connection, user, {each.conversation_id for each in excerpts if each.title})
        excerpts = [
            replace(each, title=None) if hidden.hold(each.conversation_id, each.title or "") else each
            for each in excerpts
        ]
        rows = wordings.of_superseded(connection, user, {excerpt.conversation_id for excerpt in excerpts})
        texts = [excerpt.text for excerpt in excerpts] if rows else []
        terms = set(map(term_of, keywords(" ".join(texts))))
        likely = [(row, Phrase.of(row.content)) for row in rows if row.quote or _may_be_among(row, terms)]
        return [_marked(connection, user, excerpt, likely) for excerpt in excerpts] if likely else excerpts


def _may_be_among(row: Any, terms: set[int]) -> bool:
    """A cheap first look, by the stored terms. They include small words, so it asks for few."""
    own = [term for (term,) in struct.iter_unpack("<I", row.terms) if not term & CUE]
    return 3 * len(terms.intersection(own)) >= len(own)


def _marked(connection: Connection, user: str, excerpt: Excerpt, likely: list[tuple[Any, Phrase]]) -> Excerpt:
    sentences = [frozenset(keywords(each)) for each in SENTENCE.findall(excerpt.text)]
    for row, old in likely:
        here = row.conversation_id == excerpt.conversation_id
        quoted = here and _is_quoted(row.quote, excerpt)
        least = _SHARE_WHERE_SAID if here and old.names else _STATED_SHARE
        stated = row.project in (None, excerpt.project) and any(
            _states(each, old, least) for each in sentences
        )
        if not (quoted or stated):
            continue
        if (current := _current(connection, user, row.id)) is None:
            return replace(excerpt, text=f"{excerpt.text} [Superseded since.]")
        if quoted or not (_is_source(excerpt, current) or _has_the_news(sentences, old, current)):
            note = f"[Superseded. The current memory is: {current.content}]"
            return replace(excerpt, text=f"{excerpt.text} {note}", superseded_by=current.id)
    return excerpt


def _states(sentence: frozenset[str], old: Phrase, least: float) -> bool:
    shared = len(sentence & old.keywords)
    return old.names <= sentence and shared > 1 and shared >= least * len(old.keywords)


def _has_the_news(sentences: list[frozenset[str]], old: Phrase, current: Memory) -> bool:
    """`We moved from MySQL to PostgreSQL` has the old statement's words, and is not out of date."""
    new = Phrase.of(current.content)
    news = (new.names - old.keywords) or (new.keywords - old.keywords)
    return bool(news) and any(news <= sentence for sentence in sentences)


def _is_quoted(quote: str, excerpt: Excerpt) -> bool:
    return f" {normalise(quote)} " in f" {normalise(excerpt.text)} "


def _is_source(excerpt: Excerpt, memory: Memory) -> bool:
    return any(
        source.conversation_id == excerpt.conversation_id and _is_quoted(source.quote, excerpt)
        for source in memory.sources
    )


def _current(connection: Connection, user: str, memory_id: str | None) -> Memory | None:
    """The end of the chain. There is none if what replaced the memory is itself gone."""
    passed = set()
    while memory_id and memory_id not in passed:
        passed.add(memory_id)
        if (record := loader.records(connection, user, [memory_id]).get(memory_id)) is None:
            return None
        if record.status is not Status.SUPERSEDED:
            return record.as_memory() if record.status in (Status.ACTIVE, Status.REFINED) else None
        memory_id = record.superseded_by
    return None
