import pytest

from memline.backends.local.summariser import LocalSummariser
from memline.text.words import word_count

STATEMENTS = [
    "The main database is PostgreSQL 16.",
    "Our main database is PostgreSQL 16.",
    "Migrations run with Alembic",
    "Backups are taken every night.",
]


@pytest.fixture
def summariser(loaded_embedder):
    return LocalSummariser(loaded_embedder)


def test_a_summary_says_each_thing_once(summariser):
    summary = summariser.summarise("database", STATEMENTS, 100)
    assert summary.count("PostgreSQL") == 1
    assert summary.endswith("Migrations run with Alembic. Backups are taken every night.")


@pytest.mark.parametrize(
    "statements", [STATEMENTS, ["主库是 PostgreSQL，每天晚上都会做一次备份", "迁移用 Alembic。"]]
)
@pytest.mark.parametrize("limit", [1, 3, 7, 12])
def test_a_summary_keeps_within_its_limit(summariser, statements, limit):
    assert 0 < word_count(summariser.summarise("database", statements, limit)) <= limit


def test_nothing_gives_nothing(summariser):
    assert summariser.summarise("database", [" "], 50) == ""
    assert summariser.conclude([], 3) == []
    assert summariser.conclude(["```\nx = 1\n```"], 3) == []


def test_a_conclusion_points_to_the_passages_behind_it(summariser):
    passages = [
        "The meeting room was booked for ten o'clock. Which queue should we pick?",
        "In our load test the Redis queue handled twice as many jobs as RabbitMQ.",
        "Lunch was served on the terrace afterwards.",
        "We therefore recommend the Redis queue, which handled the load better.",
    ]
    assert summariser.conclude(passages, 1) == [(passages[3], [1, 3])]
    conclusions = [text for text, _ in summariser.conclude(passages, 3)]
    assert len(conclusions) == 3
    assert conclusions == sorted(conclusions, key=" ".join(passages).index)
