"""The ways of asking that something be forgotten, or of saying that it no longer holds."""

import re

_OPENING = r"(?:^|(?<=[\n.!?;:(—–。！？；：]))[ \t]*"
_CLAUSE = r"(?:^|(?<=[\n.!?;:(—–。！？；：,，])|(?<= - )|(?= (?:but|so|please) ))[ \t]*"
_END = r"(?= ?(?:$|[\n!?,;:)—–。！？，；]|\.(?!\w)|- )| (?:because|but|so|and|please|now)\b)"
_LEAD = (
    r"(?:(?:please|pls|kindly|but|and|so|just|now|oh|ok|okay|no|sorry|also|actually|btw|hey|claude"
    r"|(?:can|could|would|will) you|you (?:can|should|must|may|need to)"
    r"|i(?:['’]d like| would like| want| need) you to),? ){0,4}"
)
_CLAIM = r"(?P<claim>(?:[^\n.!?,;:()—–]|[.,:](?=\w)){2,240}?)"
_CLAIM_END = r"(?= ?(?:$|[\n!?;()—–]|[.,:](?!\w)|- )| (?:because|but|please|and(?! (?:that|i|my)\b))\b)"
_SPEAKER = r"(?=(?:i|my|we|our)\b)"
_SUBJECT = r"(?=(?:i|my|we|our|the)\b|(?-i:[A-Z]))"
_FORGET = r"(?:forget|unlearn|stop remembering|no longer remember)"
_ERASE = r"(?:forget|delete|remove|erase|drop|clear|wipe|discard|scrub|purge|retract|get rid of|disregard)"
_RATHER_NOT = (
    r"(?:i do(?: not|n['’]?t) want you to|i(?:['’]d| would) (?:rather|prefer)(?: that)? you"
    r" (?:not|didn['’]?t)|do not|don['’]?t|never|no need to)"
)
TOLD = (
    r"(?:i|we)(?:['’]ve| have| had)? (?:ever |once |just |previously |earlier )?"
    r"(?:said|told you|mentioned|shared|wrote)(?: earlier| before)?"
)
_ABOUT = r"(?:about|regarding|concerning|related to|on|of)"
_NOTE = r"(?:memor(?:y|ies)|notes?|records?|facts?|information|info|details?|part|bit)"
_FROM_MEMORY = r" (?:from|out of) (?:your |my |the )?(?:long-term |saved )?(?:memor(?:y|ies)|profile)"
_UNTRUE = (
    r"(?:(?:['’]s| is| are) (?:no longer|not) (?:true|the case)(?: any ?more| any longer)?"
    r"|(?:['’]s| is) no longer (?:correct|accurate|right|valid|current|so)"
    r"| isn['’]?t (?:true|the case)(?: any ?more| any longer)?"
    r"|(?:['’]s not| is not| isn['’]?t) (?:correct|accurate|right|valid) any ?more"
    r"| no longer (?:applies|holds)| does(?: not|n['’]?t) (?:apply|hold) any ?more)"
)
_OUTDATED = rf"(?:{_UNTRUE}|(?:['’]s| is| was) (?:now )?(?:out of date|outdated|wrong|a mistake))"

_ZH_CLAIM = r"(?P<claim>[^\n，。！？；,!?;]{2,80}?)"
_ZH_END = r"[吧啊哦呀]?(?:好吗|可以吗|行吗|吗)?(?=$|[\n，。！？；,!?;.])"
_ZH_ASKS = "(?:请你?|麻烦你?|帮我|你?可以|你?能不能|你能|我希望你|我要你)"
_ZH_LEAD = f"(?:{_ZH_ASKS}|你|那就?|还是|就|对了|另外|现在){{0,3}}"
ZH_TOLD = (
    "(?:我(?:之前|以前|上次|刚才)?(?:跟你|和你|对你)?(?:说过?|提过|提到过?|告诉过?你)的?)?(?:所有|一切)?"
)
_ZH_OURS = f"(?=我|关于|有关|所有){ZH_TOLD}(?:关于|有关)?"
_ZH_MATTER = "(?:[这那][件回个]?事[情儿]?|的事[情儿]?|这一点|的?(?:[这那]条|所有|相关)?(?:记忆|信息))"
_ZH_ENTRY = "(?:的?[这那]条(?:信息|记录)|的(?:所有|相关)?信息|[这那]件事|的事情?)"
_ZH_ERASE = "(?:删除|删掉|删了|清除|清掉|抹掉|抹去|去掉|移除)"
_ZH_UNTRUE = (
    "(?:现在|已经|早就|已)*(?:不再(?:是事实|是这样|成立|属实|适用|准确|正确)了?"
    "|不(?:成立|属实|适用|准确|对|是这样的?|是事实|是真的|算数)了|过时了)"
)

