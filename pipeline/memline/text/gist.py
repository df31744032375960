"""Picking the words of a message that say what it is about: of a request, an answer, or a closing offer."""

import re
from collections.abc import Container, Iterator

from memline.text.patterns import deferred
from memline.text.words import word_count

# Of a longer message only the start is read for its gist, and only the end for what it leaves open.
_READ = 6000
_LEAST_WORDS = 3

_FENCED = deferred(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = deferred(r"\s*(?:#{1,6}\s+(.+)|\*\*([^*]+)\*\*:?\s*$)")
_ITEM = deferred(r"\s*(?:[-*•]|\d{1,2}[.)])\s+(?:\[[ xX]\]\s+)?")
_NOT_PROSE = deferred(r"\s*(?:[|>]|[-─━═=*_]{3}|[╔║╚┌│└├★]|`★|`─|</?[\w-]+[^>]*>\s*$|\[[^\]]* left out\])")
_MARKUP = deferred(r"\*\*|__(?=\s)|`|</?(?:pasted_content|su[bp]|br)\b[^>]*>|[✅✓✔🎉🚀✨]\ufe0f?")
_LINK = deferred(r"\[([^\]\n]{1,200})\]\([^)\s]+\)")
_SENTENCE_BREAK = deferred(r"(?<=[.!?])(?<! \.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+|(?<=[。！？])")
_PLAN = deferred(
    r"\A[^\n]{0,80}:[ \t]*\n\s*#\s+(?:(?:implementation )?plan\s*[:：—-]\s*)?(.+)", re.IGNORECASE
)
# Said on the way to an answer.
_NARRATION = deferred(
    r"(?:(?:now|next|first|ok(?:ay)?|good|so),? )?(?:let me(?! know)|let['’]s|i['’]ll|i will|i['’]m going to"
    r"|i need to|now (?:i|update|add|run|fix|check))\b|(?:现在|接下来)?(?:让我|我来|我先)",
    re.IGNORECASE,
)
_PLEASANTRY = deferred(
    r"(?:(?:all |that['’]s )?(?:done|set|good|clean)|perfect|great|excellent|sure"
    r"|certainly|of course|absolutely"
    r"|ok(?:ay)?|got it|noted|understood|thanks|thank you|you['’]re welcome|(?:good"
    r"|great) (?:question|catch|point)"
    r"|好的|好了|完成了?|明白了?|收到|当然可以|没问题|不客气)\W*$"
    r"|here(?:['’]s| is| are) (?:a |the )?(?:\w+ )?(?:summary|recap|what)\b.*:$|summary\b.{0,20}:$",
    re.IGNORECASE,
)
# Steers the work, and says nothing of what the work is.
_STEERING = deferred(
    r"(?:(?:ok(?:ay)?|yes|yeah|yep|great|good|now|please|thanks|and|then|just|can you|can we|let['’]?s)"
    r"[,.! ]+)*(?:(?:commit|push|continue|proceed|resume|carry on|go ahead|go on|do it|work on (?:it|that)"
    r"|try again|(?:(?:get|go|switch) back|switch) to (?:main|master))\b.{0,60}$|(?:hi|hello|hey)\b.{0,20}$"
    r"|(?:add|ask|do) one more (?:thing|question)\W*$|read the output file\b)"
    r"|(?:好的?[，,]?)?(?:继续|提交|你好).{0,6}$",
    re.IGNORECASE,
)
# Worth a mention, but it does not say what was done.
_STATUS = deferred(
    r"(?!.*\b(?:but|except|fixed|added|now|not)\b)(?=.{0,80}$)(?:(?:all|both|tests?|lint\w*|build|the (?:fix|"
    r"implementation)|\d+)\b.*\b(?:pass(?:es|ed|ing)?|clean|green|completed?"
    r"|implemented|in place|insertions)\b"
    r"|commit(?:ted| succe| created))|(?:所有|全部)?测试(?:全部|都)?通过\W*$",
    re.IGNORECASE,
)
_LEADING_FOLDERS = deferred(r"^(?:[\w.@-]+/)+(?=[\w.-]+\.\w)")
_REMAINING = deferred(
    r"(?:next steps?|next up|remaining(?: \w+){0,2}|still (?:open|to do)|to-?dos?|follow-?ups?"
    r"|open (?:items|questions)"
    r"|outstanding|not done|what['’]s (?:left|next)|下一步|后续\w{0,2}|待办\w{0,2}"
    r"|遗留问题)\s*(?:[:：]\s*(.*))?$",
    re.IGNORECASE,
)
_UNDONE = deferred(
    r"\b(?:still (?:needs?|fails?|failing|ha(?:s|ve) to)|you(?:['’]ll"
    r"| will) (?:still )?need to|not yet|remains? to be"
    r"|(?:could not|couldn['’]t|was unable to|wasn['’]t able to) (?:run|test|verify|reproduce|push|fix))\b"
    r"|还需要|尚未|仍需",
    re.IGNORECASE,
)
_COURTESY = deferred(
    r"anything else|something else|what (?:would|do) you (?:like|want)|how can i help"
    r"|make sense|does (?:that|this) help"
    r"|还有(?:什么|其他|别的)",
    re.IGNORECASE,
)


def request_in(message: str, length: int) -> str:
    """A pasted plan's title, or else the opening. It is empty for the likes of "ok, commit"."""
    if plan := _PLAN.match(message):
        return shortened(_plain(plan[1]), length)
    sentences = [each for _, each in _sentences(message[:_READ]) if not _PLEASANTRY.match(each)]
    text = _joined(sentences, length)
    return "" if word_count(text) < _LEAST_WORDS or _STEERING.match(text) else text


def answer_in(message: str, length: int, without: Container[str] = ()) -> str:
    """The opening, without pleasantries, questions or narration. A bare status is said last."""
    sentences = [
        _LEADING_FOLDERS.sub("", each)
        for kind, each in _sentences(message[:_READ])
        if kind != "heading" and not each.endswith(("?", "？"))
        if not (each in without or _PLEASANTRY.match(each) or _NARRATION.match(each))
    ]
    return _joined(sorted(dict.fromkeys(sentences), key=is_status), length)


def is_status(answer: str) -> bool:
    """Whether it opens with the likes of "All tests pass" or "Committed"."""
    return _STATUS.match(_SENTENCE_BREAK.split(answer, 1)[0]) is not None


def is_narration(message: str) -> bool:
    """Whether it ends by announcing the next step, and so is not an answer."""
    *_, last = ["", *(each for _, each in _sentences(message[-_READ:]))]
    return message.rstrip().endswith((":", "：")) or _NARRATION.match(last) is not None


def left_open_in(message: str, length: int) -> list[str]:
    """What an answer lists as remaining or admits is not done, and a question that it ends on."""
    found, listing, in_item = [], False, False
    sentences = list(_sentences(message[-_READ:]))
    for number, (kind, text) in enumerate(sentences, 1):
        in_item = in_item if kind == "more" else kind == "item"
        if kind != "more" and (remaining := _REMAINING.match(text)):
            found += [remaining[1]] if remaining[1] else []
            listing = not remaining[1]
        elif listing and kind == "item":
            found.append(text)
        elif (not in_item and _UNDONE.search(text)) or (
            number == len(sentences) and text.endswith(("?", "？"))
        ):
            found += [] if _COURTESY.search(text) else [text]
        listing = listing and (kind in ("item", "more") or _REMAINING.match(text) is not None)
    return [shortened(each.rstrip(":："), length) for each in found]


def shortened(text: str, length: int) -> str:
    """Cut between words, where the script has them."""
    if len(text) <= length:
        return text
    whole = text[:length].rpartition(" ")[0]
    return (whole if len(whole) > length // 2 else text[: length - 1]).rstrip(" ,;:—-(，") + "…"


def _sentences(message: str) -> Iterator[tuple[str, str]]:
    """Each with its kind: a `heading`, the first of an `item` or of `prose`, or `more` of the same line."""
    for line in _FENCED.sub("", message).splitlines():
        if heading := _HEADING.match(line):
            yield "heading", _plain(heading[1] or heading[2])
        elif not _NOT_PROSE.match(line):
            item = _ITEM.match(line)
            kind = "item" if item else "prose"
            for sentence in filter(None, _SENTENCE_BREAK.split(_plain(line[item.end() if item else 0 :]))):
                yield kind, sentence
                kind = "more"


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub("", _LINK.sub(r"\1", text)).split())


def _joined(sentences: list[str], length: int) -> str:
    """Whole sentences as far as they fit, unless those would say too little."""
    text = complete = ""
    for sentence in sentences:
        joint = "" if not text or text[-1] in "。！？：" else " " if text[-1] in ".!?:;…" else "; "
        if len(text) + len(joint) + len(sentence) > length:
            if len(text) < length // 2:
                return shortened(text + joint + sentence, length)
            break
        text += joint + sentence
        # One that ends in a colon is no use without what it introduces.
        complete = complete if text.endswith((":", "：")) else text
    return complete or text.rstrip(":：")
