"""The five labelled sets, imported into stores and read as questions. docs/search.md gives the data's layout."""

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

NAMES = ("postmortems", "runbooks", "hadoop", "seamonkey", "titanium")


class LabelledSet(NamedTuple):
    engine: Engine
    records: RecordIndex
    questions: list[tuple[Query, set[str]]]
    """Each with the ids of its true precedents; none when it has no precedent."""
    teams: list[set[str]]
    """The ids in each folder of documents."""


def json_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def load(name: str, data: Path, stores: Path) -> LabelledSet:
    """A store is imported once and kept, because embedding is slow."""
    tickets, store = data / "duplicates" / name, stores / f"{name}.db"
    is_new = not store.exists()
    with IncidentMemory(store) as memory:
        if is_new:
            importing = memory.imports.runbooks if name == "runbooks" else memory.imports.paths
            importing(tickets / "corpus.jsonl" if tickets.exists() else data / name / "documents")
        memory.searches.prepare()
    database = Database(str(store))
    engine = Engine(database, memory.settings)
    records = engine.runbooks if name == "runbooks" else engine.incidents
    table = records.feed.table
    with database.read() as session:
        rows = session.exec(select(table.id, table.external_id if tickets.exists() else table.source)).all()
    ids = {theirs.rpartition("documents/")[2]: ours for ours, theirs in rows}
    asked = _later_reports(tickets) if tickets.exists() else json_lines(data / name / "queries.jsonl")
    fields = ("text", "service", "severity", "before")
    questions = [
        (Query(**{key: each[key] for key in fields if key in each}), {ids.get(one, one) for one in each["relevant"]})
        for each in asked
    ]
    teams = defaultdict(set)
    for file, ours in ids.items():
        teams[file.partition("/")[0]].add(ours)
    return LabelledSet(engine, records, questions, list(teams.values()) if name == "postmortems" else [])


def duplicate_links(folder: Path) -> dict[str, set[str]]:
    """For each later report, the earlier ones that it duplicates."""
    earlier = defaultdict(set)
    for pair in (folder / "qrels.tsv").read_text().splitlines():
        later, first = pair.split("\t")
        earlier[later].add(first)
    return earlier


def _later_reports(folder: Path) -> list[dict]:
    links = duplicate_links(folder)
    return [
        each
        | {
            "text": f"{each['title']}\n{each['description']}",
            "before": each["started_at"],
            "relevant": links[each["id"]],
        }
        for each in json_lines(folder / "corpus.jsonl")
        if each["id"] in links
    ]
