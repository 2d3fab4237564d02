"""Gathers every subject's commands, and turns expected failures into a message and an exit status."""

from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from incident_memory.cli import (
    backtest,
    imports,
    incidents,
    live,
    operations,
    postmortems,
    review,
    runbooks,
    search,
    server,
    tokens,
)
from incident_memory.cli.terminal import fail
from incident_memory.errors import IncidentMemoryError, ServiceError


class _Root(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except IncidentMemoryError as error:
            fail(str(error))
            raise typer.Exit(1 if isinstance(error, ServiceError) else 2) from None


app = typer.Typer(
    cls=_Root,
    name="incident-memory",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for subject in (search, runbooks, imports, postmortems, live, review, backtest, server, operations):
    app.add_typer(subject.commands)
incidents.commands.add_typer(imports.incident_commands)
runbooks.runbook_commands.add_typer(imports.runbook_commands)
app.add_typer(incidents.commands, name="incident")
app.add_typer(runbooks.runbook_commands, name="runbook")
app.add_typer(tokens.commands, name="token")


def _show_version(asked: bool) -> None:
    if asked:
        print(version("incident-memory"))
        raise typer.Exit


@app.callback()
def _options(
    ctx: typer.Context,
    db: Annotated[str | None, typer.Option(help="The store: a file path or a database URL.")] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Have we seen this? Precedents, runbooks that really worked, and postmortem drafts."""
    ctx.obj = db
