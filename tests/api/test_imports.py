FILE = {"file": ("/etc/history.csv", b"Was,date\nDisk full,2026-01-05\nDisk full again,2026-01-05\n")}


def test_an_upload_is_rehearsed_imported_and_merged(client, memory):
    rehearsed = client.post("/imports", files=FILE, params={"map": "title=Was", "dry_run": True})
    assert (rehearsed.json()["created"], memory.incidents.list().total) == (2, 0)
    client.post("/imports", files=FILE, params={"map": "title=Was"})
    merged = client.post("/incidents/INC-1/merge", json={"absorbed": "INC-2"}).json()
    assert (merged["source"], memory.incidents.list().total) == ("history.csv", 1)


def test_wrong_options_and_ids_are_refused(client):
    assert client.post("/imports", files=FILE, params={"timezone": "Mars"}).status_code == 422
    assert client.post("/incidents/INC-1/merge", json={"absorbed": "INC-2"}).status_code == 404
