"""Secrets that a sentence introduces, in many languages, or that answer a question."""

import re

from memline.text.patterns import deferred
from memline.text.redaction.mark import REDACTED, masked
from memline.text.redaction.named import describes, stands_in
from memline.text.redaction.shapes import looks_random

_PASSWORD = (
    r"pass(?:word|phrase|code|wort)|kennwort|zugangsdaten"
    r"|mot de passe|\bmdp\b|contrase[ñn]a|\bclave\b|\bsenha"
    r"|palavra-passe|wachtwoord|lösenord|passord|adgangskode|salasana|hasło|heslo|jelsz[óa]|\bparola\b|şifre"
    r"|парол[ьяе]|κωδικός|kata sandi|mật khẩu|รหัสผ่าน|पासवर्ड|كلمة (?:المرور|السر)|סיסמ[האת]"
    r"|密[码碼]|口令|パスワード|비밀번호|비번|암호|\b(?:pwd?|pass(?= \S+(?:$|\n| ?[,;])))\b"
)
_KEY = (
    r"(?<![a-z])(?:secret|token|credentials?|creds|keys?|clé"
    r"|chave|chiave|sleutel|jeton)\b|schlüssel|ключ|токен"
    r"|[密秘金][钥鑰]|令牌|トークン|キー|토큰"
)
_CODE = (
    r"(?<![a-z])(?:(?-i:PIN)|(?:my|the|our) pin(?= is| for)"
    r"|pin (?:code|number)|cv[vc]2?|otp)\b|geheimzahl|пин-код"
    r"|(?:security|verification|recovery|backup|access"
    r"|door|gate|alarm|2fa|one-time) code|[验驗][证證][码碼]|暗証番号"
)
_CUE = deferred(rf"(?P<password>{_PASSWORD})|(?P<code>{_CODE})|(?P<key>{_KEY})", re.IGNORECASE)
# Case-blind search for so many words is slow, so text is first searched for their stems.
_STEM = deferred(
    "pass|pw|wort|zugang|mdp|contrase|clave|senha|woord|adgang|salasana|heslo|jelsz|parola|sandi|secret|token|cred"
    "|key|chave|chiave|sleutel|jeton|pin|cv[vc]|otp|geheim|code|log ?in|sign in|user|account|cookie|phrase"
    "|mnemonic|[à-ῼ぀-힣]"
)
# The rest of the cue's sentence, and the next line if it ends by pointing there.
_REACH = deferred(r"(?:[^\n.?。？]|[.?](?=[!-~])){0,70}+[!-~]{0,200}+(?:(?<=[:：])\s{1,4}[!-~]{1,200})?")
_CANDIDATE = deferred(
    r"(?<![!-~À-ɏ])[\"'`(*:]{0,3}+(?P<value>[!-~À-ɏ]{3,200}?)[\"'`)*.,;:?]{0,4}(?![!-~À-ɏ])"
)
_LINK = deferred(
    r"(?:(?<![^\W\d])(?:is|was|be|to|use|now|ist|lautet|war|est|es|é|è|är|er|je|jest|adalah|là|это)"
    r"|[:：=|—–→是为為は는은]|->| -)[ \n]{0,4}$",
    re.IGNORECASE,
)
_ASSERTION = deferred(r" (?:ist|est|es|é|è|är) [\"'«„]$| lautet $|^ ?[:：] ?$")
_CODE_LIKE = deferred(
    r"[(\[{<=/|\\`]|\.[a-zA-Z]{1,12}(?::[\d-]+)?$|^[-@#$.~]|^v?\d+(?:[.:,-]\d+)+\w{0,2}$|^\d+[a-zA-Z%]{1,6}$"
    r"|^[A-Z][A-Z\d]*(?:[_-][A-Z\d]+)+$|^[a-z\d]+(?:[_-][a-z\d]+)+$|\*\*"
    r"|(?i:25519|secp\d|sha-?\d|aes-?\d|base\d\d|u?int\d|web3"
    r"|oauth|argon2|bip-?\d|pkcs|pbkdf|fido2|wpa\d|auth0)"
)
_LOGIN = deferred(
    r"(?:log ?ins?|sign in|cred(?:ential)?s|account|user(?:name)? ?(?:/|and) ?pass(?:word)?|zugangsdaten"
    r"|identifiants|credenciales|логин|[账帐帳][号號户]"
    r"|登[录錄入])[^\n.]{0,40}?(?<![!-~])[`\"']?[\w.@+-]{2,64}+[`\"']?"
    r"(?P<sign> / |[/:]| and | with )[`\"']?(?P<value>[!-~]{4,128}?)[`\"'.,;)]{0,3}(?![!-~])",
    re.IGNORECASE,
)
_STATED_LOGIN = deferred(r"(?:login|credentials|creds)(?: is| are|:) \S+ / ", re.IGNORECASE)
_COOKIE = deferred(
    r"(?i:cookie): ?(?P<value>[\w.-]{1,64}=[!#-&(-:<-~]{8,}+(?:; [\w.-]{1,64}=[!#-&(-:<-~]++)*+)"
)
_WORDS = deferred(
    r"(?i:(?:seed|recovery) phrase|mnemonic|助记词)(?: is"
    r"| ?是)?[:：]?\s{0,4}\"?(?P<value>[a-z]{3,8}(?: [a-z]{3,8}){11,23})\b"
)
_PASSPHRASE = deferred(
    r"(?i:pass ?phrase|(?:my|our|wi-?fi) password)(?: is:?"
    r"|:) (?P<value>[a-z]{3,12}(?:[ -][a-z]{3,12}){2,7})(?=[.\n]|$)"
)
# "Mein Passwort ist sonnenblume": someone's own, and one word that does not say how it is.
_OWN_WORD = deferred(
    rf"\b(?:meine?|unsere?|mon|notre|mi|nuestra|minha|nossa|mia|nostra|mijn|ons|mitt|moje|мой|наш)"
    rf" (?:[\w-]+[ -])?(?:{_PASSWORD})"
    r"(?: (?:für|pour|para|del?|d[oa]|per|voor|от)(?: [\w.'-]+){1,2})?"
    r"(?: (?:ist|lautet|est|es|é|è|is|är|to|это|[—–-])|,? c'est) "
    r"(?P<value>[^\W\d_]{5,40})(?=[.,;!)\n]|$| (?:und|et|y|e|en|och|i|и) )",
    re.IGNORECASE,
)
_STATE = deferred(
    r"(?:in|un|on|не)?(?:corr[ei]|val|vál|gültig|geldig|sicher|secur|segur|sicur|veilig|верн|надёжн)\w*|falsch|faux|mauvais"
    r"|fals[ao]|err[aoó]\w+|sbagliata|verkeerd|onjuist|abgelaufen|expir\w+|périmé|caducada|scaduta|verlopen|vencida"
    r"|gesperrt|blo[cq]\w+|geblokkeerd|schwach|stark|faible|d[ée]bil\w*|fraca|fuerte|forte|geheim|secret\w*|privad[ao]"
    r"|lang|larga|longa|lunga|corta|curta|court|richtig|vergessen|perd\w+|kwijt|neu|nouveau|nueva|nuova|anders|diff?[eé]rente?"
    r"|simple\w*|einfach|f[áa]cile?|dif+[íi]cile?|compromi\w+|kompromittiert|gehackt|устарел|слабый",
    re.IGNORECASE,
)
_GRAMMAR = deferred(r"\b(?:the|and|not|too|for|with|that|very|still|never|always|only|now|from|way|all)\b")
_REQUEST = deferred(
    r"[?？:：]|please|paste|send|enter|provide|share|give|tell|need|请|請|ください", re.IGNORECASE
)
_ANOTHER_THING = deferred(
    r"s?[ -]?(?:manager|vault|polic|reset|hash|field|form|page|input|valid|strength|store|storage|auth|rule)",
    re.IGNORECASE,
)
_NAME = deferred(
    r"[a-z]+|[A-Z][a-z]+|[A-Z]+"
    r"|(?:[a-z]{2,})?(?:[A-Z][a-z]{0,2}[aeiouy][a-z]++|[AEIOU][a-z]++|Key|To|By|API|URL|JWT|DB|UI)+"
)
_ANSWER_WORDS = 8


