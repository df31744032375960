"""How much a statement matters to every request, whatever the request is about.

It reads wording, type and tags, and no vector, so it gives the same answer for every back end and every
embedding model. The patterns are compiled at first use, because a hook only reads the stored results.
"""

import re
from collections.abc import Sequence
from enum import IntEnum

from memline.domain.health import speaks_of_health
from memline.domain.memory import MemoryType
from memline.text.words import fold, has_cjk, word_count


class Importance(IntEnum):
    """Stored with each memory. A change to the numbers or the patterns needs a migration that rates again."""

    NONE = 0
    HOUSEHOLD = 20
    WORKING_RULE = 30
    IDENTITY = 40
    HEALTH = 50
    NAME = 60
    REPLIES = 70
    SAFETY = 80
    CHOSEN = 100


INSTRUCTIONS_TAG = "custom-instructions"
_MOST_WORDS = 40

# A statement is first put into the third person, so that "I'm vegan" reads like "The user is vegan".
_USER = "§"
_THIRD_PERSON = (
    (r"\b(?:i'?m|i am)\b", f"{_USER} is"),
    (r"\b(?:i'?ve|i have)\b", f"{_USER} has"),
    (r"\b(?:my|(?:the )?user's)\b|(?:我|该?用户)的", f"{_USER}'s"),
    (r"\b(?:i|me|the user)\b|^user\b|我(?!们)|^该?用户", _USER),
    (r"\b(?:also|actually|currently|still|(?<!from )now|really|just|both)\s+", ""),
)
_CLAUSE = r"(?:^|[,;:.!—–]\s*|\s-\s|\b(?:and|but|so|please|pls)\s+)"
_KIN = (
    r"(?:wife|husband|partner|spouse|fianc[eé]e?|girlfriend|boyfriend|sons?|daughters?|kids?|child(?:ren)?"
    r"|twins|baby|toddler)"
)
_KIN_ZH = "(?:老婆|妻子|太太|老公|丈夫|爱人|儿子|女儿|孩子|宝宝|小孩|双胞胎)"
_SOMEONE_ELSE = (
    rf"{_USER}'s (?:\w+ )?(?:{_KIN}|m[ou]m|mother|dad|father|parents?|sister|brother|friend|colleague|boss"
    r"|aunt|uncle|cousin|nephew|niece|grand\w+|neighbou?r|dog|cat|[\w-]+-in-law)\b"
    rf"|(?:^|{_USER}(?:'s|家)?)(?:{_KIN_ZH}|他|她|妈|爸|父|母(?!语)|哥|姐|弟|妹|朋友|同事|奶奶"
    r"|爷爷|外婆|外公|婆婆|猫|狗)"
)
_SOFTWARE = (
    r"\b(?:apps?|code\w*|apis?|tests?|databases?|tables?|columns?|endpoints?|servers?|repos?|frameworks?"
    r"|orms?|meetings?|comments?|commits?|functions?|recipes?|blog|characters?|patients|customers|users)\b"
    r"|代码|接口|测试|数据库|系统|项目|函数|注释|提交|患者|客户"
)

