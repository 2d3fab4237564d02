"""`serve` and `demo`."""

import os
import signal
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from incident_memory.cli.answer import show_answer
from incident_memory.cli.options import Db, Json, open_memory
from incident_memory.cli.runbooks import show_outcome
from incident_memory.cli.terminal import fail, notice, plain, progress_bars, show, show_document, show_json
from incident_memory.errors import IncidentMemoryError, InvalidInputError
from incident_memory.model.operations import IfMissing

if TYPE_CHECKING:
    import uvicorn
    from fastapi import FastAPI

    from incident_memory.memory import IncidentMemory
    from incident_memory.serving.workers import Workers

commands = typer.Typer()

LOOPBACK = "127.0.0.1"
DEMO_ALERT = "payments-api: 502 upstream timeout"
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")]


@commands.command()
def serve(
    ctx: typer.Context,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK,
    port: Port = 8000,
    workers: Annotated[
        int, typer.Option(min=1, max=64, help="How many processes answer requests. Each can use one core.")
    ] = 1,
    db: Db = None,
) -> None:
    """Serve the web pages, the API and MCP. GET /healthz answers 200 once searches are ready."""
    # Read as numpy loads. Its helper threads spin between searches, on the cores that other searches need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    memory = open_memory(ctx, db, IfMissing.CREATE, for_programs=True)
    if workers == 1:
        _serve(memory, host, port)
    else:
        _serve_in_workers(memory, host, port, workers)


@commands.command()
def demo(
    ctx: typer.Context,
    serving: Annotated[bool, typer.Option("--serve/--no-serve", help="Serve the sample store afterwards.")] = True,
    port: Port = 8000,
    as_json: Json = False,
) -> None:
    """Load an invented company into a store of its own, show a search, an outcome and a draft, then serve it."""
    from incident_memory.memory import IncidentMemory

    folder = Path(ctx.with_resource(tempfile.TemporaryDirectory(prefix="incident-memory-demo-")))
    memory = ctx.with_resource(IncidentMemory(folder / "demo.db", cache_dir=folder))
    memory.imports.load_seed()
    with progress_bars() as progress:
        memory.searches.prepare(progress)
    page = memory.incidents.list(status="open").incidents[0]
    answer = memory.search(DEMO_ALERT)
    outcome = memory.runbooks.record_outcome(answer.runbooks[0].id, page.id, "worked")
    draft = memory.postmortems.draft(answer.precedents[0].incident.id)
    if as_json:
        show_json({"search": answer, "outcome": outcome, "postmortem": draft})
    else:
        notice("The company, its people and its incidents are invented. Your own store is not touched.")
        _step(f'search "{DEMO_ALERT}"')
        show_answer(answer)
        _step(f"outcome {outcome.runbook_id} {page.id} worked")
        show_outcome(outcome)
        _step(f"postmortem draft {draft.incident_id}")
        show_document(draft.markdown)
    if serving:
        notice(
            "\nThis store is temporary: it is deleted when the demo stops. `incident-memory serve` starts a real one."
        )
        notice(f"Try it from another terminal: incident-memory search --db {memory.settings.db} 'consumer lag'")
        _serve(memory, LOOPBACK, port, temporary=True)


def _step(command: str) -> None:
    show("", plain(f"$ incident-memory {command}", "bold cyan"))


def _serve(memory: "IncidentMemory", host: str, port: int, *, temporary: bool = False) -> None:
    from incident_memory.app import create_app
    from incident_memory.serving.heap import keep_compact
    from incident_memory.serving.stopping import PunctualServer

    keep_compact()
    listener, loopback_only = _listen(memory, host, port)
    config = _config(create_app(memory, loopback_only=loopback_only, temporary=temporary))
    # uvicorn drains, then raises the signal again. Leaving by an exception lets the store be closed too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        PunctualServer(config).run([listener])


def _serve_in_workers(memory: "IncidentMemory", host: str, port: int, number: int) -> None:
    from incident_memory.serving.heap import keep_compact
    from incident_memory.serving.workers import CONNECTION_SECONDS, SILENT_SECONDS, Workers, supervise

    keep_compact()
    listener, loopback_only = _listen(memory, host, port)
    with tempfile.TemporaryDirectory(prefix="incident-memory-workers-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        app = partial(_app_of_a_worker, memory.settings.db, Workers(number, Path(folder)), loopback_only=loopback_only)
        limits = {"timeout_worker_healthcheck": SILENT_SECONDS, "limit_connection_max_age": CONNECTION_SECONDS}
        supervise(_config(app, factory=True, workers=number, **limits), listener)


def _app_of_a_worker(db: str, workers: "Workers", *, loopback_only: bool) -> "FastAPI":
    """Runs first in each new process."""
    from uvicorn.config import STARTUP_FAILURE

    from incident_memory.app import create_app
    from incident_memory.memory import IncidentMemory
    from incident_memory.serving.heap import keep_compact
    from incident_memory.serving.observer import log_as_json
    from incident_memory.serving.workers import stop_with_the_supervisor

    keep_compact()
    log_as_json()
    stop_with_the_supervisor()
    try:
        return create_app(IncidentMemory(db, if_missing=IfMissing.REFUSE), loopback_only=loopback_only, workers=workers)
    except IncidentMemoryError as error:
        fail(str(error))
        raise SystemExit(STARTUP_FAILURE) from None


def _listen(memory: "IncidentMemory", host: str, port: int) -> tuple[socket.socket, bool]:
    """Also says whether only this machine can reach it."""
    from incident_memory.serving.guard import HOW_TO_OPEN, is_loopback
    from incident_memory.serving.observer import log_as_json

    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        loopback_only = is_loopback(str(address[0]))
        if not (loopback_only or memory.access.is_guarded()):
            raise InvalidInputError(f"without access control the server listens on this machine only. {HOW_TO_OPEN}")
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise InvalidInputError(f"cannot listen on {host} port {port}: {error}; try another --host or --port") from None
    # Accepted connections inherit this; without it each reply on a kept-alive connection waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    where = f"[{host}]" if ":" in host else host
    notice(f"Serving on http://{where}:{listener.getsockname()[1]} (Ctrl-C stops it)")
    if memory.settings.public_url and not memory.access.is_guarded():
        notice(f"public_url is set, so nobody is let in without a token. {HOW_TO_OPEN}")
    log_as_json()
    return listener, loopback_only


def _config(app: Callable[..., Any], **options: Any) -> "uvicorn.Config":
    import uvicorn

    from incident_memory.serving.stopping import DRAIN_SECONDS

    # Forwarded headers are not believed: the address that a sign-on proxy is trusted by must be the connection's own.
    return uvicorn.Config(
        app,
        # uvicorn prefers httptools if it is installed. That sets no limit on headers, and drops the body of a request
        # that offers HTTP/2, as Java's client does.
        http="h11",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        **options,
    )
