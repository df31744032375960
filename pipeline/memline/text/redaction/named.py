"""Secrets that follow their name, in a setting, a command, a URL, or English or Chinese prose."""

import re

from memline.text.patterns import deferred
from memline.text.redaction.mark import REDACTED

_URL_PASSWORD = deferred(
    r"(://[\w.%+@~-]{0,128}:)(?!\d{1,5}[/?#,\"])((?:(?!://)[!#-~]){1,512})(?=@[\w\[$])", re.ASCII
)

_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|pw)|(?<=_)pass"
_CREDENTIAL = r"secret|token|(?:api|access|secret|private|signing|encryption|master|license|auth)[ _-]?key"
_NAME = rf"(?:(?P<password>{_PASSWORD})|(?P<credential>{_CREDENTIAL})|key(?:_base)?|credentials?)"
_QUOTED = (
    r'\\"(?:(?!\\").){1,4096}\\"|"(?:[^"\\\n]|\\.){1,4096}+"'
    r"|'[^'\n]{1,4096}+'|`[^`\n]{1,4096}+`|“[^“”\n]{1,256}+”|「[^「」\n]{1,256}+」"
)
_VALUE = rf"(?P<value>{_QUOTED}|(?:(?!&\w{{1,40}}=)[!-~À-ɏ])++)"
_SETTINGS = tuple(
    deferred(pattern + _VALUE, re.ASCII | re.IGNORECASE)
    for pattern in (
        rf"{_NAME}(?:_?\d|_(?:prod|dev|test))?(?:\\?[\"'`]\]?|\*\*)?(?:: ?str)?"
        r"[ \t]{0,40}(?P<sign>=>|:=|=(?!=)|:(?!:|//)|：)(?:\*\* )?[ \t]{0,40}",
        rf"(?<![\w-])--[a-z-]{{0,24}}?{_NAME}(?P<sign> )(?!-)",
        rf"{_NAME}(?: (?:for|to|on|of)(?: [\w.@'-]{{1,40}}){{1,4}}?)?"
        r"(?: (?:is|was)(?: now| still| set to)?:?| to|'s|(?<=word)|(?<=key)|(?<=token)) (?!is |was )",
        r"(?:(?P<password>密码|口令|password)|(?P<credential>密钥|秘钥|令牌|token|key)) ?"
        r"(?:(?:就是|是|为|[改设换]置?[成为]了?) ?[:：]?|(?<![a-z ]) ?(?P<sign>[:：=])|(?<![a-z ])) ?",
    )
)
_UNMISTAKABLE = deferred(
    r"(authorization[\"']?[:=] ?[\"']?(?:bearer|basic|token) (?=[\w+/.~-]{8})"
    r"|bearer (?=[\w+/.~-]{0,40}\d)(?=[\w+/.~-]{12})|bearer (?=[\w+/.~-]{24}))[\w+/.~=-]+"
    r"|(curl [^\n]{0,200}?(?:-u|--user) ['\"]?[\w.@-]{1,64}:"
    r"|mysql\w{0,8} [^\n]{0,200}?(?<= )(?-i:-p)"
    r"|(?:sshpass -p|docker login [^\n&|;]{0,200}?(?<= )-p|redis-cli [^\n&|;]{0,200}?(?<= )-a) ['\"]?(?!\$)"
    r"|(?-i:IDENTIFIED (?:WITH \w{1,40} )?BY '))[!#-&(-~]+",
    re.ASCII | re.IGNORECASE,
)
_ELEMENT = deferred(
    rf"(<[\w.-]{{0,40}}?(?:{_PASSWORD}|{_CREDENTIAL})>)([^<\n]{{1,4096}}+)(?=</)", re.ASCII | re.IGNORECASE
)
_CUE = deferred("pass|pw|secret|token|key|credential|密|秘钥|口令|令牌")
_COMMAND_CUE = deferred("bearer |authorization|curl |mysql|sshpass |docker login |redis-cli |identified ")
# A value that stands for a secret without being one: a variable, a call, a path, a type or a blank.
_STAND_IN = deferred(
    r"\$\{?[A-Z_]+\}?$|\$[({]|\{\{|\{\w*\}$|<[\w -]*>?$|%s$|[*x.…]+$|\W{1,2}$|[~.]{0,2}/[a-z._-]+(?:/|$)"
    r"|https?://|[a-zA-Z_.]+[(\[](?:$|[\"')\]]|[a-z_]+\]?$)"
    r"|(?:os|self|env|process|settings|config|args|request|req|user|secrets)\.[a-zA-Z_.]+$"
    r"|(?i:str|string|int|bool|bytes|any|none|null|nil|true|false|undefined|secretstr|required|optional"
    r"|(?:[a-z]+_)*(?:password|token|api_?key))$",
    re.ASCII,
)
_TECHNICAL_WORD = deferred(
    r"(?:argon2\w*|(?:sha|aes|rsa|utf|[hre]s)-?\d+|base\d\d|pbkdf2|md5|oauth2|ed25519|2fa|1password)(?:-\w+)?"
    r"|\d+\+?-[a-z]+|\d{1,3}\+?|\d{4}-\d\d-\d\d",
    re.IGNORECASE,
)
# What people say about a password, as opposed to the password.
_DESCRIPTION = deferred(
    r"\w+(?:ed|ing|ly|less|ble)|wrong|(?:in)?correct|(?:in)?valid|weak|strong|long|short|empty|blank|broken"
    r"|fine|ok|okay|good|bad|set|reset|safe|(?:in)?secure|secret|different|there|here|it|that|this|what"
    r"|gone|lost|unknown|right|new|old|simple|easy|hidden|sent|too|not|the|an?|in|case-sensitive"
    r"|plaintext|temporary|mandatory|random|public|private|unique|stale|complex",
    re.IGNORECASE,
)
_CLAUSE_END = deferred(r"[ \t]{0,8}(?:$|[\r\n#]|[^ -~]|and |but |so )")
_OWNER = deferred(r"\b(?:my|our|the|wi-?fi|admin|root|db|database) (?:\w+ )?$", re.IGNORECASE)
_WRAPPING = "\"'`\\“”「」"


