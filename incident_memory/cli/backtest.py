"""`backtest`."""

from typing import Annotated

import typer

from incident_memory.cli.options import Db, Json, open_memory
from incident_memory.cli.terminal import notice, progress_bars, show, show_json, table
from incident_memory.model.backtest import Backtest, Figures
from incident_memory.model.phrasing import counted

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
    _compare({"Default": report.default, "Classic": report.classic})
    if report.labels:
        show("", table(("The labels rest on", ""), report.labels.items()))
    for message in report.notices:
        notice(message)
    if tuning := report.tuning:
        show("", f"{'Adopted' if tuning.adopted else 'Weights unchanged'}. {tuning.reason}")
        if tuning.current and tuning.tuned:
            _compare({"In force before": tuning.current, "Fitted": tuning.tuned})


def _compare(columns: dict[str, Figures]) -> None:
    def cell(figures: Figures, name: str) -> str | None:
        value = getattr(figures, name)
        return None if value is None else f"{value:.2f}" if name == "mrr" else f"{value:.0%}"

    rows = [(label, *(cell(each, name) for each in columns.values())) for name, label in _NAMES.items()]
    show(table(("", *columns), rows))
