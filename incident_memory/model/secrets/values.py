"""Where a value ends, and whether it is a secret or a name, a reference or a word."""

import re
from functools import cache

MASK = "[secret]"
Span = tuple[int, int]

# A value in quotes, or a bare one, which runs to white space, a closing tag or the next `&name=` of a list.
VALUE = (
    r"""(?:[bruNE@]?(?P<quote>\\?["'`]|[“‘])(?P<quoted>(?:(?!(?P=quote))(?:\\\S|[^“‘”’])|''(?=\w))++)"""
    r"""(?:(?P=quote)|[”’])(?!\w)"""
    r"""|\\?["'`]?(?P<bare>(?:[^\s"'`\\<&;,|]|["'](?=\w)|\\(?![nr"'\s])|<(?!/|br\b)|\|(?=\w)"""
    r"""|[&;,](?![A-Za-z_][\w.-]{0,40}+=|amp;|(?:User|Initial|Data)\s|["'\s]))++))"""
)
_LONGEST_NAME = 300
_REACH = 1500

_STAND_INS = {
    "variable": r"\$(?:[{(].*|[A-Z_][A-Z0-9_]*(?:\W.*)?|[a-z_][A-Za-z_.]*|[a-z]\w*_\w+|env:\w+|\d)|%\w+%",
    "template": r"""\{\{.*|\{[\w.:]*\}?|\{["'].*|%[sdvq]|%[({].*|[#@]\{.*|<[%<].*|\(\(.*""",
    "placeholder": r"<[\w\s./:|-]*>?|\[[A-Za-z\s_-]*\]?|\([A-Za-z\s]*\)?|__\w+__",
    "instruction": r"(?i:(?:your|insert|replace)[-_ ][a-z_ -]+|[a-z_-]+[-_]here)",
    "hidden already": r"[\WxX_]*|.*(?:\*{3}|\.{3}|…|(?i:redacted)).*",
    "constant": r"[A-Z]+\d?(?:_(?:[A-Z]+\d?|\d+))+",
    "no value": r"(?i:true|false|yes|no|on|off|none|null|nil|undefined|n/a|tbd|todo|str|string|bool|int)(?:[])].*)?",
    "path": r"(?:~|\.{1,2}|@)?(?:/[a-z_.][a-z0-9_.-]*)(?:/[\w.@${}|-]*)*|/(?:Users|Library|Applications)/.*|[A-Z]:\\.*",
    "file": r"@?[\w./-]+\.(?:pem|key|crt|json|ya?ml|txt|env|p12|jks|pub|conf|gpg|md|py|sh|go|js|rb|java)(?::\d+)?",
    "address": r"(?:arn|vault|ssm|env|file|ref\+\w+|sha\d+):.*|[a-z][a-z0-9+]*://.*|(?:projects|secrets?|kv)/[\w/#-]+",
    "attribute": r"(?:var|local|data|module|self|this|os|process|env|config|settings|secrets|random_\w+|aws_\w+)\..+",
    "call": r"[A-Za-z_][A-Za-z_.:]*(?:[(\[](?:[A-Za-z_.:,]*[)\]]+)?|\([a-z_.]+)|\w*(?:\.\w{2,})+\(.*|function\(.*",
    "class or member": r"(?=.*[a-z][A-Z])[A-Za-z_]+(?:\.[A-Za-z_$]+)+(?:@[0-9a-f]+)?|[A-Z][a-z]+\{[0-9a-f]+",
    "option": r"--?[A-Za-z][a-z-]*(?:=.*)?|!!(?:str|binary)|&[a-z_-]+|!(?:Ref|Sub|GetAtt|ImportValue|vault|secret)",
    "count": r"\d{1,3}(?:,\d{3})+",
    "time": r"\d{4}-\d\d-\d\d[\d:TZ.+-]*|\d\d?:\d\d[\d:.Z]*|\d{1,4}(?:\.\d+)?(?:ms|[smhd%]|-[a-z]+)",
}
_STAND_IN = "(?s)" + "|".join(_STAND_INS.values())
_ERROR_CODE = (
    r"(?:(?:[A-Z]{1,6}-|[A-Z]{1,4}|AADSTS)\d{3,7}(?:[-_][A-Z]+)*|[A-Z]+(?:-[A-Z]+)+(?:-\d{1,4})?"
    r"|0x[0-9A-Fa-f]{1,8}|[1-5]\d\d)"
)
_PART = r"(?:[A-Za-z][a-z]*+\d{0,2}|[A-Z]++\d{0,2}|\d{1,8}|[a-z]?\d{1,2}[a-z]|2fa)"
_NAME = rf"{_PART}(?:[-_./:@=]{{1,2}}{_PART})+/?|[a-z]{{2,}}(?:-[a-z]{{2,}})+-(?:[a-z0-9]{{5,10}}|[A-Za-z0-9]{{6}})"
# `Winter-2024`, `Admin@123` and `ABCD-1234-EFGH` are made of words and numbers, but nobody names a thing so.
_LIKE_A_NAME = r"[A-Z][a-z]+[^/]*\d\d[^/]*|\w+@\w+|[A-Z0-9]{4,5}(?:-[A-Z0-9]{4,5}){2,}"
_WORD = r"\(?(?:[A-Za-z][a-z]*+(?:[A-Z]{1,4}[a-z]{2,}+)*+|[A-Z]{1,15}s?)(?:['’][a-z]+)?[!?]?|[^\W\da-zA-Z]+"
_PROSE = (
    r"(?i:[a-z]{2,}(?:ed|[ts]ions?|ments?|able|ness)|[a-z]+['’][a-z]+|an?|the|this|that|these|it|its|is|are"
    r"|was|were|be|been|has|have|had|do|does|did|not|and|or|but|if|when|then|to|of|in|on|at|by|for|from|with|as|via|we"
    r"|you|i|they|our|your|their|see|ask|use|can|cannot|could|will|would|should|must|may|same|any|all|no|too|now|still"
    r"|invalid|incorrect|wrong|empty|blank|unset|unknown|errors?|failures?|mismatch|reset|optional|valid|stale|weak"
    r"|expires?|expiry|timeout|okay|bad|old|new|set|get|run|check|(?:re-?)?enter|retype|confirm|repeat|please|sent|hidden|found|read|only|flag|option"
    r"|argument|field|file|value|prompt|policy|manager|login|auth|access|user|again|here|there|after|before|instead"
    r"|missing|pending|failing|nothing|being|using|expiring|rotating|working|currently|already|never|always|click|type"
    r"|which|because|about|into|during|permission|forbidden|unauthori[sz]ed|sensitive|[a-z]+(?:error|exception))"
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use: most commands need few of the patterns, and none at import."""
    return re.compile(pattern)


def matches(pattern: str, value: str) -> bool:
    return len(value) <= _LONGEST_NAME and compiled(pattern).fullmatch(value) is not None


def match_nearby(pattern: str, text: str, start: int) -> re.Match[str] | None:
    """A pattern that fails has read only so far, which keeps the time linear. One that matches is not cut short."""
    found = compiled(pattern).match(text, start, start + _REACH)
    return compiled(pattern).match(text, start) if found and found.end() == start + _REACH else found


def value_span(found: re.Match[str]) -> Span:
    """Where `VALUE` matched, without its quotes or the punctuation of the sentence around it."""
    if found["quoted"]:
        return found.span("quoted")
    start, value = found.start("bare"), found["bare"]
    if wrapped := compiled(r"(?:\*\*(.+)\*\*|\[([A-Za-z_]*+\d[^][]*+)\])[.,]?").fullmatch(value):
        inner = wrapped.span(1 if wrapped[1] else 2)
        return start + inner[0], start + inner[1]
    unopened = "".join(closer for opener, closer in ("()", "[]", "{}", "<>") if opener not in value)
    return start, start + len(value.rstrip(".,;:" + unopened))


def is_prose(value: str) -> bool:
    return matches(_PROSE, value)


def is_word(value: str) -> bool:
    return matches(_WORD, value) and not (len(value) >= 20 and (value.islower() or is_random(value)))


def is_literal(value: str) -> bool:
    """For a spot that holds nothing but secrets: anything except `$DB_PASSWORD`, `<password>` and their kind."""
    return len(value) >= 3 and MASK[:-1] not in value and not matches(_STAND_IN, value)


def is_password(value: str) -> bool:
    """`swordfish` and `1234`, but not `expired` or `ORA-01017`."""
    return is_literal(value) and not is_prose(value) and not (matches(_ERROR_CODE, value) and not value.isalnum())


def is_opaque(value: str) -> bool:
    """`hunter2` and `p@ss!`, but not a word, `payments-db-v2` or `E4012-AUTH`."""
    if len(value) < 6 or not is_literal(value) or is_word(value) or matches(_ERROR_CODE, value):
        return False
    if len(value.split()) > 1 or (value.count("/") > 3 and not matches(r"[A-Za-z0-9+/=]+", value)):
        return False
    return not matches(_NAME, value) or matches(_LIKE_A_NAME, value)


def is_random(value: str) -> bool:
    """Long and machine-made: it keeps switching between digits, small letters and capitals."""
    if len(value) < 16 or not matches(r"[\w+/=.~:!@#$%^&*-]+", value[:_LONGEST_NAME]) or not is_literal(value):
        return False
    switches = compiled(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})").findall(value[:_LONGEST_NAME])
    return (len(switches) >= 4 and not matches(_NAME, value)) or matches(r"[0-9a-f]{24,}", value)
