"""Durations that follow from the record's times."""

import re
from array import array
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from incident_memory.documents.clocks import MINUTES_A_DAY, clocks_in
from incident_memory.model.incident import TimelineKind
from incident_memory.postmortems.checks.figures import Figure
from incident_memory.postmortems.checks.times import minute_of
from incident_memory.postmortems.record import Record

_HEDGE = r"(?:\W*(?:about|around|approximately|roughly|nearly|almost|over|under|just|only|a total of|of|was|for))*\W*$"
_OF_THE_WHOLE = re.compile(
    r"(?:\b(?:incident|outage|impact|disruption|degradation|downtime|it) (?:lasted|ran|went on)"
    r"|\b(?:duration|downtime|lasting|time to (?:resol|recover|restor)\w+|m?ttr|resolved (?:in|after)"
    rf"|(?:down|unavailable|degraded|affected|failed|failing|errors) for)){_HEDGE}",
    re.IGNORECASE,
)
_WHOLE_AFTER = re.compile(r" (?:of )?(?:outage|incident|disruption|downtime)\b")
_TO_DETECT = re.compile(rf"\b(?:time to detect\w*|m?ttd){_HEDGE}", re.IGNORECASE)
_RANGE_JOINT = re.compile(r"(?: [A-Z]{2,4})? ?(?:to|until|and|[-–—]) ?")
_BESIDE = re.compile(r"(?: [A-Z]{2,4})?(?: \(|, (?:for |or |a total of )?)|,? \(?(?:from|between) | \(")
_ENDINGS = (TimelineKind.MITIGATION, TimelineKind.FIX, TimelineKind.RESOLUTION)


class Spans:
    """Any two times of the record give a duration, but not any two give the length of the incident."""

    def __init__(self, record: Record) -> None:
        incident, moments = record.incident, record.moments
        in_prose = _times_in_prose(record, [text for text in record.texts() if len(text) < 5_000])
        of_impact = _times_in_prose(record, [incident.impact or ""])
        self._all = _seconds([*moments, *in_prose, *(message.at for message in incident.chat if message.at)])
        detected = record.detection.at if record.detection else None
        ended = [entry.at for entry in incident.timeline if entry.kind in _ENDINGS]
        # Timeline kinds are often guessed from the words, so an entry's place counts too.
        early = [at for at in moments if at <= detected] if detected else moments[: max(2, len(moments) // 2)]
        self._starts = _seconds([record.start, *moments[:2], *early, *of_impact])
        self._ends = _seconds([incident.resolved_at, *ended, *moments[len(moments) // 2 :], *of_impact])
        self._detections = _seconds([*self._alarms(record), *moments[1:3]] if detected else moments)
        self._earlier = _seconds(one.started_at for one in record.precedents)
        self._exact = all(not at.second for at in moments)

    def hold(self, figure: Figure, text: str, low: float, high: float) -> bool:
        if not self._exact and figure.unit >= 60:
            low, high = low - 29, high + 30
        before = text[max(0, figure.start - 60) : figure.start]
        if _OF_THE_WHOLE.search(before) or _WHOLE_AFTER.match(text, figure.end):
            return _some_gap(self._starts, self._ends, low, high)
        if _TO_DETECT.search(before):
            return _some_gap(self._starts, self._detections, low, high)
        return _some_gap(self._all, self._all, low, high) or _some_gap(self._earlier, self._starts, low, high)

    def contradict(self, figure: Figure, text: str, low: float, high: float) -> bool:
        """True for "from 14:02 to 14:49 (52 minutes)", whatever else took 52 minutes."""
        start = max(0, figure.start - 50)
        nearby = text[start : figure.end + 50]
        clocks = list(clocks_in(nearby))
        for first, last in pairwise(clocks):
            between = nearby[last.end : figure.start - start] or nearby[figure.end - start : first.start]
            if _RANGE_JOINT.fullmatch(nearby, first.end, last.start) and _BESIDE.fullmatch(between):
                gaps = [(end - begin) % MINUTES_A_DAY * 60 for begin in first.minutes for end in last.minutes]
                return 60 <= low < 86_400 and not any(low - 60 <= gap <= high + 60 for gap in gaps)
        return False

    @staticmethod
    def _alarms(record: Record) -> list[datetime | None]:
        return [entry.at for entry in record.incident.timeline if entry.kind is TimelineKind.DETECTION]


def _times_in_prose(record: Record, texts: Sequence[str]) -> list[datetime]:
    """Clock times inside sentences, each placed within twelve hours of the start."""
    if not (near := record.incident.started_at or next(iter(record.moments), None)):
        return []
    minutes = {clock.minutes[0] for text in texts for clock in clocks_in(text) if clock.minutes}
    origin = minute_of(near) if record.moments else 0
    back = MINUTES_A_DAY // 2 if record.moments else 0
    return [near.replace(second=0) + timedelta(minutes=(at - origin + back) % MINUTES_A_DAY - back) for at in minutes]


def _seconds(moments: Iterable[datetime | None]) -> Sequence[float]:
    return array("d", sorted({at.timestamp() for at in moments if at}))


def _some_gap(starts: Sequence[float], ends: Sequence[float], low: float, high: float) -> bool:
    """Every start must be tried for each duration that the record does not state, so they are tried all at once."""
    import numpy as np

    origins = np.asarray(starts)
    too_early = np.searchsorted(ends, origins + max(low, 1e-3))
    return bool((too_early < np.searchsorted(ends, origins + high, side="right")).any())
