"""Which parts of a message its author pasted, going by the message's structure.

`pastes` leaves bulky machine output out of a message. This marks what remains, such as a plan, a
letter or a shop's page: history keeps it, but it is not the person speaking.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from memline.text.pastes import OMITTED, looks_typed
from memline.text.patterns import deferred
from memline.text.words import Span, blank, word_count

_INTRODUCTION_WORDS = 40
_REMARK_WORDS = 60
_SPECIFICATION_WORDS = 14
_LINES_WITHIN_OUTPUT = 4
_LISTED_STEPS = 3
_TITLE_WORDS = 5
_UNTYPABLE_LINES = 30
_TEMPLATE_WORDS = 120

_TAG = deferred(r"<(/?)pasted_content\b[^<>]{0,100}>")
_LINE = deferred(r"[^\r\n]+")
_FENCES = ("```", "~~~", '"""')
_HEADING = deferred(r"#{1,6} \S|\*\*[^*]{2,80}\*\*:?$|【[^】]{2,30}】$|[A-Z][A-Z &/-]{7,60}(?: \(.*\))?:?$")
LIST_ITEM = deferred(r"[-*•+] |\d{1,2}[.)、]")
_DECORATED = deferred(r"[>|│┃├└┌⎿✔✓✖✗➜❯⚠⏺●⠀-⣿]|[“\"「].{40,}[”\"」]$")
_SPEAKER = deferred(r"(?:\[[^\]]{4,25}\] ?)?([^\W\d][\w .]{0,20})[:：] ?\S")
_STOP = deferred(r"[.!?](?=\s|$)|[。！？]")
_COLON = deferred(r": |：")
_REVIEW = deferred(
    r"In @?\S+ (?:around|at|on) lines? \d|(?:[-*] )?(?:\*\*)?"
    r"(?:Issue|Problem|Suggestion|Suggested fix|Severity"
    r"|Impact|Recommendation|Nitpick|Potential issue)(?::\*\*|\*\*:)"
)
_ROLE = deferred(r"You are (?:an?|the|\w+ing) |你是一[个名位]")


def _any_of(latin: str, chinese: str) -> re.Pattern[str]:
    return deferred(rf"\b(?:{latin})\b|{chinese}", re.IGNORECASE)


