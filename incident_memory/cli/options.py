"""Options that many commands share, and the store they name."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from incident_memory.memory import IncidentMemory

Db = Annotated[str | None, typer.Option("--db", help="The store: a file path or a database URL.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
IncidentId = Annotated[str, typer.Argument(metavar="INCIDENT", help="Its id, or the id its source gave it.")]
TIME_HELP = "Like 2026-03-02T14:05+01:00; UTC without an offset."


def open_memory(ctx: typer.Context, db: str | None) -> "IncidentMemory":
    """Closed when the command ends. `--db` may stand before or after the command's name."""
    from incident_memory.memory import IncidentMemory

    return ctx.with_resource(IncidentMemory(db or ctx.obj))


def given(**options: Any) -> dict[str, Any]:
    """Only the options that were typed."""
    return {name: value for name, value in options.items() if value is not None and value != []}
