"""A memory's standing follows from sayings and links alone."""

from datetime import UTC, datetime, timedelta

import pytest

from memline.domain.memory import MemoryType, Origin
from memline.domain.records import LinkKind, MemoryLink, Record, Saying, Wording
from memline.domain.timeline import Timeline
from memline.text.end_dates import lasts_until

WEEK = timedelta(days=7)
TIMELINE = Timeline(min_confidence=0.6, temporary_life=WEEK)
REPLACES, REFINES, RETRACTS = LinkKind.REPLACES, LinkKind.REFINES, LinkKind.RETRACTS
WEAK = [
    {"type": MemoryType.TEMPORARY},
    {"confidence": 0.6},
    {"origin": Origin.MODEL},
    {"origin": Origin.ASSISTANT},
]


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)


def said(name, *days, **how):
    return also_said(Record(id=name, project=None, stored_at=day(0)), name, *days, **how)


def also_said(record, words, *days, **how):
    how = {"origin": Origin.CONVERSATION, "type": MemoryType.FACT, "confidence": 0.9} | how
    record.wordings[words] = Wording(id=words, digest=words, content=words, tags=[])
    for number in days:
        key = f"{words}{number}"
        record.sayings[key] = Saying(id=key, wording_id=words, said_at=day(number), quote=words, **how)
    return record


def standing(record, *links, on=5):
    """Each link is two records and a kind. In a refinement the second says more."""

    def links_of(each):
        return [
            (MemoryLink(one.id, other.id, kind, None, other.id if kind is REFINES else None), end)
            for one, other, kind in links
            for start, end in ((one, other), (other, one))
            if start is each
        ]

    return tuple(TIMELINE.standing(record, links_of, day(on)))


ACTIVE = ("active", None, None)


def test_a_memory_is_replaced_when_a_rival_is_first_said_after_its_last_saying():
    old, new, newer = said("old", 1, 3), said("new", 2, 4, 6), said("newer", 5)

    assert standing(old, (old, new, REPLACES), (old, newer, REPLACES)) == ("superseded", "new", day(4))
    assert standing(new, (old, new, REPLACES)) == ACTIVE


def test_a_rival_in_another_scope_replaces_nothing():
    old, new = said("old", 1), said("new", 2)
    new.project = "shop"

    assert standing(old, (old, new, REPLACES)) == ACTIVE


@pytest.mark.parametrize("how", WEAK)
@pytest.mark.parametrize("kind", [REPLACES, REFINES])
def test_a_weak_remark_or_a_models_neither_replaces_nor_speaks_for_what_the_user_said(how, kind):
    own, weak = said("own", 1), said("weak", 2, **how)

    assert standing(own, (own, weak, kind)) == ACTIVE


@pytest.mark.parametrize("how", WEAK)
def test_a_weak_repeat_or_a_models_revives_nothing(how):
    old, new = also_said(said("old", 1), "again", 3, **how), said("new", 2)

    assert standing(old, (old, new, REPLACES)) == ("superseded", "new", day(2))


@pytest.mark.parametrize("origin", [Origin.ASSISTANT, Origin.CONVERSATION])
def test_a_finding_gives_way_to_a_later_finding_or_to_the_user(origin):
    finding, later = said("finding", 1, origin=Origin.ASSISTANT), said("later", 2, origin=origin)

    assert standing(finding, (finding, later, REPLACES))[0] == "superseded"


def test_the_users_words_are_shown_however_late_and_sure_a_models_are():
    record = also_said(said("mine", 1), "its", 2, origin=Origin.MODEL, type=MemoryType.DECISION, confidence=1)

    assert (record.wording.content, record.type, record.confidence) == ("mine", "fact", 0.9)


def test_a_general_claim_is_shown_through_its_most_specific_refinement_and_outlives_it():
    broad, narrow, narrowest, end = said("broad", 1), said("narrow", 2), said("narrowest", 3), said("end", 4)
    chain = [(broad, narrow, REFINES), (narrow, narrowest, REFINES)]

    assert standing(broad, *chain) == ("refined", "narrowest", None)
    assert standing(broad, *chain, (narrowest, end, REPLACES)) == ("refined", "narrow", None)
    assert standing(broad, *chain, (narrowest, end, REPLACES), (narrow, end, REPLACES)) == ACTIVE


def test_saying_the_specific_says_the_general_but_not_the_other_way_round():
    rival = said("rival", 2)
    early, late = said("early", 1), said("late", 3)

    assert standing(early, (late, early, REFINES), (early, rival, REPLACES))[0] == "superseded"
    assert standing(early, (early, late, REFINES), (early, rival, REPLACES))[0] == "refined"


def test_refinements_that_go_round_in_a_circle_hide_nothing():
    a, b, c = said("a", 1), said("b", 2), said("c", 3)
    circle = [(a, b, REFINES), (b, c, REFINES), (c, a, REFINES)]

    assert [standing(each, *circle) for each in (a, b, c)] == [ACTIVE] * 3


def test_a_request_retracts_what_was_said_before_it_and_whatever_refines_that():
    request = said("request", 3, origin=Origin.RETRACTION)
    general, specific, renewed = said("general", 1), said("specific", 2), said("renewed", 1, 4)

    assert standing(specific, (general, specific, REFINES), (general, request, RETRACTS)) == (
        "retracted",
        None,
        day(3),
    )
    assert standing(general, (general, specific, REFINES), (specific, request, RETRACTS)) == ACTIVE
    assert standing(renewed, (renewed, request, RETRACTS)) == ACTIVE
    assert standing(request)[0] == "request"


def test_a_forgotten_rival_still_counts_until_the_memory_is_said_again():
    record = said("old", 1)
    record.overruled = [day(2)]

    assert standing(record) == ("superseded", None, day(2))
    assert standing(also_said(record, "again", 3)) == ACTIVE


@pytest.mark.parametrize(("named", "last_day"), [(None, 7), (day(20), 19), (day(3), 2)])
def test_a_temporary_memory_lasts_until_its_date_or_else_for_a_week(named, last_day):
    record = said("passing", 1, type=MemoryType.TEMPORARY, lasts_until=named)

    assert [standing(record, on=on)[0] for on in (last_day, last_day + 1)] == ["active", "expired"]


@pytest.mark.parametrize(
    ("text", "last_day"),
    [
        ("The in-laws arrive on 3 January.", "2026-01-03"),
        ("We close the office over New Year.", "2026-01-01"),
        ("The exam is next month (January 2026).", "2026-01-31"),
        ("I'm on call next week (December 2025).", "2025-12-21"),
        ("I'm in Lisbon for the next three weeks.", "2025-12-31"),
        ("I'm off sick until Friday.", "2025-12-12"),
        ("我月底搬家。", "2025-12-31"),
        ("我1月15号考试。", "2026-01-15"),
        ("I start the course tomorrow (11 December 2025).", None),
        ("My back has hurt since 2 March.", None),
        ("Money is tight this year.", None),
        ("The build is red.", None),
    ],
)
def test_the_date_that_a_remark_looks_ahead_to_is_found(text, last_day):
    end = lasts_until(text, datetime(2025, 12, 10, 9, tzinfo=UTC), WEEK)

    assert (end and (end - timedelta(days=1)).date().isoformat()) == last_day
