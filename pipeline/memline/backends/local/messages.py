"""A passage's new messages, cut down to what their authors say in their own voice."""

import re
from dataclasses import dataclass, replace

from memline.backends.local.questions import takes_for_granted
from memline.backends.local.scores import texts_to_read
from memline.backends.local.sentences import Sentence, as_one_remark, split_sentences, without_question
from memline.backends.local.tagger import Tagged, Tagger
from memline.domain.extraction import Passage, Turn
from memline.text.redaction import REDACTED
from memline.text.replies import recalls
from memline.text.words import blank, word_count

_EARLIER_TURNS = 3
_SHORT_REPLY_WORDS = 10
_WORDS_BESIDE_A_SECRET = 12
_FEWEST_GRANTED_WORDS = 5
_OWN = re.compile(r"\b(?:I|my|we|our)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class SplitMessage:
    turn: Turn
    sentences: list[Sentence]
    before: str
    """What someone else said just before."""
    earlier: str
    """The last few turns, by anyone."""
    lead_in: Sentence | None
    """The closing question of `before`, or else its last sentence."""
    chat: bool
    """People are talking to each other."""
    tags: list[Tagged | None]
    """For each sentence."""

    @property
    def short_reply_to(self) -> Sentence | None:
        """The lead-in, if the turn is too short to mean much without it."""
        if recalls(self.before):
            return None
        short = self.sentences and word_count(self.turn.text) <= _SHORT_REPLY_WORDS
        return self.lead_in if short and not any(each.of_a_question for each in self.sentences) else None

    @property
    def remark(self) -> Sentence | None:
        if self.chat or REDACTED in self.turn.text:
            return None
        return as_one_remark(self.turn.text, self.sentences)

    @property
    def texts(self) -> list[str]:
        """All that the heads have to read."""
        whole = [each.text for each in (self.lead_in, self.remark) if each and self.sentences]
        reply = [self.turn.text.strip()] if self.short_reply_to else []
        return texts_to_read(self.sentences) + whole + reply


def new_messages(passage: Passage, tagger: Tagger) -> list[SplitMessage]:
    chat = len({turn.name for turn in passage.turns if turn.role == "user" and turn.name}) > 1
    messages, sources = [], passage.sources
    for at, turn in enumerate(passage.turns):
        if turn.new and turn.role == "user":
            recent = passage.turns[max(at - _EARLIER_TURNS, 0) : at]
            replies = recent and (recent[-1].role, recent[-1].name) != (turn.role, turn.name)
            before = recent[-1].text if replies else ""
            earlier = "\n".join(each.text for each in recent)
            sentences = own_sentences(turn) if turn in sources else []
            # Friends' talk is kept by the turn, and the tagger has not learned it.
            tags: list[Tagged | None] = [None] * len(sentences) if chat else tagger.read(sentences)
            stated = [_granted(each, tagged) or each for each, tagged in zip(sentences, tags, strict=True)]
            messages.append(SplitMessage(turn, stated, before, earlier, lead_in_of(before), chat, tags))
    return messages


def _granted(question: Sentence, tagged: Tagged | None) -> Sentence | None:
    """What a question takes for granted, where only the tagger finds it: `my flat in Ghent`."""
    if not (tagged and tagged.stated and question.asks) or without_question(question):
        return None
    start, end = tagged.stated
    said = question.text[start - question.start : end - question.start].rstrip("?,;: ")
    inside = start > question.start and word_count(said) >= _FEWEST_GRANTED_WORDS and _OWN.search(said)
    granted = replace(question, text=said, start=start, within_question=True)
    assumed = inside and takes_for_granted(question.text, start - question.start)
    return granted if assumed and not granted.asks else None


def own_sentences(turn: Turn) -> list[Sentence]:
    own = blank(turn.text, [*turn.pasted, *turn.imagined], "\n")
    return [each for each in split_sentences(own) if not _gave_a_secret(each)]


def lead_in_of(before: str) -> Sentence | None:
    closing = split_sentences(before)[-3:]
    return next((each for each in reversed(closing) if each.asks), closing[-1] if closing else None)


def _gave_a_secret(sentence: Sentence) -> bool:
    return REDACTED in sentence.text and word_count(sentence.text) <= _WORDS_BESIDE_A_SECRET
