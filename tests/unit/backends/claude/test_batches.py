import pytest

from memline.backends.claude.batches import Batches
from memline.backends.llm.failures import CutOffError, OversizedError
from memline.errors import PermanentError, TransientError, UnavailableError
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
    assert sum(map(batches.worst_cost, PASSAGES.values())) == pytest.approx(sum(meter.reserved) / 2)


@pytest.mark.parametrize(
    ("fault", "error", "charged"),
    [
        ("expired", TransientError, False),
        ("canceled", TransientError, False),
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

    outcomes = batches.poll(batches.submit(PASSAGES))

    bad = outcomes.pop("event-2")
    assert (type(bad.error), bad.extraction, bad.usage is not None) == (error, None, charged)
    assert [len(outcome.extraction.candidates) for outcome in outcomes.values()] == [1] * 4


def test_a_batch_that_is_gone_has_no_results(batches):
    assert batches.poll("msgbatch_old") == {}


@pytest.mark.parametrize("calls_before", [0, 1, 2])
@pytest.mark.parametrize(("fault", "error"), [(500, UnavailableError), ("not_json", TransientError)])
def test_a_failed_poll_loses_nothing(fake, batches, calls_before, fault, error):
    batch_id = batches.submit(PASSAGES)
    fake.fail_next(*[None] * calls_before, fault)
    with pytest.raises(error):
        batches.poll(batch_id)
    assert all(outcome.extraction for outcome in batches.poll(batch_id).values())
