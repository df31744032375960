"""The whole store's metrics in Prometheus's format. Every server gives the same answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import accumulate, product
from math import inf

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from memline.domain.memory import MemoryType, Status
from memline.domain.work import Priority, Stage
from memline.lifecycle.jobs import JOBS, PROBE
from memline.monitoring import health
from memline.monitoring.model_use import ModelTotals
from memline.runtime.parts import Runtime
from memline.store import Connection
from memline.store.memories import lists
from memline.store.operations import heartbeats, jobs, measures
from memline.store.operations.measures import ModelUse, Series
from memline.store.queue import pauses, progress
from memline.telemetry import metrics

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Exposition(Collector):
    """Keep one for the life of a server. Threads may share it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._model_totals = ModelTotals()

    def render(self) -> bytes:
        self._runtime.recorder.flush()
        return generate_latest(self)

    def collect(self) -> Iterable[Metric]:
        now = self._runtime.clock()
        with self._runtime.database.read() as connection:
            return [
                *self._ledger(connection, now),
                *self._memories(connection, now),
                *self._processes(connection, now),
                *self._jobs(connection),
                *_model_use(self._model_totals.read(connection, now)),
                *_recorded(measures.read(connection)),
            ]

    def _ledger(self, connection: Connection, now: datetime) -> Iterator[Metric]:
        backlog = progress.backlog(connection, now)
        paused = pauses.current(connection).keys() & backlog.keys()
        stalled = health.stalled(connection, self._runtime, backlog, paused)
        oldest = measures.oldest_pending(connection)
        ages = {each.name.lower(): max((now - oldest.get(each, now)).total_seconds(), 0) for each in Priority}
        yield _gauge("events", "Events in the ledger.", "state", progress.counts(connection))
        yield _gauge("oldest_event_age_seconds", "The age of the oldest pending event.", "priority", ages)
        for name, meaning, values in (
            ("backlog_rows", "Pending rows at a stage.", {s: each.rows for s, each in backlog.items()}),
            (
                "due_rows",
                "Pending rows that wait for a worker.",
                {s: each.due for s, each in backlog.items()},
            ),
            ("stage_paused", "1 while a stage's rows wait for a service.", dict.fromkeys(paused, 1)),
            ("stage_stalled", "1 while a stage has due rows and moves none.", dict.fromkeys(stalled, 1)),
        ):
            yield _gauge(name, meaning, "stage", {stage.value: values.get(stage, 0) for stage in Stage})

    def _memories(self, connection: Connection, now: datetime) -> Iterator[Metric]:
        counts = lists.counts(connection, None, self._runtime.timeline.expiry(now))
        family = GaugeMetricFamily("memline_memories", "Memories of all users.", labels=["status", "type"])
        for status, kind in product(Status, MemoryType):
            family.add_metric([status.value, kind.value], counts[status, kind])
        yield family

    def _processes(self, connection: Connection, now: datetime) -> Iterator[Metric]:
        """Embedded mode has neither, and a zero would set alerts off."""
        if self._runtime.settings.broker_url:
            running = heartbeats.running(connection, now)
            workers = {queue: sum(queue in each.queues for each in running) for queue in metrics.QUEUES}
            yield _gauge("workers", "Running workers that take a queue.", "queue", workers)
            yield GaugeMetricFamily("memline_beats", "Running beats.", sum(e.role == "beat" for e in running))

    def _jobs(self, connection: Connection) -> Iterator[Metric]:
        known, settings = jobs.states(connection), self._runtime.settings
        every = {job.name: job.every_hours(settings) * 3600 for job in (*JOBS, PROBE)}
        states = [known.get(name) or jobs.JobState(name) for name in every]
        successes = {each.name: each.last_success_at.timestamp() for each in states if each.last_success_at}
        failures = {each.name: each.failures for each in states}
        # Prometheus keeps the label `job` for itself.
        yield _gauge("job_last_success_timestamp_seconds", "When a job last succeeded.", "name", successes)
        yield _gauge("job_interval_seconds", "How often a job should run.", "name", every)
        yield _gauge("job_failures", "A job's failures since its last success.", "name", failures)


def _model_use(used: ModelUse) -> Iterable[Metric]:
    labels = ["model", "purpose"]
    calls = CounterMetricFamily("memline_model_calls", "Answers from Claude.", labels=labels)
    tokens = CounterMetricFamily("memline_model_tokens", "Tokens in those calls.", labels=[*labels, "kind"])
    cost = CounterMetricFamily("memline_model_cost_dollars", "What they cost, in US dollars.", labels=labels)
    seconds = HistogramMetricFamily("memline_model_seconds", "Time that a call took.", labels=labels)
    for named, sums in sorted(used.items()):
        within = [*(sums[str(bound)] for bound in metrics.SECONDS), sums["timed"]]
        calls.add_metric(named, sums["calls"])
        cost.add_metric(named, sums["cost"] / 1e6)
        seconds.add_metric(named, _buckets(metrics.SECONDS, within), sums["seconds"] / 1e6)
        for kind in ("input", "output", "cached"):
            tokens.add_metric([*named, kind], sums[kind])
    return calls, tokens, cost, seconds


def _recorded(stored: Mapping[Series, float]) -> Iterator[Metric]:
    def value(metric: metrics.Metric, labels: Sequence[str] = (), part: object = "") -> float:
        return stored.get(Series(metric.name, ",".join(labels), str(part)), 0)

    for metric in (*metrics.COUNTERS, *metrics.GAUGES):
        kind = CounterMetricFamily if metric in metrics.COUNTERS else GaugeMetricFamily
        family = kind(metric.name, metric.help, labels=[name for name, _ in metric.labels])
        for labels in metric.label_values():
            family.add_metric(labels, value(metric, labels))
        yield family
    for metric in metrics.HISTOGRAMS:
        histogram = HistogramMetricFamily(
            metric.name, metric.help, labels=[name for name, _ in metric.labels]
        )
        for labels in metric.label_values():
            within = accumulate(value(metric, labels, bound) for bound in (*metric.bounds, inf))
            histogram.add_metric(labels, _buckets(metric.bounds, within), value(metric, labels, "sum"))
        yield histogram
    if asked := value(metrics.PROBE_ASKED):
        accuracy = value(metrics.PROBE_FOUND) / asked
        yield GaugeMetricFamily("memline_recall_accuracy", "The share that the last probe found.", accuracy)


def _buckets(bounds: Sequence[float], within: Iterable[float]) -> list[tuple[str, float]]:
    return list(zip([*(str(float(bound)) for bound in bounds), "+Inf"], within, strict=True))


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"memline_{name}", meaning, labels=[label])
    for each, value in values.items():
        family.add_metric([each], value)
    return family
