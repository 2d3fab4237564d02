"""The labelled sets, imported into stores and read as questions. docs/methods.md gives the data's layout."""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from sqlmodel import select

from incident_memory import IncidentMemory
from incident_memory.model.search import Query
from incident_memory.search.engine import Engine
from incident_memory.search.record_index import RecordIndex
from incident_memory.store.database import Database

TICKETS = ("hadoop", "seamonkey", "titanium")
CORPORA = ("postmortems", "more-postmortems", "runbooks", *TICKETS)
ALERTS = "alerts"
"""The runbooks' alerts, stored as incidents."""
QUERY_FILES = ("queries", "pasted", "stock-alerts")


class Labelled(NamedTuple):
    query: Query
    precedents: set[str]
    """None when it has no precedent."""
    style: str = ""
    own_id: str | None = None
    """The stored record whose words these are."""


class LabelledCorpus(NamedTuple):
    database: Database
    engine: Engine
    records: RecordIndex
    sets: dict[str, list[Labelled]]
    repeats: dict[str, set[str]]
    """The earlier records that a stored one repeats."""


def json_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def load(name: str, data: Path, stores: Path) -> LabelledCorpus:
    """A store is imported once and kept, because embedding is slow."""
    store = stores / f"{name}.db"
    is_new = not store.exists()
    with IncidentMemory(store) as memory:
        if is_new:
            _import(memory, name, data)
        memory.searches.prepare()
    database = Database(str(store))
    engine = Engine(database, memory.settings)
    records = engine.runbooks if name == "runbooks" else engine.incidents
    table = records.feed.table
    with database.read() as session:
        rows = session.exec(select(table.id, table.external_id if name in (*TICKETS, ALERTS) else table.source)).all()
    ids = {theirs.rpartition("documents/")[2]: ours for ours, theirs in rows}
    if name in TICKETS:
        reports = _later_reports(data / "duplicates" / name, ids)
        return LabelledCorpus(
            database, engine, records, {"tickets": reports}, {each.own_id: each.precedents for each in reports}
        )
    if name == ALERTS:
        return LabelledCorpus(database, engine, records, {"alerts": _alerts(data, ids)}, {})
    files = {each: data / name / f"{each}.jsonl" for each in (*QUERY_FILES, "recurrences")}
    lines = {each: json_lines(file) for each, file in files.items() if file.exists()}
    repeats = {ids[each["later"]]: {ids[one] for one in each["earlier"]} for each in lines.pop("recurrences", [])}
    sets = {
        file: [Labelled(Query(text=q["text"]), _records_of(q["relevant"], ids), q.get("style", "")) for q in qs]
        for file, qs in lines.items()
    }
    if name == "more-postmortems":
        sets["foreign-alerts"] = _foreign_alerts(data)
    return LabelledCorpus(database, engine, records, sets, repeats)


def _records_of(files: list[str], ids: dict[str, str]) -> set[str]:
    """A file of runbooks may be stored section by section."""
    return {ours for source, ours in ids.items() if source.partition("#")[0] in files}


def duplicate_links(folder: Path) -> dict[str, set[str]]:
    """For each later report, the earlier ones that it duplicates."""
    earlier = defaultdict(set)
    for pair in (folder / "qrels.tsv").read_text().splitlines():
        later, first = pair.split("\t")
        earlier[later].add(first)
    return earlier


def _import(memory: IncidentMemory, name: str, data: Path) -> None:
    if name == ALERTS:
        for number, each in enumerate(json_lines(data / "runbooks" / "queries.jsonl")):
            alert, _, text = each["text"].partition(" ")
            title, description = " ".join(text.split()[:8]) or alert, f"{text}\nAlert: {alert}"
            memory.incidents.add(title, description=description, external_id=str(number))
    elif name in TICKETS:
        memory.imports.paths(data / "duplicates" / name / "corpus.jsonl")
    else:
        (memory.imports.runbooks if name == "runbooks" else memory.imports.paths)(data / name / "documents")


def _alerts(data: Path, ids: dict[str, str]) -> list[Labelled]:
    """Alerts that link one runbook are taken for one failure."""
    alerts = json_lines(data / "runbooks" / "queries.jsonl")
    return [
        Labelled(
            Query(text=f"[FIRING:1] {each['text']}"),
            {ids[str(number)] for number, other in enumerate(alerts) if other["relevant"] == each["relevant"]},
        )
        for each in alerts
    ]


def _foreign_alerts(data: Path) -> list[Labelled]:
    """GitLab's alert rules, put to other teams' postmortems. All are taken to have no precedent."""
    texts = {each["text"].partition(" ")[0]: each["text"] for each in json_lines(data / "runbooks" / "queries.jsonl")}
    return [Labelled(Query(text=f"[FIRING:1] {text}"), set()) for text in texts.values()]


def _later_reports(folder: Path, ids: dict[str, str]) -> list[Labelled]:
    links = duplicate_links(folder)
    return [
        Labelled(
            Query(
                text=f"{each['title']}\n{each['description']}",
                before=each["started_at"],
                **{key: each[key] for key in ("service", "severity") if key in each},
            ),
            {ids[one] for one in links[each["id"]]},
            own_id=ids[each["id"]],
        )
        for each in json_lines(folder / "corpus.jsonl")
        if each["id"] in links
    ]
