"""Invented documents in each format that teams keep them in, also saved in other ways."""

import sys
import zipfile
from datetime import date
from pathlib import Path

import pytest

from incident_memory.documents.cleaning import page_of
from incident_memory.postmortems.files import read_incident, read_text
from tests.sources.test_tables import zipped

CASES = Path(__file__).parent / "cases"
LOCK, HEAP = ["A lock was never released."], ["A shard ran out of heap."]
SAVED = {
    "as it is": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode": lambda text: text.encode("utf-16"),
}
DOCUMENTS = {
    "confluence-macros.html": {"severity": "SEV1", "causes": HEAP},
    "notion-page.md": {"end": "04-07 13:25", "service": "Cart", "actions": [("Set a timeout", "Mira Holt", False)]},
    "google-docs-html.html": {
        "title": "Billing run stalled",
        "actions": [("Add a lock timeout OPS-9", "Mira", False)],
        "links": ["https://tracker.example.com/OPS-9"],
    },
    "wikitext.txt": {
        "entries": ["A new scaler version is deployed", "OUTAGE BEGINS", "OUTAGE ENDS"],
        "actions": [("Clean temporary files on exit", None, True), ("Alert on free inodes", None, False)],
    },
    "asciidoc-table.adoc": {"entries": ["Pulls start failing", "Service recovered"], "start": "03-19 08:10"},
    "rst-five-whys.rst": {
        "causes": ["The volume could not be mounted.", "The node was recycled while it held a lock."],
        "entries": ["The node stops answering. See the status page", "Service recovered"],
    },
    "confluence-word-export.doc": {"causes": HEAP},
    "colour-codes.txt": {"entries": ["queue depth alert fires", "relay logs show a handshake error"]},
    "nul.md": {"causes": ["The pool was too small."]},
    "optional-end-tags.html": {
        "entries": ["Alert fired for stalled exports", "Restarted the exporter", "Exports recovered"],
        "actions": [(text, None, False) for text in ("Add an alert", "Bound the queue", "Write a runbook")],
    },
}


def facts(incident):
    return {
        "id": incident.external_id,
        "title": incident.title,
        "service": incident.service,
        "severity": incident.severity,
        "status": incident.status,
        "start": incident.started_at and f"{incident.started_at:%m-%d %H:%M}",
        "end": incident.resolved_at and f"{incident.resolved_at:%m-%d %H:%M}",
        "causes": incident.root_causes,
        "fix": incident.fix,
        "entries": [entry.text for entry in incident.timeline],
        "actions": [(item.text, item.owner, item.done) for item in incident.action_items],
        "links": incident.links,
    }


def imported(memory, name, content=None, **options):
    report = memory.imports.upload(name, content or (CASES / name).read_bytes(), **options)
    assert [skipped for skipped in report.skipped if skipped.failed] == []
    total = memory.incidents.list().total
    return [memory.incidents.get(f"INC-{number + 1}") for number in range(total)], " ".join(report.warnings)


def assert_facts(incident, expected):
    assert {name: facts(incident)[name] for name in expected} == expected


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_reads_the_same_however_it_was_saved(memory, name, way):
    [incident], _ = imported(memory, name, SAVED[way]((CASES / name).read_text("utf-8")))
    assert_facts(incident, DOCUMENTS[name])


def test_a_code_macro_is_kept(memory):
    assert "OutOfMemoryError in shard-7" in imported(memory, "confluence-macros.html")[0][0].description


def test_a_macro_whose_content_is_elsewhere_is_named(memory):
    assert 'a Jira macro under "Action items" was not read' in imported(memory, "confluence-jira-macro.html")[1]


def test_a_notion_row_and_its_page_are_one_incident(memory):
    [incident], _ = imported(memory, "notion-duplicate.zip")
    assert incident.root_causes == ["The cache client had no timeout."]


def test_a_file_named_by_an_id_takes_its_first_sentence_as_title(memory):
    [incident], _ = imported(memory, "3c9a1e52-7b40-4d6f-9a11-5f0e2d8c7b63.md", (CASES / "uuid-title.md").read_bytes())
    assert incident.title == "A bad firewall rule cut the database off from the web servers."


