"""A delivery's way in: it is read, then stored together with the jobs that it calls for, in one transaction."""

from functools import partial

from incident_memory.alerts.notices import store_notice
from incident_memory.alerts.pagerduty import store_event
from incident_memory.errors import ConflictError, StoreError
from incident_memory.incidents.records import get_incident
from incident_memory.jobs.queue import enqueue
from incident_memory.ledger.chains import LedgerWriter
from incident_memory.model.base import utc_now
from incident_memory.model.ledger import Actor
from incident_memory.model.webhooks import JobKind, Receipt, Sender
from incident_memory.settings import Settings
from incident_memory.sources.webhooks.alerts import read_notice
from incident_memory.sources.webhooks.fields import json_object
from incident_memory.sources.webhooks.pagerduty import read_event
from incident_memory.store.database import Database


def take_in(database: Database, settings: Settings, sender: Sender, body: bytes) -> Receipt:
    """Storing is idempotent and writers take turns, so a retry is harmless on this server or any other."""
    document = json_object(body)
    store = (
        partial(store_event, event=read_event(document))
        if sender is Sender.PAGERDUTY
        else partial(store_notice, notice=read_notice(sender, document))
    )
    try:
        with database.write() as session:
            ledger = LedgerWriter(settings.ledger_key, utc_now(), Actor(name=sender.value))
            receipt = store(session, ledger=ledger, settings=settings)
            for incident_id in receipt.created:
                enqueue(session, JobKind.TRIAGE, get_incident(session, incident_id), ledger.now)
            return receipt
    except ConflictError as error:
        # The fault is this server's ledger key. A 4xx would make the sender drop the delivery.
        raise StoreError(str(error)) from None
