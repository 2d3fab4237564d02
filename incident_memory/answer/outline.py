"""An answer or a triage report as headed lists of plain lines, for the terminal, Slack and PagerDuty to dress."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from incident_memory.model.basis import further_quote, labelled
from incident_memory.model.change import RecentChange
from incident_memory.model.clock import local_date
from incident_memory.model.incident import Category
from incident_memory.model.phrasing import counted, shortened, spoken_duration
from incident_memory.model.runbook import Result
from incident_memory.model.search import SHORT_UID, Answer, MarkedMatch, Match, Recommendation, Verdict
from incident_memory.model.triage import EvidenceKind, Finding, OnePager

VERDICTS = {
    Verdict.SEEN_BEFORE: "Seen before",
    Verdict.POSSIBLY: "Possibly seen before",
    Verdict.NO_PRECEDENT: "No precedent",
    Verdict.EMPTY: "No incidents stored yet",
}
LEAD, TO_TRY = "Likeliest precedent", "Runbook to try"
_WIDTH = 200
_FEW = 4
_IN_BRIEF = ("Cause", "Fix", "Differs")


@dataclass(frozen=True)
class Item:
    text: str
    details: tuple[tuple[str, str], ...] = ()
    """Each with its label, which may be empty."""

    @property
    def detail_lines(self) -> list[str]:
        return [f"{label}: {text}" if label else text for label, text in self.details]


Outline = dict[str, list[Item]]


def answer_outline(answer: Answer, *, brief: bool = False, unfolded: bool = False) -> Outline:
    """What to read and try comes first. With no precedent, the nearest records are only named unless `unfolded`."""
    first, usable = answer.runbook_to_try, [runbook for runbook in answer.runbooks if not runbook.avoid]
    nearest = [Item(_named(match)) for match in answer.nearest]
    if nearest and not (answer.precedents or unfolded):
        nearest = [Item(", ".join(match.incident.id for match in answer.nearest))]
    rest = {
        "Other runbooks": [_runbook(each) for each in usable if each.fits and each is not first],
        "Nearest runbooks, no clear fit": [Item(_runbook(each).text) for each in usable if not each.fits],
        "Nearest, not a precedent": nearest,
        "Searched for": _first_few([shortened(line, _WIDTH) for line in answer.used_lines]),
    }
    return _filled(_opening(answer, first, failed_before(answer).values(), other_warnings(answer), brief) | rest)


def one_pager_outline(page: OnePager) -> Outline:
    investigated = {"Findings": list(map(_finding, page.findings)), "Check next": list(map(Item, page.next_checks))}
    return _filled(_opening(page, page.runbook, page.failed_before, page.warnings, brief=True) | investigated)


def headline(page: OnePager) -> str:
    incident = page.incident
    facts = ", ".join(filter(None, [incident.service and shortened(incident.service, 60), incident.severity]))
    return f"{incident.id} {shortened(incident.title, 160)}" + (f" ({facts})" if facts else "")


def failed_before(answer: Answer) -> dict[str, str]:
    """A line for each runbook that failed on a precedent, by its id."""
    notes: dict[tuple[str, str], dict[str, str | None]] = {}
    for match in answer.precedents:
        for use in match.runbooks_used:
            if use.outcome is Result.FAILED:
                notes.setdefault((use.runbook_id, use.title), {})[match.incident.id] = use.note
    lines = {}
    for (runbook_id, title), by_incident in notes.items():
        why = next((f": {shortened(note, 160)}" for note in by_incident.values() if note), "")
        lines[runbook_id] = f"{runbook_id} {shortened(title, 100)} failed on {', '.join(by_incident)}{why}"
    for runbook in answer.runbooks:
        if runbook.avoid:
            lines.setdefault(runbook.id, f"{runbook.id} {shortened(runbook.title, 100)}: {runbook.evidence}")
    return lines


def other_warnings(answer: Answer) -> list[str]:
    """Those that `failed_before` does not give."""
    failed = failed_before(answer)
    return [caution.text for caution in answer.cautions if caution.runbook_id not in failed]


def _opening(
    source: Answer | OnePager, runbook: Recommendation | None, failed: Iterable[str], warnings: list[str], brief: bool
) -> Outline:
    lead_id = source.lead.incident_id if source.lead else None
    return {
        "What changed": [_change(change, linked=change is source.changes[0]) for change in source.changes],
        "The alert's record": [Item(each.summary) for each in source.alert_history],
        LEAD: [_precedent(match, brief) for match in source.precedents if match.incident.id == lead_id],
        TO_TRY: [_runbook(runbook)] if runbook else [],
        "Failed before": list(map(Item, failed)),
        "Take care": list(map(Item, warnings)),
        "Open now, and looks like this very event": _first_few(
            [f"{i.id} {shortened(i.title, 160)}" for i in source.ongoing]
        ),
        "Hidden by a mark": [_hidden(mark) for mark in source.marks if not mark.same],
        "Other precedents": [_precedent(match, brief) for match in source.precedents if match.incident.id != lead_id],
    }


def _filled(sections: Outline) -> Outline:
    return {heading: items for heading, items in sections.items() if items}


def _first_few(lines: list[str]) -> list[Item]:
    more = [f"and {len(lines) - _FEW} more"] if len(lines) > _FEW else []
    return list(map(Item, [*lines[:_FEW], *more]))


def _change(change: RecentChange, *, linked: bool) -> Item:
    """Only the nearest has its link, so that a busy day's deploys do not push the precedent off the screen."""
    return Item(" ".join(filter(None, [change.line, f"({change.timing})", change.url if linked else None])))


