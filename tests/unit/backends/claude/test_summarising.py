import pytest

from memline.errors import TransientError

DOCUMENT = ["Sales rose. Much detail.", "Costs fell. More detail.", "Hiring stops.", "The office moves."]


def test_a_summary_keeps_only_the_sentences_within_its_limit(fake, backend):
    fake.summarise = lambda topic, statements, max_words: f"On {topic}. {' '.join(statements)}"
    assert backend.summariser.summarise("pets", ["Has a cat.", "Has a dog."], 6) == "On pets. Has a cat."


@pytest.mark.parametrize("summary", ["", "one sentence that runs well past the limit"])
def test_an_empty_or_overlong_summary_is_tried_again(fake, backend, summary):
    fake.summarise = lambda *_: summary
    with pytest.raises(TransientError):
        backend.summariser.summarise("pets", ["Has a cat."], 4)


def test_statements_that_do_not_fit_lose_the_least_important(fake, backend):
    fake.fail_next("too_long")
    assert backend.summariser.summarise("pets", ["Has a cat.", "Has a dog."], 20) == "Has a cat."


def test_conclusions_cite_their_passages_and_respect_the_limit(fake, backend):
    fake.conclude = lambda passages, limit: [("Profit rose.", [1, 0, 1]), ("Hiring stops.", [2])]
    assert backend.summariser.conclude(DOCUMENT, 1) == [("Profit rose.", [0, 1])]


def test_a_split_document_keeps_its_passage_numbers(fake, backend):
    fake.fail_next("too_long")
    expected = [("Sales rose.", [0]), ("Costs fell.", [1]), ("Hiring stops.", [2])]
    assert backend.summariser.conclude(DOCUMENT, 3) == expected


@pytest.mark.parametrize("found", [[], [("Made up.", [])], [("Made up.", [4])], [("Made up.", [-1])]])
def test_a_conclusion_needs_a_passage_that_exists(fake, backend, found):
    fake.conclude = lambda passages, limit: found
    with pytest.raises(TransientError):
        backend.summariser.conclude(DOCUMENT, 3)
