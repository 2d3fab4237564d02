"""`token create | list | revoke`."""

from typing import Annotated

import typer

from incident_memory.cli.options import Db, Json, open_memory
from incident_memory.cli.terminal import day, notice, show, show_json, table
from incident_memory.model.access import Role
from incident_memory.model.operations import IfMissing

commands = typer.Typer(help="Create, list and revoke access tokens.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Whose it is. Outcomes and the ledger record this name.")]


@commands.command()
def create(
    ctx: typer.Context,
    name: Name,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What it may do.")] = Role.WRITE,
    agent: Annotated[bool, typer.Option("--agent", help="For an AI agent: it can never override a gate.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Create a token and show it, once. From the first token on, every request to the server needs one."""
    issued = open_memory(ctx, db, IfMissing.CREATE).access.create_token(name, role, is_agent=agent)
    if as_json:
        show_json(issued)
    else:
        notice(f"The {issued.role} token of {issued.name}. Keep it now: it cannot be shown again.")
        show(issued.token)


@commands.command("list")
def list_tokens(ctx: typer.Context, db: Db = None, as_json: Json = False) -> None:
    """List tokens by name."""
    access = open_memory(ctx, db).access
    tokens = access.tokens()
    rows = [(t.name, t.role, "agent" if t.is_agent else "person", day(t.created_at), day(t.revoked_at)) for t in tokens]
    if as_json:
        show_json({"tokens": tokens})
    elif rows:
        show(table(("Name", "Role", "For", "Created", "Revoked"), rows))
    else:
        notice(f"No tokens yet, so the server {'asks for one' if access.is_guarded() else 'serves this machine only'}.")


@commands.command()
def revoke(ctx: typer.Context, name: Name, db: Db = None, as_json: Json = False) -> None:
    """Revoke a token, and end the browser sign-ins made with it. Running servers refuse it at once."""
    revoked = open_memory(ctx, db).access.revoke_token(name)
    if as_json:
        show_json(revoked)
    else:
        show(f"Revoked the token of {revoked.name}.")
