"""Holds the stored incidents, outcomes and retractions against what the chains say of them."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, select
from sqlmodel import Session, col

from incident_memory.ledger.events import outcome_facts, retraction_facts
from incident_memory.model.ledger import Break, Chain, Entry, EntryKind, Fault
from incident_memory.model.masking import masked_uncounted
from incident_memory.store.tables.incidents import IncidentRow
from incident_memory.store.tables.runbooks import OutcomeRow, RetractionRow, RunbookRow


class Claims:
    """What the chains say, gathered as they are read."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._entries: dict[tuple[str, str | None], tuple[str, Entry]] = {}
        self._merged_into: dict[str, str | None] = {}

    def add(self, chain: Chain) -> None:
        self._names[chain.chain] = chain.incident_id
        for entry in chain.entries:
            if entry.kind in (EntryKind.OUTCOME, EntryKind.RETRACTION):
                self._entries[entry.kind, entry.subject] = chain.chain, entry
            elif entry.kind in (EntryKind.MERGED_INTO, EntryKind.DELETED):
                self._merged_into[chain.chain] = entry.subject
            elif entry.kind == EntryKind.UNMERGED:
                self._merged_into.pop(chain.chain, None)

    def disagreements(self, session: Session, living: set[str], *outcomes: ColumnElement[bool]) -> Iterator[Break]:
        """`living` are the chains whose incidents exist; `outcomes` narrows which stored outcomes are looked at."""
        unmatched = dict(self._entries)
        joined = (
            select(OutcomeRow, RetractionRow, col(RunbookRow.uid), col(IncidentRow.uid))
            .select_from(OutcomeRow)
            .outerjoin(RetractionRow)
            .outerjoin(RunbookRow)
            .outerjoin(IncidentRow)
        )
        for outcome, retraction, runbook_uid, incident_uid in session.execute(joined.where(*outcomes)):
            stored = {EntryKind.OUTCOME: outcome_facts(outcome, runbook_uid)}
            stored |= {EntryKind.RETRACTION: retraction_facts(retraction)} if retraction else {}
            for kind, facts in stored.items():
                name = (
                    f"outcome {outcome.id}" if kind is EntryKind.OUTCOME else f"the retraction of outcome {outcome.id}"
                )
                if not (claim := unmatched.pop((kind, outcome.uid), None)):
                    message = f"{name} is stored, but no chain has its entry"
                    yield Break(incident_id=outcome.incident_id, position=None, fault=Fault.MISSING, message=message)
                    continue
                chain, details = claim[0], claim[1].details
                differing = [field for field, value in facts.items() if not _agree(details.get(field), value)]
                if differing := differing + ([] if incident_uid in self._heirs(chain) else ["incident"]):
                    yield self._break(*claim, f"disagrees with {name} as stored, in {', '.join(differing)}")
        for chain, entry in unmatched.values():
            yield self._break(chain, entry, f"records this {entry.kind}, but it is no longer stored")
        for chain in sorted(self._names.keys() - living - self._merged_into.keys()):
            if not self._is_orphan_outcome(chain):
                message = "the incident is gone, but its chain records no deletion or merge"
                yield Break(incident_id=self._names[chain], position=None, fault=Fault.DISAGREES, message=message)

    def _heirs(self, chain: str) -> list[str | None]:
        """The incidents that an outcome entered in this chain may belong to now; None after a deletion."""
        heirs: list[str | None] = [None if self._is_orphan_outcome(chain) else chain]
        while (last := heirs[-1]) in self._merged_into and last and self._merged_into[last] not in heirs:
            heirs.append(self._merged_into[last])
        return heirs

    def _is_orphan_outcome(self, chain: str) -> bool:
        return (EntryKind.OUTCOME, chain) in self._entries

    def _break(self, chain: str, entry: Entry, what: str) -> Break:
        message = f"entry {entry.position} {what}"
        return Break(incident_id=self._names[chain], position=entry.position, fault=Fault.DISAGREES, message=message)


def _agree(entered: object, stored: object) -> bool:
    """An unscrubbed store's outcomes are read masked, and its entries as they are."""
    return stored == entered or stored == masked_uncounted(entered)
