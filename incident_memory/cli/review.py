"""`review`, `actions`, `tick`, `close-items` and `group`."""

from typing import Annotated

import typer
from rich.padding import Padding

from incident_memory.cli.options import TIME_HELP, Db, IncidentId, Json, given, open_memory
from incident_memory.cli.terminal import notice, plain, show, show_document, show_json, table
from incident_memory.documents.typed_times import TypedTimes
from incident_memory.errors import InvalidInputError
from incident_memory.model.phrasing import counted, shortened
from incident_memory.model.review import RECENT_DAYS, FailureGroup, ReportSection

commands = typer.Typer()
group_commands = typer.Typer(help="Show, rename, part and join recurring failures.", no_args_is_help=True)
IncidentIds = Annotated[list[str], typer.Argument(metavar="INCIDENT...")]

_HEADINGS = {1: "bold reverse", 2: "bold cyan", 3: "bold"}


@commands.command()
def review(
    ctx: typer.Context,
    days: Annotated[int | None, typer.Option(help=f"The period's length; {RECENT_DAYS} when left out.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help=f"Its start, in place of --days. {TIME_HELP}")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Its end, not included; now when left out.")] = None,
    service: Annotated[str | None, typer.Option(help="Only this service.")] = None,
    limit: Annotated[int, typer.Option(help="The most entries in each list.")] = 10,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    slack: Annotated[bool, typer.Option("--slack", help="Also post its first screen to Slack.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show what keeps coming back, what it costs, and which promised fixes are still open."""
    if markdown and as_json:
        raise InvalidInputError("--markdown and --json: choose one")
    memory = open_memory(ctx, db)
    bounds = TypedTimes().moments(since=since, until=until)
    report = memory.review.report(**given(days=days, service=service, limit=limit), **bounds, with_services=as_json)
    if slack:
        memory.review.post(report)
        notice("Posted to Slack.")
    if as_json:
        return show_json(report)
    if markdown:
        return show_document(memory.review.markdown(report))
    for section in memory.review.outline(report):
        _show_section(section)
    if report.overdue.total or report.ownerless.total:
        notice("\n`incident-memory tick INCIDENT NO` ticks an action item off.")
    if report.unknown_items:
        notice("`incident-memory close-items --before DATE --unknown-only` closes old ones in bulk.")
    return None


@commands.command()
def actions(
    ctx: typer.Context,
    incident: Annotated[str | None, typer.Argument(help="Leave it out for the open items of all incidents.")] = None,
    state: Annotated[str | None, typer.Option(help="open, done, dropped or unknown.")] = None,
    owner: Annotated[str | None, typer.Option(help="Only this team's.")] = None,
    limit: Annotated[int, typer.Option(help="How many to show, at most 500.")] = 50,
    offset: Annotated[int, typer.Option(help="How many to skip.")] = 0,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List action items. `incident edit --action` adds one."""
    page = open_memory(ctx, db).incidents.action_items(incident, state=state, owner=owner, limit=limit, offset=offset)
    if as_json:
        return show_json(page)
    rows = [(each.incident_id, each.number, each.state, each.owner, each.due, each.text) for each in page.items]
    if rows:
        show(table(("Incident", "No.", "State", "Owner", "Due", "Action item"), rows))
    return notice(f"{len(rows):,} of {counted(page.total, 'action item')}.")


@commands.command()
def tick(
    ctx: typer.Context,
    incident: IncidentId,
    number: Annotated[str, typer.Argument(metavar="NO", help="Its place in the incident's list, from 1, or its uid.")],
    undo: Annotated[bool, typer.Option("--undo", help="Open it again, or say that it is still open.")] = False,
    drop: Annotated[bool, typer.Option("--drop", help="It will not be done.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Tick off an action item."""
    if undo and drop:
        raise InvalidInputError("--undo and --drop: choose one")
    item = open_memory(ctx, db).incidents.tick(incident, number, done=not (undo or drop), dropped=drop)
    if as_json:
        show_json(item)
    else:
        show(f"{item.state.capitalize()}: {item.text} ({item.incident_id} no. {item.number})")


@commands.command("close-items")
def close_items(
    ctx: typer.Context,
    before: Annotated[str, typer.Option(metavar="TIME", help=f"Of incidents that started before this. {TIME_HELP}")],
    drop: Annotated[bool, typer.Option("--drop", help="Mark them as dropped, and not as done.")] = False,
    unknown_only: Annotated[bool, typer.Option("--unknown-only", help="Leave those known to be open.")] = False,
    service: Annotated[str | None, typer.Option(help="Only this service.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Close or drop old action items in bulk."""
    memory, state = open_memory(ctx, db), "dropped" if drop else "done"
    which = {"unknown_only": unknown_only, "service": service, **TypedTimes().moments(before=before)}
    closed = memory.review.close_items(state=state, dry_run=dry_run, **which)
    if as_json:
        return show_json(closed)
    if rows := [(each.incident_id, str(each.number), each.state, shortened(each.text, 100)) for each in closed.items]:
        show(table(("Incident", "No.", "Was", "Action"), rows))
    return show(f"{'Would mark' if dry_run else 'Marked'} {counted(closed.total, 'action item')} as {state}.")


@group_commands.command("show")
def show_group(ctx: typer.Context, incident: IncidentId, db: Db = None, as_json: Json = False) -> None:
    """Show the group that an incident is in."""
    _show_group(open_memory(ctx, db).review.group(incident), as_json)


@group_commands.command()
def rename(
    ctx: typer.Context,
    incident: IncidentId,
    name: Annotated[str, typer.Argument(help="What fails. An empty one goes back to the name that is worked out.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Name the group that an incident is in."""
    _show_group(open_memory(ctx, db).review.rename_group(incident, name), as_json)


@group_commands.command()
def part(ctx: typer.Context, incidents: IncidentIds, db: Db = None, as_json: Json = False) -> None:
    """Take these incidents out of their group, together."""
    _show_group(open_memory(ctx, db).review.part_group(incidents), as_json)


@group_commands.command()
def join(ctx: typer.Context, incidents: IncidentIds, db: Db = None, as_json: Json = False) -> None:
    """Make one group of the groups that these incidents are in."""
    _show_group(open_memory(ctx, db).review.join_groups(incidents), as_json)


def _show_group(group: FailureGroup, as_json: bool) -> None:
    if as_json:
        show_json(group)
    else:
        show(f"{group.name or 'Its group'}: {counted(group.count, 'time')} ({', '.join(group.incident_ids)})")


def _show_section(section: ReportSection) -> None:
    show(*([""] if section.level > 1 else []), plain(section.title, _HEADINGS[section.level]), *section.lines)
    if section.rows:
        show(Padding.indent(table(section.columns or ["", ""], section.rows), 2))
