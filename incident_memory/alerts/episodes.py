"""Which alerts are one incident: those of one name and service that overlap in time, in whatever order they arrive."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from incident_memory.store.tables.live import AlertRow

SILENCE = timedelta(days=1)
"""Senders repeat a firing alert every four hours by default, so one unheard of for this long is over."""


@dataclass(frozen=True)
class Span:
    """What the senders have said of an incident's course."""

    start: datetime
    over: bool
    end: datetime | None


def span_of(alerts: Sequence[AlertRow]) -> Span:
    over = all(alert.until and not alert.among_others for alert in alerts)
    ends = [alert.until for alert in alerts if alert.until and alert.ended]
    return Span(
        min(alert.started_at for alert in alerts), over, max(ends) if over and len(ends) == len(alerts) else None
    )


def overlapping(alerts: Sequence[AlertRow]) -> list[list[AlertRow]]:
    """Runs of alerts with no quiet moment between them, earliest first."""
    runs: list[list[AlertRow]] = []
    reach: datetime | None = None
    for alert in sorted(alerts, key=lambda alert: (alert.started_at, alert.uid)):
        if not runs or (reach and alert.started_at > reach):
            runs.append([])
            reach = alert.until
        runs[-1].append(alert)
        reach = max(reach, alert.until) if reach and alert.until else None
    return runs


def close_lapsed(known: Sequence[AlertRow], listed: Sequence[AlertRow], complete: bool, resolved: set[str]) -> None:
    """End the alerts whose end was never delivered, so that they do not swallow every later firing.

    `listed` are those in the notice at hand; `resolved` are the incidents that are over by their record.
    """
    latest: dict[str, datetime] = {}
    for alert in known:
        latest[alert.fingerprint] = max(alert.started_at, latest.get(alert.fingerprint, alert.started_at))
    outdated = [alert for alert in known if alert.started_at < latest[alert.fingerprint]]
    lapsed = [*outdated, *_left_out(known, listed, complete, resolved)]
    current = {alert.fingerprint for alert in listed if alert.started_at == latest[alert.fingerprint]}
    if any(alert.fingerprint not in current for alert in listed):
        # This notice was overtaken by a later one, which would have listed whatever still fired.
        newest = max(latest.values())
        lapsed += [alert for alert in listed if not alert.episode and alert.started_at < newest]
    starts: defaultdict[str | None, list[datetime]] = defaultdict(list)
    for alert in sorted(known, key=lambda alert: alert.started_at):
        starts[alert.episode].append(alert.started_at)
    for alert in lapsed:
        if not alert.until:
            # It still fired when the last of its episode began, unless it had fired anew by then.
            fellows, again = starts[alert.episode], latest[alert.fingerprint]
            alert.until = fellows[bisect_left(fellows, again) - 1] if alert.started_at < again else fellows[-1]


def _left_out(
    known: Sequence[AlertRow], listed: Sequence[AlertRow], complete: bool, resolved: set[str]
) -> list[AlertRow]:
    """The firing alerts that a notice of something new does not list, where there is another sign that they ended."""
    if not (fresh := [alert for alert in listed if not alert.episode]):
        return []
    began, present = min(alert.started_at for alert in fresh), {alert.uid for alert in listed}
    again = {alert.fingerprint for alert in fresh}
    recurred = {alert.episode for alert in known if alert.fingerprint in again and alert.started_at < began}
    return [
        alert
        for alert in known
        if alert.uid not in present
        and alert.started_at < began
        and (
            alert.heard_at + SILENCE < began
            or alert.incident_id in resolved
            or (complete and alert.sender_group == fresh[0].sender_group and alert.episode in recurred)
        )
    ]
