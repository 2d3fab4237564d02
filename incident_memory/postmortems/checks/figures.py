"""Finds the counts, shares and durations in a text, and tells them from ids, versions and status codes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from http import HTTPStatus

from incident_memory.documents.clocks import without_moments
from incident_memory.postmortems.checks import numerals
from incident_memory.postmortems.checks.numerals import FRACTIONS, SCALES, SECONDS, SUFFIXES, any_of
from incident_memory.postmortems.name_words import words


class Kind(Enum):
    COUNT = auto()
    BARE = auto()
    """Without a unit or a noun, as in "raised from 5 to 30 seconds": it may be any of the others."""
    PERCENT = auto()
    DURATION = auto()
    FACTOR = auto()
    LABEL = auto()
    """It names something and measures nothing: a status code, a version, a year."""


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    kind: Kind
    amount: float
    step: float = 1
    """Of the last written digit, in the amount's own unit."""
    unit: float = 1
    """A duration's unit, in seconds."""
    nouns: tuple[str, ...] = ()
    spelled: bool = False
    hedge: str = ""
    """`about`, `over`, `under`, or `many` for "hundreds of"."""

    @property
    def counted(self) -> str | None:
        """The plural that follows it."""
        return next((noun for noun in self.nouns if noun.endswith("s") and noun not in _NOT_A_NOUN), None)

    @property
    def value(self) -> float:
        return self.amount * self.unit


_ATTACHED = rf"(?:{any_of([*SECONDS, *SUFFIXES])}|x|[KMGTP]i?[Bb](?:ps)?|[KMGT]i|[kmgt]b|[rqt]p[sm])"
_TOKEN = re.compile(r"https?://\S+|[A-Za-z0-9_#@](?:[A-Za-z0-9_#@]|[./-](?=[A-Za-z0-9_]))*")
_MEASURE = re.compile(rf"(?:\d+(?:\.\d+)?(?:{_ATTACHED}|-to-|[-/]|$)[-/]?)+(?:-?[a-z]{{3,}}|(?<=/)[smh])*")
_FIGURE = re.compile(
    rf"(?<![A-Za-z])(?:(?P<fraction>(?<!first )(?<!second )(?ai:{any_of(FRACTIONS)}))(?= of\b| the\b)"
    rf"|(?ai:one|(?<![\d.,])1) in (?:every )?(?P<odds>{numerals.IN_DIGITS}|{numerals.IN_WORDS})"
    rf"|(?P<many>(?ai:{any_of(SCALES)}))s of\b"
    r"|(?P<half_hour>(?ai:half an|a half)[ -]hour\b)"
    rf"|(?P<number>{numerals.IN_DIGITS}|(?ai:{numerals.IN_WORDS}|an(?= hour\b)))(?P<and_half> and a half)?"
    rf"(?:(?P<suffix>{any_of(SUFFIXES)})\b| (?P<scale>(?ai:{any_of(SCALES)}))\b)?\+?"
    r"(?:(?P<percent>\s?(?:%|per ?cent\w*|pct\b))|(?P<factor>[x×](?![A-Za-z])|-?fold\b)"
    rf"|[\s-]?(?:more |further |additional |full )?(?P<unit>(?!M\b|S\b|D\b)(?ai:{any_of(SECONDS)}))(?![A-Za-z])"
    r"(?P<half_more> and a half)?)?)"
)
_HEDGES = {
    "about": r"about|around|approx\w*\.?|roughly|some|estimated|circa|nearly|almost|close to|[~≈]",
    "over": r"over|more than|at least|above|upwards of|exceed\w*|longer than|[>≥]",
    "under": r"under|less than|fewer than|within|up to|at most|below|[<≤]",
}
_HEDGE = {name: re.compile(rf"(?<![a-z])(?:{written}) ?[$€£]?$", re.IGNORECASE) for name, written in _HEDGES.items()}
_STATUSES = {*HTTPStatus, 499, *range(520, 531)}
_STATUS_AFTER = re.compile(
    r"s\b|[/,] ?[45]\d\d\b| (?:and|or) [45]\d\d\b| \(?(?:error|response|status|code|rate|page|ok|bad|gateway|service"
    r"|internal|not|too|unauth|forbidden|upstream|spike)",
    re.IGNORECASE,
)
_STATUS_BEFORE = re.compile(r"\b(?:https?|status|code|error|return\w*|an?|with|got|getting) $", re.IGNORECASE)
_LABEL_BEFORE = re.compile(
    r"(?:\b(?:version|release|build|revision|commit|pr|mr|request|issue|ticket|case|port|step|phase|stage|sev|severity"
    r"|priority|tier|level|layer|section|figure|table|item|line|rfc|iso|id|no\.|number|code|exit|signal|error|shard"
    r"|partition|node|zone|rack|migration|day|week|option|round|why|cause|action|lesson):?[ -]|[\w\0]:|\[\^?)$",
    re.IGNORECASE,
)
_PRODUCT_BEFORE = re.compile(r"[a-z,] [A-Z][A-Za-z]+ $")
_WITHIN_A_DURATION = ("", " ", ", ", " and ", "-")
_WITHIN_A_RANGE = ("-", "–", " to ", " or ", "-to-", " of ", " out of ")
_NOT_A_NOUN = words(
    "to and or of in on at by for from with was were is are the a an but so then after before when while which that "
    "as per because instead until during it we"
)


