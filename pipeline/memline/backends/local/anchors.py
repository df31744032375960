"""Where a conversation was heading, in the user's own words."""

from collections.abc import Mapping

from memline.backends.local.heads import Features, Weights
from memline.domain.extraction import Anchor
from memline.text.words import clip, word_count

_MAX_LENGTH = 200
_MAX_FOLLOW_UPS = 3
_LEAST_GOAL_WORDS = 4


def anchor_of(title: str | None, sentences: Mapping[str, Features], weights: Weights) -> Anchor | None:
    """The title or else the first real request, with the last things that were put off until later."""
    goal = (title or "").strip()
    follow_ups = []
    for text, features in sentences.items():
        if word_count(text) < _LEAST_GOAL_WORDS:
            continue
        intent = weights.heads["intent"](features)
        if intent["later"] > 0.6:
            follow_ups.append(clip(text, _MAX_LENGTH))
        elif not goal and intent["request"] > 0.5:
            goal = text
    if not goal:
        return None
    return Anchor(clip(goal, _MAX_LENGTH), tuple(dict.fromkeys(follow_ups))[-_MAX_FOLLOW_UPS:])
