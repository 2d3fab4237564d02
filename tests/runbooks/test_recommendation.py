import pytest

ALERT = "Kafka consumer lag growing on the invoices topic, rebalance storm"


@pytest.fixture
def precedent(memory):
    memory.incidents.add("Certificate expired on the gateway", description="Handshakes fail with x509 errors.")
    return memory.incidents.add(ALERT, severity="SEV2", started_at="2026-03-02T10:00Z").id


def use(memory, title, incident, *results):
    runbook = memory.runbooks.add(title, "Steps.").id
    for result in results:
        memory.runbooks.record_outcome(runbook, incident, result, again=True)
    return runbook


def test_what_worked_here_beats_what_is_famous_elsewhere(memory, precedent):
    famous = use(memory, "Renew certificates", "INC-1", *["worked"] * 9)
    memory.runbooks.record_outcome(famous, precedent, "partial")
    local = use(memory, "Pause the producers", precedent, "worked", "worked")
    first, second = memory.search(ALERT).runbooks
    assert (first.id, second.id) == (local, famous)
    assert first.rating < second.rating
    assert "worked 2 of 2 times on the precedents" in first.evidence


def test_a_runbook_that_failed_on_a_precedent_is_warned_of_even_past_the_limit(memory, precedent):
    failed = use(memory, "Restart the brokers", precedent, "failed")
    worked = use(memory, "Pause the producers", precedent, "worked")
    answer = memory.search(ALERT, limit=1)
    assert [runbook.id for runbook in answer.runbooks] == [worked]
    assert answer.warnings == [f'{failed} "Restart the brokers" failed on {precedent}.']
    assert [each.avoid for each in memory.search(ALERT).runbooks] == [False, True]


def test_an_unused_runbook_is_found_by_its_text(memory):
    memory.runbooks.add("Rotate TLS certificates", "Run the renewal job.")
    wanted = memory.runbooks.add("Consumer lag", "When Kafka consumer lag grows during a rebalance, pause producers.")
    found = memory.search(ALERT).runbooks
    assert [(each.id, each.evidence) for each in found] == [(wanted.id, "its text matches; never used")]


def test_an_unused_runbook_is_found_by_the_alerts_link(memory):
    memory.runbooks.add("Other", "Unrelated.", source="docs/redis/drain.md")
    wanted = memory.runbooks.add("Drain", "Unrelated.", source="docs/kafka/drain.md")
    found = memory.search("Backlog high, runbook_url=https://wiki.example.com/runbooks/kafka/drain#steps").runbooks
    assert found[0].id == wanted.id
    assert "the alert links to it" in found[0].evidence


def test_nothing_is_recommended_for_an_alert_with_no_precedent_or_text_in_common(memory, precedent):
    use(memory, "Pause the producers", precedent, "worked")
    assert memory.search("Printer jammed upstairs").runbooks == []


def test_before_hides_later_outcomes(memory, precedent):
    use(memory, "Pause the producers", precedent, "worked")
    assert memory.search(ALERT, before="2026-03-03T00:00Z").runbooks == []