_SINGULAR = _any_of("i|im|my|me|ich|mein\\w*|je|mon|yo|mi", "我(?!们)")
_POINTER = _any_of(
    r"this(?! (?:morning|evening|week\w*|month|year|project|repo|time))|these|following|below|above"
    r"|here(?:['’]?s| is| are)|dies\w*|folgende\w*|ceci|cet?|cette|esto|este|esta|siguiente",
    "这|以下|下面|如下|上面|以上",
)
# What is done to a text, and what kinds of text come from elsewhere.
_HANDLING = _any_of(
    r"translate|summari[sz]e|summary|tl;?dr|proofread|rewrite|rephrase|reword|paraphrase|shorten|polish"
    r"|(?:reply|respond) to|means?|scam|legit|wrote|writes|says|sent|posted|forwarded|received"
    r"|(?:got|found|saw) this|comments?|feedback|reviews?|e-?mail|letter|message|post|article|ad|advert"
    r"|listing|essay|text|paragraph|passage|excerpt|transcript|ticket|notice|contract|plan|spec|bio"
    r"|übersetze?|traduis|traduce|résume",
    "翻译|总结|概括|润色|改写|校对|什么意思|啥意思|怎么回|诈骗|发来|发的|收到|评论|意见|邮件|短信|文章|通知"
    "|合同|这段",
)
_TROUBLE = _any_of("errors?|warnings?|exceptions?|console|logs?|output", "报错|警告|日志")
_CRITICISM = _any_of("comments?|feedback", "评论|意见")
_OWN = _any_of(
    r"remember|about (?:me|myself|us)|keep in mind|from now on|going forward|fyi|context|background|updates?"
    r"|^(?:rules|conventions|preferences|decisions)"
    r"|(?:my|our|house|ground|project|team) (?:\w+ )?(?:rules|conventions|preferences|setup|stack|situation"
    r"|details|profile|family|decisions|medications?|meds|allergies|routine)|(?:we|i) (?:decided|agreed|use)",
    "记住|关于我|我的情况|背景|以后|我们的(?:规范|约定|技术栈)|我的(?:偏好|习惯|配置)",
)
_ASIDE = _any_of(
    r"^(?:by the way|btw|fyi|for context|for what it['’]s worth|anyway|oh|ok|also,|and remember|remember,"
    r"|from now on|(?:can|could|would) you)",
    "^(?:顺便|另外|对了|帮我|请帮|请问)",
)
_SALUTATION = deferred(
    r"(?:(?:Dear|Hi|Hello|Hey|Liebe[rs]?|Sehr geehrte[rs]?|Chère|Cher|Estimad[oa]) "
    r"(?!(?i:claude|chatgpt|gpt|assistant|there|again)\b)[\w .'’/-]{2,40}[,:!]"
    r"|(?:尊敬的|亲爱的|各位).{1,20}[：:，,！])$"
    r"|(?:From|Subject|发件人|主题)[:：] ?\S|-+ ?(?:Forwarded|Original) [Mm]essage|On .{8,80} wrote:$"
    r"|To whom it may concern"
)
# Words of shops, reviews, adverts, manuals and notices. One may be chance; two are not.
_PUBLISHED = _any_of(
    r"add to (?:cart|basket|bag)|buy now|order (?:now|today)|in stock|free (?:delivery|shipping|returns)"
    r"|(?:sold|dispatched|shipped) by|ships from|out of 5|verified purchase|found this helpful|\d+ ratings"
    r"|customer reviews|about this item|warranty|money-back|limited time|\d+% off|sign up|apply (?:now|today)"
    r"|unsubscribe|all rights reserved|privacy policy|terms (?:and|&) conditions|terms of service|click here"
    r"|learn more|read more|contact us|our customers|your (?:account|subscription|order)|we offer"
    r"|we are (?:pleased|writing|excited|looking for)|thank you for (?:choosing|your)|the ideal candidate"
    r"|you will (?:own|be responsible|report to)"
    r"|(?:visit|call|follow) us|(?:call|book|shop) (?:now|today)|free quote|we pride ourselves"
    r"|(?:warning|caution)(?=:)|this (?:product|appliance|manual)|the appliance|reviewed in",
    "加入购物车|立即购买|包邮|旗舰店|保修|质保|退换|本(?:商品|产品|公司|店)|好评|月销|券后|限时|额定|请勿"
    "|注意事项"
    "|您的|敬请|版权所有|岗位职责|任职要求",
)


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    start: int
    typed: bool
    """By itself it reads as prose."""
    opens_paragraph: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def addresses(self) -> bool:
        """It has the marks of something said to the assistant: haste, a question or an aside."""
        hasty = self.text[0].islower() and word_count(self.text) > 1
        spoken = hasty or self.text.endswith(("?", "？", "吗")) or _ASIDE.match(self.text) is not None
        return self.typed and spoken and word_count(self.text) <= _REMARK_WORDS

    @property
    def specifies(self) -> bool:
        """It is a title or an entry in a table of properties, not a sentence."""
        bare = self.text[-1] not in ".!?。！？" and word_count(self.text) <= _SPECIFICATION_WORDS
        return bare and not (
            self.text[0].islower() or LIST_ITEM.match(self.text) or _SINGULAR.search(self.text)
        )


def pasted_spans(text: str, *, own_document: bool = False) -> list[Span]:
    """The pasted parts of a cleaned message, in order and apart from each other.

    In a person's `own_document`, headings and lists are no sign of a paste.
    """
    spans = list(_tagged(text))
    # Where the client marks pastes, what is left has no need of guessing at its introductions.
    guess = not spans and not own_document
    spans += _fenced(blank(text, spans))
    lines = _lines(blank(text, spans))
    if len(lines) > 1 or any(_DECORATED.match(each.text) for each in lines):
        spans += ((each.start, each.end) for each in _output(lines))
    if guess:
        spans += _after_a_colon(lines)
        starts = [at for find in (_document, _letter, _introduced, _page) if (at := find(lines)) is not None]
        if starts and (body := _without_closing_remark(lines[min(starts) :])):
            spans.append((body[0].start, body[-1].end))
    return _merged(text, spans)


