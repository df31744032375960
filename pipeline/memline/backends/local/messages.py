"""A passage's new messages, cut down to what their authors say in their own voice."""

from dataclasses import dataclass

from memline.backends.local.scores import texts_to_read
from memline.backends.local.sentences import Sentence, as_one_remark, split_sentences
from memline.domain.extraction import Passage, Turn
from memline.text.redaction import REDACTED
from memline.text.replies import recalls
from memline.text.words import blank, word_count

_EARLIER_TURNS = 3
_SHORT_REPLY_WORDS = 10
_WORDS_BESIDE_A_SECRET = 12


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

    @property
    def short_reply_to(self) -> Sentence | None:
        """The lead-in, if the turn is too short to mean much without it."""
        if recalls(self.before):
            return None
        short = self.sentences and word_count(self.turn.text) <= _SHORT_REPLY_WORDS
        return self.lead_in if short and not any(each.asks for each in self.sentences) else None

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


def new_messages(passage: Passage) -> list[SplitMessage]:
    chat = len({turn.name for turn in passage.turns if turn.role == "user" and turn.name}) > 1
    messages, sources = [], passage.sources
    for at, turn in enumerate(passage.turns):
        if turn.new and turn.role == "user":
            recent = passage.turns[max(at - _EARLIER_TURNS, 0) : at]
            replies = recent and (recent[-1].role, recent[-1].name) != (turn.role, turn.name)
            before = recent[-1].text if replies else ""
            earlier = "\n".join(each.text for each in recent)
            sentences = own_sentences(turn) if turn in sources else []
            messages.append(SplitMessage(turn, sentences, before, earlier, lead_in_of(before), chat))
    return messages


def own_sentences(turn: Turn) -> list[Sentence]:
    own = blank(turn.text, [*turn.pasted, *turn.imagined], "\n")
    return [each for each in split_sentences(own) if not _gave_a_secret(each)]


def lead_in_of(before: str) -> Sentence | None:
    closing = split_sentences(before)[-3:]
    return next((each for each in reversed(closing) if each.asks), closing[-1] if closing else None)


def _gave_a_secret(sentence: Sentence) -> bool:
    return REDACTED in sentence.text and word_count(sentence.text) <= _WORDS_BESIDE_A_SECRET
