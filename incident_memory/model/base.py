"""The base of all values, and the field types that keep text and time storable in any database."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    StringConstraints,
    ValidationError,
    model_validator,
)

from incident_memory.errors import invalid_input
from incident_memory.model.dates import DateOnly, stored_moment

MAX_LINE = 1_000
MAX_TEXT = 2_000_000
MAX_KEYS = 200
Item = TypeVar("Item")
_YEARS = range(1900, 3000)
_SURROGATE = re.compile("[\ud800-\udfff]")


def few_keys(given: object) -> object:
    """Each unknown key would become an error of its own, at a thousand bytes apiece."""
    if isinstance(given, dict) and len(given) > MAX_KEYS:
        raise ValueError(f"it has {len(given):,} keys, and the limit is {MAX_KEYS}")
    return given


class Value(BaseModel):
    """Immutable and strict about names, so that a mistyped field is an error and not a silent loss."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, json_schema_serialization_defaults_required=True
    )

    @model_validator(mode="before")
    @classmethod
    def _has_few_keys(cls, given: object) -> object:
        return few_keys(given)

    @classmethod
    def checked(cls, /, **fields: Any) -> Self:
        """Build from a user's input; what is wrong comes back as our own error."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise invalid_input(error.errors()) from None

    def given(self) -> dict[str, Any]:
        """The fields that were stated, as opposed to left at their default."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and UTF-8 cannot hold a lone surrogate."""
    text = text.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _text(value: object) -> object:
    return storable(value) if isinstance(value, str) else value


def _line(value: object) -> object:
    if type(value) is int:
        return str(value)
    return " ".join(storable(value).split()) if isinstance(value, str) else value


def _blank_is_none(value: object) -> object:
    return None if isinstance(value, str) and not storable(value).strip() else value


def _time(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    try:
        written = (value.isoformat() if isinstance(value, date) else value).strip().upper()  # type: ignore[attr-defined]
        moment = datetime.fromisoformat(written)
        return DateOnly.of(moment) if len(written) <= len("2026-03-02") else moment
    except (AttributeError, ValueError):
        raise ValueError(f"{str(value)[:40]!r} is not a time; write it like 2026-03-02T14:05:00Z") from None


def _utc(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(f"the year {moment.year} is outside {_YEARS[0]} to {_YEARS[-1]}")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def fold_word(value: object) -> object:
    """Let a word from a fixed list be typed in any letter case."""
    return value.strip().lower() if isinstance(value, str) else value


Text = Annotated[str, StringConstraints(max_length=MAX_TEXT), BeforeValidator(_text)]
Line = Annotated[str, StringConstraints(min_length=1, max_length=MAX_LINE), BeforeValidator(_line)]
Moment = Annotated[datetime, BeforeValidator(_time), AfterValidator(_utc)]
"""Always UTC. A time without an offset is taken as UTC, and a date without a time is a `DateOnly`."""

Items = Annotated[list[Item], FailFast()]
"""A list that comes from outside: checking stops at its first wrong item."""

MaybeText = Annotated[Text | None, BeforeValidator(_blank_is_none)]
MaybeLine = Annotated[Line | None, BeforeValidator(_blank_is_none)]
MaybeMoment = Annotated[Moment | None, BeforeValidator(_blank_is_none)]


def with_dates(fields: Any, **flag_of: str) -> Any:
    """Fields as JSON or a table has them, with each flag that says "only a date" folded into its timestamp."""
    if not isinstance(fields, dict) or fields.keys().isdisjoint(flag_of.values()):
        return fields
    fields = dict(fields)
    for name, flag in flag_of.items():
        if fields.pop(flag, None) is True and fields.get(name):
            fields[name] = stored_moment(_utc(_time(fields[name])), date_only=True)
    return fields


def utc_now() -> datetime:
    return datetime.now(UTC)


Progress = Callable[[str, int, int | None], None]
"""Called with the stage's name, how much of it is done, and its total when that is known."""


def no_progress(stage: str, done: int, total: int | None) -> None:
    """For callers that show none."""
