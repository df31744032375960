"""The metrics that processes record as they work. A label takes only values that the code lists."""

from dataclasses import dataclass
from itertools import product

from memline.domain.work import Stage

STAGES = tuple(stage.value for stage in Stage)
QUEUES = ("ingest", *STAGES, "sweep", "maintain")

# 1.5 seconds and a share of 0.92 are bounds, because alerts turn on them.
SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 1.5, 2.5, 5, 10, 30, 90)
_SHARES = (0.1, 0.25, 0.5, 0.75, 0.85, 0.92, 1)


@dataclass(frozen=True, slots=True)
class Metric:
    """A histogram if it has `bounds`."""

    name: str
    help: str
    labels: tuple[tuple[str, tuple[str, ...]], ...] = ()
    bounds: tuple[float, ...] = ()

    def label_values(self) -> list[tuple[str, ...]]:
        """Every series is shown from the start, because Prometheus sees no rise in one that appears at 1."""
        return list(product(*(values for _, values in self.labels)))


_BY_STAGE = ("stage", STAGES)

STAGE_OUTCOMES = Metric(
    "memline_stage_outcomes_total",
    "Tries at a stage, by how they ended.",
    (_BY_STAGE, ("outcome", ("done", "retry", "failed", "paused", "lease_lost"))),
)
STAGE_SECONDS = Metric("memline_stage_seconds", "Time that a stage took for one row.", (_BY_STAGE,), SECONDS)
STAGE_MOVED = Metric(
    "memline_stage_last_progress_timestamp_seconds", "When a stage last dealt with a row.", (_BY_STAGE,)
)
RECALL_SECONDS = Metric("memline_recall_seconds", "Time that a search for memories took.", (), SECONDS)
CONTEXT_SECONDS = Metric("memline_context_seconds", "Time that building a context took.", (), SECONDS)
CONTEXTS_SKIPPED = Metric("memline_contexts_skipped_total", "Requests that had to go on without memory.")
TOKEN_SHARE = Metric("memline_token_share", "The share of its token budget that a context used.", (), _SHARES)
REPLY_SECONDS = Metric(
    "memline_reply_seconds", "The wait for the first words of a chat's reply.", (), SECONDS
)
PROBE_ASKED = Metric("memline_probe_asked", "Memories that the last recall probe asked for.")
PROBE_FOUND = Metric("memline_probe_found", "Memories that the last recall probe found.")

COUNTERS = (STAGE_OUTCOMES, CONTEXTS_SKIPPED)
GAUGES = (STAGE_MOVED, PROBE_ASKED, PROBE_FOUND)
HISTOGRAMS = (STAGE_SECONDS, RECALL_SECONDS, CONTEXT_SECONDS, TOKEN_SHARE, REPLY_SECONDS)
