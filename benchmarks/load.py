"""A soak on loopback: 32 clients search, record outcomes, open incidents and deliver alerts against 10,000 incidents.

    python benchmarks/load.py [--seconds 1200]             two workers on SQLite
    FSYNC=on .ci/with-postgres python benchmarks/load.py   two servers on PostgreSQL

A worker, or the second server, is killed after the first quarter. Clients retry as real ones do, on the next server.
Afterwards the store must hold exactly what was acknowledged, and memory must have been level over the second half.
"""

import argparse
import os
import random
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from statistics import median, quantiles

import httpx2
from servers import Server
from sqlmodel import select
from synthetic import alerts, store_random_vectors, write_history

from incident_memory import IncidentMemory
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.live import AlertRow

CLIENTS, INCIDENTS, RUNBOOKS = 32, 10_000, 5
MIX = {"search": 15, "outcome": 3, "incident": 1, "webhook": 1}
SECRET = "for-this-benchmark"
MOST_GROWTH = 1.03
ALONE_SECONDS, READINGS = 15, 10


class Load:
    def __init__(self, servers: list[Server], token: str, texts: list[str]) -> None:
        self.servers, self.texts, self.token = servers, texts, token
        self.seconds = defaultdict(list)
        self.statuses = Counter()
        self.acknowledged = defaultdict(list)

    def run(self, client: int, until: float) -> None:
        rng = random.Random(client)
        with httpx2.Client(timeout=60, trust_env=False) as http:
            for number in count():
                if time.monotonic() > until:
                    return
                (kind,), name = rng.choices(list(MIX), list(MIX.values())), f"c{client}n{number}"
                start = time.perf_counter()
                self._deliver(http, client, *self._request(kind, name, rng))
                self.seconds[kind].append(time.perf_counter() - start)
                self.acknowledged[kind].append(name)

    def _request(self, kind: str, name: str, rng: random.Random) -> tuple[str, dict, dict]:
        headers = {"Authorization": f"Bearer {SECRET if kind == 'webhook' else self.token}", "Idempotency-Key": name}
        if kind == "search":
            return "search", {"text": rng.choice(self.texts)}, headers
        if kind == "outcome":
            body = {"incident_id": f"S-{rng.randrange(INCIDENTS)}", "outcome": rng.choice(["worked", "failed"])}
            return f"runbooks/RB-{rng.randint(1, RUNBOOKS)}/outcomes", body | {"note": name}, headers
        if kind == "incident":
            return "incidents", {"title": name, "service": "opened", "description": rng.choice(self.texts)}, headers
        labels = {"alertname": f"Alert_{name}", "service": "alerting", "severity": "info"}
        alert = {"status": "firing", "labels": labels, "fingerprint": name}
        return "webhooks/alertmanager", {"alerts": [alert | {"startsAt": datetime.now(UTC).isoformat()}]}, headers

    def _deliver(self, http: httpx2.Client, client: int, path: str, body: dict, headers: dict) -> None:
        for attempt in range(20):
            server = self.servers[(client + attempt) % len(self.servers)]
            try:
                status = http.post(f"{server.url}/api/v1/{path}", json=body, headers=headers).status_code
            except httpx2.TransportError:
                status = "no connection"
            self.statuses[status] += 1
            if status in (200, 201, 202):
                return
        raise SystemExit(f"{path} was never acknowledged: {self.statuses}")


def prepare(store: str, folder: Path) -> tuple[str, list[str]]:
    records = write_history(folder / "history.jsonl", INCIDENTS)
    with IncidentMemory(store, embedding_model="off") as memory:
        memory.imports.paths(folder / "history.jsonl")
        for number in range(RUNBOOKS):
            memory.runbooks.add(f"Runbook {number}", "Steps.")
        token = memory.access.create_token("load", "write").token
    store_random_vectors(store)
    with IncidentMemory(store) as memory:
        memory.searches.prepare()
    return token, alerts(records, 2000)


def audit(store: str, load: Load) -> dict[str, bool]:
    with IncidentMemory(store) as memory:
        runbooks = [memory.runbooks.get(f"RB-{number + 1}") for number in range(RUNBOOKS)]
        with memory._database.read() as session:
            titles = session.exec(select(IncidentRow.title).filter_by(service="opened")).all()
            fired = [name.removeprefix("Alert_") for name in session.exec(select(AlertRow.name))]
        notes = [outcome.note for runbook in runbooks for outcome in runbook.outcomes]
        return {
            "no 500": 500 not in load.statuses,
            "every outcome once": sorted(notes) == sorted(load.acknowledged["outcome"]),
            "every incident once": sorted(titles) == sorted(load.acknowledged["incident"]),
            "every alert once": sorted(fired) == sorted(load.acknowledged["webhook"]),
            "ratings equal their replay": all(
                [outcome.new_rating for outcome in each.outcomes] == [point.new_rating for point in each.history]
                for each in runbooks
            ),
            "ledgers intact": memory.ledger.verify().ok,
        }


def main(seconds: int, folder: Path) -> bool:
    os.environ["INCIDENT_MEMORY_CACHE_DIR"] = str(folder)
    postgres = os.environ.get("TEST_POSTGRES_URL")
    store = postgres or str(folder / "memory.db")
    token, texts = prepare(store, folder)
    with ExitStack() as stack:
        workers = (1, 1) if postgres else (2,)
        servers = [stack.enter_context(Server(store, workers=each, alertmanager_token=SECRET)) for each in workers]
        load, megabytes = Load(servers, token, texts), []
        alone = Load(servers, token, texts)
        alone.run(CLIENTS, time.monotonic() + ALONE_SECONDS)
        with ThreadPoolExecutor(CLIENTS) as pool:
            running = [pool.submit(load.run, client, time.monotonic() + seconds) for client in range(CLIENTS)]
            for eighth in range(1, 9):
                readings = [time.sleep(seconds / 8 / READINGS) or servers[0].total_megabytes() for _ in range(READINGS)]
                megabytes.append(round(median(readings)))
                if eighth == 2:
                    servers[1].kill() if postgres else servers[0].kill_a_worker()
        for each in running:
            each.result()
    for name, run, took in (("1 client", alone, ALONE_SECONDS), (f"{CLIENTS} clients", load, seconds)):
        p95 = ", ".join(f"{kind} {1000 * quantiles(run.seconds[kind], n=20)[-1]:.0f}" for kind in MIX)
        print(f"{name}: {sum(map(len, run.seconds.values())) / took:.0f} requests a second; p95 in ms: {p95}")
    print(f"Replies: {dict(load.statuses)}\nMemory of the first server in each eighth, MB: {megabytes}")
    for kind, names in alone.acknowledged.items():
        load.acknowledged[kind] += names
    checks = audit(store, load) | {"flat memory": megabytes[-1] < MOST_GROWTH * megabytes[4]}
    print(*(f"{'ok' if passed else 'FAILED':7}{name}" for name, passed in checks.items()), sep="\n")
    return all(checks.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=1200)
    with tempfile.TemporaryDirectory() as scratch:
        raise SystemExit(not main(parser.parse_args().seconds, Path(scratch)))
