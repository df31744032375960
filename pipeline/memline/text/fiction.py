"""Which parts of a conversation are make-believe: role-play, a character's voice and suppositions."""

import re

from memline.text.patterns import deferred
from memline.text.words import Span

_UNTIL_ENDED = 1_000_000
_CLAUSE = r"(?:^|(?<=[.!?,;:\n。！？，；：]))[^\S\n]*(?:(?:ok(?:ay)?|now|so|and|just|please|then) )*"
_SUPPOSE = rf"(?:{_CLAUSE}(?:suppos(?:e|ing)|imagine)|\blet's (?:say|suppose|imagine|assume))"
_SUPPOSE_CJK = rf"{_CLAUSE}(?:假设|假如|假定|设想|想象一下|比方说|打个比方)"
_WORK = (
    r"(?:story|novel|screenplay|script|poem|song|scene|chapter|monologue|diary entry|journal entry|fanfic)"
)


def _pattern(source: str) -> re.Pattern[str]:
    return deferred(source.replace("'", "['’]?"), re.IGNORECASE)


# Each kind of frame, with the number of the speaker's later turns that it still covers.
_FRAMES = (
    (
        _pattern(
            r"\b(?:let's|let us|can we|shall we|we'll|we're going to|want to|'d like to)"
            r" (?:do |try |start |play )?(?:an? |some )?(?:\w+ )?role[- ]?play\b"
            rf"|{_CLAUSE}role[- ]?play(?::| with| as| time|\.)|\bstay in character\b"
            r"|\byou(?:'ll| will)? play (?:an?|the|my) .{2,80}\bI(?:'ll| will|'m| am| play)\b"
            r"|\b(?:you(?:'ll| will)? be|you(?:'re| are)|act as) (?:an?|the|my) .{2,80}"
            r"\bI(?:'ll| will) (?:be|play) (?:an?|the|your)\b"
            r"|\blet's play\b.{0,60}\b(?:you(?:'re| are)|I(?:'m| am|'ll be)) (?:an?|the|my|your)\b"
            r"|\bI(?:'ll| will) (?:play|be playing|act as|pretend to be) (?:an?|the|your) .{2,80}\byou\b"
            r"|\byou(?:'re| are) (?:the|my) (?:dungeon master|game master|DM|GM)\b"
            r"|(?:玩|来|进行|开始).{0,4}角色扮演|我来?(?:扮演|假扮)|你来?演.{1,20}我来?演"
            r"|\b(?:lass uns|machen wir) ein rollenspiel|\bfaisons un jeu de rôle|\bhagamos un juego de rol"
        ),
        _UNTIL_ENDED,
    ),
    (
        _pattern(
            rf"(?:{_CLAUSE}|\blet's )pretend (?:that )?(?:I|we)\b|\blet's pretend\b"
            rf"|{_CLAUSE}(?:pretend|imagine) (?:that )?you(?:'re| are) .{{2,80}}\band I(?:'m| am) "
            r"(?:an?|the|your)\b"
            r"|假装我|\btu so,? als (?:ob|wäre) ich|\bfinge que soy"
        ),
        3,
    ),
    (
        _pattern(
            rf"{_SUPPOSE}(?:,? that)?,? (?:for a \w+ (?:that )?)?(?:I|im|my|we|our)\b(?! surprise)"
            rf"|{_CLAUSE}say,? (?:I|we)\b|\bhypothetical(?:ly)?\b"
            r"|\bthought experiment\b|\bfor the sake of argument\b|\bfor argument's sake\b"
            r"|\bin the voice of\b|\bin (?:the )?first[- ]person\b|\bas if you were\b"
            r"|\b(?:made-up|fictional|fictitious|imaginary|invented) "
            r"(?:\w+ )?(?:person|character|applicant|customer|user|patient|profile|bio|persona|company)\b"
            r"|\b(?:for|as|is|about|here's) my (?:\S+ )?(?:character|protagonist|narrator|villain)\b"
            rf"|{_CLAUSE}(?:my|the) (?:main )?(?:character|protagonist|narrator)(?:'s)? "
            r"(?:is|says|backstory)\b"
            r"|\b(?:narrator|protagonist|heroine|villain) (?:introduces|describes|speaks|writes|thinks)\b"
            rf"|{_CLAUSE}for (?:an?|my) (?:story|novel|screenplay|fanfic)\b"
            rf"|{_SUPPOSE_CJK}[，,]?我|第一人称|的口吻|虚构|独白"
            r"|我的?(?:小说|剧本)里"
            r"|\bstell dir vor\b|\bangenommen,|\bimagin(?:e|ons) que\b|\bsupposons\b|\bsupongamos\b"
            r"|\bimagina que\b|\bпредставь|\bдопустим,|と仮定"
        ),
        1,
    ),
    (
        _pattern(
            rf"{_SUPPOSE}(?! (?:you|my surprise|how)\b| that\W*$),? \w|{_SUPPOSE_CJK}"
            rf"|{_CLAUSE}if I (?:were|was|had|\w+ed)\b[^.!?\n]{{0,120}}\bI(?:'d| would| could)\b"
            rf"|{_CLAUSE}(?:what if\b|in my {_WORK}\b)|\bI (?:dreamt|dreamed) (?:that|I)\b|我梦见"
            rf"|{_CLAUSE}(?:(?:can|could) you |help me )?(?:write|draft|compose|continue)"
            rf" (?:me )?(?:an?|the|my|this) (?:[\w-]+ ){{0,2}}{_WORK}\b[^.!?\n]*:"
        ),
        0,
    ),
)
_STEPS_OUT = _pattern(
    r"\bout of character\b|\bOOC\b|\bin real life\b|\bIRL\b|\bin reality\b|\bback to reality\b|\bfor real\b"
    r"|\b(?:end|stop|enough|done with|quit|exit|drop) (?:of )?(?:the |this |our )?"
    r"(?:role[- ]?play|pretend|game)"
    r"|\brole[- ]?play(?: is)? over\b|\breal question\b|现实中|现实里|说正经的|不演了"
    r"|(?:退出|结束|停止)(?:角色)?扮演"
    r"|扮演结束|\bim echten leben\b|\ben la vida real\b|\bdans la vraie vie\b"
)
# These leave a supposition, but a character may well say them.
_CHANGES_SUBJECT = _pattern(
    r"\b(?:actually|in fact|by the way|btw|anyway|unrelated|seriously|for the record|from now on"
    r"|remember that|never mind|(?:we|I)(?:'ve| have)? decided"
    r"|(?:different|new|another) (?:topic|question))\b"
    r"|其实|实际上|顺便|对了|说真的|换个话题|记住|决定"
)
_JOKE = _pattern(r"\b(?:just|only) (?:kidding|joking)\b|\bjk\b|开玩笑的|逗你的")
_SENTENCE = deferred(r".+?(?:[.!?](?=\s|$)|[。！？]+|$)", re.MULTILINE)
_PAUSE = deferred(r".*[,;，；]")