def _tagged(text: str) -> Iterator[Span]:
    """Claude Code's tags. One of a pair may have been left out together with the output beside it."""
    opened, closed = None, 0
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened = tag.start() if opened is None else opened
            continue
        yield max(text.find(OMITTED, closed, tag.start()), closed) if opened is None else opened, tag.end()
        opened, closed = None, tag.end()
    if opened is not None:
        yield opened, len(text)


def _fenced(text: str) -> Iterator[Span]:
    fence, opened = None, 0
    for line in _LINE.finditer(text):
        if fence is None:
            if fence := next((mark for mark in _FENCES if line[0].count(mark) % 2), None):
                opened = line.start() + line[0].index(fence)
        elif fence in line[0]:
            yield opened, line.start() + line[0].index(fence) + len(fence)
            fence = None
    if fence:
        yield opened, len(text)


def _lines(text: str) -> list[_Line]:
    lines: list[_Line] = []
    for match in _LINE.finditer(text):
        if body := match[0].strip().rstrip("\\ "):
            start = match.end() - len(match[0].lstrip())
            apart = not lines or text.count("\n", lines[-1].end, start) > 1
            lines.append(_Line(body, start, looks_typed(match[0]) and not _DECORATED.match(body), apart))
    return lines


def _output(lines: Sequence[_Line]) -> Iterator[_Line]:
    """Code, logs and quotations, with the few lines of prose that a program printed among them."""
    last: int | None = None
    for at, line in enumerate(lines):
        if line.typed:
            continue
        # Between two quotations stands the answer to the first.
        between = lines[last + 1 : at] if last is not None and line.text[0] != ">" else []
        if len(between) <= _LINES_WITHIN_OUTPUT or OMITTED in line.text:
            inside = not any(each.opens_paragraph for each in (*between, line))
            yield from (
                each for each in between if not (_SINGULAR.search(each.text) or each.addresses) or inside
            )
        yield line
        last = at


def _after_a_colon(lines: Sequence[_Line]) -> Iterator[Span]:
    """`Translate this: …` on one line, or `I get a warning: …` with its stack trace below."""
    for line, following in zip_longest(lines, lines[1:]):
        if colon := _COLON.search(line.text):
            lead = _last_sentence(line.text[: colon.start()])
            printed = following is not None and not following.typed and _TROUBLE.search(lead)
            if printed or (_POINTER.search(lead) and _hands_over(lead)):
                yield line.start + colon.end(), line.end


def _document(lines: Sequence[_Line]) -> int | None:
    """Where a text with headings, a transcript or a program's prompt begins."""
    headings = [at for at, each in enumerate(lines) if _HEADING.match(each.text)]
    if headings and not _OWN.search(" ".join(each.text for each in lines[: headings[0] + 1])):
        titled = lines[headings[0]].text.startswith("#") and len(lines) - headings[0] > 2
        if titled or len(headings) > 1:
            return headings[0]
    if (review := next((at for at, each in enumerate(lines) if _REVIEW.match(each.text)), None)) is not None:
        return review
    if _is_titled_list(lines):
        return 0
    speakers = [(at, said[1]) for at, each in enumerate(lines) if (said := _SPEAKER.match(each.text))]
    turns = Counter(name for _, name in speakers)
    if len(turns) > 1 and max(turns.values()) > 1:
        return speakers[0][0]
    templated = len(lines) > 3 and sum(word_count(each.text) for each in lines) > _TEMPLATE_WORDS
    return 0 if templated and _ROLE.match(lines[0].text) else None


def _is_titled_list(lines: Sequence[_Line]) -> bool:
    """People introduce a list of their own with a colon, or speak of themselves in it."""
    items = [each.text for each in lines[1:] if LIST_ITEM.match(each.text)]
    if len(items) < _LISTED_STEPS or not lines[0].specifies or lines[0].text.endswith((":", "：")):
        return False
    own = _OWN.search(lines[0].text) or any(map(_SINGULAR.search, items))
    return word_count(lines[0].text) <= _TITLE_WORDS and not own


