"""`backtest`."""

from typing import Annotated

import typer

from incident_memory.cli.options import Db, Json, open_memory
from incident_memory.cli.terminal import notice, progress_bars, show, show_json, table
from incident_memory.model.backtest import Backtest, Figures, UncheckedVerdicts
from incident_memory.model.phrasing import counted, shortened

commands = typer.Typer()

_NAMES = {
    "hit_rate": "Repeats with a precedent in the top three",
    "found": "  and called seen before",
    "mrr": "Mean reciprocal rank",
    "false_alarms": "False alarms: firsts called seen before",
    "wrongly_denied": "Repeats called no precedent",
    "abstentions": "Abstentions: all called no precedent",
}


@commands.command()
def backtest(
    ctx: typer.Context,
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest incidents to replay.")] = 1000,
    tune: Annotated[bool, typer.Option("--tune", help="Fit the weights to your marks; keep them if they win.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the shipped weights first.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Replay your history in time order: how often would the search have found the precedent?"""
    memory = open_memory(ctx, db)
    if reset:
        memory.searches.forget_tuning()
    with progress_bars() as progress:
        report = memory.searches.backtest(limit=limit, tune=tune, progress=progress)
    if as_json:
        show_json(report)
    else:
        _describe(report)


def _describe(report: Backtest) -> None:
    known = f"{counted(report.repeats, 'known repeat')}, {counted(report.firsts, 'first')}"
    show(f"Replayed {counted(report.replayed, 'question')} in {report.mode} mode: {known}.", "")
    if report.labels:
        _compare({"Default": report.default, "Classic": report.classic})
        show("", table(("The labels rest on", ""), report.labels.items()), "")
    if report.unchecked and report.unchecked.asked:
        _show_unchecked(report.unchecked)
    for message in report.notices:
        notice(message)
    if tuning := report.tuning:
        show("", f"{'Adopted' if tuning.adopted else 'Weights unchanged'}. {tuning.reason}")
        if tuning.current and tuning.tuned:
            _compare({"In force before": tuning.current, "Fitted": tuning.tuned})


def _show_unchecked(found: UncheckedVerdicts) -> None:
    show(
        f"Asked about the latest {counted(found.asked, 'incident')}: {found.seen_before} seen before, "
        f"{found.possibly} possibly, and {found.with_cause_or_fix} offered an earlier cause or fix."
    )
    if found.to_check:
        show("", "The surest. Judge each with `incident-memory mark PRECEDENT same|different --incident INCIDENT`:")
        rows = [
            (*(f"{each.id} {shortened(each.title, 60)}" for each in (c.incident, c.precedent)), f"{c.confidence:.0%}")
            for c in found.to_check
        ]
        show(table(("Incident", "Precedent", "Confidence"), rows))


def _compare(columns: dict[str, Figures]) -> None:
    def cell(figures: Figures, name: str) -> str | None:
        value = getattr(figures, name)
        return None if value is None else f"{value:.2f}" if name == "mrr" else f"{value:.0%}"

    rows = [(label, *(cell(each, name) for each in columns.values())) for name, label in _NAMES.items()]
    show(table(("", *columns), rows))
