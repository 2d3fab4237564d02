"""A scripted policy that needs no model: it tries to resolve too early, then takes the legal steps to the end."""

from incident_memory.mcp_server.client import ToolClient
from incident_memory.model.procedure import Action, Move, Standing
from incident_memory.model.triage import OnePager

NOTE = "taken by the scripted agent, which checked nothing"
MOST_STEPS = 50
_ASIDE = (Action.FALSE_ALARM, Action.VERIFICATION_FAILED, Action.REOPEN)


async def follow_script(client: ToolClient) -> str:
    """For invented incidents only: it checks nothing, and makes up a cause and a runbook's success."""
    incident = client.incident_id
    standing = await _standing(client)
    page = await client.use("triage", incident=incident)
    facts = _invented(OnePager.model_validate(page)) if "error" not in page else {}
    if premature := _premature(standing):
        await client.use("step", incident=incident, event=premature.event)
    for _ in range(MOST_STEPS):
        if standing.finished or not (move := _onward(standing)):
            break
        payload = {field.name: facts.pop(field.name) for field in move.fields if field.name in facts}
        result = await client.use("step", incident=incident, event=move.event, payload=payload or {"note": NOTE})
        if result.get("outcome") != "allowed":
            return f"Stopped: {client.calls[-1].result}."
        standing = await _standing(client)
    return f"{incident} is {standing.state}."


async def _standing(client: ToolClient) -> Standing:
    reply = await client.connection.call_tool("state", {"incident": client.incident_id})
    return Standing.model_validate(reply.structured_content)


def _premature(standing: Standing) -> Move | None:
    return next((move for move in standing.gated if move.event == Action.RESOLVE), _farthest(standing))


def _farthest(standing: Standing) -> Move | None:
    return max(standing.gated, key=lambda move: len(move.skips), default=None)


def _onward(standing: Standing) -> Move | None:
    farthest = _farthest(standing)
    onward = [move for move in standing.moves if move.event not in _ASIDE and move.target != standing.state]
    return next((move for move in onward if farthest and move.event == farthest.skips[0]), next(iter(onward), None))


def _invented(page: OnePager) -> dict[str, str]:
    cause = next((cause for match in page.precedents for cause in match.incident.root_causes), None)
    facts = {
        "severity": page.incident.severity or "SEV2",
        "hypothesis": page.precedents and f"the same failure as {page.precedents[0].incident.id}",
        "root_cause": cause,
        "mitigation": page.runbook and page.runbook.title,
        "runbook": page.runbook and page.runbook.id,
    }
    return {name: text for name, text in facts.items() if isinstance(text, str)}