def test_a_word_document_is_a_postmortem_a_runbook_or_a_draft(memory):
    [incident], _ = imported(memory, "word.docx")
    assert_facts(incident, {"title": "Billing run stalled", "causes": LOCK})
    assert memory.imports.upload("word.docx", (CASES / "word.docx").read_bytes(), runbooks=True).created == 1
    assert read_incident(CASES / "word.docx", memory.settings).root_causes == LOCK
    assert read_text(CASES / "word.docx").startswith("# Billing run stalled\n")


def test_a_word_document_that_unpacks_too_far_is_refused(memory, tmp_path):
    with zipfile.ZipFile(tmp_path / "big.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "")
        archive.writestr("word/document.xml", " " * 21_000_000)
    content = zipped(big_docx=(tmp_path / "big.docx").read_bytes())
    assert "limit of 20 MB" in memory.imports.upload("all.zip", content).skipped[0].reason


def test_a_pdf_keeps_its_headings_paragraphs_lists_and_tables(memory):
    [incident], _ = imported(memory, "printed.pdf")
    assert_facts(incident, {"title": "Billing run stalled", "severity": "SEV2", "end": "05-13 04:30"})
    assert_facts(incident, {"entries": ["Billing run hangs", "Service recovered"]})
    assert incident.root_causes[0].endswith("had been taken without any timeout.")
    assert [(item.owner, item.due) for item in incident.action_items] == [("Mira Holt", date(2025, 6, 1))]
    assert "- Locks need timeouts\n  - Also in tests\n- Stop workers gently" in incident.description


def test_a_pdf_names_the_extra_that_it_needs(memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "pdfplumber", None)
    assert "[pdf]" in memory.imports.upload("a.pdf", (CASES / "printed.pdf").read_bytes()).skipped[0].reason


@pytest.mark.parametrize("name", ["printed.pdf", "word.docx"])
def test_a_file_that_is_cut_short_is_refused(memory, name):
    assert memory.imports.upload(name, (CASES / name).read_bytes()[:700]).skipped[0].failed


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("a.rst", ".. include:: {}"),
        ("a.rst", ".. csv-table::\n   :file: {}"),
        ("a.rst", ".. image:: {}\n   :loading: embed"),
        ("a.adoc", "include::{}[]"),
    ],
)
def test_a_conversion_reads_no_other_file_and_says_so(tmp_path, name, markup):
    (tmp_path / "other.svg").write_text("<svg>kept apart</svg>")
    page = page_of(f"Some text.\n\n{markup.format(tmp_path / 'other.svg')}\n", name)
    assert page.text == "Some text."
    assert page.unread


def test_a_cell_that_spans_rows_stands_in_each():
    rows = "<tr><th>Day<th>Event<tr><td rowspan=2>3 May<td>a | b<tr><td>c"
    assert page_of(f"<table>{rows}</table>", "a.html").text.endswith("| 3 May | a \\| b |\n| 3 May | c |")


@pytest.mark.parametrize(
    ("name", "markup", "markdown"),
    [
        ("a.html", '<ol start="3"><li>a<ul><li>b</ul><li>c</ol>', "3. a\n   - b\n4. c"),
        ("a.html", '<ol start="²"><li>a</ol>', "1. a"),
        ("a.wiki", ";Severity: SEV1\n:So [[Main Page|it]] is.", "Severity: SEV1\nSo it is."),
        ("a.wiki", "{|\n! Time !! Event\n|-\n| 10:00 || a\n|}", "| Time | Event |\n| --- | --- |\n| 10:00 | a |"),
        ("a.rst", ":Date: 2025-01-02\n\nSee :ref:`this <there>`.", "Date: 2025-01-02\n\nSee this."),
    ],
)
def test_lists_tables_and_labels_become_markdown(name, markup, markdown):
    assert page_of(markup, name).text == markdown
