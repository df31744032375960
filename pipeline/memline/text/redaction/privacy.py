"""What a person marks as private, or asks not to be remembered."""

import re

from memline.text.patterns import deferred

# A tag alone in backticks is being talked about.
_TAG = deferred(
    r"(?!(?<=`)</?private>`)[<＜] ?(?P<closing>/ ?)?private(?: [^<>\n]{0,80})?[>＞]", re.IGNORECASE
)

_CLAUSE = r"(?:^|(?<=[\n.!?,;:(\[—–。！？，；：（-]))[ \t*]{0,4}"
_STOP = r"(?= ?(?:$|[\n!?,;:)\]—–*。！，：]|\.(?!\w)|- ))"
_LEAD = (
    r"(?:(?:please|pls|but|and|so|just|oh|ok|okay|also|actually|btw|(?:can|could|would) you"
    r"|i(?:['’]d| would) (?:rather|prefer)(?: that)? you|i (?:want|need) you to|you (?:must|should)) ){0,3}"
)
_NOT = r"(?:(?:do ?n['’]?t|do not|never|not|didn['’]?t|no need to)(?: ever)? (?:want you to )?)"
_EARLIER = (
    r"what i(?:['’]ve)? (?:just )?(?:said|told you|wrote|typed|shared|mentioned)"
    r"|(?:my|the|that) (?:last|previous) message|the above"
)
_THIS = (
    rf"(?:(?:any of |anything (?:from|in) )?(?:{_EARLIER}|(?:this"
    rf"|that)(?: (?:message|conversation|chat|part|bit|one|next part|info"
    r"|information|detail))?|it|the following|what follows"
    r"|what i(?:['’]m| am) (?:about|going) to (?:say|tell you)))"
)
_MEMORY = r"(?:(?:to|in|into|as|out of|from) (?:your |a |the |my )?(?:long-term )?memor(?:y|ies)|about me)"
_POLITE = r"(?: (?:please|though|ok|okay|at all|anywhere|for later|either))?"
_NO_ORDER = (
    r"(?![,;:.] (?:just|only|instead|use|return|stream|write"
    r"|read|load|put|print|cache|compute|pass|keep|store"
    r"|save|it['’]?s too (?:big|large))\b)"
)
_ENGLISH = (
    rf"{_NOT}(?:(?:save|store|keep|record) or )?(?:remember|memori[sz]e|retain)(?: or \w{{3,8}})? {_THIS}"
    rf"(?: {_MEMORY})?{_POLITE}(?:{_STOP}| but )(?!, (?:sorry|tbh|honestly))"
    # A program can keep things "in memory" too.
    rf"|{_NOT}(?:save|store|keep|record|add|put|commit|write|log) {_THIS} {_MEMORY}{_POLITE}(?:{_STOP}| but )"
    rf"{_NO_ORDER}|(?:please {_NOT}|do not )(?:remember|memori[sz]e) (?:that|the fact that) (?:i|my|we)\b"
    rf"|{_NOT}(?:keep|make) (?:a |any )?(?:record|note|memory) of {_THIS}{_STOP}"
    rf"|forget (?:this|it) (?:after(?:wards| you \w{{3,8}})|once you \w{{3,8}}){_STOP}"
    rf"|{_NOT}(?:save|store|record|keep) (?:{_EARLIER}"
    rf"|this (?:conversation|chat)|any of this){_POLITE}{_STOP}"
    rf"|{_NOT}(?:save|store|record) this{_POLITE}(?:{_STOP}| but ){_NO_ORDER}"
    rf"|please {_NOT}(?:save|store|record) that{_STOP}{_NO_ORDER}"
    rf"|(?:keep|leave) {_THIS} (?:out of (?:your )?memory|off the record|between us){_STOP}"
    rf"|(?:(?:this is|that was|that['’]s|strictly) )?off[ -]the[ -]record(?:{_STOP}| i | my | but )"
    rf"|(?:this|that) (?:is not to|should not|shouldn['’]t|must not) be remembered{_STOP}"
    rf"|i do(?: not|n['’]?t) want (?:you to (?:remember|memori[sz]e) {_THIS}|{_THIS} (?:to be )?remembered)"
    rf"|forget (?:{_EARLIER}|i (?:just )?(?:said|told you) (?:that"
    rf"|this)|this (?:conversation|chat|message)){_STOP}"
)
_EUROPEAN = (
    r"(?:bitte )?(?:merke? dir (?:das|dies|es)(?: bitte)? nicht|(?:das )?(?:bitte )?nicht merken"
    r"|speichere? (?:das|dies)(?: bitte)? nicht|das (?:bitte )?nicht speichern)"
    r"|ne (?:retiens|retenez|mémorisez?|te souviens) pas (?:de )?(?:ça"
    r"|cela|ceci|ce message|ce que je viens de dire)"
    r"|n['’]enregistrez? pas (?:ça|cela|ceci)|ne (?:le |la )?(?:retiens|mémorise) pas"
    r"|(?:por favor )?no (?:(?:recuerdes|memorices|guardes) (?:esto"
    r"|eso|lo que acabo de decir)|lo (?:recuerdes|memorices))"
    r"|(?:por favor )?não (?:se )?(?:lembre|memorize|guarde|salve) d?is[st]o"
    r"|non (?:ricordare|memorizzare|salvare) (?:questo|ciò)|non (?:ricordarlo|memorizzarlo)"
    r"|onthoud? (?:dit|dat) niet|nie zapamiętuj tego|bunu (?:hatırlama|kaydetme)"
    r"|не (?:запоминай(?:те)?(?: это(?:го)?)?|сохраняй(?:те)? это)|это не запоминай(?:те)?"
)
_EUROPEAN_END = (
    rf"(?: (?:en|dans|na|in|im|в) (?:\w{{2,5}} )?(?:m[eé]m\w+"
    rf"|gedächtnis|памят\w))?(?: por favor| bitte)?{_STOP}"
)
_SUBJECT = (
    r"(?:[这這那](?:件事情?|[个個条條些段句](?:[话話]|[消信]息)?"
    r"|事)|[以下][下面]的?[内內]容|我?[刚剛][才刚剛]?[说說]的话?)"
)
_ASIAN = (
    rf"(?:{_SUBJECT}[，,]?[请請]?)?(?:不要|(?<![分区區特识識])[别別]|不用|[请請]勿|不必)(?:把{_SUBJECT})?"
    rf"(?:(?:[记記](?:住|下来?)|(?:保存|存"
    rf"|[记記写寫加放])[到进進入在]你?的?[记記][忆憶][里裡中]?)(?:{_SUBJECT}|它)?"
    rf"|(?:保存|[记記][录錄]){_SUBJECT})[了啊哦吧]?(?=$|[\s，。！：；,.!:;）)])"
    rf"|{_SUBJECT}请?(?:不要|[别別])(?:保存|[记記][录錄]?)(?=$|[\s，。！：；,.!:;])"
    r"|(?:覚え|記憶し)ないで|(?:これ|このこと|この話)は(?:保存|記録)しないで|기억하지 ?(?:마|말아)"
)
_REQUEST = deferred(
    rf"{_CLAUSE}(?:{_LEAD}(?:{_ENGLISH})|(?:{_EUROPEAN}){_EUROPEAN_END})|{_ASIAN}"
    rf"| (?:but|please|so) {_NOT}remember {_THIS}{_STOP}",
    re.IGNORECASE,
)
_LOOKS_BACK = deferred(
    rf"{_EARLIER}|said that|that was|[刚剛]|上面|viens de|acabo de|gerade|さっき|방금", re.IGNORECASE
)
_WHOLE_CHAT = deferred(r"this (?:conversation|chat)", re.IGNORECASE)
# A request opens or closes a message. In the middle of a long one, it is part of something pasted.
_EDGE = 2_000


def without_private_passages(text: str) -> str:
    """Passages nest, and one that is never closed runs to the end."""
    pieces, depth, kept = [], 0, 0
    for tag in _TAG.finditer(text):
        if not tag["closing"]:
            if not depth:
                pieces.append(text[kept : tag.start()])
            depth += 1
        elif depth:
            depth -= 1
            kept = tag.end()
    return "".join(pieces) + ("" if depth else text[kept:])


def asks_not_to_be_remembered(text: str) -> bool:
    return _request(text) is not None


def takes_back_the_last_message(text: str) -> bool:
    """Whether a request points back, or comes with nothing else that it could be about."""
    if (found := _request(text)) is None:
        return False
    rest = re.sub(
        r"(?i)\W|please|actually|sorry|thanks|wait|ください|请|請", "", found.string.replace(found[0], "")
    )
    return not rest or _LOOKS_BACK.search(found[0]) is not None


def covers_the_conversation(text: str) -> bool:
    return (found := _request(text)) is not None and _WHOLE_CHAT.search(found[0]) is not None


def _request(text: str) -> re.Match[str] | None:
    return _REQUEST.search(text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]}\n{text[-_EDGE:]}")
