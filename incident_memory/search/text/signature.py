"""Finds the error that identifies a failure in a pasted stack trace, log or alert."""

import re

from incident_memory.search.text.codes import codes_in, is_status
from incident_memory.search.text.wording import URL, without_particulars, wording

MAX_WORDS = 12
_SCANNED = 20_000
_EXCEPTION = re.compile(r"(?<![\w$])([A-Z][\w$]{1,80}(?:Exception|Error|Fault))\b(?::[ \t]+([^\n]+))?")
_CAUSED_BY = re.compile(r"^[ \t]*Caused by: ", re.M)
_ALERT_NAME = re.compile(r"""(?:\balertname"?\s?[=:]\s?["']?|\[(?:FIRING|RESOLVED)(?::\d+)?\] +)([A-Za-z][\w.-]+)""")
_ALERT_LINE = re.compile(r"^Alert: (\S+)$", re.M)
_FAILURE_LINE = re.compile(
    r"""\blevel"?[=:] ?"?(?i:error|fatal|crit\w*)\b[^\n]{0,200}?\b(?:msg|message|error|err)"?[=:] ?"([^"\n]+)"""
    r"|(?:\b(?:ERROR|FATAL|CRITICAL|PANIC)\b\]?:?|\[error\]|^panic:|^fatal error:)[ \t]+([^\n]+)",
    re.M,
)
_ERROR_CODE = re.compile(
    r"\b(?:ERR_[A-Z_]+|E(?:CONN[A-Z]+|TIMEDOUT|NOSPC|NOMEM|MFILE|ACCES|PIPE|ADDRINUSE|HOSTUNREACH|NOTFOUND|AI_AGAIN)"
    r"|SIG(?:SEGV|ABRT|BUS)|OOMKilled|[A-Z][A-Za-z]+BackOff)\b"
)
_FIELD = re.compile(r"""\b[\w.]+=(?:"[^"\n]*"|\S*)|\[[^\]\n]*\]""")


def extract_signature(text: str) -> str | None:
    """The innermost exception; else the alert's name; else the first error line; else a well-known error code."""
    text = text[:_SCANNED]
    if exception := _innermost_exception(text):
        return _tidy(f"{exception[1]}: {exception[2] or ''}")
    if alert := _ALERT_NAME.search(text):
        return _tidy(alert[1])
    for line in _FAILURE_LINE.finditer(text):
        if (message := _tidy(line[1] or line[2])) and " " in message:
            return message
    code = _ERROR_CODE.search(text)
    return code[0] if code else next((each for each in codes_in(text) if not is_status(each)), None)


def alert_name_in(text: str) -> str:
    """As a stored alert gives it, in a label or on a line of its own."""
    found = _ALERT_NAME.search(text) or _ALERT_LINE.search(text)
    return found[1] if found else ""


def comparable(signature: str | None) -> str:
    """Equal for two signatures that differ only in letter case, punctuation, ids, times and readings."""
    words = wording(signature or "").split()
    late_codes = [word for word in words[MAX_WORDS:] if any(map(str.isdigit, word))]
    return " ".join(words[:MAX_WORDS] + late_codes) or (signature or "").casefold()


def _innermost_exception(text: str) -> re.Match[str] | None:
    if causes := list(_CAUSED_BY.finditer(text)):
        return _EXCEPTION.search(text, causes[-1].end()) or _EXCEPTION.search(text)
    if "Traceback (most recent call last)" in text:
        return next(reversed(list(_EXCEPTION.finditer(text))), None)
    return _EXCEPTION.search(text)


def _tidy(message: str) -> str | None:
    words = without_particulars(_FIELD.sub(" ", URL.sub(" ", message[:1000]))).split()
    kept = " ".join(words[:MAX_WORDS]).strip(" :,.-")[:200]
    return " ".join([kept, *(code for code in codes_in(message[:1000]) if code not in codes_in(kept))]).strip() or None
