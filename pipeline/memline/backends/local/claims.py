"""Parting a statement into its claims, so that one can change without taking the others with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memline.backends.local.sentences import ENCLOSED
from memline.text.words import has_cjk, word_count


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("'", "['’]"), re.IGNORECASE)


# Verbs of what can change later. Two past events need no parting, as neither is ever replaced.
_STATES = (
    "live|work|use|deploy|host|run|drive|take|speak|own|love|like|hate|prefer|play|teach|study|manage|lead"
    "|keep|store|eat|drink|wear|pay|earn|rent|commute|volunteer|carry|need|support|write|build|ship|test"
)
_CHANGES = "moved|joined|switched|started|quit|left|sold|upgraded|migrated|dropped|adopted|stopped"
_ADVERB = r"(?:(?:also|still|now|currently|usually|mostly|always|never|only|just|recently|really) )?"
_VERB = rf"(?:am|is|are|have|has|do(?:es)?n'?t|can'?t|(?:{_STATES})(?:e?s)?|studies|carries|{_CHANGES})"
_HAS_STATE = _pattern(
    rf"\b(?:{_VERB}|im|ive|bin|habe|wohne|arbeite|suis|j'ai|j'habite|soy|tengo|vivo)\b|\w'(?:m|re|ve|s)\b"
)
_OPENING = r"(?:(?:by the way|btw|fyi|also|oh|well|actually|and|so|for context|remember(?: that)?)[,:]? )*"
_SPEAKER = r"(?:I|we|im|ive|ich|wir|je|nous|j(?=')|soy|tengo|vivo|trabajo)\b"
_THIRD = r"(?:(?:my|our|the)(?: [\w-]+(?:'s)?){1,3}?|(?-i:[A-Z][\w-]+))"
_SUBJECT = _pattern(rf"{_OPENING}(?P<who>(?:my \w+ and )?{_SPEAKER}|{_THIRD}(?= {_ADVERB}{_VERB}\b|'s an? ))")
_PREDICATE = _pattern(
    rf"{_ADVERB}(?!live (?!in|with|on|near|at|alone|by)|(?:work|test|build|support|play|drink)s? (?:is|are)\b"
    rf"|like (?:to|a|I)\b)(?:{_VERB}|bin|habe|wohne|arbeite) \S"
)
_COMPLEMENT = _pattern(r"(?:an? |allergic|diabetic|asthmatic|vegan|vegetarian|married|pregnant|based in)")
_COPULA = _pattern(rf"{_OPENING}(I'm|I am|im) ")
_PRONOUN = _pattern(r"s?he(?='s| )")
_REQUEST = _pattern(
    r"(?:so |and )?(?:(?:can|could|would) you|please|give me|tell me|show me|help me"
    r"|(?:write|draft) (?:me|an?)"
    r"|suggest|recommend|explain|what|how|any (?:tips|ideas)|(?:I )?was wondering)\b"
    r"|帮我|请(?:帮|给|推荐|问)|给我|推荐|怎么"
)
_JOINT = _pattern(
    r",? (?:and|plus|und|et|y) (?:also,? )?|[,;] (?:also,? )?| [-–—] |,? but (?=my )|，?(?:而且|并且)|[.!] +"
    r"|[，；。,](?:而且|并且|另外)?(?=[^\x00-\x7f])"
)
# After these, `and` may join the parts of a condition, a wish, a reason or a report.
_GOVERNS = _pattern(
    r"\b(?:if|when(?:ever)?|unless|until|because|since|while|after|before|that|which|who|where|either|between"
    r"|both|think|thought|said|says|hope|wish|maybe|weil|wenn|dass|si|que)\b"
    r"|如果|要是|因为|由于|虽然|只要|的时候|的话|每次|以后|之前|以前|原来|觉得|希望"
)
_UNFINISHED = _pattern(
    r"\b(?:not|never|no|dont|to (?:be|go|get|move|"
    + _STATES
    + r")|can|could|would|will|should|must)\b|n't|'ll|'d"
)
_NEGATED = _pattern(r"do(?:es)?n'?t |can'?t ")
_RULE = _pattern(r"(?:please )?(?:always|never) \w+ \w")
_LEANS = _pattern(
    r"\b(?:it|its|them|they|their|there|that|this|those|these|him|her|his|one|both|instead|either|same)\b"
    r"|^(?:所以|因为|但|不过|可是|就|才|而是|不是|现在|改|换|为了|其)|[它他她这那]"
)
_PAIRED = _pattern(r"(?<!\S)(?P<before>\S+) (?:my \w+|(?-i:[A-Z]\w+))$")
_TAKES_OBJECT = _pattern(rf"in|at|on|to|with|for|from|of|near|an?|the|called|named|I'm|{_VERB}")
_CHINESE_SUBJECT = re.compile(r"我们|我(?:老婆|老公|妻子|丈夫|儿子|女儿|[爸妈哥姐弟妹]{1,2})|我")
_CHINESE_PREDICATE = re.compile(
    r"[也还]?(?:住在?|在.{1,12}(?:上班|工作|当|做|读|上学)|有|养|不?喜欢|不吃|对.{1,8}过敏|部署|托管|跑在"
    r"|是|开|今年|负责)"
)
_CHINESE_TOPIC = re.compile(r"(?:前端|后端|数据库|缓存|消息队列|测试|构建|老家|手机|电脑).{0,3}(?:用|是)")

_NAME = r"(?-i:[A-Z])[\w.+#-]*(?<!\.)(?: (?-i:[A-Z\d])[\w.+#-]*(?<!\.))?"
_LISTS = (
    _pattern(
        rf"(?P<lead>.*\b(?:we|I|our \w+|the \w+)(?:'re|'m| are| am)? {_ADVERB}"
        r"(?:uses?|using|runs?|on|stack is) "
        r"|our stack is )"
        rf"(?P<items>{_NAME}(?: for(?: \w+){{1,2}})?"
        rf"(?:(?:,? and |, | plus ){_NAME}(?: for(?: \w+){{1,2}})?)+)(?P<tail>\.?)"
    ),
    _pattern(
        r"(?P<lead>.*(?<!not )(?<!longer )(?:allergic to|\bI take) )"
        r"(?P<items>[a-z]+(?: nuts)?(?:, [a-z]+)*,? and [a-z]+(?: nuts| stings)?)(?P<tail>\.?)"
    ),
    _pattern(
        r"(?P<lead>我[^不没]*(?:技术栈是|用的是|用) ?)(?P<items>[!-~]+(?: ?[加和、+] ?[!-~]+)+)(?P<tail>。?)"
    ),
    _pattern(r"(?P<lead>我[^不没对]*对)(?P<items>\w{1,4}?(?:[和、]\w{1,4}?)+)都?(?P<tail>过敏。?)"),
)
_PLACE = r"(?-i:[A-Z])[\w-]+(?:,? (?-i:[A-Z])[\w-]+){0,2}"
# A home is said in one breath with who lives there, and a move changes only the home.
_HOMES = (
    (
        _pattern(rf"(?P<first>(?P<who>I|we) live in {_PLACE}) (?P<second>with (?:my|our) [^,;]+)"),
        r"\g<who> live \g<second>",
    ),
    (
        _pattern(
            rf"(?P<first>I(?:'m| am) an? (?:[\w-]+ ){{0,3}}[\w-]+),? "
            rf"(?P<second>(?:living|based) in (?P<place>{_PLACE}\.?))"
        ),
        r"I live in \g<place>",
    ),
)
_LIST_ITEM = re.compile(
    r"(?:^|,? and |, | plus | ?[加和、] ?| \+ )(?P<item>.+?)(?=,? and |, | plus | ?[加和、]| \+ |$)"
)


@dataclass(frozen=True, slots=True)
class Claim:
    """`text` is whole. It may repeat a subject that stands before `start`."""

    text: str
    start: int
    end: int
    request: bool = False


def claims_in(said: str) -> list[Claim]:
    """The clauses of a statement that can each stand alone. In doubt, it stays in one piece."""
    masked = ENCLOSED.sub(lambda enclosed: "_" * len(enclosed[0]), said)
    joints = list(_JOINT.finditer(masked))
    claims: list[Claim] = []
    start, subject = 0, ""
    for joint, following in zip(joints, [*joints[1:], None], strict=False):
        left = subject + said[start : joint.start()]
        right = said[joint.end() : following.start() if following else None]
        carried = _subject_of(right, left, joint[0]) if right else None
        if carried is not None:
            claims.append(Claim(_worded(subject, said[start : joint.start()]), start, joint.start()))
            start, subject = joint.end(), carried
    claims.append(Claim(_worded(subject, said[start:]), start, len(said)))
    marked = (replace(each, request=_REQUEST.match(each.text) is not None) for each in claims)
    return [item for each in marked for part in _home_apart(each) for item in _items(part)]


def _worded(subject: str, clause: str) -> str:
    if not subject:
        return clause
    pronoun = _PRONOUN.match(clause)
    return subject.rstrip() + clause[pronoun.end() :] if pronoun else subject + clause


def _subject_of(right: str, left: str, joint: str) -> str | None:
    """What to put before `right` so that it stands alone; None if it has to stay with `left`."""
    if _REQUEST.match(right):
        return "" if word_count(left) > 1 and (has_cjk(left) or _SUBJECT.match(left)) else None
    if _GOVERNS.search(left) and joint[0] not in ".!。":
        return None
    if has_cjk(right):
        return _chinese_subject(right, left)
    if _RULE.match(left) and _RULE.match(right) and not _LEANS.search(right):
        return ""
    return _latin_subject(right, left, joint)


def _latin_subject(right: str, left: str, joint: str) -> str | None:
    before = _SUBJECT.match(left)
    if _LEANS.search(right) or word_count(left) < 2 or not (before or _REQUEST.match(left)):
        return None
    who = before["who"] if before else ""
    if _PRONOUN.match(right):
        return who + " " if who.lower().startswith("my ") and " and " not in who else None
    if _SUBJECT.match(right):
        # `I'm glad my wife and I moved` has one subject, not two clauses.
        paired = _PAIRED.search(left) if joint == " and " and right[:2].lower() == "i " else None
        if paired and not _TAKES_OBJECT.fullmatch(paired["before"]):
            return None
        return "" if _HAS_STATE.search(left) or _HAS_STATE.search(right) else None
    negated = _NEGATED.match(right) and _NEGATED.search(left)
    if not who or (_UNFINISHED.search(left) and not negated) or joint[0] in ".!;":
        return None
    if (copula := _COPULA.match(left)) and _COMPLEMENT.match(right) and _COMPLEMENT.match(left, copula.end()):
        return copula[1] + " "
    who = {"im": "I", "ive": "I"}.get(who.lower(), who)
    verb = re.sub(_ADVERB, "", right, count=1).split()[0]
    plural = re.search(rf"\b{_SPEAKER}$", who, re.IGNORECASE) is not None
    agrees = plural != verb.endswith("s") or re.fullmatch(rf"{_CHANGES}|\w+n.?t", verb)
    return who + " " if agrees and _PREDICATE.match(right) and _HAS_STATE.search(left) else None


def _chinese_subject(right: str, left: str) -> str | None:
    before = _CHINESE_SUBJECT.match(left)
    if _LEANS.search(right) or word_count(left) < 2 or not (before or _CHINESE_TOPIC.match(left)):
        return None
    if _CHINESE_SUBJECT.match(right) or _CHINESE_TOPIC.match(right):
        return ""
    # After `我有个弟弟`, what follows is about the brother.
    introduces = re.search("[有养][了着]?[一两二三几]?[个只条位]", left)
    own = before and not left.startswith(("我的", "我家")) and not introduces
    return before[0] if before and own and _CHINESE_PREDICATE.match(right) else None


def _home_apart(claim: Claim) -> list[Claim]:
    for pattern, second in _HOMES:
        if found := pattern.fullmatch(claim.text):
            offset = claim.end - len(claim.text)
            return [
                Claim(found["first"], claim.start, offset + found.end("first")),
                Claim(found.expand(second), offset + found.start("second"), claim.end),
            ]
    return [claim]


def _items(claim: Claim) -> Iterator[Claim]:
    """`We use Flask and MariaDB` is a claim about each."""
    listed = next(filter(None, (each.fullmatch(claim.text) for each in _LISTS)), None)
    if listed is None or claim.request or _GOVERNS.search(listed["lead"]):
        yield claim
        return
    items = list(_LIST_ITEM.finditer(listed["items"]))
    _, shared, purpose = items[-1]["item"].partition(" for ")
    offset = claim.end - len(claim.text) + listed.start("items")
    # No one item is the whole stack.
    lead = re.sub(r"(?i)\bour (?:tech )?stack is", "We use", re.sub("的?技术栈是", "用", listed["lead"]))
    for item in items:
        text = item["item"] if " for " in item["item"] else item["item"] + shared + purpose
        start = claim.start if item is items[0] else offset + item.start("item")
        yield Claim(lead + text + listed["tail"], start, offset + item.end("item"))