def without_url_passwords(text: str) -> str:
    if "://" in text and "@" in text:
        text = _URL_PASSWORD.sub(_without_second_group, text)
    return text


def bare_url(url: str) -> str:
    return _URL_PASSWORD.sub(lambda found: found[1].removesuffix(":"), url)


def stands_in(value: str) -> bool:
    """Whether a value is a variable, a placeholder or the name of a technique."""
    return bool(REDACTED[:-1] in value or _STAND_IN.match(value) or _TECHNICAL_WORD.fullmatch(value))


def describes(word: str) -> bool:
    return _DESCRIPTION.fullmatch(word) is not None


def without_named_values(text: str) -> str:
    lowered = text.lower()
    if _COMMAND_CUE.search(lowered):
        text = _UNMISTAKABLE.sub(lambda found: (found[1] or found[2]) + REDACTED, text)
    if _CUE.search(lowered):
        if "</" in text:
            text = _ELEMENT.sub(_without_second_group, text)
        for setting in _SETTINGS:
            text = _without_values(setting, text)
    return text


def _without_second_group(found: re.Match[str]) -> str:
    return found[0] if _STAND_IN.match(found[2]) else found[1] + REDACTED


def _without_values(setting: re.Pattern[str], text: str) -> str:
    pieces, kept, position = [], 0, 0
    while found := setting.search(text, position):
        start, end = _bounds(found)
        if _is_secret(found, text[start:end]):
            pieces += [text[kept:start], REDACTED]
            kept = position = end
        else:
            # A harmless value may hold the next setting. Long ones are not read again and again.
            position = max(found.start("value"), found.end() - 200)
    return "".join(pieces) + text[kept:]


def _bounds(found: re.Match[str]) -> tuple[int, int]:
    """Where the value lies, without its quotes or the punctuation that follows it."""
    value = found["value"]
    start = found.end() - len(value.lstrip(_WRAPPING))
    quoted = start > found.start("value") and value[-1] in _WRAPPING
    return start, max(
        start, found.start("value") + len(value.rstrip(_WRAPPING + ("" if quoted else ".,;:)}?")))
    )


def _is_secret(found: re.Match[str], value: str) -> bool:
    if not value or value.startswith(REDACTED) or _STAND_IN.match(value):
        return False
    has_digit = any(character.isdigit() for character in value[:200])
    if found["password"]:
        return _is_password(found, value, has_digit=has_digit)
    if " " in value or not value.isascii():
        return False
    is_random = has_digit and not value.isdigit() and not _TECHNICAL_WORD.fullmatch(value)
    if found["credential"] and found.groupdict().get("sign"):
        is_set = found["sign"] == "=" and found["credential"].isupper() and not value.isdigit()
        is_quoted = found["value"][0] in _WRAPPING
        return is_set or len(value) >= (6 if is_random else 8 if is_quoted else 16)
    if found["credential"]:
        return is_random and len(value) >= 10
    # A bare "key" is mostly a dictionary's, a cache's or a table's.
    return is_random and re.fullmatch(r"[a-zA-Z\d+/=]{24,}|[\w-]{40,}", value) is not None


def _is_password(found: re.Match[str], value: str, *, has_digit: bool) -> bool:
    sign = found.groupdict().get("sign")
    if sign in ("=", ":=", "=>"):
        return True
    if found["value"][0] in _WRAPPING and (
        sign or not found[0].startswith(found["password"] + " " + found["value"])
    ):
        return True
    if _TECHNICAL_WORD.fullmatch(value):
        return False
    if len(value) >= 4 and (has_digit or re.search(r"[@#$%^&*]|!.", value)):
        return True
    if _DESCRIPTION.fullmatch(value.rstrip("!")):
        return False
    # A plain word is a password only where nothing else could be meant.
    ends_clause = not found[0][-1].isalnum() or _CLAUSE_END.match(found.string, found.end()) is not None
    if sign:
        return sign == " " or ends_clause
    lead = found.string[found.start() : found.start("value")]
    owned = _OWNER.search(found.string[max(0, found.start() - 30) : found.start()]) is not None
    return ends_clause and len(value) >= 4 and ("是" in lead or (owned and " is" in lead))
