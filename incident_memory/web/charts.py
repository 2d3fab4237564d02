"""Where the marks of a chart go, in percent of its width and height. The templates draw them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import count, groupby

from incident_memory.model.review import Week
from incident_memory.model.runbook import Outcome, RunbookDetail
from incident_memory.web.wording import day

_MOST_BARS = 60
_MOST_DOTS = 200

Tick = tuple[float, str]


@dataclass(frozen=True)
class RatingChart:
    line: str
    dots: list[tuple[float, float, Outcome]]
    baseline: float
    across: list[Tick]
    up: list[Tick]


@dataclass(frozen=True)
class Bar:
    name: str
    incidents: int
    repeats: int
    minutes_lost: int


@dataclass(frozen=True)
class BarChart:
    unit: str
    bars: list[Bar]
    top: int
    across: list[Tick]
    up: list[Tick]


def rating_chart(runbook: RunbookDetail, curve: Sequence[tuple[datetime, float]]) -> RatingChart | None:
    if not curve:
        return None
    (start, baseline), end = curve[0], curve[-1][0]
    ratings = [rating for _, rating in curve]
    step = _round_step(max(max(ratings) - min(ratings), 20))
    low, high = int(min(ratings) // step * step), int(-(-max(ratings) // step) * step)
    high = max(high, low + step)

    def x(moment: datetime) -> float:
        return round(2 + 96 * (moment - start) / (end - start), 2) if end > start else 2

    def y(rating: float) -> float:
        return round(100 * (high - rating) / (high - low), 2)

    outcomes = {outcome.id: outcome for outcome in runbook.outcomes}
    return RatingChart(
        line=" ".join(dict.fromkeys(f"{x(moment)},{y(rating)}" for moment, rating in curve)),
        dots=[(x(use.at), y(use.new_rating), outcomes[use.outcome_id]) for use in runbook.history[-_MOST_DOTS:]],
        baseline=y(baseline),
        across=[(0, day(start)), (100, "Now")],
        up=[(y(rating), str(rating)) for rating in range(low, high + 1, step)],
    )


def incidents_chart(weeks: Sequence[Week]) -> BarChart | None:
    """By week, or by month or year when the weeks are too many to tell apart."""
    if not any(week.incidents for week in weeks):
        return None
    for unit in ("week", "month", "year"):
        bars = [_bar(name, list(group)) for name, group in groupby(weeks, lambda week: _name(week.start, unit))]  # noqa: B023
        if len(bars) <= _MOST_BARS:
            break
    most = max(bar.incidents for bar in bars)
    step = _round_step(most)
    top = -(-most // step) * step
    named = {0: bars[0].name} | ({100: bars[-1].name} if bars[1:] else {})
    up: list[Tick] = [(100 - 100 * level / top, f"{level:,}") for level in range(0, top + 1, step)]
    return BarChart(unit, bars, top, list(named.items()), up)


def _name(start: date, unit: str) -> str:
    return {"week": day(start), "month": f"{start:%b %Y}", "year": str(start.year)}[unit]


def _bar(name: str, weeks: list[Week]) -> Bar:
    return Bar(name, *(sum(getattr(week, of) for week in weeks) for of in ("incidents", "repeats", "minutes_lost")))


def _round_step(span: float) -> int:
    """1, 2, 5, 10 and so on: the least that crosses the span in four steps."""
    return next(int(lead * 10**power) for power in count() for lead in (1, 2, 5) if 4 * lead * 10**power >= span)
