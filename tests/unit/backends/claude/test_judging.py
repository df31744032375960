import json

import pytest

from memline.domain.verdicts import Relation
from memline.errors import TransientError
from tests.support.fake_claude import RawAnswer
from tests.support.fake_claude_inputs import pair


def answer(*numbered):
    return RawAnswer(
        json.dumps({"verdicts": [{"pair": n, "reason": "r", "verdict": v} for n, v in numbered]})
    )


def test_all_pairs_go_in_one_call_with_each_statement_once(fake, backend):
    names = ["repeats", "later_refines", "earlier_refines", "replaces", "coexists", "unsure"]
    fake.judge = lambda earlier, later: earlier

    verdicts = backend.judge.judge([pair(name, "Works at Halden") for name in names])

    assert [(verdict.relation, verdict.specific, verdict.unsure) for verdict in verdicts] == [
        (Relation.REPEATS, "later", False),
        (Relation.REFINES, "later", False),
        (Relation.REFINES, "earlier", False),
        (Relation.REPLACES, "later", False),
        (Relation.COEXISTS, "later", False),
        (Relation.COEXISTS, "later", True),
    ]
    assert verdicts[3].reason == "Scripted as replaces."
    [request] = fake.requests
    assert json.dumps(request).count("Works at Halden") == 1
    verdict = request["output_config"]["format"]["schema"]["properties"]["verdicts"]["items"]
    assert list(verdict["properties"]) == ["pair", "reason", "verdict"]


def test_no_pairs_cost_no_call(fake, backend):
    assert backend.judge.judge([]) == []
    assert fake.requests == []


def test_verdicts_are_matched_by_number_not_by_order(fake, backend):
    fake.fail_next(answer((2, "replaces"), (1, "repeats")))
    verdicts = backend.judge.judge([pair("a", "b"), pair("c", "d")])
    assert [verdict.relation for verdict in verdicts] == ["repeats", "replaces"]


@pytest.mark.parametrize("numbers", [[], [1], [1, 1], [0, 1], [1, 2, 2], [1, 2, 3]])
def test_anything_but_one_verdict_for_each_pair_is_tried_again(fake, backend, numbers):
    fake.fail_next(answer(*((number, "replaces") for number in numbers)))
    with pytest.raises(TransientError, match="exactly one verdict"):
        backend.judge.judge([pair("a", "b"), pair("c", "d")])


def test_an_unknown_verdict_is_tried_again(fake, backend):
    fake.judge = lambda earlier, later: "contradicts"
    with pytest.raises(TransientError):
        backend.judge.judge([pair("a", "b")])


def test_pairs_that_do_not_fit_are_split_and_keep_their_order(fake, backend):
    fake.fault = lambda body: "max_tokens" if len(fake.pairs(body)) > 2 else None
    fake.judge = lambda earlier, later: earlier
    relations = ["replaces", "repeats", "coexists", "coexists", "repeats"]

    verdicts = backend.judge.judge([pair(relation, str(i)) for i, relation in enumerate(relations)])

    assert [verdict.relation for verdict in verdicts] == relations


def test_the_judge_can_have_its_own_model(fake, build, meter):
    build(claude_judge_model="claude-sonnet-5-6").judge.judge([pair("a", "b")])
    assert fake.requests[0]["model"] == meter.settled[0].model == "claude-sonnet-5-6"
