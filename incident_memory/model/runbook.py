"""A runbook, its outcomes, and the trust they add up to."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field

from incident_memory.model.base import Line, MaybeLine, MaybeMoment, MaybeText, Moment, Text, Value, fold_word
from incident_memory.model.severity import Severity


class Result(StrEnum):
    WORKED = "worked"
    PARTIAL = "partial"
    FAILED = "failed"


class Label(StrEnum):
    UNTESTED = "Untested"
    UNPROVEN = "Unproven"
    RELIABLE = "Reliable"
    BATTLE_TESTED = "Battle-tested"
    STALE = "Stale"
    FAILING = "Failing"


class NewRunbook(Value):
    title: Line
    body: Text
    service: MaybeLine = None
    source: MaybeText = Field(None, description="Its file or URL. An alert that links there finds it.")


class Runbook(NewRunbook):
    id: Line
    uid: Line
    created_at: Moment
    updated_at: Moment


class Trust(Value):
    rating: float = Field(description="Elo, decayed to now.")
    label: Label
    worked: int
    partial: int
    failed: int
    last_used_at: datetime | None


class RatedRunbook(Trust):
    id: str
    title: str
    service: str | None
    source: str | None


class NewOutcome(Value):
    incident_id: Line
    outcome: Annotated[Result, BeforeValidator(fold_word)]
    used_at: MaybeMoment = Field(None, description="Now, when left out. Never in the future.")
    note: MaybeText = None
    again: bool = Field(False, description="A real second attempt with the same result.")


class OutcomeRequest(NewOutcome):
    idempotency_key: Annotated[Line, Field(max_length=255)] | None = None
    delivery_key: Annotated[Line, Field(max_length=255)] | None = Field(
        None, description="Made up for one click or command. It guards a retry, and marks no separate use."
    )
    actor: MaybeLine = None


class Retraction(Value):
    at: Moment
    reason: MaybeText = None
    actor: MaybeLine = None


class Outcome(Value):
    """One use of a runbook. The severity and ratings are as they were when it was recorded."""

    id: int = Field(ge=1, lt=2**31)
    uid: Line
    runbook_id: Line
    incident_id: MaybeLine = Field(description="Null once the incident is deleted; the use still counts.")
    outcome: Result
    severity: Severity | None
    used_at: Moment
    note: MaybeText = None
    actor: MaybeLine = None
    previous_rating: float
    new_rating: float
    delta: float
    recorded_at: Moment
    retraction: Retraction | None = None


class RecordedOutcome(Outcome):
    already_stood: bool = Field(False, description="This result stood already, so nothing was recorded.")

    def sentence(self, how_to_repeat: str) -> str:
        verb = "partly worked" if self.outcome is Result.PARTIAL else self.outcome
        use = f"{self.runbook_id} {verb} on {self.incident_id}"
        if self.retraction:
            return f"Outcome {self.id} ({use}) was recorded with this key, and has since been withdrawn."
        if self.already_stood:
            return f"Outcome {self.id} already stands: {use}. Nothing was recorded. {how_to_repeat}"
        rating = f"{self.previous_rating:.1f} -> {self.new_rating:.1f} ({self.delta:+.1f})"
        return f"Outcome {self.id}: {use}. Rating {rating}."


class RatingPoint(Value):
    """One step of today's replay, which back-dating and retraction can move."""

    outcome_id: int
    at: datetime
    previous_rating: float
    new_rating: float


class RunbookDetail(RatedRunbook):
    body: str
    outcomes: list[Outcome]
    history: list[RatingPoint]


class RunbookUse(Value):
    """A standing outcome, seen from its incident."""

    runbook_id: str
    title: str
    outcome: Result
    used_at: datetime
    note: str | None
