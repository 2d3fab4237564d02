"""A one-pager, or a search's answer, as headed lists of plain lines, for any medium to dress."""

from dataclasses import dataclass

from incident_memory.model.phrasing import counted, shortened
from incident_memory.model.search import Match, Recommendation, Verdict
from incident_memory.model.triage import EvidenceKind, Finding, OnePager

VERDICTS = {
    Verdict.SEEN_BEFORE: "Seen before",
    Verdict.POSSIBLY: "Possibly seen before",
    Verdict.NO_PRECEDENT: "No precedent",
    Verdict.EMPTY: "No history yet",
}
_WIDTH = 240


@dataclass(frozen=True)
class Item:
    text: str
    details: tuple[str, ...] = ()


Sections = dict[str, list[Item]]


def headline(page: OnePager) -> str:
    incident = page.incident
    facts = ", ".join(filter(None, [incident.service and shortened(incident.service, 60), incident.severity]))
    return f"{incident.id} {shortened(incident.title, 160)}" + (f" ({facts})" if facts else "")


def sections_of(page: OnePager) -> Sections:
    """Those that have something to say."""
    sections = {
        "Take care": [Item(warning) for warning in page.warnings],
        "Precedents": [precedent_item(match) for match in page.precedents],
        "Runbook to try": [runbook_item(page.runbook)] if page.runbook else [],
        "Failed before": [Item(line) for line in page.failed_before],
        "Findings": [_finding_item(finding) for finding in page.findings],
        "Check next": [Item(check) for check in page.next_checks],
    }
    return {heading: items for heading, items in sections.items() if items}


def precedent_item(match: Match) -> Item:
    past = match.incident
    about = [past.started_at and f"{past.started_at:%Y-%m-%d}", match.count > 1 and counted(match.count, "page")]
    when = ", ".join(each for each in about if isinstance(each, str))
    facts = {"Cause": " ".join(past.root_causes), "Fix": past.fix, "Differs": "; ".join(match.differences)}
    details = tuple(f"{name}: {shortened(text, _WIDTH)}" for name, text in facts.items() if text)
    return Item(f"{past.id} {shortened(past.title, 160)}" + (f" ({when})" if when else ""), details)


def runbook_item(runbook: Recommendation) -> Item:
    caution = f"; {runbook.warning}" if runbook.warning and runbook.warning not in runbook.evidence else ""
    return Item(f"{runbook.id} {shortened(runbook.title, 160)} [{runbook.label}]", (f"{runbook.evidence}{caution}",))


def _finding_item(finding: Finding) -> Item:
    """Evidence that stands on the page already, in the finding or under a precedent, is cited by its source alone."""
    unseen = [
        each
        for each in finding.evidence
        if each.kind is not EvidenceKind.PRECEDENT and shortened(each.text, 120) not in finding.summary
    ]
    sources = "; ".join(dict.fromkeys(each.source for each in finding.evidence))
    quotes = tuple(f"{each.source}: {shortened(each.text, 160)}" for each in unseen[:2])
    return Item(f"{finding.priority} {', '.join(finding.angles)}: {finding.summary} [{sources}]", quotes)
