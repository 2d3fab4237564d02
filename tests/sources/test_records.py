"""Invented records in the shapes of other tools, and of sheets that people keep."""

import io
import json
from datetime import date, timedelta

import openpyxl
import pytest

from tests.sources.test_formats import CASES, SAVED, assert_facts, imported

RECORDS = {
    "notion-date-range.csv": [
        {"start": "04-07 12:10", "end": "04-07 13:25", "service": "Cart"},
        {"end": "05-14 22:40"},
    ],
    "event-log-first-row-wins.csv": [{"severity": "SEV1", "start": "03-17 08:00", "status": "resolved"}],
    "jira-spanish.csv": [{"title": "VPN caída", "id": "OPS-7", "status": "open", "start": "07-18 09:10"}],
    "firehydrant.json": [{"severity": "SEV2", "end": "07-22 14:15"}, {"severity": "SEV1", "status": "open"}],
    "rootly.json": [{"severity": "SEV1", "fix": "Raised the pool size"}],
    "datadog.json": [{"causes": ["The pool was too small"], "service": "orders"}],
    "jira-rest-key.json": [{"id": "OPS-1"}],
    "region-as-service.json": [{"service": "Block Volumes"}],
    "json-in-a-cell.csv": [
        {"entries": ["Replies are slow.", "Replies are fast again."], "start": "08-19 18:10", "service": "API"}
    ],
    "valid-json-taken-as-lines.json": [{"title": "Orders API is slow"}, {"title": "Login fails"}],
    "keyed-json.json": [{"id": "pm-1"}, {"id": "pm-2", "title": "DNS errors"}],
}


def sheet(memory, text, **options):
    return imported(memory, "sheet.csv", text.encode(), **options)


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", RECORDS)
def test_records_read_the_same_however_they_were_saved(memory, name, way):
    incidents, _ = imported(memory, name, SAVED[way]((CASES / name).read_text("utf-8")))
    for incident, expected in zip(incidents, RECORDS[name], strict=True):
        assert_facts(incident, expected)


def test_an_event_log_may_be_newest_first_with_semicolons_and_capitals(memory):
    header, *rows = (CASES / "event-log-first-row-wins.csv").read_text().replace(",", ";").splitlines()
    [incident], _ = sheet(memory, "\n".join([header.upper(), *reversed(rows)]))
    assert_facts(incident, {"severity": "SEV1", "entries": ["Status: New", "Status: Active", "Status: Closed"]})


@pytest.mark.parametrize(
    ("header", "state", "created"),
    [
        ("Resumen;Clave de incidencia;Estado;Creada", "Finalizada", "18/ago/25 9:10 p. m."),
        ("Zusammenfassung;Vorgangsschlüssel;Status;Erstellt", "Erledigt", "18.08.2025 21:10"),
        ("Résumé;Clé de ticket;État;Création", "Terminé", "18/août/25 9:10 PM"),
        ("RESUMO;CHAVE DA ITEM;STATUS;CRIADO", "Concluído", "18 de agosto de 2025 às 21:10"),
        ("Тема;Ключ проблемы;Статус;Создано", "Готово", "18/авг/25 9:10 PM"),
    ],
)
def test_jira_is_read_in_other_languages(memory, header, state, created):
    [incident], _ = sheet(memory, f"{header}\nVPN;OPS-7;{state};{created}\n")
    assert_facts(incident, {"title": "VPN", "id": "OPS-7", "status": "resolved", "start": "08-18 21:10"})
    assert incident.started_at.year == 2025


def node(kind, *content, **attrs):
    inner = [{"type": "text", "text": each} if isinstance(each, str) else each for each in content]
    return {"type": kind, "content": inner, "attrs": attrs}


def test_jira_descriptions_and_comments_in_its_document_format_are_read(memory):
    task = node("taskItem", "Bound the queue ", node("mention", text="@Mira Holt"), state="DONE")
    sections = [node("heading", "Root cause", level=2), node("paragraph", "The queue had no bound.")]
    description = node("doc", *sections, node("heading", "Action items", level=2), node("taskList", task))
    comment = {"created": "2025-10-14T10:00:00.000+0000", "body": node("doc", node("paragraph", "Looking."))}
    fields = {"summary": "Queue stalls", "description": description, "comment": {"comments": [comment]}}
    [incident], _ = sheet(memory, json.dumps({"issues": [{"id": "1", "key": "OPS-1", "fields": fields}]}))
    assert_facts(incident, {"causes": ["The queue had no bound."], "entries": ["Looking."]})
    assert_facts(incident, {"actions": [("Bound the queue", "Mira Holt", True)]})


def test_google_clouds_feed_is_read_with_the_report_in_its_updates(memory):
    record = {
        "id": "x1",
        "begin": "2025-07-19T14:17:00+00:00",
        "end": "2025-07-19T15:47:00+00:00",
        "created": "2025-07-20T13:39:01+00:00",
        "external_desc": "Secrets unavailable",
        "service_name": "Multiple Products",
        "affected_products": [{"title": "Secret Manager", "id": "k"}],
        "updates": [
            {"when": "2025-07-25T10:00:00+00:00", "text": "# Incident Report\n## Root Cause\nCooling failed."},
            {"when": "2025-07-19T14:30:00+00:00", "text": "We are investigating."},
        ],
    }
    [incident], _ = sheet(memory, json.dumps([record]))
    assert_facts(incident, {"title": "Secrets unavailable", "service": "Secret Manager", "causes": ["Cooling failed."]})
    assert_facts(incident, {"start": "07-19 14:17", "end": "07-19 15:47", "entries": ["We are investigating."]})


