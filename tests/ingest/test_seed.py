from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time

from incident_memory.model.runbook import Label

ALERT = "payments-api: 502 upstream timeout"


def everything(memory):
    return [memory.incidents.get(brief.id) for brief in memory.incidents.list(limit=500).incidents]


@pytest.mark.parametrize("moment", ["2031-03-01T00:00:30Z", "2031-12-31T23:59:00Z"])
def test_the_history_ends_at_the_moment_of_loading_with_one_open_page(memory, moment):
    with freeze_time(moment):
        memory.imports.load_seed()
        now = datetime.now(UTC)
        runbooks = memory.runbooks.list()
    incidents = everything(memory)

    assert [incident.id for incident in incidents] == [f"INC-{number}" for number in range(len(incidents), 0, -1)]
    assert [incident.id for incident in incidents if incident.status == "open"] == [incidents[0].id]
    assert now - incidents[0].started_at < timedelta(minutes=15)
    assert len({incident.service for incident in incidents}) == 8
    assert {runbook.label for runbook in runbooks} == set(Label)
    for incident in incidents:
        end = incident.resolved_at or now
        assert end <= now
        assert all(incident.started_at <= line.at <= end for line in incident.timeline + incident.chat + incident.logs)
        assert all(item.due <= now.date() for item in incident.action_items if item.due)


@pytest.mark.parametrize("given", [{}, {"service": "payments-api", "error_signature": "502 upstream timeout"}])
def test_the_502_alert_finds_a_complete_precedent_and_what_worked_there(memory, given):
    memory.imports.load_seed()

    answer = memory.search(ALERT, **given)

    best = answer.matches[0]
    assert answer.verdict == "seen_before"
    assert (best.fingerprint.service_match, best.fingerprint.error_signature_match) == (1.0, 1.0)
    assert best.incident.root_causes
    assert [use.outcome for use in best.runbooks_used] == ["failed", "worked"]
    assert answer.runbooks[0].title == "Free the payments-api connection pool"


def test_loading_again_changes_nothing(memory):
    memory.imports.load_seed()
    first = everything(memory), len(memory.runbooks.list())

    memory.imports.load_seed()

    assert (everything(memory), len(memory.runbooks.list())) == first
