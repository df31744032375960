"""Erasing sayings, and then every trace of them that the user's other records hold."""

from dataclasses import dataclass, field, replace

from memline.domain.memory import Origin, Status
from memline.domain.records import Record, Saying
from memline.ingest.erasure import history, unfinished
from memline.ingest.erasure.echo_finder import EchoFinder, Unsaid
from memline.ingest.erasure.paraphrases import Paraphrases
from memline.ingest.erasure.traces import Traces
from memline.runtime.parts import Runtime
from memline.store import fingerprints, users
from memline.store.database import in_chunks
from memline.store.erasure import echoes, history_rows, owned_rows, tombstones
from memline.store.erasure.owned_rows import Reach
from memline.store.memories import lists, loader
from memline.store.memories.editor import Editor
from memline.store.transfer import new_vectors
from memline.text.telling_words import telling_keywords
from memline.text.terms import keywords
from memline.text.words import blank

_BLACKED_OUT = "█"


@dataclass(frozen=True, slots=True, kw_only=True)
class Erasure:
    """What forgetting removed."""

    memories: int
    sources: int
    events: int
    """Unfinished events that were cancelled, or had the text taken out."""
    remaining: list[str]
    """After forgetting by id, other memories that still say the same, such as one in another project."""
    messages: int = 0
    """Messages of history that were erased, or had the words taken out."""
    doubtful_events: list[int] = field(default_factory=list)
    """Unfinished events that were kept, and may say it in other words. With any, `wiped` is false."""
    found: bool = True
    """False if a user was to be erased, and the store had never held anything of theirs."""
    wiped: bool = False
    """No copy is left in the store's files. On PostgreSQL that takes a vacuum, so it is never true there."""
    wiping: bool = False
    """The SQLite file is too large to wait for. The rows are zeroed, and a rewrite follows by itself."""


def paraphrases_of(runtime: Runtime, user: str, memory_ids: list[str]) -> Paraphrases:
    """Compare memories with the user's unfinished events, before the lock is taken."""
    with runtime.database.read() as connection:
        ids = [lists.resolve(connection, user, each) for each in memory_ids]
        statements = [
            text
            for record in loader.records(connection, user, ids).values()
            for saying in record.sayings.values()
            for text in _worded(record.wordings[saying.wording_id].content, saying.quote)
        ]
        waiting = [
            text for work in owned_rows.unfinished_work(connection, user) for text in unfinished.texts(work)
        ]
    paraphrases = Paraphrases(runtime.embedder, statements)
    paraphrases.prepare(waiting)
    return paraphrases


def _worded(content: str, quote: str) -> list[str]:
    """A quote like "Yes, do that" is no wording of what it agreed to."""
    return (
        [content] if set(telling_keywords(content)).isdisjoint(telling_keywords(quote)) else [content, quote]
    )


def forget_memories(editor: Editor, records: list[Record], paraphrases: Paraphrases) -> Erasure:
    forgotten = [(record, list(record.sayings.values())) for record in records]
    return _erase(editor, Traces(forgotten, paraphrases))


def forget_within(editor: Editor, reach: Reach) -> Erasure | None:
    """Forget what was said in one conversation or project. None if the store knows of no such place."""
    records = editor.open(owned_rows.memory_ids(editor.connection, editor.user.id, reach))
    cancelled, messages, known = _clear(editor, reach)
    if not (records or known or messages):
        return None
    erasure = _erase(editor, Traces([(record, _said_within(record, reach)) for record in records]))
    return replace(erasure, events=erasure.events + cancelled, messages=erasure.messages + messages)


def forget_messages(editor: Editor, conversation_id: str, digests: set[str], positions: set[int]) -> Erasure:
    """Forget whole messages by their fingerprints. The turns at `positions` cease to be context."""
    connection, user = editor.connection, editor.user
    fingerprints.mark_forgotten(connection, user, digests)
    history_rows.clear_turns(connection, user.id, conversation_id, digests)
    citing = editor.open(sorted(loader.ids_citing(connection, digests)))
    traces = Traces([(record, _said_in(record, digests)) for record in citing])
    traces.add_messages(digests, {(conversation_id, position) for position in positions})
    return _erase(editor, traces)


def forget_user(editor: Editor) -> Erasure | None:
    """None if the store has never held anything of theirs.

    Nothing survives that could hold a trace, so whole tables are cleared without the editor.
    """
    connection, user, everything = editor.connection, editor.user, Reach()
    ids, sources = owned_rows.memory_ids(connection, user.id, everything), 0
    for chunk in in_chunks(ids):
        records = loader.records(connection, user.id, chunk).values()
        tombstones.bury(connection, user, [(record, record.sayings.values()) for record in records])
        sources += sum(len(record.sayings) for record in records)
    cancelled, messages, known = _clear(editor, everything)
    if not (known or user.changes):
        return None
    owned_rows.clear_memories(connection, user)
    return Erasure(memories=len(ids), sources=sources, events=cancelled, messages=messages, remaining=[])


def _clear(editor: Editor, reach: Reach) -> tuple[int, int, int]:
    """All but the memories. Returns how many unfinished events, messages and other rows were within reach."""
    connection, user = editor.connection, editor.user
    cancelled = owned_rows.unfinished_events(connection, user.id, reach)
    messages = history_rows.clear(connection, user.id, reach)
    known = owned_rows.mark_messages(connection, user, reach) + owned_rows.clear(connection, user.id, reach)
    return cancelled, messages, known


def _said_in(record: Record, messages: set[str]) -> list[Saying]:
    return _with_what_rests_on(record, [s for s in record.sayings.values() if s.fingerprint in messages])


