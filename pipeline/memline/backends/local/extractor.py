"""The keyless extractor: keeps the user's own lasting sentences. See docs/keyless-extractor.md."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memline.backends.local.groups import LEAST_CONFIDENCE, Group, group, refers_back
from memline.backends.local.heads import Features, Weights, load_weights
from memline.backends.local.scores import confidences, read, texts_to_read
from memline.backends.local.sentences import Sentence, as_one_remark, split_sentences
from memline.backends.local.tags import tags_for
from memline.domain.extraction import Candidate, Extraction, Passage, Turn
from memline.domain.memory import MAX_MEMORY_WORDS, MemoryType
from memline.models.embedder import Embedder
from memline.text.dates import resolve
from memline.text.redaction import REDACTED
from memline.text.words import has_cjk, tokens, word_count

_RECALLED = 0.6
_FRAMES = 0.3
_SHORT_REPLY_WORDS = 10
_WHOLE_REPLY_WORDS = 4
_WORDS_BESIDE_A_SECRET = 12
# A project's rule that leaks into every other project does more harm than a missed personal fact.
_SURELY_PERSONAL = 0.65
_TOGETHER = re.compile(r"\b(?:we|our|let['’]s)\b|我们|咱们", re.IGNORECASE)
_REASON = re.compile(
    r"(?:\b(?:because|so that|due to|since(?= (?:it|they|we|that|the|our)\b))\s+|因为|原因是|为了)"
    r"(?P<reason>(?:[^.!?;。！？；]|\.(?=\w))+?)"
    r"(?:[,，]\s*(?:所以|so we\b|we\b|我们).*)?(?:[.!?;](?!\w)|[。！？；]|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class _Message:
    """A new turn, with the end of what someone else said just before it."""

    turn: Turn
    sentences: list[Sentence]
    lead_in: Sentence | None

    @property
    def short_reply_to(self) -> Sentence | None:
        """The lead-in, if the turn is too short to mean much without it."""
        short = self.sentences and word_count(self.turn.text) <= _SHORT_REPLY_WORDS
        return self.lead_in if short and not any(each.asks for each in self.sentences) else None

    @property
    def remark(self) -> Sentence | None:
        if self.turn.name or REDACTED in self.turn.text:
            return None
        return as_one_remark(self.turn.text, self.sentences)

    @property
    def texts(self) -> list[str]:
        reply = [self.short_reply_to.text, self.turn.text.strip()] if self.short_reply_to else []
        return texts_to_read(self.sentences) + reply + ([self.remark.text] if self.remark else [])


class LocalExtractor:
    """`embedder` must be the model that the weights were trained on: the multilingual MiniLM."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def extract(self, passages: Sequence[Passage]) -> list[Extraction]:
        weights = load_weights()
        messages = [_new_messages(passage) for passage in passages]
        texts = list(dict.fromkeys(text for each in messages for message in each for text in message.texts))
        found = weights.features(texts, self._embedder.embed(texts)) if texts else []
        features = dict(zip(texts, found, strict=True))
        return [
            _extraction(passage, each, features, weights)
            for passage, each in zip(passages, messages, strict=True)
        ]


def _new_messages(passage: Passage) -> list[_Message]:
    messages = []
    for before, turn in zip((None, *passage.turns), passage.turns, strict=False):
        if turn.new and turn.role == "user":
            sentences = [each for each in split_sentences(turn.text) if not _gave_a_secret(each)]
            messages.append(_Message(turn, sentences, _lead_in(before, turn)))
    return messages


def _gave_a_secret(sentence: Sentence) -> bool:
    return REDACTED in sentence.text and word_count(sentence.text) <= _WORDS_BESIDE_A_SECRET


def _lead_in(before: Turn | None, turn: Turn) -> Sentence | None:
    """The other side's closing question, or else their last sentence."""
    if before is None or (before.role, before.name) == (turn.role, turn.name):
        return None
    closing = split_sentences(before.text)[-3:]
    return next((each for each in reversed(closing) if each.asks), closing[-1] if closing else None)


def _extraction(
    passage: Passage, messages: Sequence[_Message], features: Mapping[str, Features], weights: Weights
) -> Extraction:
    candidates = [each for message in messages for each in _candidates(message, features, weights)]
    return Extraction(tuple(candidates))


