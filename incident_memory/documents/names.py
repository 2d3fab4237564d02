"""Tells what a heading or a label stands for."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from incident_memory.model.imports import SectionRole

LONGEST_HEADING = 12
_NUMBERING = re.compile(r"^\W*(?:(?:section|part|step) )?(?:\d+(?:\.\d+)*(?:[.):]|(?= (?!why)))|(?:[ivx]+|[a-z])[.)] )")
_ASIDES = re.compile(r"\([^()]*\)|\{[^{}]*\}|:[a-z_]+:")


def plain_name(text: str) -> str:
    text = _NUMBERING.sub("", _ASIDES.sub(" ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).casefold()))
    return " ".join(re.findall(r"[^\W_]+", text))


class Names:
    def __init__(self, extra: Mapping[SectionRole, Sequence[str]]) -> None:
        within, whole = _shipped()
        theirs = [(plain_name(name), role) for role, names in extra.items() for name in names]
        self._within = [(f" {_singular(name)} ", role) for name, role in [*theirs, *within] if name]
        self._whole = dict([*within, *whole, *theirs])

    def exactly(self, text: str) -> SectionRole | None:
        name = plain_name(text[:100])
        spellings = (
            name,
            _singular(name),
            _singular(re.sub(r"^(?:the|incident|outage|issue|customer|user) ", "", name)),
        )
        return next((self._whole[spelling] for spelling in spellings if spelling in self._whole), None)

    def loosely(self, text: str, most_words: int = LONGEST_HEADING) -> SectionRole | None:
        name = f" {_singular(plain_name(text[:200]))} "
        if (role := self.exactly(text)) or len(name.split()) > most_words:
            return role
        return next((role for part, role in self._within if part in name), None)


def _singular(name: str) -> str:
    return re.sub(r"(?<=\w[^s\W])s\b", "", name) if "s" in name else name


@cache
def _shipped() -> tuple[list[tuple[str, SectionRole]], list[tuple[str, SectionRole]]]:
    tables = tomllib.loads((files(__package__) / "names.toml").read_text("utf-8"))
    within, whole = (
        [(plain_name(name), SectionRole(role)) for role, names in tables[part].items() for name in names]
        for part in ("within", "whole")
    )
    return within, whole
