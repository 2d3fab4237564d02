"""Records what a release offers and what it writes, for later releases to be tested against.

python -m tests.release.record     writes tests/release/<version>/, which is never changed once released
"""

import gzip
import inspect
import json
import tempfile
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path

import anyio

import incident_memory
from docs.write_reference import commands, openapi
from incident_memory import IncidentMemory
from incident_memory.mcp_server.server import create_server
from incident_memory.model.webhooks import Sender
from incident_memory.settings import Settings

CALLS = """search close searches.mark searches.prepare incidents.add incidents.get incidents.list incidents.edit
incidents.resolve incidents.delete runbooks.add runbooks.get runbooks.list runbooks.record_outcome
runbooks.retract_outcome imports.paths imports.runbooks imports.export postmortems.draft postmortems.check"""
ALERT = {
    "status": "firing",
    "labels": {"alertname": "DiskFull", "service": "ledger"},
    "startsAt": "2026-03-09T10:00:00Z",
}
HISTORY = """id,title,service,severity,started,resolved,root cause
OPS-1,Ledger disk full in Zürich,ledger,P1,2026-03-02T10:00Z,2026-03-02T11:00Z,WAL archiving had stalled
OPS-2,Ledger writes refused,ledger,Page,2026-03-02T10:05Z,2026-03-02T11:00Z,
OPS-3,Entered by mistake,,,,,
"""


def surface(memory: IncidentMemory) -> set[str]:
    """One line for each thing that a user's program may rely on."""
    lines = {f"python {name}" for name in incident_memory.__all__} | {
        f"setting {name}" for name in Settings.model_fields
    }
    for call in CALLS.split():
        lines |= {
            f"python {call}",
            *(f"python {call} {each}" for each in inspect.signature(attrgetter(call)(memory)).parameters),
        }
    for name, command in commands():
        flags = [flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag[0] == "-"]
        lines |= {f"command {name}", *(f"command {name} {flag}" for flag in flags)}
    for tool in anyio.run(create_server(memory).list_tools):
        lines |= {f"tool {tool.name}", *(f"tool {tool.name} {each}" for each in tool.input_schema["properties"])}
    document = openapi()
    for path, methods in document["paths"].items():
        for method, does in methods.items():
            route = f"route {method.upper()} {path}"
            lines |= {route, *(f"{route} {each['name']}" for each in does.get("parameters", ()))}
    for name, schema in document["components"]["schemas"].items():
        lines |= {f"field {name.partition('-')[0]} {field}" for field in schema.get("properties", ())}
    return lines


def fill(memory: IncidentMemory) -> None:
    """A little of everything that can be stored, all invented."""
    memory.imports.upload("history.csv", HISTORY.encode())
    runbook = memory.runbooks.add("Prune the WAL", "Run the archiver by hand.").id
    memory.runbooks.record_outcome(runbook, "OPS-1", "worked", idempotency_key="first", actor="ana")
    memory.runbooks.retract_outcome(memory.runbooks.record_outcome(runbook, "OPS-2", "failed").id, reason="A slip")
    memory.imports.merge("OPS-1", "OPS-2")
    memory.incidents.delete("OPS-3")
    memory.searches.mark("OPS-1", True, text="no space left on device")
    draft = memory.postmortems.draft("OPS-1")
    memory.postmortems.edit("OPS-1", f"{draft.markdown}\nEdited by hand.\n", base_version=draft.version)
    memory.webhooks.receive(Sender.ALERTMANAGER, json.dumps({"alerts": [ALERT]}).encode(), {}, loopback=True)
    memory.live.step(memory.incidents.list(status="open").incidents[0].id, "triage", {"severity": "SEV2"})
    memory.access.create_token("ana", "read")


if __name__ == "__main__":
    release = Path(__file__).with_name(version("incident-memory"))
    release.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "memory.db")
        with IncidentMemory(store, embedding_model="off", cache_dir=scratch) as memory:
            fill(memory)
            (release / "export.jsonl").write_text("".join(f"{line}\n" for line in memory.imports.export()), "utf-8")
            (release / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(surface(memory))))
        (release / "memory.db.gz").write_bytes(gzip.compress(store.read_bytes(), mtime=0))
