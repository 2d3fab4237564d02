"""Which rows of two files are one incident, and how a deleted one comes back."""

import pytest

DATED = "id,title,date,service,description,url\n"
OURS = DATED + "7,Disk full,2026-01-05,Billing API,The journal filled the disk,https://example.com/7"


@pytest.fixture(params=["path", "upload"])
def send(request, run, client, tmp_path):
    """Each call is another file. Uploads all have one name."""

    def by_path(text):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(text)
        return run.json("import", path)

    def by_upload(text):
        return client.post("/imports", files={"file": ("export.csv", text.encode())}).json()

    return by_path if request.param == "path" else by_upload


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("id,title\nINC-001,Disk full", "id,title\nINC-001,DNS down"),
        ("id,title,service\nINC-001,Outage,shop", "id,title,service\nINC-001,Outage,search"),
        ("id,title,root cause\nINC-001,Outage,A full disk", "id,title,root cause\nINC-001,Outage,Expired certificate"),
        (OURS, DATED + "7,Disk full,2026-02-09,,,"),
        (OURS, DATED + "7,DNS down,2026-01-05,,,"),
        (OURS, DATED + "7,Disk full,2026-01-05,search,,"),
        (OURS, DATED + "7,DNS down,,,The journal filled the disk,\n8,Slow,,,The journal filled the disk,"),
    ],
)
def test_another_teams_row_with_the_same_id_is_another_incident(send, memory, ours, theirs):
    send(ours)
    before = memory.incidents.get("INC-1")
    report = send(theirs)
    assert (report["updated"], report["unchanged"], memory.incidents.list().total) == (0, 0, 1 + report["created"])
    assert memory.incidents.get(before.id).updated_at == before.updated_at
    assert any(f"{before.id} has the same id but differs" in warning for warning in report["warnings"])
    assert [send(text)["created"] for text in (ours, theirs)] == [0, 0]


@pytest.mark.parametrize(
    ("ours", "later"),
    [
        (OURS, DATED + "7,Disk full,2026-01-05,billing-api,Rewritten,"),
        (OURS, DATED + "7,Disk is full,2026-01-05,,,"),
        (OURS, DATED + "7,No space left,2026-01-06,,The journal filled the disk,"),
        (OURS, DATED + "7,No space left,2026-01-06,,,https://example.com/7"),
        ("id,title,fix\nA-1,Disk full,Removed the old logs", "id,title,fix\nA-1,Disk full,Removed the old log files"),
    ],
)
def test_a_later_export_under_another_name_updates(send, ours, later):
    send(ours)
    report = send(later)
    assert (report["created"], report["updated"]) == (0, 1)


def test_at_the_same_path_the_id_is_enough(run, tmp_path):
    for row in ("7,Disk full,2026-01-05,shop,,", "7,No space left,2026-03-01,search,,"):
        (tmp_path / "log.csv").write_text(DATED + row)
        report = run.json("import", tmp_path / "log.csv")
    assert (report["created"], report["updated"]) == (0, 1)


def test_rows_without_an_id_are_separate_if_their_services_differ(send):
    reports = [send(f"title,date,service\nOutage,2026-01-05,{service}") for service in ("shop", "search", "Search")]
    assert [report["created"] for report in reports] == [1, 1, 0]


def test_a_postmortem_about_one_teams_id_does_not_draw_in_the_others(send, memory):
    send("id,title\nOPS-12,Disk full")
    memory.imports.upload("disk.md", b"# OPS-12: Disk full\n\nThe journal filled the disk.")
    assert (send("id,title\nOPS-12,DNS down")["created"], memory.incidents.list().total) == (1, 2)


def test_follow_ups_for_an_id_that_two_teams_use_are_not_guessed(memory):
    for title in ("Disk full", "DNS down"):
        memory.imports.upload("log.csv", f"id,title\nOPS-12,{title}".encode())
    report = memory.imports.upload("actions.csv", b"incident id,action item,owner\nOPS-12,Rotate the logs,Ana")
    assert "INC-1 and INC-2 each have the id OPS-12" in report.skipped[0].reason


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("disk.md", "# Disk ful\n\nDate: 2026-01-05\n\nThe journal filled the disk."),
        ("log.csv", "id,title\nOPS-1,Disk ful"),
        ("log.csv", "title,date\nDisk ful,2026-01-05"),
    ],
)
def test_a_deleted_incident_stays_deleted_until_a_person_restores_it(run, client, memory, tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    run("import", path)
    memory.incidents.delete("INC-1")
    path.write_text(text.replace("ful", "full"))
    assert "--restore-deleted" in run("import", path).stdout
    file = {"file": (name, path.read_bytes())}
    assert client.post("/imports", files=file).json()["created"] == memory.incidents.list().total == 0
    assert run.json("import", path, "--restore-deleted")["created"] == 1
    assert run.json("import", path, "--restore-deleted")["unchanged"] == 1
    memory.incidents.delete("INC-2")
    assert client.post("/imports", files=file, params={"restore_deleted": True}).json()["created"] == 1
    assert memory.incidents.get("INC-3").title == "Disk full"


ROWS = "title,date\nDisk full,2026-01-05\nDNS down,2026-01-09\n"


@pytest.mark.parametrize("is_upload", [False, True])
@pytest.mark.parametrize(
    ("later", "created", "updated"),
    [
        (ROWS.replace("Disk full", "No space on the journal"), 0, 1),
        (ROWS.replace("01-05", "01-06"), 0, 1),
        (ROWS.replace("2026", "2025"), 0, 2),
        ("title,date\nNo space,2026-01-05\nNo names,2026-01-09\n", 0, 2),
        (ROWS + "Disk full,2026-02-05\nQueue stuck,2026-01-09\n", 2, 0),
        ("title,date\nDisk full,2026-02-05\nQueue stuck,2026-02-09\n", 2, 0),
    ],
)
def test_a_corrected_row_without_an_id_updates_but_a_repeat_is_new(
    memory, tmp_path, is_upload, later, created, updated
):
    reports = []
    for text in (ROWS, later, later):
        (path := tmp_path / "log.csv").write_text(text)
        reports.append(memory.imports.upload(path.name, text.encode()) if is_upload else memory.imports.paths(path))
    assert [(report.created, report.updated) for report in reports[1:]] == [(created, updated), (0, 0)]
