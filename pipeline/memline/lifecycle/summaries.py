"""A summary for each crowded tag, rebuilt when its members have changed."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, islice

from memline.errors import PermanentError, TransientError
from memline.lifecycle.job_run import JobRun
from memline.store import users
from memline.store.memories import summaries
from memline.store.memories.summaries import Topic

# These bound the transaction that stores a summary, and the cost of the call that writes it.
MAX_MEMBERS = 1000
MAX_STATEMENTS = 200
MAX_CHARACTERS = 20_000


def summarise(run: JobRun) -> None:
    """An outage ends the job. A tag that the model cannot summarise fails it, after the others are done."""
    runtime = run.runtime
    run.counts.update(written=0, removed=0, unchanged=0)
    with runtime.database.read() as connection:
        concerned = summaries.users_concerned(connection, runtime.settings.summary_threshold)
    failures: list[Exception] = []
    for user in concerned:
        for topic, members in _outdated(run, user).items():
            try:
                run.counts[
                    "written" if run.dry_run or _rebuild(run, user, topic, members) else "put_off"
                ] += 1
            except (TransientError, PermanentError) as error:
                failures.append(error)
    if failures:
        raise TransientError(f"{len(failures):,} of the summaries could not be written: {failures[0]}")


def _outdated(run: JobRun, user: str) -> dict[Topic, list[str]]:
    """The topics whose summary is missing or has other members. Those no longer needed are removed."""
    runtime, settings = run.runtime, run.runtime.settings
    run.keep_lease()
    members: dict[Topic, list[str]] = defaultdict(list)
    with runtime.database.read() as connection:
        standing = summaries.standing(connection, user)
        for topic, memory_id in summaries.tagged(connection, user, settings.min_confidence):
            if memory_id not in run.retired:
                members[topic].append(memory_id)
    most = max(MAX_MEMBERS, settings.summary_threshold + 1)
    crowded = {topic: ids[:most] for topic, ids in members.items() if len(ids) > settings.summary_threshold}
    if crowded and not runtime.backend.remote:
        crowded = {}  # Without a language model, a summary is only some of its members strung together.
    for topic in standing.keys() - crowded.keys():
        if not run.dry_run:
            with runtime.database.write() as connection:
                users.lock(connection, user)
                summaries.remove(connection, user, topic)
        run.counts["removed"] += 1
    outdated = {topic: ids for topic, ids in crowded.items() if standing.get(topic) != set(ids)}
    run.counts["unchanged"] += len(crowded) - len(outdated)
    return outdated


def _rebuild(run: JobRun, user: str, topic: Topic, members: list[str]) -> bool:
    """False if the members changed under it. The next run tries again."""
    runtime, settings = run.runtime, run.runtime.settings
    run.keep_lease()
    with runtime.database.read() as connection:
        read = summaries.statements(connection, topic, members, settings.min_confidence)
    if len(read) <= settings.summary_threshold:
        return False
    statements = _leading(read[each] for each in members if each in read)
    text = runtime.backend.summariser.summarise(topic.tag, statements, settings.summary_words)
    with runtime.database.write() as connection:
        users.lock(connection, user)
        if summaries.statements(connection, topic, read, settings.min_confidence) != read:
            return False
        summaries.replace(connection, user, topic, text, read, runtime.clock())
    return True


def _leading(statements: Iterable[str]) -> list[str]:
    some = list(islice(statements, MAX_STATEMENTS))
    return some[: max(1, sum(total <= MAX_CHARACTERS for total in accumulate(map(len, some))))]