def _letter(lines: Sequence[_Line]) -> int | None:
    return next((at for at, each in enumerate(lines[:-1]) if _SALUTATION.match(each.text)), None)


def _introduced(lines: Sequence[_Line]) -> int | None:
    """Where a text begins that a line before it, or the last line, points at."""
    for at, line in enumerate(lines[:-1]):
        if (at == 0 or line.text.endswith((":", "："))) and _points_at(line, lines[at + 1 :]):
            return at + 1
    closing = len(lines) > 1 and word_count(lines[-1].text) <= _SPECIFICATION_WORDS
    # A person who describes their own case and then asks about it also ends with `this`.
    about_a_text = closing and _POINTER.search(lines[-1].text) and _hands_over(lines[-1].text)
    return 0 if about_a_text and not lines[0].addresses and all(each.typed for each in lines) else None


def _hands_over(lead: str) -> bool:
    return _HANDLING.search(lead) is not None and not _OWN.search(lead) and "your " not in lead.lower()


def _points_at(line: _Line, body: Sequence[_Line]) -> bool:
    lead = _last_sentence(line.text)
    if not line.typed or word_count(lead) > _INTRODUCTION_WORDS or _OWN.search(line.text):
        return False
    # It points at the code or output that follows, and the person goes on after that. But a reviewer
    # quotes the code first and comments below it.
    if not body[0].typed and not _CRITICISM.search(lead) and (_TROUBLE.search(lead) or not body[0].specifies):
        return False
    points, opens = _POINTER.search(lead) is not None, lead.endswith((":", "："))
    if _hands_over(lead) and (opens or word_count(lead) <= (_SPECIFICATION_WORDS if points else 2)):
        return True
    prose = " ".join(each.text for each in _without_closing_remark(body))
    tidy = not any(each.text[0].islower() for each in body[:-1])
    several = max(len(body), len(_STOP.findall(prose))) > 2
    return (
        points
        and word_count(lead) <= _SPECIFICATION_WORDS
        and tidy
        and several
        and not _SINGULAR.search(prose)
    )


def _page(lines: Sequence[_Line]) -> int | None:
    """Where a listing, an advert or a manual begins that nothing introduces."""
    if not lines or (_OWN.search(lines[0].text) and lines[0].text.endswith((":", "："))):
        return None
    first = lines[0]
    # A review speaks of its author too, but has only a few labels under it.
    labelled = all(each.specifies and not each.opens_paragraph for each in lines[1:]) and len(lines) < 5
    start = int(first.addresses or (not labelled and _SINGULAR.search(first.text) is not None))
    body = lines[start:]
    prose = "\n".join(each.text for each in body)
    published = {each.lower() for each in _PUBLISHED.findall(prose)}
    personal = _SINGULAR.search(prose) is not None
    if len(published) > 1 and (len(body) > 2 or not personal):
        return start
    entries = [each for each in body if each.specifies and each.typed]
    figures = sum(1 for each in entries if re.search(r"\d", each.text))
    if _OWN.search(first.text):
        return None
    if len(entries) > 2 and figures > 1 and len(body) > 3 and (published or not personal):
        return start
    return start if sum(each.typed and not each.addresses for each in body) > _UNTYPABLE_LINES else None


def _without_closing_remark(body: Sequence[_Line]) -> Sequence[_Line]:
    """A paste is often followed by a few words about it."""
    for at in range(len(body) - 1, max(len(body) - 4, 0), -1):
        line = body[at]
        if (
            line.addresses
            and not LIST_ITEM.match(line.text)
            and (line.opens_paragraph or at == len(body) - 1)
        ):
            return body[:at]
        if line.opens_paragraph:
            break
    return body


def _last_sentence(line: str) -> str:
    stops = [each.end() for each in _STOP.finditer(line.rstrip(".!?。！？ "))]
    return line[stops[-1] :].strip() if stops else line


def _merged(text: str, spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged
