"""promtool tests what the rules do, in alerts.yml. These tie them to the service and to the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
RULES = (ROOT / "deploy/alerts.yml").read_text()


def test_every_metric_in_a_rule_is_exported(served):
    served.get("/picks")
    exported = set(re.findall(r"^fundpick_\w+", served.get("/metrics").text, re.MULTILINE))
    used = set(re.findall(r"fundpick_\w+", RULES))
    assert used and used <= exported


def test_every_alert_has_a_case_and_a_runbook_entry():
    alerts = re.findall(r"alert: (\w+)", RULES)
    assert re.findall(r"operations\.md#(\w+)", RULES) == [alert.lower() for alert in alerts]
    assert re.findall(r"### (Fundpick\w+)", (ROOT / "docs/operations.md").read_text()) == alerts
    assert set(re.findall(r'alertname="(\w+)"', (ROOT / "tests/deploy/alerts.yml").read_text())) == set(alerts)
