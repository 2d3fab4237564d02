"""Finding one's way through a procedure."""

import re

from incident_memory.model.procedure import Procedure, Transition


def plain_event(event: str) -> str:
    """Equal for `page_oncall`, `page-oncall` and `Page oncall`."""
    return re.sub(r"[\s_-]+", "_", event.strip()).casefold()


def leaving(procedure: Procedure, state: str) -> list[Transition]:
    return [each for each in procedure.transitions if each.source == state]


def routes_from(procedure: Procedure, state: str) -> dict[str, list[Transition]]:
    """The shortest way to every state that can be reached, nearest first."""
    routes: dict[str, list[Transition]] = {state: []}
    reached = [state]
    for here in reached:
        for each in leaving(procedure, here):
            if each.target not in routes:
                routes[each.target] = [*routes[here], each]
                reached.append(each.target)
    return routes


def ways_to_events(procedure: Procedure, state: str) -> dict[str, list[Transition]]:
    """For each event, the fewest steps that end with it. A legal event's way is that one step."""
    ways: dict[str, list[Transition]] = {}
    for here, route in routes_from(procedure, state).items():
        for each in leaving(procedure, here):
            ways.setdefault(plain_event(each.event), [*route, each])
    return ways
