"""Taking forgotten statements out of history, and keeping their sentences from coming in again."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, partial
from itertools import chain

from memline.ingest.erasure.echo_finder import LEAST_SHARE, EchoFinder, without
from memline.store import Connection, event_metadata
from memline.store.erasure import history_rows, tombstones
from memline.store.history import full_text, writer
from memline.store.history.writer import NewMessage
from memline.store.projects import marks
from memline.store.users import User
from memline.text.telling_words import telling_keywords
from memline.text.words import SENTENCE, Span, normalise

# Excerpts. A word that more hold is part of the user's everyday work, and gives no statement away.
_RARE = 20
# With a word that no more excerpts hold, each of them is read for a rewording.
_UNCOMMON = 300


def erase(connection: Connection, user: User, echoes: EchoFinder) -> int:
    """Under the user's lock. Returns how many messages lost words."""
    if not echoes.statements:
        return 0
    places = {each.conversation_id for each in echoes.statements if each.conversation_id}
    changes, buried, touched = {}, [], set()
    places |= _echoing_conversations(connection, user, echoes)
    for conversation_id in places:
        messages = history_rows.messages_of(connection, user.id, conversation_id)
        for message, spans in zip(messages, echoes.spans(conversation_id, messages), strict=True):
            if (text := without(message.text, spans)) != message.text:
                changes[message.id] = {"text": text}
                buried += [(digest, message.said_at) for digest in _digests(user, message.text, spans)]
                touched.add(message.conversation)
    writer.rewrite(connection, user, changes)
    tombstones.bury_sentences(connection, user.id, buried)
    labels = history_rows.labels(connection, user.id, echoes.label_sieve().passes)
    touched |= {row for row, label in labels if echoes.in_label(label)}
    writer.mark_partial(connection, touched)
    event_metadata.scrub(connection, user.id, places, echoes.in_label)
    return len(changes)


class BuriedSentences:
    """What was forgotten, for messages that are older than it: in a copy, an edit or a late import."""

    def __init__(self, connection: Connection, user: User, since: datetime) -> None:
        self._user = user
        self._last_said = tombstones.said_since(connection, user.id, since)
        self._other_names = cache(partial(marks.other_names, connection, user.id))

    def spans(self, message: NewMessage) -> list[Span]:
        if not self._last_said:
            return []
        return [each.span() for each in SENTENCE.finditer(message.text) if self._covers(each[0], message)]

    def _covers(self, sentence: str, message: NewMessage) -> bool:
        scopes = {None, message.project, *self._other_names(message.project)}
        as_memory = (self._user.wording_digest(scope, None, sentence) for scope in scopes)
        times = filter(None, map(self._last_said.get, (_digest(self._user, sentence), *as_memory)))
        return any(message.said_at <= last_said for last_said in times)


def _echoing_conversations(connection: Connection, user: User, echoes: EchoFinder) -> set[str]:
    """Those with an excerpt that repeats a statement. The index narrows them down before any is read."""
    terms = full_text.Terms(user)
    holding = cache(lambda keyword: full_text.postings(connection, terms.of(keyword)))
    words = {keyword for _, phrase in echoes.phrases for keyword in phrase.keywords}
    echoes.rare = {keyword for keyword in words if len(holding(keyword)) <= _RARE}
    stating = {each for keyword in words if len(holding(keyword)) <= _UNCOMMON for each in holding(keyword)}
    echoing: set[int] = set()
    for keywords in {phrase.keywords for _, phrase in echoes.phrases}:
        counts = Counter(chain.from_iterable(map(holding, keywords)))
        least = LEAST_SHARE * len(keywords)
        close = [each for each, count in counts.items() if count >= least]
        echoing.update(close)
        stating.update(each for each in close if counts[each] == len(keywords))
    first_said = min(each.said_at for each in echoes.statements)
    likely = chain(
        history_rows.excerpt_texts(connection, user.id, stating),
        history_rows.excerpt_texts(connection, user.id, echoing - stating, replies_since=first_said),
    )
    return {row.conversation_id for row in likely if any(echoes.spans(None, [row]))}


def _digests(user: User, text: str, spans: Iterable[Span]) -> Iterator[str]:
    """Of the sentences that lose words. One like "Got it" is left, since it means nothing elsewhere."""
    for sentence in SENTENCE.finditer(text):
        cut = any(start < sentence.end() and sentence.start() < end for start, end in spans)
        if cut and len(telling_keywords(sentence[0])) > 1:
            yield _digest(user, sentence[0])


def _digest(user: User, sentence: str) -> str:
    return user.digest("sentence", normalise(sentence))