def without_introduced_secrets(text: str) -> str:
    if not _STEM.search(text.lower()):
        return text
    text = masked(_COOKIE, text, bool)
    text = masked(_WORDS, text, lambda found: len(_GRAMMAR.findall(found["value"])) < 2)
    text = masked(_PASSPHRASE, text, _is_passphrase)
    text = masked(_OWN_WORD, text, lambda found: not _STATE.fullmatch(found["value"]))
    text = masked(_LOGIN, text, _is_login)
    pieces, kept = [], 0
    for cue in _CUE.finditer(text):
        if cue.start() >= kept and (span := _introduced(cue)):
            pieces += [text[kept : span[0]], REDACTED]
            kept = span[1]
    return "".join(pieces) + text[kept:]


def without_answer(text: str, question: str) -> str:
    """Redact a short message that hands over what `question` asked for, or is nothing but a password."""
    if len(text) > 300 or len(words := text.split()) > _ANSWER_WORDS:
        return text
    ending = question[-300:]
    asked = {cue.lastgroup for cue in _CUE.finditer(ending)} if _REQUEST.search(ending) else set()

    def is_secret(found: re.Match[str]) -> bool:
        value, alone = found["value"], len(words) == 1 and text.isascii()
        if stands_in(value):
            return False
        if not asked:
            return alone and len(value) >= 10 and _is_password(value) and looks_random(value)
        if value.isdigit():
            return asked != {"key"} and len(value) >= (3 if alone else 4)
        if alone and "password" in asked:
            return len(value) >= 5 and not describes(value) and value.lower() not in _REPLIES
        return _is_password(value) or _is_key(value)

    return masked(_CANDIDATE, text, is_secret)


