"""Lists, maps and files that are too large are refused by name, and what is already stored stays usable."""

import io
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incident_memory import IncidentMemory
from incident_memory.errors import InvalidInputError
from incident_memory.model import bounds
from incident_memory.serving import limits

JSON = {"Content-Type": "application/json"}
KEYS = dict.fromkeys(map(str, range(20_000)), 0)
BODIES = {
    "values": ("/incidents", {"title": "a", "timeline": [{}] * 300_000}, "more values than the limit"),
    "entries": ("/incidents", {"title": "a", "timeline": [{}] * 10_001}, "timeline: it has 10,001 items"),
    "labels": ("/incidents", {"title": "a", "labels": ["a"] * 1001}, "labels: it has 1,001 items"),
    "keys": ("/search", {"text": "a"} | KEYS, "20,001 keys"),
    "inner keys": ("/incidents", {"title": "a", "chat": [KEYS]}, "chat.0: it has 20,000 keys"),
    "payload": ("/incidents/INC-1/steps", {"event": "triage", "payload": KEYS}, "payload: it has 20,000 keys"),
}
FILES = {
    "values.json": (json.dumps([{}] * 300_000), "more values than the limit"),
    "labels.json": (json.dumps({"title": "a", "labels": ["a"] * 1001}), "labels: it has 1,001 items"),
    "keys.json": (json.dumps({"title": "a"} | KEYS), "20,001 keys"),
    "lines.csv": ('title,timeline\na,"' + "b\n" * 10_001 + '"\n', "timeline: it has 10,001 items"),
    "endless.csv": ("title,service\n" + "," * 500_001, "more separators"),
    "wide.csv": ("title,service\n" + "," * 20_000, "20,001 cells"),
}


def reasons(client, name, content):
    return " ".join(
        each["reason"] for each in client.post("/imports", files={"file": (name, content)}).json()["skipped"]
    )


@pytest.mark.parametrize("case", BODIES)
def test_a_long_list_or_a_wide_map_is_refused_by_name(client, case):
    path, body, reason = BODIES[case]
    reply = client.post(path, json=body)
    assert (reply.status_code, reason in reply.json()["detail"]) == (422, True)


@pytest.mark.parametrize("name", FILES)
def test_an_oversized_record_is_not_imported(client, memory, name):
    content, reason = FILES[name]
    assert reason in reasons(client, name, content)
    assert memory.incidents.list().total == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
def test_neither_leading_space_nor_an_encoding_skips_the_nesting_check(client, encoding):
    reply = client.post("/search", content=(" " * 1001 + "[" * 65 + "]" * 65).encode(encoding), headers=JSON)
    assert "nested" in reply.json()["detail"]


def test_a_form_with_too_many_fields_or_labels_is_refused(client, memory):
    headers = {"Origin": "http://127.0.0.1", "Content-Type": "application/x-www-form-urlencoded"}
    for body, reason in (("&" * 60_000, "more fields"), ("title=a&labels=" + "a%0A" * 1001, "1,001 items")):
        reply = client.post("http://127.0.0.1/incidents", content=body, headers=headers)
        assert (reply.status_code, reason in reply.text) == (422, True)


def test_large_bodies_share_one_allowance_and_give_it_back(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD", limits.MEGABYTE)
    sizes = (2 * limits.MEGABYTE, 600_000, 600_000)
    sent = [client.post("/search", content=b'{"text": "disk"}' + b" " * size, headers=JSON) for size in sizes]
    assert [reply.status_code for reply in sent] == [429, 200, 200]


def test_a_workbook_with_a_huge_cell_is_refused_before_it_is_opened(client):
    book, plain, swollen = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["title", "service"])
    book.active.append(["HUGE", "mail"])
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(swollen, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"HUGE", b"x" * 5_000_000))
    assert "a row is larger than the limit" in reasons(client, "history.xlsx", swollen.getvalue())


def test_an_incident_that_is_past_a_bound_still_opens_edits_exports_and_imports(client, memory, new_store):
    labels = [f"label {number}" for number in range(1500)]
    memory.incidents.add("Disk full", labels=labels[:1000])
    memory.incidents.append("INC-1", labels=labels[1000:])
    assert client.patch("/incidents/INC-1", json={"title": "Disk very full"}).status_code == 200
    assert client.patch("/incidents/INC-1", json={"labels": [*labels, "new"]}).status_code == 200
    assert client.patch("/incidents/INC-1", json={"labels": labels * 2}).status_code == 422
    with IncidentMemory(new_store()) as other:
        other.imports.upload("export.jsonl", "\n".join(memory.imports.export()).encode())
        assert other.incidents.get("INC-1").labels == [*labels, "new"]


def _depth(value):
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max(map(_depth, inner), default=0) if isinstance(value, dict | list) else 0


_AWKWARD = st.text('"\\[]{},a', max_size=6)


@given(st.recursive(_AWKWARD, lambda inner: st.lists(inner) | st.dictionaries(_AWKWARD, inner)), st.integers(1, 9))
def test_the_depth_is_that_of_the_parsed_document_wherever_a_chunk_ends(value, chunk):
    document = json.dumps([value]).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bounds, "_CHUNK", chunk)
        bounds.refuse_sprawling_json(document, "it", most_depth=_depth([value]))
        with pytest.raises(InvalidInputError, match="nested"):
            bounds.refuse_sprawling_json(document, "it", most_depth=_depth(value))


def test_a_slack_channel_is_imported_whole_however_long_it_is(memory, monkeypatch):
    monkeypatch.setitem(bounds.MAX_ITEMS, "chat", 5)
    monkeypatch.setitem(bounds.MAX_ITEMS, "timeline", 5)
    memory.incidents.add("Disk full")
    day = [{"type": "message", "ts": f"17724600{n}.0", "text": f"Rolled back node {n}"} for n in range(10, 40)]
    memory.imports.upload("2026-03-02.json", json.dumps(day).encode(), incident="INC-1")
    assert len(memory.incidents.get("INC-1").chat) == 30


def test_common_labels_cannot_swell_a_small_delivery_without_end(client, monkeypatch):
    monkeypatch.setattr("incident_memory.sources.webhooks.alerts.MAX_TEXT_IN_ALL", 2500)
    body = {"commonLabels": {"pod": "a" * 900}, "alerts": [{"fingerprint": str(n)} for n in range(50)]}
    assert client.post("/webhooks/alertmanager", json=body).json()["cut"] == [
        "alerts: only the first 3 alerts are kept"
    ]
