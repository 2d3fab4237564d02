"""Sends oversized inputs to a real server on loopback, each beside a plain one of the same size.

    python benchmarks/oversized.py [WORD]

The server's data segment is capped at 1 GB, and /healthz is asked all the while. A plain body is one long text, and a
plain upload is a file that is no history: both are read whole and then turned down, which is the least a server can do.
Times are the server's processor time, the mean of five. With WORD, only the cases that hold it in their name are run.
"""

import io
import json
import random
import resource
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx2
import openpyxl
from servers import Server

CAP = 2**30
RUNS = 5
FORM = "application/x-www-form-urlencoded"
IMPORTS = "/api/v1/imports"


def listed(item, count):
    return "[" + ",".join([item] * count) + "]"


def keys(count):
    return ",".join(f'"{number:x}":0' for number in range(count))


def workbook(cell, megabytes):
    """A sheet whose one cell is followed by so many megabytes of `cell`. Noise keeps it within a zip's swelling."""
    book, plain, swollen = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["title", "service"])
    book.active.append(["HUGE", "mail"])
    book.save(plain)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(swollen, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            before, huge, after = source.read(name).partition(b"HUGE")
            with target.open(name, "w") as part:
                part.write(before)
                for _ in range(megabytes if huge else 0):
                    part.write(cell * (1_000_000 // len(cell)))
                part.write(after)
        target.writestr("xl/media/noise.png", random.Random(1).randbytes(3_500_000))
    return swollen.getvalue()


def incident(field, value):
    return f'{{"title":"a","{field}":{value}}}'


def mcp_call(arguments):
    return f'{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"search","arguments":{{{arguments}}}}}}}'


CASES = {
    "3,000,000 timeline entries": ("/api/v1/incidents", None, lambda: incident("timeline", listed("{}", 3_000_000))),
    "850,000 unknown keys": ("/api/v1/search", None, lambda: f"{{{keys(850_000)}}}"),
    "2,250,000 labels": ("/api/v1/incidents", None, lambda: incident("labels", listed('"a"', 2_250_000))),
    "Nesting after 1,001 spaces": ("/api/v1/search", None, lambda: " " * 1001 + "[" * 100_000),
    "A workbook with a 400 MB cell": (IMPORTS, "a.xlsx", lambda: workbook(b"x", 400)),
    "A workbook with a 400 MB row": (IMPORTS, "a.xlsx", lambda: workbook(b"</t></is></c><c><is><t>", 400)),
    "240,000 timeline entries": ("/api/v1/incidents", None, lambda: incident("timeline", listed("{}", 240_000))),
    "490,000 unknown keys": ("/api/v1/search", None, lambda: f"{{{keys(490_000)}}}"),
    "A webhook of 3,000,000 alerts": (
        "/api/v1/webhooks/alertmanager",
        None,
        lambda: f'{{"alerts":{listed("{}", 3_000_000)}}}',
    ),
    "850,000 arguments to MCP": ("/mcp", None, lambda: mcp_call(keys(850_000))),
    "A form of 3,000,000 fields": ("/incidents", FORM, lambda: "a=&" * 3_000_000),
    "A file of 3,000,000 records": (IMPORTS, "a.json", lambda: listed("{}", 3_000_000)),
    "A file with 2,250,000 labels": (IMPORTS, "a.json", lambda: incident("labels", listed('"a"', 2_250_000))),
    "A CSV row of 9,000,000 cells": (IMPORTS, "a.csv", lambda: "title,service\n" + "," * 9_000_000),
}


def plain(kind, size):
    return b"description=" + b"a" * size if kind == FORM else b'{"x":"' + b"a" * size + b'"}'


def processor_seconds(server):
    """The process's own clock, as `clock_getcpuclockid` names it on Linux."""
    return time.clock_gettime(~server.process.pid << 3 | 2)


def send(server, path, kind, body):
    """The mean time, and whether it was refused."""
    headers = {"Origin": server.url, "Content-Type": kind or "application/json"}
    request = {"files": {"file": (kind, body)}} if path == IMPORTS else {"content": body, "headers": headers}
    started = processor_seconds(server)
    replies = [server.client.post(path, **request) for _ in range(RUNS)]
    reply, seconds = replies[-1], (processor_seconds(server) - started) / RUNS
    skipped = path == IMPORTS and reply.is_success and "limit" in json.dumps(reply.json()["skipped"])
    return seconds, reply.status_code in (413, 422) or skipped


@contextmanager
def probed(server):
    """Gives the list of how long each probe took; a failed one took for ever."""
    waits, done = [], threading.Event()

    def probe():
        with httpx2.Client(base_url=server.url, timeout=30, trust_env=False) as client:
            while not done.wait(0.25):
                started = time.perf_counter()
                try:
                    client.get("/healthz").raise_for_status()
                    waits.append(time.perf_counter() - started)
                except httpx2.HTTPError:
                    waits.append(float("inf"))

    thread = threading.Thread(target=probe)
    thread.start()
    try:
        yield waits
    finally:
        done.set()
        thread.join()


def measure(server, word):
    all_refused = True
    print("| Input | Size | Refused | Time | Plain | Ratio |\n|---|--:|---|--:|--:|--:|")
    for name, (path, kind, make) in CASES.items():
        if word in name:
            body = made.encode() if isinstance(made := make(), str) else made
            usual = send(server, path, kind and kind.replace("xlsx", "json"), plain(kind, len(body)))[0]
            seconds, refused = send(server, path, kind, body)
            all_refused &= refused
            cells = f"{len(body) / 1e6:.1f} MB | {'yes' if refused else 'NO'} | {seconds * 1000:.0f} ms"
            print(f"| {name} | {cells} | {usual * 1000:.0f} ms | {seconds / usual:.1f} |", flush=True)
    return all_refused


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "memory.db"), cache_dir=folder, embedding_model="off") as server,
    ):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (CAP, CAP))
        for name, content in (("a.xlsx", workbook(b"x", 0)), ("a.csv", b"title\na")):  # Loads the readers.
            server.client.post(f"{IMPORTS}?dry_run=true", files={"file": (name, content)})
        with probed(server) as waits:
            all_refused = measure(server, "".join(sys.argv[1:]))
        slowest = max(waits, default=0)
        print(f"\nPeak memory {server.peak_megabytes():.0f} MB. Slowest of {len(waits)} probes: {slowest:.2f} s.")
    raise SystemExit(not all_refused or slowest == float("inf"))


if __name__ == "__main__":
    main()