def _said_within(record: Record, reach: Reach) -> list[Saying]:
    sayings = list(record.sayings.values())
    if reach.covers(None, record.project):
        return sayings
    return _with_what_rests_on(record, [s for s in sayings if reach.covers(s.conversation_id, s.project)])


def _with_what_rests_on(record: Record, gone: list[Saying]) -> list[Saying]:
    """A person's edit or restore goes along with the last source that it rests on."""
    sayings = list(record.sayings.values())
    kept = [saying for saying in sayings if saying not in gone]
    if all(saying.origin in (Origin.EDIT, Origin.RESTORE) for saying in kept):
        return sayings
    spoken = {saying.wording_id for saying in kept if saying.fingerprint}
    return [saying for saying in sayings if saying not in kept or saying.wording_id not in spoken]


def _erase(editor: Editor, traces: Traces) -> Erasure:
    connection, user, forgotten = editor.connection, editor.user.id, traces.forgotten
    tombstones.bury(connection, editor.user, forgotten)
    events, doubtful, queued = _scrub_ledger(editor, traces)
    messages = _scrub_history(editor, traces, queued)
    for record, sayings in forgotten:
        editor.erase(record, sayings, overrule=True)
        if record.sayings:
            _keep_what_is_still_said(record, sayings)
            editor.note(record, "source forgotten")
    remaining = _scrub_others(editor, traces, traces.paraphrases) if traces.paraphrases else []
    editor.save()
    new_vectors.discard(connection, user)
    # A `reembed` that has already read the text looks at this counter before it stages any.
    users.count_deletion(connection, user)
    echoes.clear_reasons(connection, user, traces.echoed_in)
    echoes.withdraw_derived(connection, user, traces.echoed_in, {place for place, _ in traces.places})
    return Erasure(
        memories=sum(not record.sayings and record.status is not Status.REQUEST for record, _ in forgotten),
        sources=sum(len(sayings) for _, sayings in forgotten),
        events=events,
        messages=messages,
        remaining=remaining,
        doubtful_events=doubtful,
    )


def _keep_what_is_still_said(record: Record, gone: list[Saying]) -> None:
    """A wording does not record which of its sources gave its reason and cues."""
    said = {keyword for saying in record.sayings.values() for keyword in keywords(saying.quote)}
    for wording_id in {saying.wording_id for saying in gone} & record.wordings.keys():
        wording = record.wordings[wording_id]
        wording.cues = None
        if wording.reason and not said.issuperset(keywords(wording.reason)):
            wording.reason = None


def _scrub_ledger(editor: Editor, traces: Traces) -> tuple[int, list[int], list[Unsaid]]:
    """Returns how many events were changed, those that may still say it, and the words that went."""
    changed, doubtful, gone = set(), set(), list[Unsaid]()
    for row in owned_rows.unfinished_rows(editor.connection, editor.user.id, editor.now):
        work = row.work.model_copy(deep=True)
        found = unfinished.scrub(work, row.conversation_id, traces)
        if work != row.work:
            tombstones.bury_quotes(editor.connection, editor.user.id, found)
            owned_rows.replace_work(editor.connection, row, work, editor.now)
            changed.add(row.event_id)
            gone += unfinished.words_at(row.work, row.conversation_id, found)
        if traces.may_be_in(unfinished.texts(work)):
            doubtful.add(row.event_id)
    return len(changed), sorted(doubtful), gone


def _scrub_history(editor: Editor, traces: Traces, queued: list[Unsaid]) -> int:
    """A memory that is still said elsewhere may be repeated there too."""
    statements = [
        Unsaid(
            content=record.wordings[saying.wording_id].content,
            quote=saying.quote,
            said_at=saying.said_at,
            conversation_id=saying.conversation_id,
            fingerprint=saying.fingerprint,
        )
        for record, sayings in traces.forgotten
        if len(sayings) == len(record.sayings)
        for saying in sayings
    ]
    in_other_words = traces.paraphrases.parts_in if traces.paraphrases else None
    return history.erase(editor.connection, editor.user, EchoFinder(statements + queued, in_other_words))


def _scrub_others(editor: Editor, traces: Traces, paraphrases: Paraphrases) -> list[str]:
    """Returns the memories that state it themselves. Those are the person's to forget or keep."""
    suspects = {
        row.memory_id
        for row in echoes.texts(editor.connection, editor.user.id)
        if row.fingerprint in traces.spans
        or paraphrases.is_part_of_one(row.content)
        or traces.echoed_in(" ".join(filter(None, (row.content, row.quote, row.reason, row.cues))))
    }
    remaining = []
    for record in editor.open(sorted(suspects)):
        stating = {key for key, wording in record.wordings.items() if traces.stated_in(wording.content)}
        if any(
            (key in stating or paraphrases.is_part_of_one(each.content))
            and not paraphrases.denied_by(each.content)
            for key, each in record.wordings.items()
        ):
            remaining.append(record.id)
        for wording in record.wordings.values():
            wording.cues = None if traces.echoed_in(wording.cues) else wording.cues
            wording.reason = None if traces.echoed_in(wording.reason) else wording.reason
        for saying in list(record.sayings.values()):
            shared = traces.quoted_in(saying.fingerprint, saying.start, saying.end)
            quote = blank(saying.quote, shared, _BLACKED_OUT)
            if saying.wording_id not in stating:
                quote = blank(quote, traces.sentences_in(quote), _BLACKED_OUT)
            record.sayings[saying.id] = replace(saying, quote=quote)
    return remaining
