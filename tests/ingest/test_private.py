"""What is private in its source is left out, unless it is asked for."""

import io
import json
import zipfile
from pathlib import Path

import pytest

INCIDENT_IO = Path(__file__).parents[1] / "sources/exports/incident-io/incidents.json"
NOON = 1_773_144_000
FOLDERS = ["inc-1-open", "inc-1-flagged", "inc-1-group", "D0123ABCDE", "mpdm-ana--bo--inc-1"]
LISTS = {
    "channels.json": [{"id": "C1", "name": "inc-1-open"}, {"id": "C2", "name": "inc-1-flagged", "is_private": True}],
    "groups.json": [{"id": "G1", "name": "inc-1-group"}],
    "dms.json": [{"id": "D0123ABCDE"}],
    "mpims.json": [{"id": "G2", "name": "mpdm-ana--bo--inc-1"}],
}


def export(**damaged):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, listed in LISTS.items():
            archive.writestr(name, damaged.get(Path(name).stem, json.dumps(listed)))
        for at, folder in enumerate(FOLDERS):
            message = {"type": "message", "user": "U1", "text": folder, "ts": f"{NOON + at}.000100"}
            archive.writestr(f"{folder}/2026-03-10.json", json.dumps([message]))
        archive.writestr("inc-1-group/attachments/notes.md", "# Salaries leaked\n\n## Root cause\n\nA wrong ACL.")
    return packed.getvalue()


@pytest.fixture
def chat(memory):
    memory.incidents.add("Checkout fails", started_at="2026-03-10T12:00:00Z")
    return lambda: [posted.text for posted in memory.incidents.get("INC-1").chat]


def test_private_conversations_and_their_files_are_skipped_and_named(run, memory, chat):
    skipped = run.json("import", "-", stdin=export())["skipped"]
    assert sorted(Path(each["source"]).name for each in skipped if "private" in each["reason"]) == sorted(FOLDERS[1:])
    assert (chat(), memory.incidents.list().total) == (["inc-1-open"], 1)


def test_a_damaged_list_opens_nothing(run, chat):
    run("import", "-", stdin=export(groups='[{"na'), status=1)
    assert chat() == ["inc-1-open"]


def test_naming_a_private_channel_is_asking_for_it_alone(run, chat):
    run("import", "-", "--channel", "#inc-1-flagged", stdin=export())
    assert chat() == ["inc-1-flagged"]


@pytest.mark.parametrize("face", ["command", "route", "page"])
def test_each_face_reads_what_is_private_only_on_request(run, client, memory, chat, face):
    def send(content, private):
        if face == "command":
            run("import", "-", *["--private"] * private, stdin=content)
        elif face == "route":
            client.post("/imports", params={"private": private}, files={"file": ("export", content)})
        else:
            form = {"private": "yes"} if private else {}
            client.post("http://127.0.0.1/import", data=form, files={"files": ("export", content)})

    for private in (False, True):
        send(export(), private)
        send(INCIDENT_IO.read_bytes(), private)
        titles = [each.title for each in memory.incidents.list().incidents]
        assert "Login codes not delivered" in titles
        assert ("Odd spike in sign-ups" in titles, "inc-1-group" in chat()) == (private, private)


def test_a_linked_subfolder_is_named(run, tmp_path):
    for name in ("history/inner", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.csv").write_text(f"title\nDisk full in {name}")
    (tmp_path / "history/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "history/loop").symlink_to(tmp_path / "history")
    report = run.json("import", tmp_path / "history")
    assert (report["created"], [Path(each["source"]).name for each in report["skipped"]]) == (1, ["linked"])
    assert run.json("import", tmp_path / "history/linked")["created"] == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("reply.json", '[{"title": "Open", "restricted": false}, {"title": "Hidden", "restricted": true}]'),
        ("sheet.csv", "Title,Private\nOpen,No\nHidden,Yes"),
    ],
)
def test_a_restricted_record_is_skipped_too(memory, name, content):
    assert "private" in memory.imports.upload(name, content.encode()).skipped[0].reason
    assert [each.title for each in memory.incidents.list().incidents] == ["Open"]
