"""The alert rules and the dashboard fit the metrics that memline really exposes."""

import json
import re
import subprocess

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from memline.monitoring import prometheus
from tests.support.chats import chat, ingest
from tests.support.inside import runtime_of
from tests.support.servers import ROOT, program

PROMETHEUS = ROOT / "ops/prometheus"
[GROUP] = yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"]
PANELS = json.loads((ROOT / "ops/grafana/dashboards/memline.json").read_text())["panels"]
QUERIES = [each["expr"].replace("$__rate_interval", "5m") for panel in PANELS for each in panel["targets"]]


def promtool(*arguments, stdin=None):
    done = subprocess.run([program("promtool"), *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def exposed(claude, redis, open_memline):
    worker = open_memline(broker_url=None, record_metrics=True)
    ingest(worker, chat("I keep three beehives."))
    worker.maintain_due()
    return prometheus.Exposition(runtime_of(open_memline())).render().decode()


def test_every_metric_and_label_in_a_rule_or_panel_is_exposed(exposed):
    samples = [sample for family in text_string_to_metric_families(exposed) for sample in family.samples]
    queries = " ".join([*QUERIES, *(rule["expr"] for rule in GROUP["rules"])])

    named = re.findall(r'(memline_\w+)(?:\{(\w+)!?="(\w+)"\})?', queries)

    assert len(named) == queries.count("memline_") > 30
    for name, label, value in named:
        assert any(each.name == name and each.labels.get(label, "") == value for each in samples), name


def test_the_metrics_are_well_formed_and_each_is_documented(exposed):
    promtool("check", "metrics", stdin=exposed)
    page = (ROOT / "docs/how-to/monitoring.md").read_text()

    names = [*re.findall(r"# TYPE memline_(\w+)", exposed), *(rule["alert"] for rule in GROUP["rules"])]

    assert [name for name in names if f"`{name}`" not in page] == []


def test_each_alert_fires_when_it_should_and_not_before():
    cases = yaml.safe_load((PROMETHEUS / "alerts_test.yml").read_text())["tests"]
    tried = {(each["alertname"], bool(each["exp_alerts"])) for c in cases for each in c["alert_rule_test"]}

    assert tried == {(rule["alert"], fires) for rule in GROUP["rules"] for fires in (True, False)}
    promtool("test", "rules", PROMETHEUS / "alerts_test.yml")


def test_prometheus_accepts_its_configuration_and_the_dashboards_queries(tmp_path):
    rules = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(QUERIES)]
    (tmp_path / "panels.yml").write_text(yaml.dump({"groups": [{"name": "panels", "rules": rules}]}))

    promtool("check", "rules", tmp_path / "panels.yml")
    promtool("check", "config", "--syntax-only", PROMETHEUS / "prometheus.yml")