_REPLIES = frozenset(
    {
        "continue",
        "proceed",
        "thanks",
        "sorry",
        "later",
        "never",
        "maybe",
        "cancel",
        "bcrypt",
        "scrypt",
        "please",
    }
)


def _introduced(cue: re.Match[str]) -> tuple[int, int] | None:
    text = cue.string
    reach = _REACH.match(text, cue.end())
    rest = reach[0] if reach else ""
    if _ANOTHER_THING.match(rest):
        return None
    for found in _CANDIDATE.finditer(rest):
        value, between = found["value"], rest[: found.start()]
        if REDACTED[1:] in value:
            return None
        if not between and rest[0].isascii() and cue[0].isascii():
            continue
        linked = not between.strip() or _LINK.search(between + ":" * found[0].startswith(":")) is not None
        if cue["code"]:
            is_secret = linked and re.fullmatch(r"\d{3,8}(?:-\d{3,8})*#?", value) is not None
        elif stands_in(value):
            is_secret = False
        elif cue["key"]:
            is_secret = _is_key(value) and not re.search(r"(?i)commit|hash|\bid\b|sha|public", between)
        elif value.isdigit():
            is_secret = linked and len(value) >= 6
        else:
            closes = found.end() == len(rest) and len(between) < 30 and ";" not in between
            is_secret = _is_password(value) and (linked or closes or looks_random(value))
            is_secret |= cue[0].lower() not in ("password", "pw", "pwd", "pass") and _is_quoted_word(
                rest, found
            )
        if is_secret:
            return cue.end() + found.start("value"), cue.end() + found.end("value")
    return None


def _is_quoted_word(rest: str, found: re.Match[str]) -> bool:
    """A plain word is a password after a colon or in quotes, where it ends the sentence."""
    lead = rest[: found.start("value")]
    return (
        found.end() == len(rest)
        and found["value"].isalpha()
        and not describes(found["value"])
        and _ASSERTION.search(lead) is not None
    )


def _is_password(value: str) -> bool:
    if len(value) < 6 or stands_in(value) or _CODE_LIKE.search(value):
        return False
    if value.isalpha():
        return value.isascii() and len(value) >= 8 and not _NAME.fullmatch(value[:24])
    is_hash = re.fullmatch(r"[\da-f]{7,8}|[\da-f]{40}", value)
    return not is_hash and bool(re.search(r"[a-zA-Z]", value) and re.search(r"\d|[@#$%^&*!].", value))


def _is_key(value: str) -> bool:
    if re.fullmatch(r"[\da-f]{32}|[\da-f]{48,}|(?:[A-Z\d]{4,5}-){3,}[A-Z\d]{4,5}", value):
        return True
    return len(value) >= 12 and value.isalnum() and looks_random(value) and not _CODE_LIKE.search(value)


def _is_passphrase(found: re.Match[str]) -> bool:
    return not (
        _GRAMMAR.search(found["value"])
        or all(map(describes, found["value"].split()[:1] + found["value"].split()[-1:]))
        or found["value"].split()[0].endswith(("ed", "ing"))
    )


def _is_login(found: re.Match[str]) -> bool:
    value = found["value"]
    if _is_password(value):
        return found["sign"] in (" / ", ":") or looks_random(value)
    return bool(_STATED_LOGIN.match(found[0])) and not stands_in(value) and not describes(value)
