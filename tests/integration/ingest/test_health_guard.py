from tests.support.servers import sqlite_only


@sqlite_only
def test_no_judge_can_retire_a_health_fact_with_a_statement_about_something_else(memline, claude):
    claude.judge = lambda earlier, later: "replaces"
    allergy = memline.remember("I'm allergic to eggs.", at="2026-01-01")
    memline.remember("I eat eggs and meat again.", at="2026-02-01")

    assert claude.requests_for("judge")
    assert allergy.id in [each.id for each in memline.memories()]
