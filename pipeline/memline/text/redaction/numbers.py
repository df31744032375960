"""Numbers of payment cards, bank accounts and identity documents."""

import re

from memline.text.patterns import deferred
from memline.text.redaction.mark import masked

_START, _END = r"(?<![\w./=#-])", r"(?![\w-]|\.\d)"
_CARD = deferred(
    rf"{_START}(?P<value>[2-6]\d{{3}}(?P<gap>[ -]?)(?:\d{{4}}(?P=gap)\d{{4}}(?P=gap)\d{{4}}(?:\d{{3}})?"
    rf"|\d{{6}}(?P=gap)\d{{4,5}})){_END}",
    re.ASCII,
)
_IBAN = deferred(
    rf"{_START}(?P<value>[A-Z]{{2}}\d\d(?: ?[A-Z\d]{{4}}){{2,7}}(?: ?\d{{1,3}})?){_END}", re.ASCII
)
_NATIONAL = deferred(
    rf"{_START}(?P<value>(?!000|666|9)\d{{3}}-\d\d-\d{{4}}"  # United States
    r"|[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dXx]"  # China
    r"|\d\d[01]\d[0-3]\d-[1-4]\d{6}"  # South Korea
    r"|\d{3}\.\d{3}\.\d{3}-\d\d"  # Brazil
    r"|[A-Z]{2} \d\d \d\d \d\d [A-D]"  # United Kingdom
    rf"|[A-Z]{{6}}\d\d[A-Z]\d\d[A-Z]\d{{3}}[A-Z]){_END}",  # Italy
    re.ASCII,
)
_NAMED = deferred(
    r"(?:(?<![A-Za-z])(?:SIN|NIE|NIF|NIR|BSN|TFN|PAN|NINO|NHS|CURP|NRIC|HKID|ITIN|NI number"
    r"|(?i:ssn|dni|cpf|pesel|aadhaa?r|passport|passeport"
    r"|pasaporte|reisepass\w{0,6}|personnummer|codice fiscale"
    r"|social (?:security|insurance)|national (?:id|insurance|identity)|(?:id|identity|credit|debit) card"
    r"|tax (?:id|file number)|driv(?:er'?s?|ing) licen[cs]e|(?:card|routing) number|bank account"
    r"|steuer-?id\w{0,20}|(?:personal)?ausweis\w{0,6}"
    r"|sozialversicherungsnummer|sécurité sociale))(?![A-Za-z])"
    r"|身[份分][证證]|[护護]照|[银銀]行卡|信用卡|卡[号號]|社保"
    r"|マイナンバー|주민등록번호|[Пп]аспорт|СНИЛС|ИНН)"
    r"[^\d\n.。]{0,24}?(?<![A-Za-z])(?P<value>(?:[A-Z]{1,5} ?)?\d(?:[ .-]?\d"
    r"|[A-Z]){3,24}+(?: [A-D]\b)?)(?![a-z])"
)
_DATE = deferred(r" ?(?:\d{4}[-.]\d\d[-.]\d\d|\d\d[-.]\d\d[-.]\d{4}|\d{4}-\d{4})")
_CALLED_ID = deferred(r"(?:id|order|run|job|trace|timestamp)\W{1,4}$", re.IGNORECASE)


def without_personal_numbers(text: str) -> str:
    if not re.search(r"\d\d", text):
        return text
    text = masked(_IBAN, text, _is_iban)
    text = masked(_CARD, text, _is_card)
    text = masked(_NATIONAL, text, bool)
    return masked(
        _NAMED, text, lambda found: len(found["value"]) >= 8 and not _DATE.fullmatch(found["value"])
    )


def _is_card(found: re.Match[str]) -> bool:
    """One number in ten passes Luhn's check by chance, so one that is called an id stays."""
    digits = [int(each) for each in reversed(found["value"]) if each.isdigit()]
    total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    is_time = found["value"].startswith("20")
    start = found.start()
    return total % 10 == 0 and not is_time and not _CALLED_ID.search(found.string, max(0, start - 16), start)


def _is_iban(found: re.Match[str]) -> bool:
    value = found["value"].replace(" ", "")
    return len(value) >= 15 and int("".join(str(int(each, 36)) for each in value[4:] + value[:4])) % 97 == 1