def _candidates(message: _Message, features: Mapping[str, Features], weights: Weights) -> list[Candidate]:
    if not message.sentences:
        return []
    readings = [read(sentence, features, weights) for sentence in message.sentences]
    named = bool(message.turn.name)
    groups = group(readings, confidences(readings, message.turn.text, named, weights), chat=named)
    if message.remark and len(groups) <= 1 and all(each.frame < _FRAMES for each in readings):
        whole = [read(message.remark, features, weights)]
        together = group(whole, confidences(whole, message.turn.text, named, weights), chat=named)
        if not groups or groups[0].confidence <= _RECALLED:
            groups = sorted(groups + together, key=lambda each: each.confidence)[-1:]
    if not groups and (lead_in := message.short_reply_to):
        return _completed_reply(message.turn, lead_in, features, weights)
    return [_candidate(each, message, weights) for each in groups]


def _completed_reply(
    turn: Turn, lead_in: Sentence, features: Mapping[str, Features], weights: Weights
) -> list[Candidate]:
    """`Yes, do that` after a lasting proposal, or `Postgres` after a question about a lasting fact."""
    said = turn.text.strip()
    asked = weights.heads["lead_in"](features[lead_in.text])
    replied = weights.heads["reply"](features[said])
    agreed, answered = asked["proposal"] * replied["agrees"], asked["enquiry"] * replied["answers"]
    both = _joined([said, f"({lead_in.text})"])
    if max(agreed, answered) < LEAST_CONFIDENCE or REDACTED in both or word_count(both) > MAX_MEMORY_WORDS:
        return []
    subject, decided = features[lead_in.text], agreed > answered
    # `Fine, let's take Ruff` names what it agrees to.
    names_it = decided and not weights.common.issuperset(set(tokens(said)) & set(tokens(lead_in.text)))
    return [
        Candidate(
            type=MemoryType.DECISION if decided else MemoryType.FACT,
            content=_content(said if names_it and word_count(said) >= _WHOLE_REPLY_WORDS else both, turn),
            confidence=round(max(agreed, answered), 3),
            position=turn.position,
            quote=said,
            tags=tags_for(both, subject.vector, weights),
            person=turn.name or None,
            user_wide=not decided and weights.heads["domain"](subject)["everyday"] > _SURELY_PERSONAL,
            cues=lead_in.text,
        )
    ]


def _candidate(found: Group, message: _Message, weights: Weights) -> Candidate:
    turn, main = message.turn, found.main
    first, last = found.readings[0].sentence, found.readings[-1].sentence
    said = _joined([each.sentence.text for each in found.readings])
    kind = MemoryType(
        "temporary" if main.temporary > main.lasting else max(main.kinds, key=main.kinds.__getitem__)
    )
    reason = _REASON.search(said) if kind is MemoryType.DECISION else None
    personal = weights.heads["scope"](main.features)["person"] > _SURELY_PERSONAL
    decided_together = kind is MemoryType.DECISION and _TOGETHER.search(said)
    lead_in = message.lead_in
    opens_turn = first.start in (each.start for each in message.sentences[:2])
    leans = lead_in is not None and opens_turn and (lead_in.asks or refers_back(first.text))
    return Candidate(
        type=kind,
        content=_content(said, turn),
        confidence=round(found.confidence, 3),
        position=turn.position,
        quote=turn.text[first.start : last.end],
        tags=tags_for(said, main.features.vector, weights),
        person=turn.name or None,
        user_wide=personal and not decided_together,
        reason=reason["reason"].strip() if reason else None,
        cues=lead_in.text if lead_in and leans else None,
    )


def _joined(texts: Sequence[str]) -> str:
    spaced = "".join(text if has_cjk(text) and text[-1] in "。！？，" else text + " " for text in texts)
    return " ".join(spaced.split())


def _content(said: str, turn: Turn) -> str:
    """The words with their speaker and their dates, as far as those fit in a memory."""
    speaker = f"{turn.name}: " if turn.name else ""
    wordings = (speaker + resolve(said, turn.at), speaker + said)
    return next((each for each in wordings if word_count(each) <= MAX_MEMORY_WORDS), said)
