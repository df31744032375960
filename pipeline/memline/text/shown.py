"""Finding where an answer repeats the memory that the assistant was shown."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from memline.text.replies import recalls
from memline.text.terms import keywords
from memline.text.words import WHOLE_SENTENCE, Span, has_cjk

_DATED_ASIDE = re.compile(r"[(（]\d{4}-\d\d-\d\d[^()（）]*[)）]")
_ECHOED_SHARE = 0.6
_LEAST_SHARED = 3
_MOST_SENTENCES = 5000


class Shown:
    def __init__(self, blocks: Iterable[str]) -> None:
        sentences = [each for block in blocks for each in WHOLE_SENTENCE.findall(_DATED_ASIDE.sub("", block))]
        self._shown = [_telling(each) for each in list(dict.fromkeys(sentences))[-_MOST_SENTENCES:]]
        self._holding: defaultdict[str, list[int]] = defaultdict(list)
        for number, words in enumerate(self._shown):
            for word in words:
                self._holding[word].append(number)

    def echoed_in(self, answer: str) -> tuple[Span, ...]:
        """The sentences that are much like one that was shown, or that say they come from memory."""
        return tuple(
            each.span()
            for each in WHOLE_SENTENCE.finditer(answer)
            if recalls(each[0]) or self._repeats(each[0])
        )

    def _repeats(self, sentence: str) -> bool:
        words = _telling(sentence) if self._shown else set()
        shared = Counter(number for word in words for number in self._holding.get(word, ()))
        return any(
            count >= max(_LEAST_SHARED, _ECHOED_SHARE * min(len(words), len(self._shown[number])))
            for number, count in shared.items()
        )


def _telling(text: str) -> set[str]:
    """Short words and single Chinese characters are common to all sentences."""
    return {each for each in keywords(text) if len(each) > (1 if has_cjk(each) else 3)}
