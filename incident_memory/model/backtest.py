"""How the search would have done on a team's own history."""

from pydantic import Field

from incident_memory.model.base import Value
from incident_memory.model.incident import IncidentBrief
from incident_memory.model.search import Mode


class Figures(Value):
    """Shares from 0 to 1, null where there is nothing to count."""

    hit_rate: float | None = Field(description="Repeats with a true precedent in the top three.")
    mrr: float | None = Field(description="Mean reciprocal rank of the first true precedent, at 10.")
    found: float | None = Field(description="Repeats called `seen_before`, with a true precedent in the top three.")
    false_alarms: float | None = Field(description="Firsts that were called `seen_before`.")
    wrongly_denied: float | None = Field(description="Repeats that were called `no_precedent`.")
    abstentions: float | None = Field(description="Everything replayed that was called `no_precedent`.")


class Tuning(Value):
    adopted: bool
    reason: str
    current: Figures | None = Field(None, description="The weights in force, on the later marks.")
    tuned: Figures | None = Field(None, description="The fitted weights, on the same later marks.")


class Claim(Value):
    incident: IncidentBrief
    precedent: IncidentBrief
    confidence: float


class UncheckedVerdicts(Value):
    """What the latest incidents are told when asked about. Nothing says whether it is right."""

    asked: int
    seen_before: int
    possibly: int
    with_cause_or_fix: int = Field(description="Those whose lead has a cause or a fix to offer.")
    to_check: list[Claim] = Field(description="The surest claims that nobody has marked.")


class Backtest(Value):
    mode: Mode
    replayed: int
    repeats: int = Field(description="Those known to have an earlier precedent.")
    firsts: int = Field(description="Those believed to have none.")
    labels: dict[str, int] = Field(description="What the labels rest on, and how many questions each kind labels.")
    default: Figures
    classic: Figures
    notices: list[str]
    tuning: Tuning | None = None
    unchecked: UncheckedVerdicts | None = Field(None, description="Given while there are too few marks to judge by.")
