"""The people in a speaker's life, and the sentences that give one of them a name."""

import re
from typing import NamedTuple

ROLES = """mother mum mom father dad brother sister son daughter wife husband partner girlfriend boyfriend
    fiance fiancee grandmother grandma grandfather grandpa grandson granddaughter aunt uncle cousin niece
    nephew friend boss manager colleague coworker neighbour neighbor roommate flatmate landlord doctor dog cat
    妈妈 母亲 爸爸 父亲 哥哥 弟弟 姐姐 妹妹 儿子 女儿 妻子 老婆 丈夫 老公 女朋友 男朋友 爷爷 奶奶 外公 外婆
    朋友 老板 经理 同事 室友 房东 导师""".split()  # noqa: SIM905 - a list would take a line for each

_SPACED = "|".join(role for role in ROLES if role.isascii())
_CHINESE = "|".join(role for role in ROLES if not role.isascii())
_KIND = r"(?:(?:older|elder|younger|big|little|twin|best|step|half|ex)[ -]?)?"
_PHRASE = rf"(?P<phrase>(?i:(?:my|the user['’]s) (?P<role>{_KIND}(?:{_SPACED})(?:-in-law)?)))(?![\w-])"
_ZH_PHRASE = rf"(?P<phrase>(?:我|用户)的?(?P<role>{_CHINESE}))"
_NAME = r"(?P<name>(?!(?:She|He|It|This|That|Here|There|Who|Today|Tomorrow)\b)[A-Z][^\W\d_]+)\b(?!['’]s)"
_ZH_NAME = r"(?P<name>(?![她他它这那你我])[\u4e00-\u9fff]{2,3}|[A-Z][a-z]+)"
_ZH_STOP = "(?=$|[，。！；,.])"
_INTRODUCTIONS = (
    rf"(?:^|(?<=[.,;!] )){_NAME}(?: is|,) {_PHRASE}(?!['’]s)",
    rf"{_PHRASE}(?:['’]s name is| is (?:called|named)|,)? {_NAME}",
    rf"{_PHRASE} is {_NAME}(?<!ish)(?<!ese)(?<!ian)(?<!can)(?<!man)(?<!ch)(?=$|[.,;!])",
    rf"(?:^|(?<=[，。])){_ZH_NAME} ?是{_ZH_PHRASE}{_ZH_STOP}",
    rf"{_ZH_PHRASE}(?:的名字[叫是]|名?叫) ?{_ZH_NAME}{_ZH_STOP}",
)


class Introduction(NamedTuple):
    """From `Mei is my sister`: `Mei`, `sister` and `my sister`."""

    name: str
    role: str
    phrase: str

    def is_named_in(self, text: str) -> bool:
        return re.search(self._name, text) is not None

    def by_role(self, text: str) -> str:
        """The text with the role in place of the name."""
        renamed = re.sub(self._name, lambda _: self.phrase, text)
        return renamed[:1].upper() + renamed[1:]

    @property
    def _name(self) -> str:
        return rf"(?<![A-Za-z]){re.escape(self.name)}(?![A-Za-z])"


def introduction_in(text: str) -> Introduction | None:
    for pattern in _INTRODUCTIONS:
        if found := re.search(pattern, text):
            return Introduction(found["name"], found["role"].lower(), found["phrase"].lower())
    return None


def roles_in(text: str) -> set[str]:
    return {
        found["role"].lower() for pattern in (_PHRASE, _ZH_PHRASE) for found in re.finditer(pattern, text)
    }


def leading_role(text: str) -> str | None:
    """Whom a statement is about, if it opens with one of these people."""
    found = re.match(_PHRASE, text) or re.match(_ZH_PHRASE, text)
    return found["role"].lower() if found else None
