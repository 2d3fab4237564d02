"""`triage`."""

import os.path
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console, RenderableType
from rich.padding import Padding

from incident_memory.cli.options import Db, Json, open_memory
from incident_memory.cli.terminal import notice, plain, show, show_json, table
from incident_memory.model.search import Verdict
from incident_memory.model.triage import OnePager, Stage, StageStatus, StageWatcher
from incident_memory.model.triage_text import VERDICTS, headline, sections_of

commands = typer.Typer()

_COLOURS = {StageStatus.RUNNING: "cyan", StageStatus.DONE: "green", StageStatus.FAILED: "red"}
_VERDICT_COLOURS = {Verdict.SEEN_BEFORE: "green", Verdict.POSSIBLY: "yellow", Verdict.NO_PRECEDENT: "red"}


@commands.command()
def triage(
    ctx: typer.Context,
    subject: Annotated[str, typer.Argument(metavar="INCIDENT|FILE|pagerduty:ID", help="`-` reads standard input.")],
    offline: Annotated[bool, typer.Option("--offline", help="Use no language model, even if one is set up.")] = False,
    slack: Annotated[bool, typer.Option("--slack", help="Post the one-pager to Slack.")] = False,
    pagerduty_note: Annotated[bool, typer.Option("--pagerduty-note", help="Add it to the PagerDuty incident.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Investigate an incident and write its one-pager. Exits with 1 if a stage failed."""
    desk = open_memory(ctx, db).triage
    is_file = subject == "-" or os.path.exists(subject) or subject.endswith((".json", ".txt", ".md", ".log"))  # noqa: PTH110
    with _watching() as watcher:
        run = desk.of_file if is_file else desk.run
        page = run(subject, watcher=watcher, offline=offline, slack=slack, pagerduty_note=pagerduty_note)
    for message in page.notices:
        notice(message)
    if as_json:
        show_json(page)
    else:
        _show_page(page)
    raise typer.Exit(int(any(stage.status is StageStatus.FAILED for stage in page.stages)))


def _show_page(page: OnePager) -> None:
    verdict = plain(VERDICTS[page.verdict].upper(), f"bold {_VERDICT_COLOURS.get(page.verdict, '')}")
    show(
        plain(headline(page), "bold"),
        plain("") + verdict + plain(f"  {page.summary}"),
        *filter(None, [page.recurrence]),
    )
    for heading, items in sections_of(page).items():
        rows = [("-", plain(item.text) + plain("".join(f"\n{each}" for each in item.details), "dim")) for item in items]
        show("", plain(heading, "bold"), Padding(table(("", ""), rows), (0, 0, 0, 1), expand=False))
    if page.trace:
        from incident_memory.cli.postmortems import show_trace

        show_trace(page.trace)


@contextmanager
def _watching() -> Iterator[StageWatcher]:
    """Each stage's status and elapsed time, on standard error. Away from a terminal they come once, at the end."""
    from rich.live import Live

    stages: dict[str, tuple[Stage, float]] = {}

    def watch(stage: Stage) -> None:
        stages[stage.name] = stage, time.monotonic()

    def row(stage: Stage, since: float) -> tuple[object, ...]:
        seconds = time.monotonic() - since if stage.status is StageStatus.RUNNING else stage.milliseconds / 1000
        return stage.name, plain(stage.status.value, _COLOURS[stage.status]), f"{seconds:.1f} s", stage.detail or ""

    def rendered() -> RenderableType:
        return table(("", "", "", ""), [row(*each) for each in list(stages.values())])

    console = Console(stderr=True)
    with Live(get_renderable=rendered, console=console, refresh_per_second=10, redirect_stdout=False, transient=True):
        yield watch
    console.print(rendered(), "")
