"""Wrote memory.db.gz and export.jsonl here, from the invented files in history/.

Run it with release 0.1.0's Python, where /srv/history can be made: a store remembers the paths that it imported.
"""

import gzip
import json
import shutil
import tempfile
from pathlib import Path

from incident_memory import IncidentMemory
from incident_memory.model.webhooks import Sender

HERE = Path(__file__).parent
IMPORTED_FROM = Path("/srv/history")
UPLOADED = ("pages.csv", "incidents.json")
ALERT = {
    "status": "firing",
    "labels": {"alertname": "DiskFull", "service": "ledger", "severity": "critical"},
    "annotations": {"summary": "No space left on device"},
    "startsAt": "2026-03-09T10:00:00Z",
}


def titled(memory, words):
    (found,) = memory.incidents.list(title=words).incidents
    return memory.incidents.get(found.id)


def import_history(memory):
    shutil.copytree(HERE / "history", IMPORTED_FROM)
    try:
        memory.imports.paths(IMPORTED_FROM / "postmortems", IMPORTED_FROM / "tickets.csv")
    finally:
        shutil.rmtree(IMPORTED_FROM)
    for name in UPLOADED:
        memory.imports.upload(name, (HERE / "history" / name).read_bytes())


def edit(memory):
    checkout = titled(memory, "Checkout")
    ticked, reworded, _removed, *others = (item.model_dump() for item in checkout.action_items)
    items = [
        ticked | {"done": True},
        reworded | {"text": "Page when the pool is 80% full"},
        *others,
        {"text": "Rehearse a rollback every quarter", "owner": "Chen", "due": "2026-04-01"},
    ]
    memory.incidents.edit(checkout.id, title="Checkout was down for a third of customers", action_items=items)
    memory.incidents.append(checkout.id, timeline=[{"at": "2026-01-12T09:25Z", "text": "Support saw the first ticket"}])
    memory.incidents.edit(titled(memory, "certificate").id, root_causes=["Nobody owned the renewal."])
    memory.incidents.edit("OPS-13", title="Ledger refused writes in Zürich", root_causes=["The archive was read-only."])
    memory.incidents.edit(titled(memory, "Refunds").id, title="Customers waited for their money")
    first, second = (item.model_dump() for item in memory.incidents.get("WEB-1").action_items)
    memory.incidents.edit("WEB-1", action_items=[first, second | {"done": True}])


def remove(memory):
    for words in ("Receipts", "wrong team", "tested the pager"):
        memory.incidents.delete(titled(memory, words).id, actor="ana")
    memory.imports.merge("OPS-11", "OPS-12", actor="ana")


def draft(memory):
    memory.postmortems.draft("WEB-1")
    for incident in ("OPS-11", "OPS-13"):
        made = memory.postmortems.draft(incident)
        markdown = made.markdown.replace("## Impact\n", "## Impact\n\nEdited by Bo.\n")
        markdown += "\n- Add a dashboard for this (owner: Bo, due 2026-03-31)\n"
        memory.postmortems.edit(incident, markdown, base_version=made.version, actor="bo")
    memory.postmortems.accept("OPS-13", actor="ana")


def use_runbooks(memory):
    runbook = memory.runbooks.add("Prune the WAL", "Run the archiver by hand.", service="ledger").id
    memory.runbooks.record_outcome(runbook, "OPS-13", "worked", note="Ran with password=fake-outcome-0000", actor="ana")
    slip = memory.runbooks.record_outcome(runbook, "OPS-11", "failed", note="Meant for another incident")
    memory.runbooks.retract_outcome(slip.id, reason="A slip", actor="bo")
    memory.searches.mark("OPS-13", True, text="no space left on device")


def respond(memory):
    live = memory.incidents.add(
        "Ledger replica lags", service="ledger", description="The replica connects with password=fake-description-0000"
    ).id
    memory.live.step(live, "triage", {"severity": "SEV2", "note": "Reads are stale"}, actor="ana")
    memory.live.step(live, "page_oncall", {"responder": "Bo", "note": "Use password=fake-step-0000"}, actor="ana")
    memory.triage.run(live)
    memory.webhooks.receive(Sender.ALERTMANAGER, json.dumps({"alerts": [ALERT]}).encode(), {}, loopback=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "memory.db")
        with IncidentMemory(store, embedding_model="off", cache_dir=scratch) as memory:
            for step in (import_history, edit, remove, draft, use_runbooks, respond):
                step(memory)
            (HERE / "export.jsonl").write_text("".join(f"{line}\n" for line in memory.imports.export()), "utf-8")
        (HERE / "memory.db.gz").write_bytes(gzip.compress(store.read_bytes(), mtime=0))
