"""How often does the first runbook work? A simulation of recurring failures whose remedies drift.

    python benchmarks/runbook_picks.py [--worlds 10]

Each policy lives through the same incidents with a history of its own. The responder tries up to four runbooks: those
that the policy offers, then others at random. Ours must find the precedents by searching; the baselines are told
which earlier incidents were the same failure, and choose among the runbooks tried on those.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

from incident_memory import IncidentMemory
from incident_memory.model.runbook import Result
from incident_memory.model.severity import Severity
from incident_memory.runbooks.elo import Use, rating_at, replay

SYMPTOMS = (
    "502 upstream timeout at checkout",
    "consumer lag growing on the invoices topic",
    "disk almost full on the database volume",
    "certificate rejected in the TLS handshake",
    "workers OOMKilled and crash looping",
    "cache evictions and a falling hit ratio",
    "DNS lookups fail inside the cluster",
    "replica falls behind the primary",
)
ASIDES = (
    "after a deploy",
    "during the night",
    "in one region",
    "at peak traffic",
    "seen by support",
    "since a failover",
)
RUNBOOKS, INCIDENTS, TRIES = 10, 400, 4
DRIFT = 0.03
"""The chance, at each incident, that the remedies for its failure change."""


class Event(NamedTuple):
    at: datetime
    failure: int
    text: str
    severity: Severity
    chances: list[float]
    works: list[bool]
    guesses: list[int]


def world(seed: int) -> list[Event]:
    rng = random.Random(seed)

    def remedies() -> list[float]:
        return rng.sample([0.9, 0.6, 0.35, *[0.05] * (RUNBOOKS - 3)], RUNBOOKS)

    chances = [remedies() for _ in SYMPTOMS]
    at, events = datetime(2023, 1, 1, tzinfo=UTC), []
    for _ in range(INCIDENTS):
        at += timedelta(hours=1 + rng.expovariate(1 / 43))
        (failure,) = rng.choices(range(len(SYMPTOMS)), [1 / n for n in range(2, len(SYMPTOMS) + 2)])
        if rng.random() < DRIFT:
            chances[failure] = remedies()
        text = f"{SYMPTOMS[failure]}, {' '.join(rng.sample(ASIDES, 2))}"
        works = [rng.random() < chance for chance in chances[failure]]
        guesses = rng.sample(range(RUNBOOKS), RUNBOOKS)
        events.append(Event(at, failure, text, rng.choice(list(Severity)), chances[failure], works, guesses))
    return events


def tried(event: Event, offered: list[int]) -> list[tuple[int, Result]]:
    tries = []
    for runbook in list(dict.fromkeys([*offered, *event.guesses]))[:TRIES]:
        tries.append((runbook, Result.WORKED if event.works[runbook] else Result.FAILED))
        if event.works[runbook]:
            break
    return tries


def ours(events: list[Event]) -> float:
    firsts = []
    with (
        tempfile.TemporaryDirectory() as folder,
        IncidentMemory(Path(folder, "a.db"), cache_dir=folder, embedding_model="off") as memory,
    ):
        ids = [memory.runbooks.add(f"Procedure {chr(65 + n)}", "Steps.").id for n in range(RUNBOOKS)]
        for event in events:
            found = memory.search(event.text, before=event.at, limit=RUNBOOKS).runbooks
            offered = [ids.index(each.id) for each in found if not each.avoid]
            avoided = [ids.index(each.id) for each in found if each.avoid]
            tries = tried(event, [*offered[:2], *(guess for guess in event.guesses if guess not in avoided)])
            incident = memory.incidents.add(event.text, severity=event.severity, started_at=event.at).id
            for runbook, result in tries:
                memory.runbooks.record_outcome(ids[runbook], incident, result, used_at=event.at)
            firsts.append(tries[0][1] is Result.WORKED)
    return mean(firsts)


def baseline(events: list[Event], merit) -> float:
    """`merit` is given a runbook's uses anywhere, its uses on this failure, and the time."""
    uses, here, firsts = defaultdict(list), defaultdict(lambda: defaultdict(list)), []
    for number, event in enumerate(events):
        known = here[event.failure]
        helped = [runbook for runbook, own in known.items() if success_rate(own)]
        tries = tried(event, sorted(helped, key=lambda each: -merit(uses[each], known[each], event.at))[:2])
        for runbook, result in tries:
            use = Use(event.at, number, result, event.severity)
            uses[runbook].append(use)
            known[runbook].append(use)
        firsts.append(tries[0][1] is Result.WORKED)
    return mean(firsts)


def success_rate(uses: list[Use]) -> float:
    return sum(use.result is Result.WORKED for use in uses) / len(uses)


POLICIES = {
    "Incident Memory": ours,
    "Overall Elo": lambda events: baseline(events, lambda uses, _, now: rating_at(replay(uses), now)),
    "Plain success rate": lambda events: baseline(events, lambda uses, *_: success_rate(uses)),
    "Success rate on this failure": lambda events: baseline(events, lambda _, here, __: success_rate(here)),
    "Oracle": lambda events: mean(each.works[each.chances.index(max(each.chances))] for each in events),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--worlds", type=int, default=10)
    worlds = [world(seed) for seed in range(parser.parse_args().worlds)]
    for name, policy in POLICIES.items():
        shares = [policy(events) for events in worlds]
        print(f"{name:30} {mean(shares):.3f} ± {stdev(shares) / len(shares) ** 0.5:.3f}")
