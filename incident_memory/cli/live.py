"""Commands of the live incident."""

import typer

from incident_memory.cli import ledger, steps

commands = typer.Typer()
commands.add_typer(steps.commands)
commands.add_typer(ledger.commands, name="ledger")