def test_a_bots_fields_and_blocks_join_the_chat(memory):
    memory.incidents.add("Cart errors")
    [incident], _ = imported(memory, "slack-fields.zip", incident="INC-1", channel="inc-1-cart")
    assert [message.text for message in incident.chat[:2]] == [
        "Cart 5xx above 5%\nerror ratio 0.31\nService: cartsvc",
        "Deploy 88 rolled back\n*Env:* prodeu",
    ]


@pytest.mark.parametrize(
    ("header", "cells", "columns"),
    [
        ("Date,From,To", "2026-02-03,23:15,00:45", {}),
        ("Date,From,To", "2026-02-03,23.15,0.45", {}),
        ("Date,From,To", "2026-02-03,11:15 PM,12:45 AM", {}),
        ("Date,Out,Back", "2026-02-03,23:15,00:45", {"started_at": "Out", "resolved_at": "Back"}),
        ("Date,From,To", "46056,23:15,00:45", {}),
        ("From,To", "2026-02-03 23:15,2026-02-04 00:45", {}),
        ("Date,Time", "2026-02-03,23:15 - 00:45", {}),
        *(("Start,Duration", f"2026-02-03 23:15,{took}", {}) for took in ("1:30", "90", "1h30", '"1,5 h"', "PT1H30M")),
    ],
)
def test_a_start_and_an_end_are_read_from_any_columns(memory, header, cells, columns):
    [incident], _ = sheet(memory, f"Outage log\n\nTitle,{header}\nVPN drops,{cells}\n", columns=columns)
    assert_facts(incident, {"start": "02-03 23:15", "end": "02-04 00:45"})


@pytest.mark.parametrize(
    ("columns", "cells", "minutes", "warning"),
    [
        ("Duration", "45", 45, "taken as minutes"),
        ("Duration", "2", None, "with no unit was not read"),
        ("Duration", "a while", None, '"a while" was not read'),
        ("End,duration_minutes", "2026-02-03 10:00,465", 60, "its duration was not read"),
        ("End,duration_minutes", "2026-02-03 09:00,465", 465, ""),
        ("From", "Mira", None, "not read: From"),
    ],
)
def test_a_duration_is_never_dropped_or_guessed_unsaid(memory, columns, cells, minutes, warning):
    [incident], warnings = sheet(memory, f"Title,Start,{columns}\nVPN drops,2026-02-03 09:00,{cells}\n")
    assert incident.time_to_resolve == (minutes and timedelta(minutes=minutes))
    assert warning in warnings


def test_a_name_column_of_people_is_no_title(memory):
    incidents, warnings = sheet(memory, "Name,What happened\nMira Holt,VPN drops\nTom,Till froze\n")
    assert [incident.title for incident in incidents] == ["VPN drops", "Till froze"]
    assert '"Name" seems to hold people' in warnings


@pytest.mark.parametrize(
    "rows",
    [
        "Title,Owner,Follow-up,Owner,Due,Status\nVPN drops,Tom,Renew the key,Mira,2026-03-01,open\n",
        "DUE;OWNER;ACTION;STATUS;TITLE\n2026-03-01;Mira;Renew the key;open;VPN drops\n",
    ],
)
def test_a_follow_up_takes_its_owner_and_due_date_from_the_columns_beside_it(memory, rows):
    [incident], _ = sheet(memory, rows)
    assert_facts(incident, {"actions": [("Renew the key", "Mira", False)], "status": "open"})
    assert incident.action_items[0].due == date(2026, 3, 1)


def test_a_workbook_gives_each_sheet_its_part_and_names_the_rest(memory):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in {
        "Follow-ups": [["Incident", "Action", "Owner", "Status"], ["A-2", "Renew the key", "Mira", "Done"]],
        "2025": [["Outage"], ["ID", "Title"], ["A-1", "Till froze"]],
        "2026": [["Ref", "Summary", "Status"], ["A-2", "VPN drops", "Open"]],
        "Legend": [["Red", "bad"]],
    }.items():
        page = book.create_sheet(name)
        for row in rows:
            page.append(row)
    book.save(saved)
    report = memory.imports.upload("log.xlsx", saved.getvalue())
    assert (report.created, [each.source for each in report.skipped]) == (2, ['log.xlsx, sheet "Legend"'])
    assert_facts(memory.incidents.get("INC-1"), {"title": "Till froze", "status": "resolved"})
    assert_facts(memory.incidents.get("INC-2"), {"actions": [("Renew the key", "Mira", True)], "status": "open"})


def test_follow_ups_in_a_file_of_their_own_join_their_incidents(memory):
    sheet(memory, "ID,Title,Date\nA-1,VPN drops,2026-02-03\n")
    [incident], _ = imported(memory, "actions.csv", b"Incident ID,Action,Owner\nA-1,Renew the key,Mira\n")
    assert_facts(incident, {"title": "VPN drops", "actions": [("Renew the key", "Mira", False)]})
