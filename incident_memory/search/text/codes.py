"""Error codes. A reading or an id differs between two occurrences of one failure; a code makes it another failure."""

import re
from collections.abc import Collection

_VENDORS = "ORA|PLS|TNS|RMAN|CRS|SP2|IMP|EXP|MY|BEA|CVE|ERR|ERROR"
_STATUS = r"40[0-9]|41[0-5]|42[2-9]|431|451|499|50[0-8]|52[0-7]|599"
CODE = re.compile(
    rf"""\b(?=[A-Za-z045])(?:
        (?i:sqlstate)\W{{0,3}}(?P<sqlstate>\d[\dA-Z]{{4}}|[A-Z]{{1,2}}\d[\dA-Z]{{2,3}})
      | (?i:errno)["\s=:-]{{0,4}}(?P<errno>\d{{1,5}})
      | (?i:exit(?:ed)?(?:\ with)?[\ _-]?(?:code|status)|exit|non-zero\ code)["\s=:]{{1,12}}(?P<exit>\d{{1,3}})
      | (?P<vendor>(?i:{_VENDORS})-\d{{3,6}}(?:-\d{{4,7}})?|[A-Z]{{2,6}}-0\d{{3,4}}|0x[8Cc][\dA-Fa-f]{{7}}
            |(?:E|TS|CS|AH|SQL|MSB|HHH|AADSTS)\d{{4,7}}[A-Z]?)
      | (?<![.:/,$\#-])(?P<status>{_STATUS})(?=s?\b(?![.:/,-]\d|\ ?(?:%|(?:[mµun]s|[kmgtKMGT]i?[bB]|of|users)\b)))
      | (?i:(?:error|err)[\ _-]?code["\s=:]{{1,4}}|code["=:]{{1,2}}\ ?|error\ )
            (?!(?:{_STATUS})\b)(?P<error>\d{{2,6}}|[A-Z]{{1,6}}-\d{{2,6}})(?![.:,/-]\d|\ ?%)\b
    )""",
    re.VERBOSE,
)
_SPOKEN = {"sqlstate": "SQLSTATE {}", "errno": "errno {}", "exit": "exit code {}", "error": "error {}"}


def code_of(found: re.Match[str]) -> str:
    """One spelling for `exitCode=137` and `exited with code 137`."""
    kind = found.lastgroup or ""
    return _SPOKEN.get(kind, "{}").format(found[kind].upper().replace("0X", "0x"))


def codes_in(text: str) -> list[str]:
    return list(dict.fromkeys(map(code_of, CODE.finditer(text))))


def rival_codes(ours: Collection[str], theirs: Collection[str]) -> tuple[list[str], list[str]]:
    """Those of each side, of the kinds in which both have a code and none is shared: a 502 against a 429."""
    kinds = {_kind(code) for code in ours} & {_kind(code) for code in theirs}
    kinds -= {_kind(code) for code in ours if code in theirs}
    return [code for code in ours if _kind(code) in kinds], [code for code in theirs if _kind(code) in kinds]


def is_status(code: str) -> bool:
    return code.isdigit()


def _kind(code: str) -> str:
    return "0x" if code.startswith("0x") else re.split(r"[\s\d-]", code)[0]
