"""`mcp` and `agent`."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from incident_memory.cli.ledger import show_verification
from incident_memory.cli.options import Db, Json, open_memory
from incident_memory.cli.terminal import notice, plain, show, show_json
from incident_memory.errors import InvalidInputError
from incident_memory.model.agent import ToolUse
from incident_memory.model.operations import IfMissing

if TYPE_CHECKING:
    from incident_memory.memory import IncidentMemory

commands = typer.Typer()


@commands.command()
def mcp(ctx: typer.Context, db: Db = None) -> None:
    """Serve the MCP tools on standard input and output."""
    from incident_memory.mcp_server.server import create_server

    memory = open_memory(ctx, db, IfMissing.CREATE, for_programs=True)
    memory.live.procedure()
    create_server(memory).run()


@commands.command()
def agent(
    ctx: typer.Context,
    incident: Annotated[str | None, typer.Argument(help="The incident for the model to work on.")] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Follow a script on an invented incident, with no model.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Let an agent drive an incident's procedure through the MCP tools. It cannot override a gate."""
    from incident_memory.mcp_server.agent import run_scripted, run_with_model

    watcher = (lambda _use: None) if as_json else _show_use
    if incident and offline:
        raise InvalidInputError(
            "the script checks nothing, so it runs only on an invented incident: leave out INCIDENT to watch it, "
            "or take the steps yourself with `step`"
        )
    if incident:
        run = run_with_model(open_memory(ctx, db, for_programs=True), incident, watcher)
    elif offline:
        memory = _invented_store(ctx)
        run = run_scripted(memory, memory.incidents.list(status="open").incidents[0].id, watcher)
    else:
        raise InvalidInputError("name the incident, or use --offline to watch a scripted run on an invented one")
    if as_json:
        show_json(run)
    else:
        show("", run.report)
        show_verification(run.ledger)
        if run.trace:
            from incident_memory.cli.postmortems import show_trace

            show_trace(run.trace)
    raise typer.Exit(int(run.failed or not run.ledger.ok))


def _invented_store(ctx: typer.Context) -> "IncidentMemory":
    from incident_memory.memory import IncidentMemory

    notice("The company and its incidents are invented. Your own store is not touched.")
    folder = Path(ctx.with_resource(tempfile.TemporaryDirectory(prefix="incident-memory-demo-")))
    memory = ctx.with_resource(IncidentMemory(folder / "demo.db", cache_dir=folder, embedding_model="off"))
    memory.imports.load_seed()
    return memory


def _show_use(use: ToolUse) -> None:
    asked = " ".join(str(use.arguments[name]) for name in ("incident", "event", "runbook") if name in use.arguments)
    result = plain(f"refused: {use.result}", "red") if use.refused else plain(use.result)
    show(plain("") + plain(f"{use.tool} {asked}".strip(), "bold") + " -> " + result)