_DANGERS = (
    r"\ballerg(?:ic|y|ies)\b|anaphyla|\bepi-?pen|\bintoleran|\bco?eliac|\bdiabet|\bepilep|\bseizures\b"
    r"|\bpregnant\b|breastfeeding|\bpacemaker|ha?emophilia|\bdialysis|immuno(?:compromised|suppress)"
    r"|\bthroat\b.{0,12}\b(?:clos|swell)|\b(?:clos|swell)\w+ .{0,8}throat|\bin hives\b"
    r"|blood[- ]thinner|anticoagulant|\bwarfarin|\binsulin\b|\bg6pd|\bsober\b|\balcoholic\b(?! (?:drink|bev))"
    r"|过敏|不耐受|乳糜泻|糖尿病|癫痫|怀孕|孕妇|孕期|哺乳|起搏器|血友病|透析|抗凝|华法林|胰岛素|蚕豆病|戒酒"
)
# In other languages, a health fact counts where the speaker is its subject and it is not denied.
_SELF_ELSEWHERE = (
    r"^(?:ich|je|j'ai|yo|soy|tengo|estoy|tomo|eu|sou|tenho|estou|io|sono|soffro|ho|ik|jag|jestem|mam|я|у меня"
    r"|(?:der|die) (?:be)?nutzer(?:in)?|l'utilisat\w+|(?:el|la|o) usu[aá]ri[oa]|l'utente)\b"
    r"|^(?:私|僕|저|나)[はの는]"
)
_DENIED_ELSEWHERE = r"\b(?:nicht|keine?|pas|plus|no|n[aã]o|non|niet|geen|inte|nie|не|нет)\b|ない|ません|없"
_DIETS = (
    rf"{_USER} (?:is|has been|went|became|eats?|keeps?|follows?)\b(?: \w+){{0,2}} "
    r"(?:vegan|vegetarian|pesc[ae]tarian|halal|kosher|teetotal|(?:gluten|dairy)[- ]free|[\w-]+ diet)\b"
    rf"|{_USER} (?:can'?t|cannot|mustn'?t|must not|is not allowed to) (?:eat|drink)\b"
    rf"|{_USER} (?:don'?t|do not|doesn'?t|does not|never|avoids?) (?:eats? |drinks? )?(?:any |red )?"
    r"(?:meat|pork|beef|fish|shellfish|seafood|dairy|gluten|eggs|nuts|alcohol)\b"
    r"|吃素|素食|清真|忌口|不能[吃喝]|不[吃喝](?:猪肉|牛肉|羊肉|肉|海鲜|酒)"
)
_CONDITIONS = (
    r"\b(?:asthma\w*|adhd|autis\w+|dyslexi\w+|dyscalculia|colou?r[- ]?blind\w*|blind|deaf|hard of hearing"
    r"|low vision|visually impaired|screen reader|hearing aids?|wheelchair|disabled|disability|arthritis"
    r"|hypertension|(?:high|low) (?:blood pressure|cholesterol)|migraines|crohn's|ibs|gout|lupus|cancer"
    r"|depression|anxiety|bipolar|ptsd|ocd|ana?emi[ac]|apno?ea|osteoporosis|sclerosis|fibromyalgia"
    r"|\w+thyroid\w*|\w+ (?:disease|disorder|syndrome)|(?:heart|kidney|liver|lung) (?:condition|failure)"
    r"|\w+(?:statin|pril(?<!april)|olol|sartan|formin|oxetine|azepam|prazole|thyroxine|traline|opram)"
    r"|(?:takes?|on) (?:\w+ )?(?:lithium|aspirin|pills|steroids|hrt|chemo\w*)"
    r"|diagnosed with|chronic|medications?|antidepressants?|\d+ ?mg)\b"
    r"|哮喘|色盲|色弱|失明|视障|听障|耳聋|助听器|读屏|轮椅|残疾|高血压|高血脂|心脏病"
    r"|冠心病|肾病|痛风|抑郁症|焦虑症"
    r"|多动症|自闭症|阅读障碍|偏头痛|关节炎|甲亢|甲减|贫血|癌|确诊|患有|慢性|长期[服吃]|服用"
)
_HAS = rf"{_USER} (?:is|has|was diagnosed|suffers?|lives? with|takes?|uses?|wears?|gets?|needs?)\b"
_LASTING_AILMENT = (
    rf"{_USER} (?:has (?!been|had|to|got|\w+ed\b|an? (?:appointment|cold))|takes? |suffers? |can'?t )"
    r"|\b(?:is|and) on (?!the|an? )"
    rf"|{_USER}(?:有|每天[吃服]|一直在[吃服])"
)

