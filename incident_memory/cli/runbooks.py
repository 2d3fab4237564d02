"""`runbook list | show`, `outcome` and `retract`."""

from typing import Annotated

import typer

from incident_memory.cli.options import TIME_HELP, Db, IncidentId, Json, open_memory
from incident_memory.cli.terminal import day, moment, notice, plain, show, show_json, table, zoned
from incident_memory.documents.typed_times import TypedTimes
from incident_memory.model.runbook import RecordedOutcome, RunbookDetail

commands = typer.Typer()
runbook_commands = typer.Typer(help="Import, list and show runbooks.", no_args_is_help=True)

RunbookId = Annotated[str, typer.Argument(metavar="RUNBOOK", help="Its id, its title or its file's name.")]


@runbook_commands.command("list")
def list_runbooks(ctx: typer.Context, db: Db = None, as_json: Json = False) -> None:
    """List runbooks, highest rating first."""
    runbooks = open_memory(ctx, db).runbooks.list()
    if as_json:
        return show_json({"runbooks": runbooks})
    if not runbooks:
        return notice("No runbooks yet. `incident-memory runbook import FOLDER` reads Markdown files.")
    rows = [
        (r.id, r.label, f"{r.worked}/{r.partial}/{r.failed}", f"{r.rating:.0f}", day(r.last_used_at), r.title)
        for r in runbooks
    ]
    return show(table(("Id", "Label", "Worked/partial/failed", "Rating", zoned("Last used"), "Title"), rows))


@runbook_commands.command("show")
def show_runbook(ctx: typer.Context, runbook: RunbookId, db: Db = None, as_json: Json = False) -> None:
    """Show a runbook's text, its outcomes and how its rating moved."""
    found = open_memory(ctx, db).runbooks.get(runbook)
    if as_json:
        return show_json(found)
    counts = f"worked {found.worked}, partial {found.partial}, failed {found.failed}"
    show(plain(f"{found.id}  {found.title}", "bold"), f"{found.label}: {counts}; rating {found.rating:.0f}")
    show(*filter(None, [found.source]), "", found.body.strip())
    if found.outcomes:
        show("", table(("Outcome", "Used", "Incident", "Severity", "Result", "Rating", "Note"), _history(found)))
    return None


@commands.command()
def outcome(
    ctx: typer.Context,
    runbook: RunbookId,
    incident: IncidentId,
    result: Annotated[str, typer.Argument(metavar="worked|partial|failed")],
    used_at: Annotated[str | None, typer.Option(metavar="TIME", help=f"Now when left out. {TIME_HELP}")] = None,
    note: Annotated[str | None, typer.Option(help="What the next responder should know.")] = None,
    again: Annotated[bool, typer.Option("--again", help="A real second attempt with the same result.")] = False,
    idempotency_key: Annotated[str | None, typer.Option(help="A repeat with this key records nothing.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Record how a runbook did on an incident. Repeating the standing result changes nothing."""
    memory = open_memory(ctx, db)
    used = TypedTimes(memory.incidents.get(incident)).use(used_at) if used_at else None
    recorded = memory.runbooks.record_outcome(
        runbook, incident, result, used_at=used, note=note, again=again, idempotency_key=idempotency_key
    )
    if as_json:
        show_json(recorded)
    else:
        show_outcome(recorded)


@commands.command()
def retract(
    ctx: typer.Context,
    outcome_id: Annotated[int, typer.Argument(metavar="OUTCOME", help="Its number, from `runbook show`.")],
    reason: Annotated[str | None, typer.Option(help="Why it was wrong.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Withdraw an outcome recorded by mistake. It stays on record and stops counting."""
    memory = open_memory(ctx, db)
    retracted = memory.runbooks.retract_outcome(outcome_id, reason=reason)
    if as_json:
        show_json(retracted)
    else:
        rating = memory.runbooks.get(retracted.runbook_id).rating
        show(f"Retracted outcome {retracted.id}. {retracted.runbook_id} is now rated {rating:.1f}.")


def show_outcome(recorded: RecordedOutcome) -> None:
    show(recorded.sentence("For a real second attempt, add --again."))


def _history(runbook: RunbookDetail) -> list[tuple[object, ...]]:
    moves = {point.outcome_id: f"{point.previous_rating:.0f} -> {point.new_rating:.0f}" for point in runbook.history}
    return [
        (o.id, moment(o.used_at), o.incident_id, o.severity, o.outcome, moves.get(o.id, "retracted"), o.note)
        for o in runbook.outcomes
    ]