def follow(text: str, turns_left: int) -> tuple[list[Span], int]:
    """The make-believe in a turn, and how many of the speaker's later turns it covers.

    `turns_left` is what this returned for their turn before.
    """
    frames = sorted((found.start(), turns) for kind, turns in _FRAMES for found in kind.finditer(text))
    spans: list[Span] = []
    opened, previous = 0 if turns_left else None, 0
    if 0 < turns_left < _UNTIL_ENDED:
        turns_left -= 1
    for sentence in _SENTENCE.finditer(text):
        start, end = sentence.span()
        playing = turns_left == _UNTIL_ENDED
        if opened is not None and (
            _STEPS_OUT.search(sentence[0]) or (not playing and _CHANGES_SUBJECT.search(sentence[0]))
        ):
            spans.append((opened, start))
            opened, turns_left = None, 0
        while frames and frames[0][0] < end:
            at, turns = frames.pop(0)
            turns_left = max(turns_left, turns)
            if opened is None:
                # `I teach Year 4, so imagine…` is true up to its comma.
                pause = _PAUSE.match(text, start, at)
                opened = pause.end() if pause else start
        if opened is None and _JOKE.search(sentence[0]):
            spans.append((previous, end))
        previous = start
    if opened is not None:
        spans.append((opened, len(text)))
    return [(start, end) for start, end in spans if start < end], turns_left


def has_frame(text: str) -> bool:
    return any(kind.search(text) for kind, _ in _FRAMES)
