"""The durable queue. A claim is a lease: when its holder dies, the job falls due again."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import uuid4

from sqlalchemy import func
from sqlmodel import Session, col, select

from incident_memory.model.incident import Incident
from incident_memory.model.webhooks import Backlog, FailedJob, JobKind
from incident_memory.store.tables.live import JobRow

LEASE = timedelta(seconds=20)
MOST_ATTEMPTS = 14
LONGEST_PAUSE = timedelta(minutes=15)


@dataclass(frozen=True)
class Job:
    kind: JobKind
    incident_uid: str
    incident_id: str
    holder: str


def enqueue(session: Session, kind: JobKind, incident: Incident, now: datetime) -> None:
    """At most once for each kind and incident, ever."""
    if not session.get(JobRow, (kind.value, incident.uid)):
        session.add(JobRow(kind=kind.value, incident_uid=incident.uid, incident_id=incident.id, due_at=now))


def next_due(session: Session, kind: JobKind, now: datetime) -> JobRow | None:
    due = select(JobRow).where(JobRow.kind == kind.value, col(JobRow.due_at) <= now)
    return session.exec(due.order_by(col(JobRow.due_at)).limit(1)).first()


def claim(session: Session, kind: JobKind, now: datetime) -> Job | None:
    """The attempt is counted here, so that even a job that kills its server is given up in the end."""
    while row := next_due(session, kind, now):
        if row.attempts < MOST_ATTEMPTS:
            row.attempts, row.holder, row.due_at = row.attempts + 1, uuid4().hex, now + LEASE
            return Job(kind, row.incident_uid, row.incident_id, row.holder)
        row.due_at, row.error = None, row.error or "its server stopped during every attempt"
    return None


def renew(session: Session, job: Job, now: datetime) -> None:
    if row := _held(session, job):
        row.due_at = now + LEASE


def finish(session: Session, job: Job, error: str | None = None) -> None:
    if row := _held(session, job):
        row.due_at, row.holder, row.error = None, None, error


def retry(session: Session, job: Job, error: str, now: datetime) -> None:
    if row := _held(session, job):
        pause = min(timedelta(seconds=2 ** (row.attempts - 1)), LONGEST_PAUSE)
        row.due_at, row.holder, row.error = now + pause if row.attempts < MOST_ATTEMPTS else None, None, error


def postpone(session: Session, job: Job, until: datetime) -> None:
    """Being told to wait is no failure, so the attempt is given back."""
    if row := _held(session, job):
        row.due_at, row.holder, row.attempts = until, None, row.attempts - 1


def backlog(session: Session) -> Backlog:
    failed = (col(JobRow.due_at).is_(None), col(JobRow.error).is_not(None))
    newest_first = (func.length(JobRow.incident_id).desc(), col(JobRow.incident_id).desc())
    latest = session.exec(select(JobRow).where(*failed).order_by(*newest_first).limit(10))
    return Backlog(
        latest_failures=[FailedJob(kind=row.kind, incident_id=row.incident_id, error=row.error) for row in latest],
        waiting=session.exec(select(func.count(col(JobRow.due_at)))).one(),
        failed=session.exec(select(func.count()).select_from(JobRow).where(*failed)).one(),
    )


def _held(session: Session, job: Job) -> JobRow | None:
    """None once the lease has passed to another server, whose word then counts."""
    row = session.get(JobRow, (job.kind.value, job.incident_uid))
    return row if row and row.holder == job.holder else None
