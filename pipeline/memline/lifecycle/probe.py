"""The recall probe: asking for memories that are known to be there."""

from memline.lifecycle.job_run import JobRun
from memline.recall.hits import matching
from memline.recall.query import MAX_QUERY_CHARACTERS, Query
from memline.runtime.parts import Runtime
from memline.store.operations import measures
from memline.store.operations.measures import Known, Series
from memline.telemetry.metrics import PROBE_ASKED, PROBE_FOUND

_SAMPLE = 20
# Keywords alone would find a memory whose vector is wrong, and hide that.
_SAME_VECTOR = 0.9


def probe_recall(run: JobRun) -> None:
    """It records no use of a memory, and adds nothing to the latency of recall."""
    runtime = run.runtime
    with runtime.database.read() as connection:
        expiry = runtime.timeline.expiry(run.now)
        sample = measures.recallable_sample(connection, _SAMPLE, expiry, runtime.settings.min_confidence)
    for known in sample:
        run.keep_lease()
        run.counts.update(asked=1, found=int(_is_found(runtime, known, run)))
    result = {Series(PROBE_ASKED.name): run.counts["asked"], Series(PROBE_FOUND.name): run.counts["found"]}
    with runtime.database.write() as connection:
        measures.merge(connection, result, "replace")


def _is_found(runtime: Runtime, known: Known, run: JobRun) -> bool:
    query = Query(
        text=known.content[:MAX_QUERY_CHARACTERS],
        user=known.user,
        project=known.project,
        now=run.now,
        min_confidence=runtime.settings.min_confidence,
    )
    hits = matching(runtime, query, keywords_only=False)
    return any(hit.memory.id == known.id and hit.explanation["vector"] >= _SAME_VECTOR for hit in hits)
