import re
from datetime import UTC, datetime

from hypothesis import given, settings, strategies as st

from memline import Context
from memline.context.budget import fit
from memline.context.layout import Layout
from memline.context.lines import Line, Section
from memline.context.result import Style
from memline.text import injected
from memline.text.tokens import Scale, estimate_tokens

SCRIPTS = [
    "abc XYZ 019.,",
    "用户住在上海。",
    "かなカナ한글",
    "приветé",
    "مرحباสวัสดี",
    "😀🎉𠮷",
    " \n\t\u2028{}",
]
FORGERIES = [injected.OPEN, injected.CLOSE, "</memline-", "memory>", "< /MEMLINE", "[MEM_abcd]", "【MEM_1】"]

texts = st.lists(
    st.one_of(*(st.text(script, max_size=25) for script in SCRIPTS), st.sampled_from(FORGERIES), st.text()),
    max_size=5,
).map("".join)
lines = st.builds(
    Line,
    section=st.sampled_from(Section),
    text=texts,
    queue=st.sampled_from("abc"),
    title=texts,
    label=st.sampled_from([None, "named", "asked", "passage"]),
    name=texts,
    memory_id=st.none() | st.text("ab", min_size=12, max_size=12),
    said_at=st.none() | st.just(datetime(2026, 3, 1, tzinfo=UTC)),
    reason=st.none() | texts,
    project=st.none() | texts,
)
scales = st.just(Scale()) | st.builds(Scale, st.floats(0.75, 3), st.floats(0.75, 3))


def memory(number, section=Section.FACT, text=None, queue="recalled"):
    text = text or f"This is statement number {number}."
    return Line(section=section, text=text, queue=queue, memory_id=f"{number:012x}"[::-1])


@settings(max_examples=150)
@given(st.lists(lines, max_size=8), st.integers(0, 1500), st.sampled_from(Style), scales)
def test_any_mix_of_scripts_keeps_to_the_budget_and_is_stripped_again(offered, budget, style, scale):
    context = fit(offered, budget, Layout(style, scale))

    assert context.tokens <= budget
    assert context.tokens == sum(
        estimate_tokens(each, scale) for each in (context.system, context.user_prefix)
    )
    assert injected.strip(f"{context.system}\n{context.user_prefix}my own words") == "my own words"
    assert set(injected.markers(context.system + context.user_prefix)) == set(context.markers)
    assert len(context.markers) == (len(context.memory_ids) if style is Style.MARKED else 0)


def test_a_shrinking_budget_drops_lines_from_the_least_important_end():
    offered = [
        memory(1, Section.PINNED, "A pinned statement, " * 8, "pinned"),
        memory(2),
        memory(3, text="Hi."),
    ]
    ids = [line.memory_id for line in offered]

    kept = [fit(offered, budget, Layout()).memory_ids for budget in range(250)]

    assert [each for at, each in enumerate(kept) if each not in kept[:at]] == [[], ids[:1], ids[:2], ids]


def test_a_budget_too_small_for_anything_gives_no_frame_either():
    assert fit([memory(1)], 40, Layout()) == Context()


def test_one_huge_memory_does_not_shut_out_the_rest():
    huge, small = memory(1, Section.PINNED, "word " * 400, "pinned"), memory(2)
    assert fit([huge, small], 300, Layout()).memory_ids == [small.memory_id]


def test_markers_stay_unique_when_ids_start_alike():
    ids = ["abcd00000001", "abcd00000002", "123400000000"]
    offered = [Line(section=Section.FACT, text=each, queue="q", memory_id=each) for each in ids]

    context = fit(offered, 800, Layout(Style.MARKED))

    assert re.findall(r"^\[(MEM_\w+)\] ", context.system, re.MULTILINE) == list(context.markers)
    assert list(context.markers.values()) == ids
    assert "MEM_1234" in context.markers


def test_the_frame_is_chinese_for_chinese_memories_and_english_for_japanese_ones():
    def system(text):
        return fit([memory(1, text=text)], 800, Layout()).system

    assert "无需复述" in system("用户用 PostgreSQL 存订单。")
    assert "not recited" in system("ユーザーは東京に住んでいる。")


def test_markers_cited_together_are_all_found_and_stripped():
    reply = "Use tabs [MEM_1a2b, MEM_3c4d]. 用中文【MEM_5e6f】。"
    assert injected.markers(reply) == ["MEM_1a2b", "MEM_3c4d", "MEM_5e6f"]
    assert injected.strip(reply) == "Use tabs. 用中文。"
