from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from incident_memory.errors import ConflictError, InvalidInputError, NotFoundError

START = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture
def runbook(memory):
    return memory.runbooks.add("Restart the pool", "Restart it.").id


@pytest.fixture
def incident(memory):
    return memory.incidents.add("Pool exhausted", severity="SEV1", started_at=START - timedelta(days=300)).id


def test_a_rating_decays_while_the_runbook_lies_unused(memory, runbook, incident):
    with freeze_time(START) as clock:
        earned = memory.runbooks.record_outcome(runbook, incident, "worked").delta
        clock.tick(timedelta(days=120))
        assert memory.runbooks.get(runbook).rating == pytest.approx(1200 + earned / 2)
        assert memory.runbooks.record_outcome(runbook, incident, "failed").previous_rating == 1200 + earned / 2


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.integers(0, 300), st.sampled_from(["worked", "partial", "failed"])),
        min_size=1,
        max_size=6,
        unique_by=lambda use: use[0],
    )
)
def test_late_entries_give_the_same_rating_as_timely_ones(memory, incident, uses):
    histories = []
    for order in (uses, sorted(uses)):
        runbook = memory.runbooks.add("A runbook", "Steps.").id
        for day, result in order:
            memory.runbooks.record_outcome(runbook, incident, result, used_at=START - timedelta(days=day))
        histories.append([(point.at, point.new_rating) for point in memory.runbooks.get(runbook).history])
    assert histories[0] == histories[1]
    assert len(histories[0]) == len(uses)


def test_a_retracted_outcome_stays_on_record_and_stops_counting(memory, runbook, incident):
    outcome = memory.runbooks.record_outcome(runbook, incident, "failed")
    memory.runbooks.retract_outcome(outcome.id, reason="wrong runbook")
    after = memory.runbooks.get(runbook)
    assert (after.rating, after.failed, after.label) == (1200, 0, "Untested")
    assert after.outcomes[0].retraction.reason == "wrong runbook"
    assert after.outcomes[0].new_rating == outcome.new_rating


def test_an_outcome_keeps_the_severity_it_was_earned_on(memory, runbook, incident):
    memory.runbooks.record_outcome(runbook, incident, "worked")
    memory.incidents.edit(incident, severity="SEV4")
    memory.incidents.delete(incident)
    assert memory.runbooks.get(runbook).rating == pytest.approx(1229.1, abs=0.05)


def test_an_idempotency_key_records_once_and_refuses_another_request(memory, runbook, incident):
    first, again = (memory.runbooks.record_outcome(runbook, incident, "worked", idempotency_key="k") for _ in range(2))
    assert first == again
    with pytest.raises(ConflictError):
        memory.runbooks.record_outcome(runbook, incident, "failed", idempotency_key="k")
    assert len(memory.runbooks.get(runbook).outcomes) == 1


def test_concurrent_outcomes_on_one_runbook_lose_no_update(memory, runbook, incident):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: memory.runbooks.record_outcome(runbook, incident, "worked", again=True), range(24)))
    found = memory.runbooks.get(runbook)
    assert found.worked == 24
    assert [outcome.new_rating for outcome in found.outcomes] == [point.new_rating for point in found.history]


@pytest.mark.parametrize(
    ("change", "error", "named"),
    [
        ({"outcome": "great"}, InvalidInputError, "outcome"),
        ({"used_at": "2999-01-01T00:00Z"}, InvalidInputError, "used_at"),
        ({"used_at": "2016-01-01T00:00Z"}, InvalidInputError, "used_at.*too early"),
        ({"used_at": "yesterday"}, InvalidInputError, "used_at"),
        ({"incident_id": "INC-99"}, NotFoundError, "INC-99"),
        ({"runbook": "RB-99"}, NotFoundError, "RB-99"),
    ],
)
def test_a_bad_outcome_names_its_fault_and_records_nothing(memory, runbook, incident, change, error, named):
    with pytest.raises(error, match=named):
        memory.runbooks.record_outcome(**{"runbook": runbook, "incident_id": incident, "outcome": "worked"} | change)
    assert memory.runbooks.get(runbook).outcomes == []
