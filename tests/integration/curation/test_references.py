import pytest

from memline import Context, InvalidInputError, NotFoundError
from memline.curation import entities, references
from tests.support.chats import everything_stored

GLOSSARY = {
    "Kestrel": "The billing service, which sends invoices on the first of each month.",
    "Heron": "The warehouse app that pickers use on handheld scanners.",
    "Plover": "The mobile shop.",
    "Avocet": "The search cluster.",
    "IT": "The team that looks after laptops.",
    "海燕": "负责夜间对账的批处理任务。",
}
REPORT = """\
# Queues

This report compares three message queues for the order pipeline. Each ran for two weeks.

## Failures

Redis streams lost 312 orders when we killed the broker. The gap between disk writes caused it.

## Cost

Kafka would cost five times as much as RabbitMQ. It needs three nodes in each region.
"""
SECRET = "postgres://app:s3cr3tPassw0rd@db.example/app"


def items(text):
    return [line[2:].partition(":")[0] for line in text.split("\n") if line.startswith("- ")]


def test_at_most_three_matching_entities_start_the_users_message(memline):
    memline.add_entities(GLOSSARY)

    def matched(question, **options):
        return items(memline.context(question, **options).user_prefix)

    assert matched("Which system sends the bills?")[0] == "Kestrel"
    assert len(matched("Do Kestrel, Heron, Plover and Avocet share a login?")) == 3
    assert matched("Is it kestrel's fault?", keywords_only=True) == ["Kestrel"]
    assert matched("Ask IT", keywords_only=True) == ["IT"]
    assert "海燕：" in memline.context("海燕几点跑？").user_prefix
    assert memline.context("Write a poem about rain") == Context()
    assert matched("Kestrel", exclude=memline.context("Kestrel").other_ids) == []
    assert memline.memories() == memline.recall("Kestrel") == []


def test_only_the_entities_that_changed_are_replaced(memline):
    assert memline.add_entities(GLOSSARY) == 6
    assert memline.add_entities(GLOSSARY | {"heron": "Retired."}) == 1


def test_entities_belong_to_a_user_and_a_project(memline):
    memline.add_entities(GLOSSARY)
    memline.add_entities({"Kestrel": f"The shop's own, at {SECRET}"}, project="shop")

    assert items(in_shop := memline.context("Kestrel", project="shop").user_prefix) == ["Kestrel"]
    assert "shop's own" in in_shop
    assert "shop's own" not in memline.context("Kestrel", project="blog").user_prefix
    assert memline.context("Kestrel", user="other") == Context()
    assert "s3cr3t" not in everything_stored(memline)


def test_entities_are_removed_all_or_none_and_a_projects_own_stay(memline):
    memline.add_entities(GLOSSARY)
    memline.add_entities({"Kestrel": "The shop's own."}, project="shop")

    with pytest.raises(NotFoundError, match="1 of 2"):
        memline.remove_entities(["Heron", "Dodo"])
    assert memline.remove_entities(["HERON", "kestrel"]) == 2
    assert [(each.name, each.project) for each in memline.entities() if each.name.isascii()] == [
        ("Avocet", None),
        ("IT", None),
        ("Kestrel", "shop"),
        ("Plover", None),
    ]


def test_entities_past_the_limit_change_nothing(keyless, monkeypatch):
    for module in (entities, references):
        monkeypatch.setattr(module, "MAX_ENTITIES", 6)
    keyless.add_entities(GLOSSARY)
    with pytest.raises(InvalidInputError, match="limited to 6"):
        keyless.add_entities({"Dodo": "Gone.", "IT": "Changed."})
    assert {each.name: each.description for each in keyless.entities()} == GLOSSARY


def test_a_document_gives_its_summary_then_conclusions_then_passages_as_the_budget_allows(memline):
    memline.add_document("Queue review", REPORT)

    def stages(question, **options):
        return tuple(items(memline.context(question, **options).system))

    assert {stages("Tell me about conclusion 3", budget=budget) for budget in range(0, 400, 15)} == {
        (),
        ("Summary",),
        ("Summary", "Conclusion 3"),
        ("Summary", "Conclusion 3", "Passage 3"),
    }
    assert stages("How much does Kafka cost?") == ("Summary", "Conclusion 3", "Passage 3")
    assert stages(None, document="queue review")[:4] == ("Summary", *(f"Conclusion {n}" for n in (1, 2, 3)))
    assert stages("Write a poem about rain") == stages("conclusion 3", user="other") == ()
    with pytest.raises(NotFoundError):
        memline.context(document="Queue review", user="other")


def test_a_document_is_redacted_digested_once_replaced_by_name_and_removed_whole(memline, claude):
    text = f"{REPORT}\nThe test database was {SECRET} throughout."
    first = memline.add_document("Queue review", text, project="shop")
    calls = len(claude.requests)

    assert memline.add_document("Queue review", text, project="shop") == first
    assert len(claude.requests) == calls
    assert "s3cr3t" not in str(claude.requests) + everything_stored(memline)
    assert memline.documents(project="blog") == []

    second = memline.add_document("queue REVIEW", REPORT.replace("312", "17"), project="shop")
    assert memline.documents() == [second]
    memline.remove_document("Queue review", project="shop")
    assert "Kafka" not in everything_stored(memline)


def test_without_a_key_a_digest_holds_only_the_documents_own_sentences(keyless):
    document = keyless.add_document("Queue review", REPORT)

    assert document.summary.startswith("This report compares three message queues")
    assert [each.number for each in document.conclusions] == [1, 2, 3, 4, 5]
    for each in document.conclusions:
        assert each.text in REPORT
        assert any(each.text in document.passages[number] for number in each.passages)


@pytest.mark.parametrize(
    ("text", "message"),
    [(" \n", "no text"), ("```\nx = 1\n```", "no sentences"), ("a" * 2**21, "1 MiB")],
    ids=len,
)
def test_a_document_that_cannot_be_digested_is_refused(keyless, text, message):
    with pytest.raises(InvalidInputError, match=message):
        keyless.add_document("Notes", text)
    assert keyless.documents() == []


def test_forgetting_a_user_erases_their_entities_and_documents(keyless):
    keyless.add_entities(GLOSSARY)
    keyless.add_document("Queue review", REPORT, project="shop")

    keyless.forget_user()

    assert not any(word in everything_stored(keyless) for word in ("Kestrel", "Kafka"))
