"""Puts the one-pager together. The verdict, the precedents and the runbooks always come from the search."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from incident_memory.model.incident import IncidentBrief
from incident_memory.model.phrasing import shortened
from incident_memory.model.runbook import Result
from incident_memory.model.search import Answer, Match, Recommendation, Verdict
from incident_memory.model.trace import Trace
from incident_memory.model.triage import Finding, OnePager
from incident_memory.triage.evidence import Dossier, rule_out
from incident_memory.triage.stages import Stages

MOST_CHECKS = 4
_WHEN_NOTHING_SHOWS = "Find out what changed just before it began: deploys, configuration, traffic."


@dataclass(frozen=True)
class Conclusion:
    findings: list[Finding]
    summary: str
    next_checks: list[str]
    trace: Trace | None = None


def concluded(case: Dossier, findings: list[Finding]) -> Conclusion:
    return Conclusion(findings, _summary(case.answer), _next_checks(case, findings))


def one_pager(case: Dossier, conclusion: Conclusion, stages: Stages, now: datetime) -> OnePager:
    answer = case.answer
    return OnePager(
        incident=IncidentBrief.of(case.incident),
        verdict=answer.verdict,
        confidence=answer.confidence,
        summary=conclusion.summary,
        recurrence=answer.recurrence.summary if answer.recurrence else None,
        precedents=precedents_of(answer),
        runbook=runbook_to_try(answer),
        failed_before=failed_before(answer),
        findings=conclusion.findings,
        next_checks=conclusion.next_checks,
        warnings=cautions(answer),
        notices=[*stages.failures, *answer.notices],
        stages=list(stages.seen.values()),
        trace=conclusion.trace,
        created_at=now,
    )


def precedents_of(answer: Answer) -> list[Match]:
    return [match for match in answer.matches if match.is_precedent]


def runbook_to_try(answer: Answer) -> Recommendation | None:
    return next((runbook for runbook in answer.runbooks if not runbook.avoid), None)


def failed_before(answer: Answer) -> list[str]:
    failures: dict[tuple[str, str], dict[str, str | None]] = {}
    for match in precedents_of(answer):
        for use in match.runbooks_used:
            if use.outcome is Result.FAILED:
                failures.setdefault((use.runbook_id, use.title), {})[match.incident.id] = use.note
    lines = []
    for (runbook_id, title), notes in failures.items():
        why = next((f": {shortened(note, 160)}" for note in notes.values() if note), "")
        lines.append(f"{runbook_id} {shortened(title, 100)} failed on {', '.join(notes)}{why}")
    named = {runbook_id for runbook_id, _ in failures}
    avoided = [runbook for runbook in answer.runbooks if runbook.avoid and runbook.id not in named]
    return lines + [f"{runbook.id} {shortened(runbook.title, 100)}: {runbook.evidence}" for runbook in avoided]


def cautions(answer: Answer) -> list[str]:
    """The search's warnings, less those about a runbook that `failed_before` tells of."""
    named = tuple(f"{line.partition(' ')[0]} " for line in failed_before(answer))
    return [warning for warning in answer.warnings if not warning.startswith(named)]


def _summary(answer: Answer) -> str:
    if answer.verdict is Verdict.EMPTY:
        return "There is no history to compare it with yet."
    if not (precedents := precedents_of(answer)):
        return "Nothing in the history looks like this; treat it as new."
    best, runbook = precedents[0].incident, runbook_to_try(answer)
    likeness = "This looks like" if answer.verdict is Verdict.SEEN_BEFORE else "This may be like"
    advice = f" Try {runbook.id} first." if runbook else ""
    return f'{likeness} {best.id}, "{shortened(best.title, 120)}".{advice}'


def _next_checks(case: Dossier, findings: Sequence[Finding]) -> list[str]:
    checks = [rule_out(cause) for cause, _ in case.precedents[:1]] + [each.check for each in findings if each.check]
    return list(dict.fromkeys(checks))[:MOST_CHECKS] or [_WHEN_NOTHING_SHOWS]
