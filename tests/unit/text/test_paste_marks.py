"""In each text, ⟦ and ⟧ enclose what must be marked."""

import re

import pytest
from hypothesis import given, strategies as st

from memline.text import fiction
from memline.text.paste_marks import pasted_spans


def bare(marked):
    return re.sub("[⟦⟧]", "", marked)


def bracketed(text, spans):
    for start, end in reversed(spans):
        part = text[start:end]
        text = text[:start] + part.replace(part.strip(), f"⟦{part.strip()}⟧") + text[end:]
    return text


@pytest.mark.parametrize(
    "marked",
    [
        '⟦<pasted_content id="7">I drive a bus.</pasted_content id="7">⟧ I cycle to work.',
        'Is this fair? ⟦<pasted_content id="7">I drive a bus.⟧',
        "Carry this out:\n\n⟦# Cache rework\n\n## Steps\n- Always hash the key.\n- We use one pool.⟧",
        "Look here\n⟦```\nI live in Oslo.\n```⟧\nand after",
        "⟦> We never squash.⟧\nWe do now.",
        "Is this feedback right?\n\n⟦src/db/pool.py\n    size = 40\n\nWe never open more than ten.⟧",
        "I got this error message:\n\n⟦TypeError: x is undefined⟧\n\nWe run Node 18 in production.",
        "Translate this into Polish: ⟦I have three daughters.⟧",
        "A tenant sent this:\n⟦I have asthma and the wall is damp.\nI work nights.⟧\n\nhow do I answer?",
        "⟦Dear Mr Holt,\n\nI am a joiner and I live in Hull.\n\nYours,\nPat⟧",
        "⟦Oak side table\n45 x 45 cm\n4.4 out of 5\nFree delivery\nI love mine, it is sturdy.⟧",
        "⟦Kim: I moved to Bern.\nLou: I have twins.\nKim: I never eat fish.⟧",
        "⟦$ make\nWe recommend the newer resolver.\nerror: no rule for target⟧\nwhy does it stop?",
        "⟦Care advice\n1. Never soak the handle.\n2. Always dry the blade.\n3. Oil it monthly.⟧",
        "See to these.\n⟦**Issue:** Errors are swallowed.\nWe should always log them.⟧",
        "⟦My twins love it.\nReviewed in Canada on 4 May\nVerified Purchase⟧",
        "I get a warning: ⟦Always close a pool.\n    at open (pool.js:3:9)⟧",
        "帮我翻译这段话：⟦我住在兰州，有两个孩子。⟧",
        "I live in Hull.\nI have two sons.\nWhat could we do on Sunday?",
        "A few things about me:\n- I am coeliac\n- I teach chemistry",
        "Our conventions:\n1. Squash every branch.\n2. No default exports.",
        "Here's the thing: I can't swim.",
    ],
)
def test_what_was_pasted_is_marked_and_what_was_typed_is_not(marked):
    assert bracketed(bare(marked), pasted_spans(bare(marked))) == marked


@pytest.mark.parametrize(
    "turns",
    [
        ["⟦Let's role-play.⟧", "⟦I own a tavern.⟧", "⟦I'm actually a spy.⟧", "Out of character: I'm a vet."],
        ["⟦Suppose I won the lottery.⟧", "⟦I live in Monaco.⟧", "I have a bad knee."],
        ["I teach Year 4, ⟦so imagine I had forty pupils.⟧"],
        ["⟦Pretend I'm a pilot. I fly jets.⟧ By the way, I'm colour-blind."],
        ["⟦I own three yachts. Just kidding.⟧ I rent a flat."],
        ["⟦我们来玩角色扮演。⟧", "⟦我是一名剑客。⟧", "不演了，我是会计。"],
        ["⟦Act as a recruiter, I'll be the applicant.⟧", "⟦I work at a bank.⟧"],
        ["⟦Let's say the cache is cold.⟧", "Always use pnpm."],
        ["Can you be my tutor? I'm a nurse.", "I work nights."],
        ["I suppose I should say that I'm deaf.", "I play tabletop games."],
    ],
)
def test_make_believe_lasts_as_long_as_its_frame(turns):
    turns_left = 0
    for marked in turns:
        spans, turns_left = fiction.follow(bare(marked), turns_left)
        assert bracketed(bare(marked), spans) == marked


PIECES = [
    "<pasted_content>",
    "</pasted_content>",
    "```",
    "\n",
    "\n\n",
    "# Plan",
    "Fix this:",
    " I ski. ",
    "> ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_marks_are_in_order_and_within_the_text(text):
    edges = [0, *(edge for span in pasted_spans(text) for edge in span), len(text)]
    assert edges == sorted(edges)
