"""Turns a runbook's uses into a rating, counts and a label."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from incident_memory.model.runbook import Label, Result, Trust
from incident_memory.runbooks.elo import BASELINE, SCORES, Move, Use, rating_at, replay

STALE_AFTER = timedelta(days=180)
RECENT_USES = 5


def trust_of(uses: Iterable[Use], now: datetime) -> Trust:
    moves = replay(uses)
    counts = Counter(move.use.result for move in moves)
    return Trust(
        rating=rating_at(moves, now),
        label=label_of(moves, now),
        worked=counts[Result.WORKED],
        partial=counts[Result.PARTIAL],
        failed=counts[Result.FAILED],
        last_used_at=moves[-1].use.used_at if moves else None,
    )


def label_of(moves: list[Move], now: datetime) -> Label:
    """The rating alone would mislead: one SEV1 success outrates three on a SEV4, and SEV1 failures cost little."""
    if not moves:
        return Label.UNTESTED
    recent = [SCORES[move.use.result] for move in moves[-RECENT_USES:]]
    success = sum(recent) / len(recent)
    if recent[-2:] == [0, 0] or (len(recent) >= 2 and success < 0.4):
        return Label.FAILING
    if now - moves[-1].use.used_at > STALE_AFTER:
        return Label.STALE
    rating = rating_at(moves, now)
    if len(moves) >= 8 and success >= 0.8 and rating >= BASELINE + 50:
        return Label.BATTLE_TESTED
    if len(moves) >= 3 and success >= 0.65 and rating > BASELINE:
        return Label.RELIABLE
    return Label.UNPROVEN
