import pytest

from incident_memory.errors import InvalidInputError

PAGE = b"id,title,service,start,url\nOPS-7,LedgerWriteTimeouts,ledger,2026-03-13T02:14Z,https://pager.example.com/i/7"


def postmortem(day, line):
    return f"# Vacuum blocked writes\n\nDate: {day}\n\n{line}\n\n## Root cause\nA long vacuum.".encode()


@pytest.mark.parametrize("page_first", [True, False])
@pytest.mark.parametrize("line", ["Ticket: OPS-7", "We were [paged](https://pager.example.com/i/7?tab=log)."])
def test_a_page_and_its_postmortem_become_one_incident(memory, line, page_first):
    uploads = [("pages.csv", PAGE), ("vacuum.md", postmortem("2026-03-13", line))][:: 1 if page_first else -1]
    for upload in uploads:
        memory.imports.upload(*upload)
    [incident] = memory.incidents.list().incidents
    assert (incident.title, incident.source, incident.external_id) == ("Vacuum blocked writes", "vacuum.md", "OPS-7")
    assert (incident.service, incident.root_causes, incident.started_at.hour) == ("ledger", ["A long vacuum."], 2)
    assert memory.search("LedgerWriteTimeouts").matches[0].incident.id == incident.id
    assert [memory.imports.upload(*upload).unchanged for upload in uploads] == [1, 1]


@pytest.mark.parametrize(("day", "line"), [("2026-05-01", "As in OPS-7."), ("2026-03-13", "## Action items\n- OPS-7")])
def test_an_earlier_incident_or_a_follow_up_ticket_is_not_the_page(memory, day, line):
    memory.imports.upload("pages.csv", PAGE)
    assert memory.imports.upload("vacuum.md", postmortem(day, line)).created == 1


def test_a_postmortem_joins_the_incident_that_was_entered_here(memory):
    memory.incidents.add("Writes fail", started_at="2026-03-13T02:00Z")
    memory.imports.upload("vacuum.md", postmortem("2026-03-13", "Incident: INC-1"))
    [incident] = memory.incidents.list().incidents
    assert (incident.title, incident.root_causes) == ("Writes fail", ["A long vacuum."])


def test_a_merge_keeps_both_sides_and_the_ledger_whole(memory):
    runbook = memory.runbooks.add("Kill the vacuum", "Kill it.")
    memory.imports.upload("pages.csv", PAGE)
    memory.incidents.edit("INC-1", timeline=[{"at": "2026-03-13T02:30Z", "text": "Killed it"}])
    kept = memory.incidents.add("LedgerWriteTimeouts again", timeline=[{"at": "2026-03-13T02:20Z", "text": "Paged"}])
    for incident in ("INC-1", kept.id):
        memory.runbooks.record_outcome(runbook.id, incident, "worked")
    merged = memory.incidents.merge(kept.id, "INC-1")
    assert [entry.text for entry in merged.timeline] == ["Paged", "Killed it"]
    assert [outcome.incident_id for outcome in memory.runbooks.get(runbook.id).outcomes] == [kept.id, kept.id]
    assert memory.incidents.get("INC-1").id == kept.id
    assert memory.ledger.verify().ok
    assert memory.imports.upload("pages.csv", PAGE).unchanged == 1
    with pytest.raises(InvalidInputError, match="takes two"):
        memory.incidents.merge(kept.id, "INC-1")
