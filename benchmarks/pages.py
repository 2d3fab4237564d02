"""How the time to serve each page grows with the history.

    python benchmarks/pages.py [--sizes 10000 100000]

The history is invented, and searched without the embedding model. Exits with 1 if a page grows faster than the history.
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from servers import COMMAND, Server
from synthetic import alerts, write_history

from incident_memory import IncidentMemory

ROUNDS = 9
BASELINE = "Baseline: a style sheet"


def prepared(size: int, folder: Path) -> tuple[Path, dict[str, str]]:
    """A store with 200 runbooks and an outcome for each hundred incidents, and the address of each page."""
    store, history = folder / f"{size}.db", folder / f"{size}.jsonl"
    records = write_history(history, size)
    subprocess.run([COMMAND, "import", history, "--db", store], check=True, capture_output=True)
    with IncidentMemory(store) as memory:
        runbooks = [memory.runbooks.add(each["title"], each["description"]).id for each in records[:200]]
        for number, each in enumerate(records[::100]):
            memory.runbooks.record_outcome(runbooks[number % 10], each["id"], "worked", used_at=each["resolved_at"])
        latest = memory.postmortems.draft(records[-1]["id"]).incident_id
    return store, {
        BASELINE: "/static/base.css",
        "Start page": "/",
        "Search": f"/?q={alerts(records, 2)[1]}",
        "Incidents": "/incidents",
        "Incidents, last page": f"/incidents?page={size // 50}",
        "Incidents, filtered": "/incidents?title=timeout&service=service-7",
        "Incident": f"/incidents/{latest}",
        "Postmortem": f"/incidents/{latest}/postmortem",
        "Runbooks": "/runbooks",
        "Runbook": f"/runbooks/{runbooks[0]}",
        "Review": "/review",
    }


def milliseconds(server: Server, path: str) -> float:
    start = time.perf_counter()
    server.client.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def measure(sizes: list[int], folder: Path) -> dict[str, list[float]]:
    """Each page is asked of every server in turn, so that all meet the same noise."""
    stores = [prepared(size, folder) for size in sizes]
    with ExitStack() as stack:
        sites = [(stack.enter_context(Server(store)), paths) for store, paths in stores]
        first = [milliseconds(server, "/review") for server, _ in sites]
        found = {}
        for name in stores[0][1]:
            rounds = [[milliseconds(server, paths[name]) for server, paths in sites] for _ in range(ROUNDS)]
            found[name] = list(map(median, zip(*rounds, strict=True)))
    return found | {"Review, the first after a start": first}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000])
    few, many = parser.parse_args().sizes
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(INCIDENT_MEMORY_CACHE_DIR=scratch, INCIDENT_MEMORY_EMBEDDING_MODEL="off")
        results = measure([few, many], Path(scratch))
    print(f"| Page | {few:,} incidents, ms | {many:,} incidents, ms | Growth |\n|---|--:|--:|--:|")
    for name, (small, large) in results.items():
        print(f"| {name} | {small:,.0f} | {large:,.0f} | {large / small:.1f}x |")
    raise SystemExit(any(large / small > many / few for small, large in results.values()))
