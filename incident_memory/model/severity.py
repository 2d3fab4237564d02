"""The four severities, and the words other tools use for them."""

import re
from collections.abc import Mapping
from enum import StrEnum


class Severity(StrEnum):
    SEV1 = "SEV1"
    SEV2 = "SEV2"
    SEV3 = "SEV3"
    SEV4 = "SEV4"


_WORDS = {
    word: severity
    for severity, words in {
        Severity.SEV1: "0 1 critical crit blocker highest fatal emergency disaster",
        Severity.SEV2: "2 high major error",
        Severity.SEV3: "3 medium moderate minor normal warning warn",
        Severity.SEV4: "4 5 low lowest trivial info informational planning",
    }.items()
    for word in words.split()
}
_NUMBERED = re.compile(r"(?:severity|priority|sev|pri|s|p)?[\s_:#-]*(\d)(?:\s*[-–:(/]\s*[^\W\d].*|\s+[^\W\d].*)?")


def read_severity(word: str | None, extra: Mapping[str, Severity]) -> Severity | None:
    """Map `sev-1`, `P1`, `critical`, `1 - Critical` and the like. The user's words win; others stay unknown."""
    folded = (word or "").strip().casefold()
    for theirs, severity in extra.items():
        if theirs.casefold() == folded:
            return severity
    numbered = _NUMBERED.fullmatch(folded)
    return _WORDS.get(numbered[1] if numbered else folded)
