"""A rating through time: a jump at each use, and the fading in between."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from incident_memory.model.runbook import RatingPoint
from incident_memory.runbooks.elo import decayed

_STEP = timedelta(days=7)
_MOST_STEPS = 60


def rating_curve(history: Sequence[RatingPoint], until: datetime) -> list[tuple[datetime, float]]:
    """Points close enough to be joined by straight lines."""
    curve = []
    ends = [*(point.at for point in history[1:]), until]
    for point, end in zip(history, ends, strict=False):
        idle = max(end - point.at, timedelta())
        steps = min(idle // _STEP + 1, _MOST_STEPS)
        curve.append((point.at, point.previous_rating))
        curve += [(point.at + idle * n / steps, decayed(point.new_rating, idle * n / steps)) for n in range(steps + 1)]
    return curve
