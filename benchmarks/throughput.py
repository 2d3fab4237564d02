"""An import's embedding, and searches a second with 32 clients: an earlier release beside this one.

    python benchmarks/throughput.py TICKETS.jsonl --beside OTHER/bin/incident-memory [--keep FOLDER]

Each release imports the tickets into a store of its own. Each query is then put to each server once: first tickets'
titles, then their first 300 characters, of which the model's share is three times as large. With --keep the stores
stay in that folder, and a later run imports nothing. Needs Linux, and the embedding model.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from itertools import product
from pathlib import Path
from statistics import median, quantiles

from servers import COMMAND, Server

CLIENTS = 32
WARM_UP, ALONE, ROUNDS = 160, 100, 4
OPENING = 300


def queries_from(tickets: Path) -> dict[str, list[str]]:
    """No ticket gives more than one."""
    by_title = {each["title"]: each["description"] for each in map(json.loads, tickets.read_text().splitlines())}
    titles = random.Random(1).sample(sorted(by_title), len(by_title))
    cut = len(titles) * 3 // 5
    return {"Titles": titles[:cut], "Openings": [f"{each}\n{by_title[each]}"[:OPENING] for each in titles[cut:]]}


def embedding_seconds(command: Path, tickets: Path, store: Path) -> float:
    """Of `index` after an import without the model, which is the step that an import with the model ends with."""
    lexical = os.environ | {"INCIDENT_MEMORY_EMBEDDING_MODEL": "off"}
    subprocess.run([command, "import", tickets, "--db", store], env=lexical, check=True, capture_output=True)
    start = time.perf_counter()
    subprocess.run([command, "index", "--db", store], check=True, capture_output=True)
    return time.perf_counter() - start


def ask(server: Server, queries: list[str], clients: int) -> list[float]:
    """The milliseconds of each. The clients share the cores with the server, so they are the plainest there are."""
    own = threading.local()

    def connect() -> None:
        own.connection = HTTPConnection("127.0.0.1", server.port)

    def took(text: str) -> float:
        start, body = time.perf_counter(), json.dumps({"text": text}).encode()
        own.connection.request("POST", "/api/v1/search", body, {"Content-Type": "application/json"})
        if b"verdict" not in (reply := own.connection.getresponse().read()):
            raise SystemExit(f"{text}: {reply}")
        return 1000 * (time.perf_counter() - start)

    with ThreadPoolExecutor(clients, initializer=connect) as pool:
        return list(pool.map(took, queries))


def measure(servers: dict[str, Server], queries: list[str]) -> dict[str, dict[str, float]]:
    """The servers take turns, round by round, so that all meet the same noise."""
    warm_up, alone, together = queries[:WARM_UP], queries[WARM_UP : WARM_UP + ALONE], queries[WARM_UP + ALONE :]
    for server in servers.values():
        ask(server, warm_up, CLIENTS)
    one_client, taken, seconds, cpu = defaultdict(list), defaultdict(list), Counter(), Counter()
    for number, (name, server) in product(range(ROUNDS), servers.items()):
        one_client[name] += ask(server, alone[number::ROUNDS], 1)
        cpu_before, start = server.cpu_seconds(), time.perf_counter()
        taken[name] += ask(server, together[number::ROUNDS], CLIENTS)
        seconds[name] += time.perf_counter() - start
        cpu[name] += server.cpu_seconds() - cpu_before
    return {
        name: {
            "searches a second": len(together) / seconds[name],
            "processor time a search, ms": 1000 * cpu[name] / len(together),
            f"p95 with {CLIENTS} clients, ms": quantiles(taken[name], n=20)[-1],
            "median with one client, ms": median(one_client[name]),
        }
        for name in servers
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tickets", type=Path)
    parser.add_argument("--beside", type=Path, required=True, help="The command of an earlier release.")
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        os.environ["INCIDENT_MEMORY_CACHE_DIR"] = str(folder / "cache")
        theirs, ours = folder / "theirs.db", folder / "ours.db"
        for name, command, store in (("the earlier release", arguments.beside, theirs), ("this one", COMMAND, ours)):
            if not store.exists():
                print(f"Embedding, {name}: {embedding_seconds(command, arguments.tickets, store):.1f} s")
        contenders = {
            "The earlier release": {"store": theirs, "command": arguments.beside},
            "One worker": {"store": ours},
            "Two workers": {"store": ours, "workers": 2},
        }
        with ExitStack() as running:
            servers = {name: running.enter_context(Server(**options)) for name, options in contenders.items()}
            for kind, asked in queries_from(arguments.tickets).items():
                results = measure(servers, asked)
                print(f"| {kind} |", " | ".join(results), "|")
                for figure in results["One worker"]:
                    print(f"| {figure} |", " | ".join(f"{each[figure]:,.1f}" for each in results.values()), "|")
