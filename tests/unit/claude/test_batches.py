import json

import pytest

from memline.backends.claude import batches as module
from memline.backends.claude.batches import Batches
from memline.backends.claude.failures import CutOffError, OversizedError
from memline.errors import InvalidInputError, LimitError, PermanentError, TransientError, UnavailableError
from tests.support.fake_claude_inputs import said

PASSAGES = {f"event-{number}": said(f"My cat number {number} is grey.") for number in range(5)}


@pytest.fixture
def batches(fake, settings):
    return Batches(settings)


def test_a_batch_gives_the_live_answers_at_half_price_once_it_ends(fake, batches, backend, meter):
    fake.hold_batches = True
    batch_id = batches.submit(PASSAGES)
    assert batches.poll(batch_id) is None

    fake.hold_batches = False
    outcomes = batches.poll(batch_id)

    live = backend.extractor.extract(list(PASSAGES.values()))
    assert [outcomes[name].extraction for name in PASSAGES] == live
    assert outcomes["event-0"].usage.cost == pytest.approx(meter.settled[0].cost / 2)
    assert batches.worst_cost(PASSAGES.values()) == pytest.approx(sum(meter.reserved) / 2)


@pytest.mark.parametrize(
    ("fault", "error", "charged"),
    [
        ("expired", TransientError, False),
        ("canceled", TransientError, False),
        ("missing", TransientError, False),
        (529, UnavailableError, False),
        (404, UnavailableError, False),
        (400, PermanentError, False),
        ("too_long", OversizedError, False),
        ("max_tokens", CutOffError, True),
        ("refusal", PermanentError, True),
        ("garbage", TransientError, True),
    ],
)
def test_one_bad_result_is_an_error_and_spares_the_others(fake, batches, fault, error, charged):
    fake.fault = lambda body: fault if "number 2" in fake.turns(body)[0].text else None

    outcomes = batches.poll(batches.submit(PASSAGES), PASSAGES)

    bad = outcomes.pop("event-2")
    assert (type(bad.error), bad.extraction, bad.usage is not None) == (error, None, charged)
    assert [len(outcome.extraction.candidates) for outcome in outcomes.values()] == [1] * 4


def test_a_batch_that_is_gone_has_every_result_missing(batches):
    outcomes = batches.poll("msgbatch_old", PASSAGES)
    assert {name: type(outcome.error) for name, outcome in outcomes.items()} == dict.fromkeys(
        PASSAGES, TransientError
    )


@pytest.mark.parametrize("calls_before", [0, 1, 2])
@pytest.mark.parametrize(("fault", "error"), [(500, UnavailableError), ("not_json", TransientError)])
def test_a_failed_poll_loses_nothing(fake, batches, calls_before, fault, error):
    batch_id = batches.submit(PASSAGES)
    fake.fail_next(*[None] * calls_before, fault)
    with pytest.raises(error):
        batches.poll(batch_id, PASSAGES)
    assert all(outcome.extraction for outcome in batches.poll(batch_id, PASSAGES).values())


@pytest.mark.parametrize("passages", [{}, {"a:b": said("Hi")}, {"a" * 65: said("Hi")}, {"a\n": said("Hi")}])
def test_a_batch_that_the_api_would_reject_is_not_sent(fake, batches, passages):
    with pytest.raises(InvalidInputError):
        batches.submit(passages)
    assert fake.requests == []


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 2), ("MAX_BYTES", 9000)])
def test_too_much_for_one_batch_is_refused_and_fits_in_groups(fake, batches, monkeypatch, limit, value):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(LimitError):
        batches.submit(PASSAGES)

    for group in batches.groups(PASSAGES):
        batches.submit(group)

    assert [len(body["requests"]) for body in fake.requests] == [2, 2, 1]
    assert all(len(json.dumps(body)) < 9000 for body in fake.requests)
