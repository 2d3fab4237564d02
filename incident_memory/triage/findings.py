"""Merges and ranks the angles' findings."""

from collections.abc import Iterable, Sequence

from incident_memory.model.triage import Finding

MOST_FINDINGS = 6


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Findings that rest first on the same evidence are one, whichever angles made them."""
    alike: dict[str, list[Finding]] = {}
    for finding in findings:
        alike.setdefault(finding.evidence[0].id, []).append(finding)
    return [combined(each) for each in alike.values()]


def combined(findings: Sequence[Finding]) -> Finding:
    lead = min(findings, key=lambda finding: finding.priority)
    evidence = {cited.id: cited for finding in (lead, *findings) for cited in finding.evidence}
    angles = dict.fromkeys(angle for finding in findings for angle in finding.angles)
    return lead.model_copy(update={"evidence": list(evidence.values()), "angles": list(angles)})


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.priority, -len(finding.evidence)))[:MOST_FINDINGS]