# Each names what it takes back, or else has no `claim` and points at what was said before it.
REQUESTS = (
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:what|everything|anything|all|whatever)(?: that)? "
    rf"(?:(?:{TOLD}|you (?:know|remember|(?:have )?(?:stored|saved))) {_ABOUT}|(?=about (?:my|our) )about) "
    rf"{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:the fact )?(?:that )?{_CLAIM}{_FROM_MEMORY}(?<!from memory){_END}",
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:the fact )?(?:that )?{_SPEAKER}{_CLAIM}{_FROM_MEMORY}{_END}",
    rf"{_CLAUSE}{_LEAD}{_FORGET} (?:that )?{TOLD} (?:that |(?:anything )?about )?{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_FORGET} (?:(?:about )?the fact )?that {_SUBJECT}{_CLAIM}{_CLAIM_END}",
    rf"{_OPENING}{_LEAD}{_FORGET} (?:all about |about |where |who |when )?{_SPEAKER}{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:all |any )?(?:(?:your|the (?:saved|stored)) {_NOTE}"
    rf"|(?:the |that |my )?(?:memor(?:y|ies)|fact)(?= about| \w+ (?:that )?(?:i|my|we|our|me)\b)) "
    rf"(?:that says|saying that|saying|that|where|{_ABOUT}) {_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_FORGET} the {_NOTE} (?:that|where|{_ABOUT}) {_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_ERASE} (?:the|that) {_NOTE} (?:that says|saying|that) "
    rf"{_SPEAKER}{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}{_ERASE}{_FROM_MEMORY}:? (?:the fact )?(?:that )?{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}please forget (?:all )?about (?=the ){_CLAIM}(?=\.?$)",
    rf"{_CLAUSE}{_LEAD}{_RATHER_NOT} (?:(?:remember|know|memori[sz]e|retain) (?:the fact that|that|about) "
    rf"|(?:keep|store|save|record) (?:the fact |a note )?that ){_SPEAKER}{_CLAIM}(?: any ?more)?{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}(?:never|do not|don['’]?t) (?:mention|bring up) (?:that )?(?=(?:i|my)\b){_CLAIM} "
    rf"(?:ever )?again{_END}",
    rf"{_OPENING}(?:that |the fact that )?"
    rf"(?=(?:i|we) (?!think|know|said|guess|believe|hope|see|found|noticed))"
    rf"{_CLAIM} is no longer (?:true|the case){_END}",
    rf"{_CLAUSE}{_LEAD}i (?:take back|retract) (?:what {TOLD} about|that|saying(?: that)?) "
    rf"{_CLAIM}{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}it{_UNTRUE} that {_CLAIM}(?: any ?more)?{_CLAIM_END}",
    rf"{_CLAUSE}{_LEAD}(?:what {TOLD} about|(?:the|your) {_NOTE} (?=that (?:i|my|we) )that"
    rf"|your memory {_ABOUT}) {_CLAIM}{_OUTDATED}{_END}",
    rf"{_CLAUSE}{_LEAD}(?:that|this|it){_UNTRUE}{_END}",
    rf"{_CLAUSE}{_LEAD}that(?:['’]s| is) (?:now )?(?:out of date|outdated){_END}",
    rf"{_CLAUSE}{_LEAD}(?:forget (?:about )?that|please forget (?:about )?(?:it|this)|i take (?:that|it) back"
    rf"|(?:forget|delete|erase) (?:that|this) memory){_END}",
    rf"{_OPENING}(?:bitte )?vergiss(?: bitte)?,? dass {_CLAIM}{_CLAIM_END}",
    rf"{_OPENING}(?:por favor,? |s['’]il te pla[iî]t,? )?(?:olvida|oubliez?|esqueça) que "
    rf"{_CLAIM}{_CLAIM_END}",
)
ZH_REQUESTS = (
    # Without a word that asks, 忘了 and 忘记 tell of something that the speaker forgot.
    f"{_CLAUSE}{_ZH_LEAD}(?:忘掉|{_ZH_ASKS}(?:忘记|忘了)掉?|(?:忘记|忘了)(?=[^，。]*(?:吧|[这那]件事(?!了)))"
    f"|(?:别|不要|不用)再?记[着得住]){_ZH_OURS}{_ZH_CLAIM}{_ZH_MATTER}?了?{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}把(?:{_ZH_OURS})?{_ZH_CLAIM}{_ZH_MATTER}?从你?的?记忆[里中]?{_ZH_ERASE}掉?{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}把?{_ZH_OURS}{_ZH_CLAIM}(?:{_ZH_MATTER}，?|(?<=把)|(?<![了，]))(?<!我)"
    f"(?:{_ZH_ASKS}|你|就|都|给)*(?:忘掉(?!了)|忘[了记]吧|(?<=请)忘记){_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}{_ZH_ERASE}掉?(?:{_ZH_OURS})?{_ZH_CLAIM}的?(?:[这那]条|所有|相关)?记忆{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}把(?:{_ZH_OURS})?{_ZH_CLAIM}的?(?:[这那]条|所有|相关)?记忆都?{_ZH_ERASE}{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}{_ZH_ERASE}掉?{_ZH_OURS}{_ZH_CLAIM}{_ZH_ENTRY}{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}把{_ZH_OURS}{_ZH_CLAIM}{_ZH_ENTRY}都?{_ZH_ERASE}{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}从你?的?记忆[里中]?{_ZH_ERASE}掉?(?:{_ZH_OURS})?{_ZH_CLAIM}{_ZH_MATTER}?{_ZH_END}",
    f"{_CLAUSE}{_ZH_OURS}{_ZH_CLAIM}{_ZH_MATTER}，?{_ZH_UNTRUE}{_ZH_END}",
    f"{_CLAUSE}(?:但是?|不过)?(?:[这那](?:个|条|件事|一点)?|(?=现在|已经)){_ZH_UNTRUE}{_ZH_END}",
    f"{_CLAUSE}{_ZH_LEAD}(?:(?:忘掉|{_ZH_ASKS}忘记|忘了(?=.*吧))[这那](?:件事|个|条)"
    f"|把[这那](?:件事|个|条)忘[了掉]){_ZH_END}",
)
# Every request holds one of these, and most messages hold none.
CUE = re.compile(
    r"forget|unlearn|remember|memor|profile|fact|true|the case|longer|any ?more|date|retract|back|want you to"
    r"|(?:said|told you|mentioned|know|stored|saved|thing) about"
    r"|(?:your|the|that) (?:note|record|info|detail|part|bit)|again|rather|prefer|(?:keep|store|save) that"
    r"|vergiss|olvida|oublie|esqueça|忘|记|删|不再|过时|不.{1,4}了",
    re.IGNORECASE,
)
