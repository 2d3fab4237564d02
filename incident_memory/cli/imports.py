import typer

commands = typer.Typer()
runbook_commands = typer.Typer()
incident_commands = typer.Typer()
