"""Which of a text's keywords say what it is about."""

from memline.text.stop_words import PARTICLES, STOP_WORDS
from memline.text.terms import keywords

_MAX_KEYWORDS = 48

# A small store cannot tell by its own counts that these are common.
EVERYDAY_WORDS = frozenset(
    keywords(
        """work use keep make get go take give put set run try need want like know think see look find say
        tell help start move change add fix show time day year way thing people one two first last new old
        good long short big small much many more some any all not no now just also there here up out please"""
    )
) | {"一下", "一个", "可以", "如何", "没有", "时候", "问题", "东西", "需要", "知道", "已经", "还有"}


def is_telling(keyword: str) -> bool:
    return keyword not in STOP_WORDS and PARTICLES.isdisjoint(keyword)


def is_distinctive(keyword: str) -> bool:
    return is_telling(keyword) and keyword not in EVERYDAY_WORDS


def telling_keywords(text: str) -> list[str]:
    return [keyword for keyword in keywords(text) if keyword not in STOP_WORDS][:_MAX_KEYWORDS]
