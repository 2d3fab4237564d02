import html
import re

import pytest

from incident_memory import IncidentMemory
from tests.alerts.senders import alert, notice, push
from tests.postmortems.samples import INCIDENT


def accepted(memory, **changed):
    incident = memory.incidents.add(**INCIDENT | changed).id
    memory.postmortems.draft(incident)
    return memory.postmortems.accept(incident)


def entries(*rows):
    return [{"at": f"2026-03-02T{at}:00Z", "kind": kind, "text": text} for at, kind, text in rows]


def section(markdown, heading):
    return markdown.partition(f"## {heading}\n")[2].partition("\n## ")[0].strip()


def test_an_accepted_download_is_addressed_to_readers_and_not_to_its_editor(memory, client):
    accepted(
        memory,
        impact=None,
        action_items=[{"text": "Validate pool sizes in CI"}, {"text": "Add a canary", "unknown": True}],
    )
    for format in ("md", "html"):
        text = client.get("/incidents/INC-1/postmortem/download", params={"format": format}).text
        text = text.split("\n---\n")[-1]
        assert not re.search("Draft|Question|to complete|to be set|unknown|Impact", text)
        assert all(fact in text for fact in ("Status: Resolved", "Date: 2026-03-02", "Validate pool sizes in CI"))


def test_an_open_question_fails_the_checks_until_it_is_answered_or_left_out(memory):
    draft = memory.postmortems.draft(memory.incidents.add(**INCIDENT).id)
    asking = draft.markdown.replace("## Timeline", "> **Question for the editor:** Any refunds?\n\n## Timeline")
    edited = memory.postmortems.edit("INC-1", asking, base_version=1)
    assert [(one.section, one.rule) for one in edited.problems] == [("impact", "open_question")]
    done = memory.postmortems.accept("INC-1")
    assert (done.problems, section(done.markdown, "Impact")) == ([], INCIDENT["impact"])


def test_an_accepted_version_can_be_edited_and_saving_it_unchanged_adds_none(memory):
    done = accepted(memory)
    assert memory.postmortems.edit("INC-1", done.markdown, base_version=1).version == 1
    memory.postmortems.edit("INC-1", done.markdown.replace("could not pay", "could not order"), base_version=1)
    assert [change.field for change in memory.postmortems.accept("INC-1").changes] == ["impact"]


def test_times_and_the_date_are_in_the_teams_zone_and_import_back_as_the_same_moments(tmp_path, new_store):
    with IncidentMemory(timezone="Pacific/Auckland") as memory:
        done = accepted(
            memory, fix="Rolled back the push.", detection="An alert fired.", lessons=["Lucky: it was night"]
        )
        entered = memory.incidents.get("INC-1")
    assert all(text in done.markdown for text in ("Date: 2026-03-03", "Pacific/Auckland", "- 03:09 The 502 alert"))
    assert done.problems == []
    (tmp_path / "sent.md").write_text(done.markdown)
    with IncidentMemory(new_store()) as other:
        other.imports.paths(tmp_path / "sent.md")
        read = other.incidents.get("INC-1")
    for name in ("started_at", "resolved_at", "severity", "service", "impact", "fix", "detection", "lessons"):
        assert getattr(read, name) == getattr(entered, name), name
    assert [entry.at for entry in read.timeline] == [entry.at for entry in entered.timeline]


def test_the_whole_description_is_given_with_its_code(memory):
    description = "Checkout failed. " * 50 + "\n\nThen it spread.\n\n```\n  at pool.get()\n# full\n```"
    summary = section(accepted(memory, description=description).markdown, "Summary")
    assert summary.count("Checkout failed.") == 50
    assert "Then it spread.\n\n```\n  at pool.get()\n# full\n```" in summary


def test_the_timeline_has_no_procedure_chatter_and_each_alert_once(memory):
    timeline = entries(
        ("14:03", "detection", "Alert fired: CheckoutErrors"),
        ("14:04", "detection", "Triggered: [FIRING:1] CheckoutErrors"),
        ("14:05", "investigation", "Triaged: SEV2"),
        ("14:06", "note", "On-call engaged: Priya Nair"),
        ("14:07", "resolution", "The alert resolved"),
        ("14:08", "detection", "Alert fired: CheckoutErrors"),
        ("14:09", "detection", "Alert fired: DiskFull"),
        ("14:10", "investigation", "Investigating"),
        ("14:40", "mitigation", "Mitigated: Rolled back (gate overridden: no time)"),
        ("14:49", "resolution", "The alert resolved"),
        ("15:30", "note", "Postmortem written"),
    )
    assert section(accepted(memory, timeline=timeline).markdown, "Timeline").splitlines() == [
        "- 14:03 Alert fired: CheckoutErrors",
        "- 14:09 Alert fired: DiskFull",
        "- 14:40 Mitigated: Rolled back",
        "- 14:49 The alert resolved",
    ]


def worked_through(memory, *steps):
    incident = memory.incidents.add("Checkout errors").id
    for event, payload in (("triage", {"severity": "SEV2"}), ("page_oncall", {}), *steps):
        assert memory.live.step(incident, event, payload, override="in a hurry").outcome == "allowed"
    return memory.postmortems.draft(incident)


FIRST_TRY = (
    ("identify_cause", {"root_cause": "The cache was cold"}),
    ("mitigate", {"mitigation": "Warmed the cache"}),
    ("verification_failed", {}),
)