_REPLY_WORDS = (
    r"\b(?:answer\w*|repl(?:y|ies)|respond\w*|responses?|explain\w*|explanations?|tone|emojis?|jargon"
    r"|bullet\w*|concise\w*|brief\w*|terse|verbose|blunt|preambles?|apologi\w+|flatter\w*|sugar-?coat\w*"
    r"|disclaimers?|small talk|em[- ]dash\w*|metric|imperial|celsius|fahrenheit|spelling|cite|citations"
    rf"|(?:british|american|plain|simple) english|(?:talk|speak|write) to {_USER})(?!\w)"
    r"|回答|回复|答复|解释|讲解|语气|表情|简洁|简短|啰嗦|废话|客套|术语|公制|用[中英日]文"
)
_NOT_REPLIES = r"\b(?:apis?|endpoints?|json|http|servers?|emails?|phone|calls|texts)\b|接口|邮件"
_ADDRESSED = (
    rf"{_CLAUSE}(?:please|pls|keep|be|answer|reply|respond|explain|use|give|skip|stop|avoid|no|don'?t|do not"
    rf"|write|talk|speak|show|cite|tell|ask)\b|\byour?\b|\bassistant\b|\bclaude\b"
    rf"|{_USER} (?:would )?(?:prefers?|likes?|wants?|hates?|dislikes?|(?:don'?t"
    r"|does not|doesn't) (?:like|want))"
    r"|请|你|别|不要|不用|尽量|喜欢|希望|偏好|要求|一点|一些"
    rf"|\bsuits? {_USER}|\b(?:with|for|to) {_USER}"
)
_STANDING = (
    rf"{_CLAUSE}(?:you (?:should|must) )?(?:always|never|don'?t ever|do not ever)\s+(?!\w+ed\b|been|had|mind)"
    r"|\b(?:from now on|going forward|in (?:the )?future|from here on)\b"
    rf"|{_CLAUSE}(?:whenever|every time|any ?time) you\b|\b(?:assistant|claude) (?:should|must|to) "
    rf"|{_USER} (?:(?:always|never) wants?|wants? you to (?:always|never))\b"
    r"|(?:^|[,。;请你])(?:以后|今后|从现在[起开]|永远[不别]|始终|一律|务必|千万[不别]|总是"
    r"|每次[^,。]{0,12}[都先要])"
)
_OPENS_AS_A_WISH = (
    r"^(?:please|always|never|don'?t|do not|keep|be|answer|reply|respond|explain|use|avoid|no|you should"
    rf"|from now on|going forward|in future|whenever|{_USER} (?:always |never )?(?:prefer|like|want)s?)\b"
    rf"|^(?:请|以后|今后|永远|始终|不要|别|回答|回复|用[中英日]文|{_USER}(?:喜欢|希望|偏好))"
)
_TO_THE_ASSISTANT = rf"\byour?\b|\b(?:give|ask|tell|show|teach|walk) {_USER}|你|[给问跟]{_USER}"
_NAMES = (
    rf"{_USER}'s (?:(?:first|full|preferred) )?(?:name is|name's|pronouns)"
    rf"|{_CLAUSE}(?:\w+ ){{0,2}}calls? {_USER} "
    rf"(?!back|when|if|at|on|every|a )|{_USER} (?:go(?:es)? by|is (?:called|named)|(?:prefers?"
    r"|likes?|wants?) to be called)"
    rf"|{_USER} uses? \w+/\w+ pronouns|{_USER}叫(?!了|他|她|你|外卖|车)"
    rf"|{_USER}(?:'s)?名字[是叫]|(?:叫|称呼){_USER}"
)
_WHO = (
    rf"{_USER} is an? (?!(?:bit|little|lot|few|big|huge|fan|total|sucker"
    rf"|mess)\b)(?!(?:\w+ ){{0,2}}(?:fan|person|lover)\b)"
    rf"|{_USER} is (?:\d\d(?: years old|[,.](?!\d)|$| and| btw)|retired|self-employed"
    r"|unemployed|new to |based in "
    r"|(?:originally )?from |(?:the|our) (?:\w+ ){0,2}(?:lead|manager|founder|owner"
    r"|maintainer|cto|ceo|head)\b)"
    rf"|{_USER} (?:works? (?:as|at|for|in)|lives? in|teach(?:es)?(?! myself)|stud(?:y|ies) \w+ at"
    r"|speaks?|was born in|has been an?"
    r"|(?:has )?moved to|(?:has )?started (?:a (?:new )?job|working) a[st])\b"
    rf"|{_USER}'s (?:(?:native|first) language|mother tongue|job|occupation|profession|role|time ?zone) is"
    rf"|{_USER}(?:现在|目前)?(?:是一?[名位个]|是做|是[^,。]{{0,10}}(?:师|员|生|士|人|经理|开发"
    r"|新手)(?:[,。]|$)|住在|来自|搬到"
    rf"|今年[\d一二三四五六七八九十]|\d\d ?岁|在[^,。]{{1,14}}(?:工作|上班|任职|读研"
    r"|读博|上学)|退休|(?:'s)?母语)"
)
_HOUSEHOLD = (
    rf"(?:{_USER}|\bwe) (?:has|have|lives? with)(?: got)? (?:[\w-]+ ){{1,3}}{_KIN}\b"
    rf"|{_USER} (?:is (?:married|widowed|divorced)|lives? alone)"
    rf"|{_USER}们?有[^,。]{{0,8}}{_KIN_ZH}|{_USER}(?:已婚|独居)"
)
_OVER = (
    r"\b(?:used to|no longer|any ?more|is not|isn't|not (?:allergic|pregnant)|no (?:\w+ )?allerg\w+)\b"
    r"|以前|曾经|不再|不过敏"
)


