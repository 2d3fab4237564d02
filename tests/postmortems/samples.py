"""One invented incident, as notes and as a record, and a sound postmortem of it."""

from pathlib import Path

NOTES = Path(__file__).with_name("notes.md")
SOUND = {
    "Summary": "Checkout failed for some customers for 47 minutes after a configuration change.",
    "Impact": "1,240 customers could not pay, and 310 orders were lost.",
    "Timeline": "- 23:31 Priya pushed the change\n- 00:18 Errors were back to normal",
    "Root cause": "The change cut the pool to 5 connections, and nothing validates pool sizes.",
    "Action items": "- Validate pool sizes in CI (owner: platform, due 2026-03-16)",
}
INCIDENT = {
    "title": "Checkout errors after a config push",
    "service": "checkout-api",
    "severity": "SEV2",
    "started_at": "2026-03-02T14:02:00Z",
    "resolved_at": "2026-03-02T14:49:00Z",
    "impact": "1,240 customers could not pay.",
    "root_causes": ["A config push by Priya cut the connection pool to 5."],
    "timeline": [
        {"at": "2026-03-02T14:09:00Z", "kind": "detection", "text": "The 502 alert paged Priya."},
        {"at": "2026-03-02T14:40:00Z", "kind": "mitigation", "text": "Rolled back the change."},
    ],
    "action_items": [{"text": "Validate pool sizes in CI", "owner": "platform", "due": "2026-03-16"}],
    "responders": [{"name": "Priya Nair", "role": "Incident commander"}],
    "logs": [{"at": "2026-03-02T14:05:00Z", "text": "ERROR pool exhausted after 30000 ms"}],
}


def postmortem(**changed):
    """`root_cause="..."` replaces that section's text, and None leaves the section out."""
    sections = SOUND | {name.replace("_", " ").capitalize(): text for name, text in changed.items()}
    return "# Checkout errors\n\n" + "".join(
        f"## {name}\n\n{text}\n\n" for name, text in sections.items() if text is not None
    )
