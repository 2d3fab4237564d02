"""`incident merge` and `incident unmerge`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from incident_memory.cli.options import Db, IncidentId, Json, open_memory
from incident_memory.cli.terminal import show, show_json, table
from incident_memory.model.phrasing import shortened

if TYPE_CHECKING:
    from incident_memory.model.merge import MergePreview

incident_commands = typer.Typer()


@incident_commands.command()
def merge(
    ctx: typer.Context,
    kept: IncidentId,
    absorbed: Annotated[list[str], typer.Argument(metavar="OTHER...", help="Those that are folded into it.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the result and write nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first. Only a terminal is asked.")] = False,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Make one incident of several, with all their timelines, outcomes and drafts."""
    incidents = open_memory(ctx, db).incidents
    preview = incidents.preview_merge(kept, absorbed)
    if not as_json:
        _show_preview(preview)
    if dry_run:
        return show_json(preview) if as_json else show("Nothing was merged.")
    if sys.stdin.isatty() and not (yes or as_json):
        typer.confirm("Merge them?", abort=True, err=True)
    ids = [each.id for each in preview.absorbed]
    merged = incidents.merge(preview.kept.id, ids)
    if as_json:
        return show_json(merged)
    return show(f"Merged {', '.join(ids)} into {merged.id}: {merged.title}", f"To undo it: incident unmerge {ids[-1]}")


@incident_commands.command()
def unmerge(ctx: typer.Context, absorbed: IncidentId, as_json: Json = False, db: Db = None) -> None:
    """Undo the merge that absorbed this incident. What was entered since stays with the kept one."""
    restored = open_memory(ctx, db).incidents.unmerge(absorbed)
    if as_json:
        show_json(restored)
    else:
        show(f"{restored.id} is an incident of its own again: {restored.title}")


def _show_preview(preview: "MergePreview") -> None:
    rows = [
        [name if at == 0 else "", column, value or None]
        for name, values in preview.rows.items()
        for at, (column, value) in enumerate(zip(preview.columns, values, strict=True))
    ]
    show(table(["", "", ""], rows))
    if preview.displaced:
        lines = (f"  {each.incident_id}'s {each.field}: {shortened(each.value, 100)}" for each in preview.displaced)
        show("Kept in the timeline:", *lines)
