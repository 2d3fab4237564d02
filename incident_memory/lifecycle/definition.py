"""Reads a procedure from XState-style JSON. It is data: names are looked up in fixed lists, and nothing is run."""

import json
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from incident_memory.errors import InvalidInputError
from incident_memory.lifecycle.graph import leaving, plain_event, routes_from
from incident_memory.model.base import storable
from incident_memory.model.procedure import Action, Guard, Procedure, Transition

DEFAULT = Path(__file__).with_name("default.json")
MAX_BYTES = 100_000
MAX_NAME = 100
_REMARKS = {"id", "description", "meta", "tags"}
_MACHINE = _REMARKS | {"initial", "states", "version", "$schema", "predictableActionArguments", "preserveActionOrder"}
_STATE = _REMARKS | {"on", "type"}
_TRANSITION = _REMARKS | {"target", "actions", "guard", "cond"}
_Name = TypeVar("_Name", bound=StrEnum)


def load_procedure(path: Path | None) -> Procedure:
    path = path.expanduser() if path else DEFAULT
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InvalidInputError(f"is larger than {MAX_BYTES:,} bytes")
        return read_procedure(json.loads(path.read_bytes(), object_pairs_hook=_without_repeats), path.stem)
    except OSError as error:
        raise InvalidInputError(f"the procedure {path} cannot be read: {error.strerror}") from None
    except InvalidInputError as error:
        raise InvalidInputError(f"the procedure {path}: {storable(str(error))}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"the procedure {path} is not JSON: {error}") from None


def read_procedure(document: object, name: str) -> Procedure:
    machine = _supported(document, _MACHINE, "its top level")
    name = _name(machine.get("id", name), "its id")
    states = {
        _name(state, "a state's name"): _supported(body, _STATE, f'state "{state}"')
        for state, body in _object(machine.get("states"), "`states`").items()
    }
    procedure = Procedure(
        name=name,
        initial=_name(machine.get("initial"), "`initial`"),
        states=list(states),
        finals=[state for state, body in states.items() if _is_final(state, body)],
        transitions=[each for state, body in states.items() for each in _transitions(name, state, body)],
    )
    _check_graph(procedure)
    return procedure


def _is_final(state: str, body: dict[str, Any]) -> bool:
    if body.get("type", "atomic") not in ("atomic", "final"):
        raise InvalidInputError(f'state "{state}" is of type {body["type"]}, which is not supported')
    return body.get("type") == "final"


def _transitions(machine: str, state: str, body: dict[str, Any]) -> list[Transition]:
    events = _object(body.get("on", {}), f'`on` of state "{state}"')
    if "" in events:
        raise InvalidInputError(f'state "{state}" advances by itself (an empty event); every move must be a step')
    if len({plain_event(event) for event in events}) < len(events):
        raise InvalidInputError(f'state "{state}" has two events that differ only in letter case or separators')
    return [_transition(machine, state, event, written) for event, written in events.items()]


def _transition(machine: str, state: str, event: str, written: object) -> Transition:
    where = f'event "{event}" of state "{state}"'
    if "*" in event:
        raise InvalidInputError(f"{where} is a wildcard, which is not supported")
    written = _single(written, f"{where} has several transitions; give each its own event")
    body = _supported({"target": written} if isinstance(written, str) else written, _TRANSITION, where)
    target = _name(_single(body.get("target"), f"{where} has several targets"), f"the target of {where}")
    action = _listed(Action, body.get("actions"), "action", where)
    description = body.get("description")
    return Transition(
        source=state,
        event=_name(event, where),
        target=target.removeprefix(f"#{machine}."),
        action=action or next((each for each in Action if each == plain_event(event)), None),
        guard=_listed(Guard, [body[key] for key in ("guard", "cond") if body.get(key)], "guard", where),
        description=storable(description) if isinstance(description, str) else None,
    )


def _check_graph(procedure: Procedure) -> None:
    if procedure.initial not in procedure.states:
        raise InvalidInputError(f'the initial state "{procedure.initial}" is not among its states')
    for each in procedure.transitions:
        if each.target not in procedure.states:
            raise InvalidInputError(
                f'state "{each.source}" leads by "{each.event}" to "{each.target}", which is no state'
            )
    reachable = routes_from(procedure, procedure.initial)
    for state in procedure.states:
        if state not in reachable:
            raise InvalidInputError(f'state "{state}" is unreachable from "{procedure.initial}"')
    # The state that nothing leaves is the one to name, not all those that lead to it.
    for state in sorted(procedure.states, key=lambda state: bool(leaving(procedure, state))):
        if not routes_from(procedure, state).keys() & set(procedure.finals):
            raise InvalidInputError(f'state "{state}" is a dead end: no state of `"type": "final"` can be reached')


def _supported(written: object, keys: set[str], where: str) -> dict[str, Any]:
    body = _object(written, where)
    for key, value in body.items():
        if key in keys or value in ({}, []):
            continue
        if key in ("after", "always", "onDone"):
            raise InvalidInputError(f"{where} advances by itself (`{key}`); every move must be a step")
        raise InvalidInputError(f"{where} uses `{key}`, which is not supported")
    return body


def _listed(names: type[_Name], written: object, noun: str, where: str) -> _Name | None:
    written = _single(written, f"{where} has several {noun}s, which is not supported")
    name = written["type"] if isinstance(written, dict) and written.keys() == {"type"} else written
    if name is not None and name not in list(names):
        raise InvalidInputError(f"{where} has the {noun} {json.dumps(name)}; the known ones are {', '.join(names)}")
    return None if name is None else names(str(name))


def _single(written: object, refusal: str) -> object:
    if isinstance(written, list) and len(written) > 1:
        raise InvalidInputError(refusal)
    return next(iter(written), None) if isinstance(written, list) else written


def _object(written: object, where: str) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise InvalidInputError(f"{where} must be a JSON object")
    return written


def _name(written: object, where: str) -> str:
    if not (
        isinstance(written, str)
        and written.isprintable()
        and written == written.strip()
        and 0 < len(written) <= MAX_NAME
    ):
        raise InvalidInputError(f"{where} must be a name of 1 to {MAX_NAME} characters, with no space around it")
    return written


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise InvalidInputError(f'"{repeated[0]}" is written twice in one object')
    return dict(pairs)