def _hidden(mark: MarkedMatch) -> Item:
    by = f" by {shortened(mark.actor, 60)}" if mark.actor else ""
    way_back = f"marked not the same{by}; `unmark {mark.uid[:SHORT_UID]}` takes that back"
    return Item(f"{mark.incident.id} {shortened(mark.incident.title, 160)}", (("", way_back),))


def _named(match: Match) -> str:
    past = match.incident
    times = match.count > 1 and counted(match.count, "identical incident")
    if past.category is Category.ALERT:
        times = f"{counted(match.count, 'alert')}, no incident" if times else "only an alert"
    about = [past.started_at and str(local_date(past.started_at)), times]
    when = ", ".join(each for each in about if isinstance(each, str))
    return f"{past.id} {shortened(past.title, 160)}" + (f" ({when})" if when else "")


def _precedent(match: Match, brief: bool) -> Item:
    past, minutes = match.incident, match.incident.minutes_to_resolve
    took = None if minutes is None else f"resolved in {spoken_duration(timedelta(minutes=minutes))}"
    took = took and labelled(took, past.basis.get("started_at"), past.basis.get("resolved_at"))
    cause = " ".join(past.root_causes)
    facts = {
        labelled("Cause", past.basis.get("root_causes")): cause,
        "Cause inferred from": further_quote(past.basis, "root_causes", cause),
        labelled("Fix", past.basis.get("fix")): past.fix,
        "Fix inferred from": further_quote(past.basis, "fix", past.fix or ""),
        "Says": None if past.root_causes else match.passage,
        "Tried": ", ".join(dict.fromkeys(f"{use.runbook_id} {use.outcome}" for use in match.runbooks_used)),
        "Was": ", ".join(filter(None, [*past.services[:3], past.severity, took])),
        "Matches": ", ".join(match.reasons),
        "Differs": "; ".join(match.differences),
    }
    details = [(label, shortened(text, _WIDTH)) for label, text in facts.items() if text]
    details += [("Source", past.source)] if past.source else []
    return Item(_named(match), tuple(each for each in details if not brief or each[0].startswith(_IN_BRIEF)))


def _runbook(runbook: Recommendation) -> Item:
    evidence = "; ".join(filter(None, [runbook.evidence, runbook.caveat]))
    steps = [(str(number), shortened(step, _WIDTH)) for number, step in enumerate(runbook.steps, 1)]
    return Item(f"{runbook.id} {shortened(runbook.title, 160)} [{runbook.label}]", (("", evidence), *steps))


def _finding(finding: Finding) -> Item:
    """Evidence that stands on the page already, in the finding or under a precedent, is cited by its source alone."""
    unseen = [
        each
        for each in finding.evidence
        if each.kind is not EvidenceKind.PRECEDENT and shortened(each.text, 120) not in finding.summary
    ]
    sources = "; ".join(dict.fromkeys(each.source for each in finding.evidence))
    quotes = tuple((each.source, shortened(each.text, 160)) for each in unseen[:2])
    return Item(f"{finding.priority} {', '.join(finding.angles)}: {finding.summary} [{sources}]", quotes)
