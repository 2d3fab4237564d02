"""An answer on one screen: the verdict, the precedents, then what to try and what to avoid."""

from datetime import timedelta

from rich.padding import Padding

from incident_memory.cli.terminal import day, notice, plain, show, table
from incident_memory.model.phrasing import counted, shortened, spoken_duration
from incident_memory.model.search import Answer, Match, Recommendation, Verdict

_HEADLINES = {
    Verdict.SEEN_BEFORE: ("SEEN BEFORE", "bold green"),
    Verdict.POSSIBLY: ("POSSIBLY SEEN BEFORE", "bold yellow"),
    Verdict.NO_PRECEDENT: ("NO PRECEDENT", "bold red"),
}
_WIDTH = 200


def show_answer(answer: Answer) -> None:
    for message in answer.notices:
        notice(message)
    if answer.verdict is Verdict.EMPTY:
        show(plain("NOTHING STORED YET", "bold") + "  `incident-memory import PATH` brings in your history.")
    else:
        show(plain(*_HEADLINES[answer.verdict]) + f"  confidence {answer.confidence:.0%}")
    if answer.recurrence:
        show(plain(answer.recurrence.summary, "bold"))
    show(*(plain(f"! {warning}", "yellow") for warning in answer.warnings))
    for match in answer.matches:
        if match.is_precedent:
            _show_precedent(match)
    if nearest := [match.incident for match in answer.matches if not match.is_precedent]:
        rows = [(each.id, day(each.started_at), shortened(each.title, _WIDTH)) for each in nearest]
        show("", plain("Nearest, not a precedent", "bold"), table(("", "", ""), rows))
    for heading, avoid in (("Runbooks to try", False), ("Runbooks that failed on this before", True)):
        if runbooks := [runbook for runbook in answer.runbooks if runbook.avoid is avoid]:
            show("", plain(heading, "bold"), table(("", ""), map(_runbook_row, runbooks)))


def _show_precedent(match: Match) -> None:
    incident, minutes = match.incident, match.incident.minutes_to_resolve
    about = [
        day(incident.started_at),
        incident.service,
        incident.severity,
        None if minutes is None else f"resolved in {spoken_duration(timedelta(minutes=minutes))}",
        counted(match.count, "identical page") if match.count > 1 else None,
    ]
    facts = [
        ("When", ", ".join(filter(None, about))),
        ("Cause", " ".join(incident.root_causes)),
        ("Fix", incident.fix),
        ("Says", None if incident.root_causes else match.passage),
        ("Tried", ", ".join(dict.fromkeys(f"{use.runbook_id} {use.outcome}" for use in match.runbooks_used))),
        ("Matches", ", ".join(match.reasons)),
        ("Differs", "; ".join(match.differences)),
        ("Source", incident.source),
    ]
    rows = [(plain(name, "dim"), text if name == "Source" else shortened(text, _WIDTH)) for name, text in facts if text]
    show("", plain(f"{incident.id}  {shortened(incident.title, _WIDTH)}", "bold"))
    show(Padding(table(("", ""), rows), (0, 0, 0, 2), expand=False))


def _runbook_row(runbook: Recommendation) -> tuple[object, ...]:
    caution = f"; {runbook.warning}" if runbook.warning and runbook.warning not in runbook.evidence else ""
    evidence = plain(f"\n{runbook.evidence}{caution}", "dim")
    return runbook.id, plain(f"{shortened(runbook.title, _WIDTH)} [{runbook.label}]") + evidence
