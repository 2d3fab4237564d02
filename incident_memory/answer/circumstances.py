"""What is known of the trouble itself, whatever its precedents: what changed before it, and how its alert behaves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlmodel import Session

from incident_memory.alert_history.lookup import histories_on, history_named
from incident_memory.changes.nearby import changes_before
from incident_memory.model.alert_history import AlertHistory
from incident_memory.model.base import utc_now
from incident_memory.model.change import RecentChange
from incident_memory.model.environment import Environments
from incident_memory.model.incident import Incident, Status
from incident_memory.model.scene import Scene
from incident_memory.search.ranking.question import Question
from incident_memory.search.text.fields import labels_in
from incident_memory.settings.alerts import AlertSettings
from incident_memory.sources.scenes import scene_of, scene_of_record
from incident_memory.store.database import has_rows
from incident_memory.store.tables.changes import ChangeRow
from incident_memory.store.tables.live import AlertRow


class Circumstances(NamedTuple):
    changes: list[RecentChange]
    alert_history: list[AlertHistory]


def circumstances_of(
    session: Session, question: Question, ongoing: Sequence[Incident], settings: AlertSettings
) -> Circumstances:
    if not (has_rows(session, ChangeRow) or has_rows(session, AlertRow)):
        return Circumstances([], [])
    if question.about:
        return _of_record(session, question, question.about, settings)
    environments, query = Environments(settings.quiet_environments), question.query
    labels = labels_in(query.text)
    pasted = scene_of(query.text, labels, [query.service] if query.service else [], None, settings)
    records = ((each, scene_of_record(each, settings)) for each in ongoing)
    record, stored = next(
        (each for each in records if environments.may_be_same(pasted.environment, each[1].environment)), (None, None)
    )
    # Grafana gives all failing queries one name, and the rule's own in `rulename`.
    name = " ".join(labels[key] for key in ("alertname", "rulename") if key in labels) or question.paste.alert_name
    if named := history_named(session, pasted, name, question.now, environments):
        histories: list[AlertHistory] | None = [named]
    else:
        histories = histories_on(session, record.id, question.now, count_own=True) if record and not name else None
    scene = _completed(pasted, stored) if stored else pasted
    return Circumstances(changes_before(session, scene, question.now, environments), histories or [])


def _of_record(session: Session, question: Question, record: Incident, settings: AlertSettings) -> Circumstances:
    """As they were at its start. If that is only a date, it has no "shortly before"."""
    scene, environments = scene_of_record(record, settings), Environments(settings.quiet_environments)
    if not scene.start and (record.started_at or record.status is Status.RESOLVED):
        return Circumstances([], [])
    start = scene.start or question.now
    histories = histories_on(session, record.id, start, count_own=False)
    if histories is None:
        named = history_named(session, scene, question.paste.alert_name, start, environments)
        histories = [named] if named else []
    return Circumstances(changes_before(session, scene, utc_now(), environments), histories)


def _completed(pasted: Scene, stored: Scene) -> Scene:
    """What the paste leaves unsaid is taken from the record that is open for it."""
    return replace(
        pasted,
        services=pasted.services or stored.services,
        environment=pasted.environment or stored.environment,
        start=stored.start,
    )
