"""Replies that only acknowledge, and so say nothing of their own."""

import re

from memline.text.words import tokens

_THANKS = frozenset(
    "thanks thank thx ty cheers ta you so very much many a lot got it noted i see good to know "  # noqa: SIM905
    "understood makes sense for the reminder remembering oh ah and "
    "danke merci gracias obrigado obrigada grazie спасибо".split()
)
_ASSENT = frozenset(
    "ok okay k kk yes yeah yep yup y right correct exactly true still that s thats is sure fine "  # noqa: SIM905
    "great cool nice perfect alright all indeed sounds awesome agreed ja genau oui sí si sim vale да".split()
)
_THANKS_CJK = re.compile(
    "(?:谢谢你?|多谢|谢了|知道了|明白了?|收到|了解|ありがとう(?:ございます)?|감사합니다)+"
)
_ASSENT_CJK = re.compile("(?:好的?|嗯|对的?|是的?|行|没错|可以|哦|はい|네)+")
_OPENING_CHARACTERS = 80
_CHOICE = re.compile(
    r"\b(?:go (?:ahead|with|for)|do (?:it|that|so)|let['’]?s|option|proceed|approved?|lgtm|looks good"
    r"|the (?:first|second|third|last|former|latter))\b|^\W*[1-9a-d]\W*$|同意|就[按用这]|方案|第[一二三]",
    re.IGNORECASE,
)
_QUESTION = re.compile(r"[^.!?。！？\n]{0,400}[?？]")
_CLOSING_CHARACTERS = 1200
_RECALLS = re.compile(
    r"\b(?:I (?:remember|recall)|from (?:memory|my notes)|you(?:['’]ve)? (?:told me|said|mentioned)"
    r"|according to my|last time)\b|记得|你(?:之前|上次|以前)|说过|提到过",
    re.IGNORECASE,
)
# These ask for nothing new: they check what was just said, or offer more help.
_COURTESY = re.compile(
    r"\b(?:anything else|(?:can|may) I help|still|(?:right|correct|ok|okay|help|sense|clear)\?)"
    r"|对吧|对吗|还有(?:什么|别的|其他)",
    re.IGNORECASE,
)


def says_nothing(reply: str, before: str) -> bool:
    """Whether a reply is mere thanks, or a bare `ok` to anything but a new question.

    An assistant that repeats a memory is usually answered so, and that is no second saying of it.
    """
    words = (_ASSENT_CJK.sub("", word) for word in tokens(reply) if word not in _ASSENT)
    if any(word and word not in _THANKS and not _THANKS_CJK.fullmatch(word) for word in words):
        return False
    agrees = _ASSENT_CJK.match(reply.strip()) or not _ASSENT.isdisjoint(tokens(reply))
    closing = before[-_CLOSING_CHARACTERS:]
    asked = any(not _COURTESY.search(question) for question in _QUESTION.findall(closing))
    return not (agrees and asked and not recalls(closing))


def accepts(reply: str) -> bool:
    """Whether a reply opens by agreeing to something, or by choosing among options."""
    opening = reply[:_OPENING_CHARACTERS]
    return not _ASSENT.isdisjoint(tokens(opening)[:1]) or bool(
        _ASSENT_CJK.match(opening) or _CHOICE.search(opening)
    )


def recalls(text: str) -> bool:
    """Whether the assistant says that it is repeating what it knew."""
    return _RECALLS.search(text) is not None
