"""Whether a statement says that something is not so."""

import re

from memline.text.words import fold

_NEGATION = re.compile(
    r"""n't\b|\b(?:not|no|never|none|nothing|nobody|neither|nor|without|cannot|(?:do|does|did|is|are|ca)nt
    |nicht|kein\w{0,2}|nie|nunca|ne|pas|jamais|não|niet|geen|не|нет)\b|[不没别无未勿禁]|ない|ません""",
    re.VERBOSE,
)
_LOOKS_LIKE_ONE = re.compile(
    "[特分区性级类识告]别|别[人的墅忘]|不[错过少仅但]|差不多|未来|无[论线锡]|(?:n't|not) (?:forget|only)"
)
_ENDED = re.compile(
    r"\b(?:used to|stopped|quit|g[ai]ven? up|former(?:ly)?|outgr[eo]wn?)\b|以前|曾经|[戒停]了"
)


def is_negated(text: str) -> bool:
    return _NEGATION.search(_LOOKS_LIKE_ONE.sub(" ", fold(text))) is not None


def denies(text: str) -> bool:
    """It is negated, or says that the thing is over."""
    return is_negated(text) or _ENDED.search(fold(text)) is not None
