"""Commands of the live incident."""

import typer

from incident_memory.cli import agents, ledger, steps, triage

commands = typer.Typer()
for subject in (triage, steps, agents):
    commands.add_typer(subject.commands)
commands.add_typer(ledger.commands, name="ledger")
