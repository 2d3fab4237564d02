"""The ways in which asking a model fails, in words for the user."""

from incident_memory.errors import ServiceError
from incident_memory.model.trace import Failure

_WORDS = {
    Failure.TIMEOUT: "the model timed out",
    Failure.RATE_LIMITED: "the provider's rate limit was hit (429)",
    Failure.REFUSED: "the model refused",
    Failure.CUT_OFF: "the model's reply was cut off",
    Failure.INVALID: "the model's reply was invalid JSON, or not in the form asked for",
    Failure.UNAVAILABLE: "the model could not be used",
    Failure.OVER_BUDGET: "the cost ceiling would have been passed",
}


class ModelError(ServiceError):
    """Its message holds no secret, and reads on after "because"."""

    def __init__(self, kind: Failure, detail: str = "") -> None:
        super().__init__(f"{_WORDS[kind]} ({detail})" if detail else _WORDS[kind])
        self.kind = kind