def figures_in(text: str) -> list[Figure]:
    plain = _TOKEN.sub(_unless_an_identifier, without_moments(text))
    found = [_figure(match, plain) for match in _FIGURE.finditer(plain)]
    return list(_joined([figure for figure in found if figure], plain))


def _unless_an_identifier(token: re.Match[str]) -> str:
    written = token[0]
    measures = len(written) < 40 and _MEASURE.fullmatch(written) and written != "24/7"
    hashed = re.fullmatch(r"(?=.*[a-f])[\da-f]{7,}|\d{10,}|0\d+", written) and not token.string.endswith(
        ",", 0, token.start()
    )
    named = re.search(r"\d|//|[_./@]", written) and (hashed or not measures)
    return "\0" * len(written) if named else written


def _figure(found: re.Match[str], text: str) -> Figure | None:
    before, after = text[max(0, found.start() - 30) : found.start()], text[found.end() : found.end() + 50]
    hedge = next(
        (name for name, written in _HEDGE.items() if written.search(before)), "over" if "+" in found[0] else ""
    )
    nouns = tuple(re.findall(r"\w+", re.match(r"(?:[ -]?[^\W\d]+){0,3}", after)[0].lower()))  # type: ignore[index]
    base = Figure(
        found.start(), found.end(), Kind.COUNT, 0, nouns=nouns, hedge=hedge, spelled=not found[0][0].isdigit()
    )
    if found["fraction"] or found["odds"]:
        share = FRACTIONS.get((found["fraction"] or "").lower()) or 100 / (numerals.value_of(found["odds"])[0] or 1)
        return replace(base, kind=Kind.PERCENT, amount=share, step=share / 4, hedge=hedge or "about")
    if found["many"]:
        return replace(base, amount=SCALES[found["many"].casefold()], hedge="many")
    if found["half_hour"]:
        return replace(base, kind=Kind.DURATION, amount=0.5, step=0.2, unit=3600)
    if found["number"].lower() == "an" and not (hedge or re.search(r"(?:for|lasted|took|after) $|^$", before)):
        return None
    amount, step = (1, 1) if found["number"].lower() == "an" else numerals.value_of(found["number"])
    if found["and_half"] or found["half_more"]:
        amount, step = amount + 0.5, 0.2
    in_money = before.endswith(("$", "€", "£"))
    scale = (
        SUFFIXES.get(found["suffix"])
        or SCALES.get((found["scale"] or "").lower())
        or (1e6 if in_money and found["unit"] == "m" else 1)
    )
    base = replace(base, amount=amount * scale, step=step * scale)
    kind = _kind(found, base, before, in_money=in_money)
    return replace(base, kind=kind, unit=SECONDS[found["unit"].casefold()] if kind is Kind.DURATION else 1)


def _kind(found: re.Match[str], figure: Figure, before: str, *, in_money: bool) -> Kind:
    if found["percent"] or found["factor"] or in_money:
        return Kind.COUNT if in_money else Kind.PERCENT if found["percent"] else Kind.FACTOR
    counts = bool(figure.nouns) and figure.nouns[0] not in _NOT_A_NOUN
    plural = counts and any(noun.endswith("s") for noun in figure.nouns[:2] if noun not in _NOT_A_NOUN)
    if figure.amount in _STATUSES and not figure.hedge:
        said_after = _STATUS_AFTER.match(found.string, found.end("number"))
        if said_after or (_STATUS_BEFORE.search(before) and not plural and not found["unit"]):
            return Kind.LABEL
    if found["unit"]:
        return Kind.DURATION
    a_year = re.fullmatch(r"(?:19|20)\d\d", found["number"]) and not figure.hedge
    named = a_year or _LABEL_BEFORE.search(before) or _PRODUCT_BEFORE.search(before)
    if (named and not plural) or figure.nouns[:1] in (("whys",), ("nines",)):
        return Kind.LABEL
    return Kind.COUNT if counts else Kind.BARE


def _joined(figures: list[Figure], text: str) -> Iterator[Figure]:
    """Makes one duration of "1 h 5 min", and gives the first number of "10 to 15 minutes" its unit."""
    held: Figure | None = None
    for figure in figures:
        gap = text[held.end : figure.start] if held else ""
        if held and gap in _WITHIN_A_DURATION and held.kind is figure.kind is Kind.DURATION and held.unit > figure.unit:
            held = replace(figure, start=held.start, amount=held.value / figure.unit + figure.amount, hedge=held.hedge)
            continue
        if held and gap in _WITHIN_A_RANGE and held.kind is Kind.BARE and figure.kind is not Kind.LABEL:
            held = replace(held, kind=figure.kind, unit=figure.unit, nouns=figure.nouns)
        if held:
            yield held
        held = figure
    if held:
        yield held
