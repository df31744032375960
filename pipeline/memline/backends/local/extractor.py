"""The keyless extractor, described in docs/explanation/keyless-extractor.md."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from memline.backends.local.claims import Claim, claims_in
from memline.backends.local.groups import LEAST_CONFIDENCE, Group, group, refers_back
from memline.backends.local.headings import heading_over, instructs
from memline.backends.local.heads import Features, Weights, load_weights
from memline.backends.local.messages import SplitMessage, new_messages
from memline.backends.local.scores import Reading, Setting, confidences, read, texts_to_read
from memline.backends.local.sentences import Sentence
from memline.backends.local.standalone import stands_alone, without_preamble
from memline.backends.local.tagger import Tagger
from memline.backends.local.tags import tags_for
from memline.domain.extraction import Candidate, Extraction, Passage, Turn
from memline.domain.memory import MAX_MEMORY_WORDS, MemoryType
from memline.models.embedder import Embedder
from memline.text.dates import resolve
from memline.text.redaction import REDACTED
from memline.text.speakers import is_account_id
from memline.text.words import has_cjk, tokens, word_count

_RECALLED = 0.6
_STANDING = 0.9
_PLAINLY_PASSING = 0.5
_FRAMES = 0.3
_WHOLE_REPLY_WORDS = 4
_A_CLAIM = 0.15
_CHAT_STORY_WORDS = 14
# A project's rule that leaks into every other project does more harm than a missed personal fact.
_SURELY_PERSONAL = 0.65
_TOGETHER = re.compile(r"\b(?:we|our|let['’]s)\b|我们|咱们", re.IGNORECASE)
_PROPOSES = re.compile(
    r"\b(?:suggest|recommend|propos|should|could|let['’]s|I['’]d|I would|best|better)|建议|推荐|不如",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"(?:\b(?:because|so that|due to|since(?= (?:it|they|we|that|the|our)\b))\s+|因为|原因是|为了)"
    r"(?P<reason>(?:[^.!?;。！？；]|\.(?=\w))+?)"
    r"(?:[,，]\s*(?:所以|so we\b|we\b|我们).*)?(?:[.!?;](?!\w)|[。！？；]|$)",
    re.IGNORECASE,
)


class LocalExtractor:
    """`embedder` must be the model that the weights were trained on: the multilingual MiniLM."""

    def __init__(self, embedder: Embedder, tagger: Tagger) -> None:
        self._embedder = embedder
        self._tagger = tagger

    def extract(self, passages: Sequence[Passage]) -> list[Extraction]:
        weights = load_weights()
        messages = [new_messages(passage, self._tagger) for passage in passages]
        features = self._features((text for each in messages for one in each for text in one.texts), weights)
        return [
            Extraction(tuple(found for one in each for found in self._candidates(one, features, weights)))
            for each in messages
        ]

    def _features(self, texts: Iterable[str], weights: Weights) -> dict[str, Features]:
        unique = list(dict.fromkeys(texts))
        found = weights.features(unique, self._embedder.embed(unique)) if unique else []
        return dict(zip(unique, found, strict=True))

    def _candidates(
        self, message: SplitMessage, features: Mapping[str, Features], weights: Weights
    ) -> Iterator[Candidate]:
        groups = _groups(message, features, weights) if message.sentences else []
        if not groups and (lead_in := message.short_reply_to):
            yield from _completed_reply(message.turn, lead_in, features, weights)
        for each in groups:
            for claim, reading in self._claims(each, message, weights):
                yield _candidate(claim, reading, each.confidence, message, weights)

    def _claims(self, found: Group, message: SplitMessage, weights: Weights) -> list[tuple[Claim, Reading]]:
        """A group is parted if each claim makes sense alone. One that plainly does not last is left out."""
        start, end = found.readings[0].sentence.start, found.readings[-1].sentence.end
        said = _joined([each.sentence.text for each in found.readings])
        whole = [(Claim(said, start, end), found.main)]
        if said != message.turn.text[start:end] or (message.chat and word_count(said) > _CHAT_STORY_WORDS):
            return whole
        parts = claims_in(said)
        claims = [
            Claim(each.text, start + each.start, start + each.end) for each in parts if not each.request
        ]
        if len(parts) == 1 or not claims:
            return whole
        sentences = [Sentence(each.text, each.start, 0) for each in claims]
        features = self._features(texts_to_read(sentences), weights)
        readings = [read(each, features, weights) for each in sentences]
        kept = [pair for pair in zip(claims, readings, strict=True) if pair[1].worth >= _A_CLAIM]
        if message.turn.standing and len(kept) < len(parts):
            return whole
        return kept if kept and all(stands_alone(claim.text) for claim, _ in kept) else whole


def _groups(message: SplitMessage, features: Mapping[str, Features], weights: Weights) -> list[Group]:
    lead_in = features[message.lead_in.text] if message.lead_in else None
    setting = Setting(message.turn.text, message.chat, message.earlier, lead_in)

    def grouped(readings: Sequence[Reading]) -> list[Group]:
        return group(readings, confidences(readings, setting, weights), chat=message.chat)

    tagged = zip(message.sentences, message.tags, strict=True)
    readings = [read(sentence, features, weights, tags) for sentence, tags in tagged]
    if message.turn.standing:
        meant = [not each.sentence.asks and instructs(setting.text, each.sentence.start) for each in readings]
        return group(readings, [_STANDING * each for each in meant], chat=False)
    groups = grouped(readings)
    doubtful = not groups or (len(groups) == 1 and groups[0].confidence <= _RECALLED)
    if message.remark and doubtful and all(each.frame < _FRAMES for each in readings):
        surest = max(filter(None, message.tags), key=lambda each: each.worth, default=None)
        groups += grouped([read(message.remark, features, weights, surest)])
        return sorted(groups, key=lambda each: each.confidence)[-1:]
    return groups


def _completed_reply(
    turn: Turn, lead_in: Sentence, features: Mapping[str, Features], weights: Weights
) -> list[Candidate]:
    """`Yes, do that` after a lasting proposal, or `Postgres` after a question about a lasting fact."""
    said = turn.text.strip()
    asked = weights.heads["lead_in"](features[lead_in.text])
    replied = weights.heads["reply"](features[said])
    # An assistant that states what it knows proposes nothing, however the user takes it.
    proposes = lead_in.asks or _PROPOSES.search(lead_in.text) is not None
    agreed = asked["proposal"] * replied["agrees"] * proposes
    answered = asked["enquiry"] * replied["answers"] * lead_in.asks
    both = _joined([said, f"({lead_in.text})"])
    if max(agreed, answered) < LEAST_CONFIDENCE or REDACTED in both or word_count(both) > MAX_MEMORY_WORDS:
        return []
    if not stands_alone(said) and answered > agreed:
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


def _candidate(
    claim: Claim, main: Reading, confidence: float, message: SplitMessage, weights: Weights
) -> Candidate:
    turn, said = message.turn, claim.text
    if turn.standing:
        said = f"{heading_over(turn.text, claim.start)} {said}".lstrip()
    passes = main.passes and (not turn.standing or main.temporary > _PLAINLY_PASSING)
    kind = MemoryType("temporary" if passes else max(main.kinds, key=main.kinds.__getitem__))
    reason = _REASON.search(said) if kind is MemoryType.DECISION else None
    personal = weights.heads["scope"](main.features)["person"] > _SURELY_PERSONAL
    decided_together = kind is MemoryType.DECISION and _TOGETHER.search(said)
    lead_in = message.lead_in
    opens_turn = claim.start in (each.start for each in message.sentences[:2])
    leans = lead_in is not None and opens_turn and (lead_in.asks or refers_back(said))
    return Candidate(
        type=kind,
        content=_content(said if message.chat else without_preamble(said), turn),
        confidence=round(confidence, 3),
        position=turn.position,
        quote=turn.text[claim.start : claim.end],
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
    speaker = f"{turn.name}: " if turn.name and not is_account_id(turn.name) else ""
    wordings = (speaker + resolve(said, turn.at), speaker + said)
    return next((each for each in wordings if word_count(each) <= MAX_MEMORY_WORDS), said)