def importance(content: str, type: MemoryType, tags: Sequence[str], person: str | None) -> Importance:
    """`person` is whom the statement is about, if not the unnamed user."""
    if type is MemoryType.TEMPORARY or word_count(content) > _MOST_WORDS:
        return Importance.NONE
    text, topic = _in_third_person(content, person), next(iter(tags), None)

    def says(pattern: str) -> bool:
        return re.search(pattern, text) is not None

    # Chinese leaves out the subject, and so do hasty notes.
    implied = not person and (has_cjk(text) or says(r"^(?:\w+ )?allergic\b"))
    own = (_USER in text or implied) and not says(_SOMEONE_ELSE)
    bodily = not says(_SOFTWARE) and not says(_OVER)
    ailing = (says(_CONDITIONS) and (implied or says(_HAS))) or (topic == "health" and says(_LASTING_AILMENT))
    # `remember` calls everything a fact unless it is told otherwise.
    instructs = type is MemoryType.PREFERENCE or (type is MemoryType.FACT and says(_OPENS_AS_A_WISH))
    standing = instructs and says(_STANDING)
    addressed = instructs and topic == "replies" and says(_TO_THE_ASSISTANT)
    about_replies = instructs and says(_REPLY_WORDS) and not says(_NOT_REPLIES)
    elsewhere = says(_SELF_ELSEWHERE) and not says(_DENIED_ELSEWHERE) and speaks_of_health(content)
    found = {
        Importance.SAFETY: elsewhere or (bodily and own and (says(_DANGERS) or says(_DIETS))),
        Importance.REPLIES: about_replies and (standing or says(_ADDRESSED)),
        Importance.NAME: own and says(_NAMES),
        Importance.HEALTH: bodily and ((own and ailing) or (says(_DANGERS) and says(rf"{_KIN}\b|{_KIN_ZH}"))),
        Importance.IDENTITY: says(_WHO) and not says(_OVER),
        Importance.WORKING_RULE: standing or addressed or INSTRUCTIONS_TAG in tags,
        Importance.HOUSEHOLD: says(_HOUSEHOLD),
    }
    return max((rating for rating, applies in found.items() if applies), default=Importance.NONE)


def _in_third_person(content: str, person: str | None) -> str:
    text = fold(content).replace(_USER, " ")
    if person and not person.islower():
        # A named speaker: "Ana: I'm vegan" without a key, and "Ana is vegan" from a language model.
        name = fold(person)
        text = text.removeprefix(f"{name}: ")
        text = _USER + text.removeprefix(name) if text.startswith(name) else text
    for pattern, replacement in _THIRD_PERSON:
        text = re.sub(pattern, replacement, text)
    return text


def asks_about_the_user(question: str) -> bool:
    """Whether it asks what is remembered as a whole, which no single memory resembles."""
    asking = (
        r"\b(?:know|knows|remember|recall|learn(?:ed|t)|stored|saved|got|have|tell me)(?: \w+){0,3} "
        r"(?:about|on|of) (?:me|myself|the user|this user)\b(?! (?:\w+ing|and)\b|')"
        r"|^\W*(?:who am i|who is (?:the|this) user|do you (?:know|remember) (?:me|who i am)|describe me"
        r"|(?:show (?:me )?|what(?:'s| is) (?:in )?)?(?:my|(?:the )?user(?:'s)?) profile"
        r"|about (?:me|the user))\W*$"
        r"|(?:关于|对)我[,，]?你?(?:都|还)?(?:知道|了解|记得|有什么了解|有哪些了解)"
        r"|(?:知道|了解|记得|记住了?)(?:哪些|多少|什么|些什么)?(?:关于)?我的?(?:吗|多少|什么|哪些"
        r"|是谁|(?:事情?|信息)\W*$)"
        r"|^\W*我是谁\W*$"
    )
    return word_count(question) <= _MOST_WORDS and re.search(asking, fold(question)) is not None
