"""`backup`, `restore` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from incident_memory.cli.options import Db, Json, open_memory
from incident_memory.cli.terminal import plain, show, show_json, table
from incident_memory.model.operations import Check, Health, IfMissing
from incident_memory.model.phrasing import counted

commands = typer.Typer()

_STYLES = {Health.OK: "green", Health.OFF: "dim", Health.WARNING: "yellow", Health.FAILED: "bold red"}


@commands.command()
def backup(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(help="A new file.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Copy the whole store as it is at one moment into a SQLite file. Servers may keep running."""
    _report(f"Backed up to {file}", open_memory(ctx, db, IfMissing.REFUSE).operations.backup(file), as_json)


@commands.command()
def restore(
    ctx: typer.Context,
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Fill an empty store from a backup. Start its servers afterwards."""
    _report(f"Restored from {file}", open_memory(ctx, db, IfMissing.CREATE).operations.restore(file), as_json)


@commands.command()
def doctor(ctx: typer.Context, db: Db = None, as_json: Json = False) -> None:
    """Check the store, the models, the keys and the integrations, and say how to fix each. Exits 1 if any fails."""
    from incident_memory.doctor.checkup import examine

    checks = examine(db or ctx.obj)
    is_well = all(check.status is not Health.FAILED for check in checks)
    if as_json:
        show_json({"ok": is_well, "checks": checks})
    else:
        show(table(("", "", ""), map(_row, checks)))
    raise typer.Exit(0 if is_well else 1)


def _row(check: Check) -> tuple[object, ...]:
    fix = plain(f"\n{check.fix}" if check.fix else "", "dim")
    return plain(check.status, _STYLES[check.status]), check.name, plain(check.detail) + fix


def _report(done: str, rows: dict[str, int], as_json: bool) -> None:
    counts = {f"{noun}s": rows[noun] for noun in ("incident", "runbook", "outcome")}
    if as_json:
        show_json(counts)
    else:
        show(f"{done}: {', '.join(counted(count, nouns[:-1]) for nouns, count in counts.items())}.")