def test_a_disproved_cause_is_ruled_out_and_accepting_takes_it_from_the_record(memory):
    second = (("identify_cause", {"root_cause": "The pool was too small"}), ("mitigate", {"mitigation": "Grew it"}))
    draft = worked_through(memory, *FIRST_TRY, *second, ("verify_recovery", {}))
    assert section(draft.markdown, "Root cause") == "- The pool was too small"
    assert section(draft.markdown, "Ruled out") == "- The cache was cold"
    assert "Tried, but it did not work: Warmed the cache\n" in draft.markdown
    assert [change.spoken for change in draft.changes] == ['Remove cause: "The cache was cold"']
    memory.postmortems.accept("INC-1")
    assert memory.incidents.get("INC-1").root_causes == ["The pool was too small"]


def test_a_failed_mitigation_alone_disproves_no_cause(memory):
    draft = worked_through(memory, *FIRST_TRY, ("mitigate", {"mitigation": "Warmed all of it"}))
    assert (section(draft.markdown, "Root cause"), section(draft.markdown, "Ruled out")) == ("- The cache was cold", "")


@pytest.mark.parametrize("verdict", ["The mitigation did not work", "No effect: errors persist"])
def test_time_to_mitigate_is_that_of_the_mitigation_that_worked(memory, verdict):
    tried = (("14:12", "mitigation", "Restarted the pods"), ("14:20", "investigation", verdict))
    assert "Time to mitigate" not in accepted(memory, timeline=entries(*tried)).markdown
    done = accepted(
        memory, timeline=entries(*tried, ("14:40", "mitigation", "Rolled back"), ("16:00", "fix", "Patched"))
    )
    assert "- 14:12 Tried, but it did not work: Restarted the pods" in done.markdown
    assert "Time to mitigate: 38 min" in done.markdown


def test_only_a_sure_precedent_is_named(memory):
    earlier = {"started_at": "2026-01-05T10:00:00Z", "resolved_at": "2026-01-05T11:00:00Z"}
    same = memory.incidents.add(**INCIDENT | earlier)
    near = memory.incidents.add("Checkout page is slow after a push", service="checkout-api", **earlier)
    precedents = section(accepted(memory).markdown, "Precedents")
    assert (same.id in precedents, near.id in precedents) == (True, False)


@pytest.mark.parametrize("typed", ["__init__", "/var/*/logs/*.gz", "**/*.py", r"C:\jobs\_tmp_", "2*3*4", "a[0](x)"])
def test_marks_that_markdown_would_eat_stay_as_typed(memory, typed):
    cause = f"The job read {typed} twice."
    done = accepted(memory, root_causes=[cause])
    assert cause in html.unescape(re.sub("<[^>]*>", "", memory.postmortems.html(done)))
    assert memory.incidents.get("INC-1").root_causes == [cause]


def test_what_an_editor_types_stays_so_and_lessons_and_detection_reach_the_record(memory):
    draft = memory.postmortems.draft(memory.incidents.add(**INCIDENT, lessons=["Test pools"]).id)
    lesson = "Never delete /var/*/logs/*.gz in __init__"
    edited = draft.markdown.replace("- Test pools", f"- Test pools\n- {lesson}") + "\n## Detection\n\nA page.\n"
    memory.postmortems.edit("INC-1", edited, base_version=1)
    memory.postmortems.accept("INC-1")
    incident = memory.incidents.get("INC-1")
    assert (incident.lessons, incident.detection) == (["Test pools", lesson], "A page.")


def test_a_terminals_colours_reach_no_draft(memory, tmp_path):
    notes = "# Down\nDate: 2026-03-02\n## Log\n\x1b[2m14:02\x1b[0m \x1b[1;31mAlert\x1b[m fires\n"
    (tmp_path / "notes.md").write_text(notes + "^[[32m14:30^[[0m Rolled back\n\\e[32m14:40\\e[0m Recovered\n")
    markdown = memory.postmortems.draft(tmp_path / "notes.md").markdown
    assert "- 14:02 Alert fires\n- 14:30 Rolled back\n- 14:40 Recovered" in markdown
    assert "ERROR in the pool" in accepted(memory, description="\x1b[31mERROR\x1b[0m in the pool").markdown


def test_a_draft_of_alerts_gives_their_words_and_no_mere_alert_as_a_precedent(memory):
    def outage(start, **labels):
        slow = {"description": "Parcels are slow.", "runbook_url": "https://wiki.example.com/slow"}
        return notice(
            alert(start, start + 30, annotations={"description": "Parcels fail."}, **labels),
            alert(start + 1, start + 30, alertname="Slow", annotations=slow, **labels),
        )

    push(memory, outage(0, severity="info"), outage(2_000, severity="critical"), outage(4_000, severity="critical"))
    markdown = memory.postmortems.draft("INC-3").markdown
    assert section(markdown, "Summary").strip().startswith("Parcels fail.\nParcels are slow.\n\n")
    assert re.findall(r"INC-\d", section(markdown, "Precedents")) == ["INC-2"]


def test_a_length_is_the_gap_between_the_times_that_the_draft_shows(memory):
    times = {"started_at": "2026-03-02T12:21:59Z", "resolved_at": "2026-03-02T13:25:01Z", "timeline": []}
    draft = memory.postmortems.draft(memory.incidents.add(**INCIDENT | times).id)
    assert "resolved at 13:25, after 1 h 4 min" in draft.markdown
    assert "1 h 3 min" not in draft.markdown
    assert [each for each in draft.problems if "min" in each.message] == []
