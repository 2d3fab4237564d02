"""An invented history of any size: words as unevenly common as in real text, and failures that recur."""

import json
import random
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path

import numpy as np
from sqlalchemy import insert

from incident_memory.search.embedding.vectors import pack
from incident_memory.search.index.feed import INCIDENTS
from incident_memory.search.text.passages import passages
from incident_memory.settings.search import ENGLISH_MODEL
from incident_memory.store.database import Database, writing_revision
from incident_memory.store.tables.search import EmbeddingRow

_COMMON = """error timeout database connection service request latency pod node deploy cache queue disk memory replica
gateway certificate consumer lag restart failed high slow customers cluster region upstream pool traffic alert"""
_SYLLABLES = [consonant + vowel for consonant, vowel in product("bdfgklmnprstvz", "aiou")]
WORDS = [*_COMMON.split(), *map("".join, product(_SYLLABLES, repeat=3))][:60_000]
_ZIPF = list(accumulate(1 / rank for rank in range(10, len(WORDS) + 10)))


def _words(rng: random.Random, count: int) -> list[str]:
    return rng.choices(WORDS, cum_weights=_ZIPF, k=count)


def incidents(count: int) -> Iterator[dict]:
    """Five years up to now, with about five incidents to a failure."""
    rng, now = random.Random(count), datetime.now(UTC)
    failures = [(_words(rng, 6), _words(rng, 30), f"service-{rng.randrange(200)}") for _ in range(max(count // 5, 1))]
    for number in range(count):
        title, symptoms, service = rng.choice(failures)
        started = now - timedelta(days=1 + 1825 * (1 - number / count))
        told = [*rng.sample(symptoms, 24), *_words(rng, rng.randrange(10, 110))]
        yield {
            "id": f"S-{number}",
            "title": " ".join([*title, *_words(rng, 1)]),
            "description": ". ".join(" ".join(told[at : at + 12]) for at in range(0, len(told), 12)),
            "service": service,
            "severity": f"SEV{rng.randint(1, 4)}",
            "started_at": started.isoformat(),
            "resolved_at": (started + timedelta(minutes=rng.randrange(5, 300))).isoformat(),
            "root_causes": [" ".join(symptoms[-10:])],
        }


def write_history(file: Path, count: int) -> list[dict]:
    records = list(incidents(count))
    file.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return records


def alerts(records: list[dict], count: int) -> list[str]:
    """Half repeat a stored failure, and half are new."""
    rng = random.Random(1)
    repeats = [f"{each['title']} {each['description'][:80]}" for each in rng.choices(records, k=count)]
    return [repeat if number % 2 else " ".join(_words(rng, 18)) for number, repeat in enumerate(repeats)]


def noisy_log(trouble: str) -> str:
    """Nearly as long as a query may be: routine lines in four formats, a few warnings, and the trouble three times."""
    rng, lines = random.Random(trouble), []
    for number in range(900):
        at, words = f"2026-03-02T14:{number // 60:02}:{number % 60:02}.{number:03}Z", " ".join(_words(rng, 5))
        forms = (
            json.dumps({"time": at, "level": "info", "msg": words, "trace_id": f"{rng.getrandbits(64):x}"}),
            f'ts={at} level={"info" if number % 9 else "warn"} msg="{words}" duration={number}ms',
            f'192.0.2.{number % 250} - - [02/Mar/2026:14:05:00 +0000] "GET /{number} HTTP/1.1" 200 {number} "-" "curl"',
            f"{at} INFO [worker-{number % 8}] c.e.Jobs - {words}",
        )
        lines.append(rng.choice(forms) if number % 200 != 150 else f"{at} ERROR [worker-1] c.e.Jobs - {trouble}")
    return "\n".join(lines)[:65_000].rpartition("\n")[0]


def store_random_vectors(store: str) -> None:
    """As many and as wide as the model's, and so as costly to scan. Computing real ones would take hours."""
    rng = np.random.default_rng(1)
    with closing(Database(store)) as database, database.write() as session:
        stamp = {"model": ENGLISH_MODEL, "revision": writing_revision(session)}
        for entries in INCIDENTS.entries(session, sorted(INCIDENTS.written_ids(session, 0)), None):
            rows = [
                {"record_id": each.id, "digest": each.digest, **stamp}
                | {"vectors": pack(rng.standard_normal((len(passages(each.title, each.body)), 384), np.float32))}
                for each, _ in entries
            ]
            session.connection().execute(insert(EmbeddingRow), rows)
