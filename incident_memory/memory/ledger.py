"""`memory.ledger`: reading and verifying the hash chains."""

from collections.abc import Collection

from incident_memory.errors import InvalidInputError
from incident_memory.incidents.records import get_incident
from incident_memory.ledger.chains import LedgerWriter, entries_of, read_heads
from incident_memory.ledger.redaction import with_secrets_masked
from incident_memory.ledger.transfer import seal_chains
from incident_memory.ledger.verification import verify_incident, verify_store
from incident_memory.memory.subject import Subject
from incident_memory.model.ledger import Head, Heads, IncidentLedger, Verification
from incident_memory.model.masking import masking_report
from incident_memory.store.masking import is_unscrubbed


class Ledger(Subject):
    def of(self, incident: str) -> IncidentLedger:
        """An incident's entries, and whether they verify."""
        with self._database.read() as session:
            found = get_incident(session, incident)
            verification = verify_incident(session, found, self._settings.ledger_key)
            entries = entries_of(session, found.uid)
            with masking_report():  # Its own, since nothing is being stored.
                shown = list(map(with_secrets_masked, entries)) if is_unscrubbed(session) else entries
            return IncidentLedger(entries=shown, verification=verification)

    def verify(self, incident: str | None = None, *, heads: Collection[Head] = ()) -> Verification:
        """Every chain, or one incident's. `heads` from an earlier `heads()` also show what was cut off since."""
        with self._database.read() as session:
            if incident is None:
                return verify_store(session, self._settings.ledger_key, heads)
            return verify_incident(session, get_incident(session, incident), self._settings.ledger_key, heads)

    def heads(self) -> Heads:
        with self._database.read() as session:
            return Heads(heads=read_heads(session))

    def seal(self, *, actor: str | None = None) -> int:
        """Bring the chains that are older than the key under it. Returns how many there were."""
        if not self._settings.ledger_key:
            raise InvalidInputError("there is no key to seal with; set INCIDENT_MEMORY_LEDGER_KEY")
        with self._database.write() as session:
            return seal_chains(session, LedgerWriter.of(self._settings, actor))
