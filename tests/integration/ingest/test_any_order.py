"""With a judge that is always right, every order of arrival gives what is true, now and at any date.

TESTS_ORDER_EXAMPLES sets how many histories are tried beside the fixed ones.
"""

import itertools
import os
import random
import re

import pytest

from tests.support.chats import chat, contents, ingest
from tests.support.servers import sqlite_only

POSTGRES, V14, V16 = "We use PostgreSQL", "We use PostgreSQL 14", "We use PostgreSQL 16"
ORACLE, ALLERGY = "We use Oracle", "I have a peanut allergy"
PEN, NO_PEN = "I carry an EpiPen for my peanut allergy", "I no longer carry an EpiPen"
TOWNS = [f"I live in {town}" for town in ("Hull", "Bath", "Ely")]
GENERAL_OF = {V14: POSTGRES, V16: POSTGRES, PEN: ALLERGY}
RIVALS = {
    frozenset(pair)
    for group in ([V14, V16, ORACLE], [POSTGRES, ORACLE], [PEN, NO_PEN], TOWNS)
    for pair in itertools.combinations(group, 2)
}
TOPICS = [[POSTGRES, V14, V16, ORACLE], [ALLERGY, PEN, NO_PEN], TOWNS]
FORGET = "Please forget that "


def extract(turns):
    claims = [each for turn in turns for each in re.split(r" and |\.", turn.text) if each.strip()]
    return [{"content": claim} for claim in claims]


def judge(*pair):
    if pair[0] == pair[1]:
        return "repeats"
    if GENERAL_OF.get(pair[0]) == pair[1] or GENERAL_OF.get(pair[1]) == pair[0]:
        return "refines"
    return "replaces" if frozenset(pair) in RIVALS else "coexists"


def truth(history):
    """The claims that hold after it, and those that stand retracted. It shares no code with memline."""
    said, holding, retracted = set(), set(), set()
    for message in history:
        if message.startswith(FORGET):
            meant = {each for each in said if message.removeprefix(FORGET) in (each, GENERAL_OF.get(each))}
            holding, retracted = holding - meant, retracted | meant
            continue
        for claim in message.split(" and "):
            said.add(claim)
            implied = {claim, GENERAL_OF.get(claim, claim)}
            holding = {each for each in holding if frozenset((each, claim)) not in RIVALS} | implied
            retracted -= implied
    return holding & said, retracted


def shown(history, months):
    holding = truth(history[:months])[0] - truth(history)[1]
    return holding - {GENERAL_OF.get(each) for each in holding}


def made_up(seed):
    chance = random.Random(seed)
    main, side = chance.sample(TOPICS, 2)
    history = []
    for _ in range(5):
        claim = chance.choice(main)
        history += chance.choices([claim, f"{chance.choice(side)} and {claim}", FORGET + claim], [3, 2, 1])
    return history


HISTORIES = [
    [V14, V16, POSTGRES],
    [ALLERGY, PEN, NO_PEN],
    [f"{ALLERGY} and {TOWNS[0]}", TOWNS[1], FORGET + TOWNS[1]],
    *map(made_up, range(int(os.environ.get("TESTS_ORDER_EXAMPLES", "3")))),
]


@sqlite_only
def test_every_order_gives_what_is_true_now_and_at_any_date(memline, claude):
    claude.extract, claude.judge = extract, judge
    users = map(str, itertools.count())
    for history in HISTORIES:
        orders = list(itertools.permutations(enumerate(history, 1)))
        states = []
        for order in (
            orders if len(orders) <= 6 else [orders[0], orders[-1], *random.Random(0).sample(orders, 2)]
        ):
            user = next(users)
            events = [
                chat(f"{text}.", id=f"c{month}", at=f"2026-0{month}-01", user=user) for month, text in order
            ]
            # One order arrives all at once.
            for group in [events] if len(states) == 2 else [[event] for event in events]:
                ingest(memline, *group)

            assert set(contents(memline.memories(user=user))) == shown(history, len(history)), order
            for month in range(1, len(history) + 1):
                assert recalled(memline, user, f"2026-0{month}-15") == shown(history, month), (month, order)
            listed = memline.memories(user=user, status=None)
            states.append({m.content: (m.status, m.superseded_at, m.sources) for m in listed})
        assert all(state == states[0] for state in states), history


def recalled(memline, user, as_of):
    options = {"user": user, "as_of": as_of, "touch": False, "keywords_only": True}
    words = ("PostgreSQL", "Oracle", "peanut", "EpiPen", "live")
    return {text for word in words for text in contents(memline.recall(word, **options))}


@sqlite_only
@pytest.mark.parametrize("seed", [1, 2])
def test_two_old_values_are_never_both_current_in_their_day(memline, claude, seed):
    claude.judge = lambda *pair: "replaces"
    places = [
        "a barge",
        "Leith",
        "the old mill",
        "Oslo",
        "my aunt's attic",
        "Porto",
        "a hostel",
        "Kyiv",
        "digs",
    ]
    said = [(f"Home is {place}", f"2025-0{month}") for month, place in enumerate(places, 1)]

    for text, month in random.Random(seed).sample(said, len(said)):
        memline.remember(text, at=f"{month}-01")

    for text, month in said:
        assert contents(memline.recall("home", as_of=f"{month}-15", keywords_only=True)) == [text]
