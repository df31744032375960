"""Keywords that say nothing of what a text is about."""

from memline.text.terms import keywords

PARTICLES = frozenset("我们你他她它的了吗呢吧啊是在什么哪这那")
STOP_WORDS = frozenset(
    keywords(
        """a an the i me my we us our you your he him his she her it its they them their this that these those
        is am are was were be been have has had do does did will would can could should s t m d ll ve re
        to of in on at for with by from as and or but so if about what which who when where why how"""
    )
) | {*PARTICLES, *"有和个", "我们", "什么", "哪个", "怎么"}
