"""Secrets that show by the name they are given: `DB_PASS=X`, `<apiKey>X</apiKey>`, "the password is X"."""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from incident_memory.model.secrets import values
from incident_memory.model.secrets.names import CUE, FIRST_WORD, Holds, holds
from incident_memory.model.secrets.values import VALUE, Span, compiled, match_nearby, matches


class Form(NamedTuple):
    """`link` is what stands between a name and its value. Ordinary sentences can take a form that is `loose`."""

    example: str
    link: str
    loose: bool = False


_CLOSE = r"""(?:\\?["'`]|\*{1,2})?\]?"""
_QUOTE = r"""(?:\\?["'])?"""
_WHOSE = r"(?:\s++(?:for|of|on|to|in|from)(?:\s++(?:[^\s:=]|://){1,60}+){1,5}?)"
_IS = r"(?:is|was|are|to|be|been|as|remains)(?:\s+(?:now|still|just|currently|actually|(?:re)?set|changed|rotated|to))*"
FORMS = {
    "block": Form("password: |\n  X", r":\s++[|>][-+]?\s+"),
    "typed": Form('password: str = "X"', r"(?::\s*+|\s++)(?:str|string)\s*=\s*"),
    "tagged": Form("password: !!str X", r":\s++(?:!!\w+|&\w+)\s+|\s*+=\s*+password\(|=base64:"),
    "default": Form("${DB_PASSWORD:-X}", r":[-=](?=[^\s}]++\})"),
    "assignment": Form(
        "password=X", rf"{_CLOSE}(?:\s*+(?:=>|[:?]=|->|→|：|:(?!:))(?:\*\*(?=\s))?\s*|\s++=\s*|=(?!=\s)|%3D)"
    ),
    "pair": Form(
        "- name: DB_PASSWORD\n  value: X",
        rf"""{_QUOTE}[\s,]++(?:"?(?:type|name|id)"?\s*[:=]\s*"?\w+"?[\s,]+)?{_QUOTE}(?:parameter_?|\w+:)?"""
        rf"value{_QUOTE}\s*[:=]\s*|\s++(?:--value|--body|-b)[\s=]+",
    ),
    "element": Form(
        "<password>X</password>",
        r"""["']?(?:\s++[\w:]+="[^"<]*"){0,3}>(?:\s*+<value>)?(?:<!\[CDATA\[)?\s*+(?=[^<]++</)"""
        r"|:?</(?:key|name|t[dh]|b|strong)>:?\s*(?:<(?:string|value|td|code)>)*",
    ),
    "variable": Form(
        'variable "password" { default = "X" }', r'"\s*+\{(?:\s*+\w++\s*=\s*(?:"[^"]*"|\w++)){0,4}?\s*+default\s*=\s*'
    ),
    "call": Form('setPassword("X")', r"""(?:\(|["']\s*+,\s*+)(?=["'][^"']*+["']\s*\))"""),
    "row": Form("| password | X |", rf"{_CLOSE}\s*+\|\|?\s*+(?=[^|\s]++\s*+(?:\||$))", loose=True),
    "remark": Form(
        "password for root: X",
        rf"(?:(?:\s++is\s+generated)?{_WHOSE}|\s++\([^()]*+\)|\s++(?:provided|used))\s*+[:=]\s+",
        loose=True,
    ),
    "sentence": Form(
        "the password is X",
        rf"(?:{_CLOSE}(?:\s++[a-z]++)??\s++{_IS}:?|\s++(?:[-–—]|\.{{3,}}+)|['’]s)\s+",
        loose=True,
    ),
    "sentence with an owner": Form("the password for root is X", rf"{_CLOSE}{_WHOSE}\s++{_IS}:?\s+", loose=True),
    "argument": Form("--password X", r"""["']?\s++(?:\\\s++)?(?![\w:]++=["']|\w++,\w)""", loose=True),
}
_LINKS = {form: rf"(?i:{link})(?=\S)" for form, (_, link, _) in FORMS.items()}
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-."
_NOT_FOUND = r"\s++(?:(?:is|was)\s+)?(?:not\s+found|missing|does\s+not|in\s+namespace|created|deleted|rotated)"
_IDENTIFIER = r"(?i)(?:[a-z]+[._])*(?:password|passwd|secret|token|(?:api_?)?key)"
_DESCRIPTION = (
    r"\w+ \w+|\w+(?:ing|ive|ous|ful|ent|ary|where)|correct|right|fine|good|long|short|strong|secure|insecure|safe"
    r"|public|private|secret|known|unique|random|simple|static|default|gone|lost|stolen|shown|written|kept|visible"
    r"|below|above|plaintext|cleartext|mandatory|important|ready|broken|forgotten|identical"
)


class NamedValue(NamedTuple):
    before: str
    name: str
    kind: Holds
    form: str
    link: str
    found: re.Match[str]

    @property
    def is_flag(self) -> bool:
        """Whether the name is one that a program reads with its value after a space."""
        is_variable = self.before.rstrip().endswith(("ENV", "setenv", "setx"))
        return self.name.startswith("-") or is_variable or self.name in ("requirepass", "masterauth", "rootpw")


def find(text: str, folded: str) -> Iterator[Span]:
    done = 0
    for cue in compiled(CUE).finditer(folded):
        if cue.start() < done:
            continue
        for named in _readings(text, *cue.span()):
            if span := _secret_in(named):
                yield span
                done = span[1]
                break
            # A long value is not read again from each name inside it, which would take quadratic time.
            done = max(done, named.found.end() - 200)


def _readings(text: str, cue: int, end: int) -> Iterator[NamedValue]:
    """Each way to read the name around this cue as being given a value."""
    nearby = text[max(0, cue - 200) : cue]
    before = nearby.rstrip(_NAME_CHARACTERS)
    name = nearby[len(before) :] + text[cue:end]
    if len(name) > 100 or not holds(name):
        return
    previous = before.rsplit(None, 1)[-1].lstrip("*|\"'") if before.strip() else ""
    kind = holds(f"{previous} {name}" if before[-1:].isspace() and matches(FIRST_WORD, previous) else name)
    if not kind or (before.endswith(":") and "arn:" in previous):
        return
    for form in ["default"] if before.endswith("${") else FORMS:
        if (link := match_nearby(_LINKS[form], text, end)) and (found := compiled(VALUE).match(text, link.end())):
            yield NamedValue(before, name, kind, form, link[0], found)


def _secret_in(named: NamedValue) -> Span | None:
    text, span, bare = named.found.string, values.value_span(named.found), named.found["bare"]
    if bare and named.form == "element":
        span = _extended(text, span, r"[^<\]]*[^<\]\s](?=\s*+(?:</|\]\]>))")
    if bare and named.form.startswith("sentence") and (phrase := _spoken_phrase(named)):
        return phrase
    if not _is_secret(named, text[span[0] : span[1]]):
        return None
    if bare and named.form == "assignment" and named.kind is Holds.PASSWORD:
        return _whole_phrase(text, span, named.before)
    return span


def _is_secret(named: NamedValue, value: str) -> bool:
    if _is_syntax(named):
        return False
    if named.kind is Holds.KEY:
        return _is_key(named, value)
    if named.name.lower() in ("pin", "otp", "totp", "passcode") and value.isdigit() and named.form != "argument":
        return len(value) >= 4
    if FORMS[named.form].loose and not (named.is_flag and named.form == "argument"):
        return _is_secret_in_prose(named, value)
    return _is_token(named, value) if named.kind is Holds.TOKEN else _is_password(named, value)


def _is_syntax(named: NamedValue) -> bool:
    """What follows an empty value: the next name, a command, or the text between two strings."""
    if quoted := named.found["quoted"]:
        return quoted != quoted.strip() or matches(r"(?s).*\s(?:--?\w|[<>|]|/\w).*", quoted)
    bare = named.found["bare"]
    is_port = named.link == ":" and named.name.lower().endswith(("token", "auth")) and matches(r"\d{2,5}\W*", bare)
    return is_port or bare.endswith(":") or (named.link != "=" and matches(r"[A-Za-z_]+=[^=].*", bare))


def _is_key(named: NamedValue, value: str) -> bool:
    name = named.name.lower()
    # An alert's signature, a session's id and an error's code are what a search goes by, except in a link.
    if name in ("sig", "signature", "code", "session") and not named.before.endswith(("?", "&")):
        return False
    is_cookie_list = name.endswith("cookie") and "=" in value.rstrip("=")
    is_id = matches(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z_]+:[a-z0-9_:-]+", value)
    # `auth` is as often a service, followed by its commit or its image's tag.
    is_id = is_id or (name == "auth" and matches(r"[0-9a-f]+|v?\d+\..*", value))
    return values.is_random(value) and not is_cookie_list and not is_id


def _is_token(named: NamedValue, value: str) -> bool:
    if compiled(_NOT_FOUND).match(named.found.string, named.found.end()) and named.name.lower().endswith("secret"):
        return _is_key(named, value)
    is_setting = named.found["quoted"] or named.is_flag or named.link == "="
    if named.name.lower() == "auth" and not is_setting:
        return _is_key(named, value)
    if named.is_flag and named.name.lower().endswith(("token", "pass")) and not values.is_word(value):
        return values.is_password(value)
    if is_setting and named.name.lower().endswith("token") and matches(r"[a-z][a-z_-]+\d{3}[\w-]*", value):
        return True
    return values.is_opaque(value)


def _is_password(named: NamedValue, value: str) -> bool:
    if len(words := value.split()[:20]) > 1:
        # `correct horse battery staple`, but not `must not be empty`.
        return values.is_literal(value) and 3 * sum(map(values.is_prose, words)) < 2 * len(words)
    is_setting = named.found["quoted"] or named.is_flag or (named.name.isupper() and named.link == "=")
    if not is_setting and matches(_IDENTIFIER, value):
        return False
    is_words = values.is_word(value) or matches(r"[a-z]+(?:-[a-z]+)+", value)
    if not is_setting and named.link != "=" and is_words and _sentence_goes_on(named.found):
        return False
    return values.is_password(value)


def _is_secret_in_prose(named: NamedValue, value: str) -> bool:
    if named.kind is Holds.TOKEN and (named.form == "argument" or named.name.lower() == "auth"):
        return _is_key(named, value)
    if named.kind is Holds.PASSWORD:
        if named.form == "row":
            return values.is_password(value) and not values.is_word(value)
        if named.found["quote"] not in (None, "`"):
            return values.is_password(value)
        if named.form.startswith("sentence") and matches(r"(?:[A-Za-z]{2,}[-_]){2,}[A-Za-z0-9]+", value):
            return values.is_password(value) and not any(map(values.is_prose, re.split("[-_]", value)))
    term = r"(?i)1password|(?:base|sha|md|aes|rsa|oauth|utf|argon|pbkdf|ed)\d+"
    link_or_number = r"[\[(<*_~].*|@[\w-]+|#\d+|\d+[),].*|[\d.]*\.\d+"
    return values.is_opaque(value) and not matches(term, value) and not matches(link_or_number, value)


def _sentence_goes_on(found: re.Match[str]) -> bool:
    following = compiled(r"(?:[^\S\n]++[A-Za-z']++){1,4}").match(found.string, found.end())
    if not following:
        return False
    return found[0].endswith(("ing", "ly")) or any(map(values.is_prose, following[0].split()))


def _spoken_phrase(named: NamedValue) -> Span | None:
    """Plain words that end a sentence such as "the password is", unless they only describe the password."""
    if named.name.lower() not in ("password", "passphrase") or named.link.split()[-1] not in ("is", "is:"):
        return None
    for space in (" ", r"\s++"):
        to_the_end = rf"[a-z]{{3,20}}+(?:{space}[a-z]{{3,20}}+){{0,7}}+(?=[.,!]?[^\S\n]*+(?:\n|$)|[.,!]\s)"
        found = compiled(to_the_end).match(named.found.string, named.found.start())
        words = found[0].split() if found else []
        is_description = any(map(values.is_prose, words)) or matches(_DESCRIPTION, " ".join(words))
        if found and not is_description and values.is_literal(found[0]):
            return found.span()
    return None


def _whole_phrase(text: str, span: Span, before: str) -> Span:
    """A bare value with spaces: to the `;` of a connection string, or to the end of a line that holds only it."""
    words = r"(?: [^\s;=:#|&\\(\[<>\"'`./-][^\s;=:]{0,40}+){1,7}"
    if before.endswith(";"):
        return _extended(text, span, rf"[^\s;]++{words}(?=;)")
    if before.rpartition("\n")[2].strip() not in ("", "-"):
        return span
    phrase = _extended(text, span, rf"\S++{words}(?=[ \r]*+(?:\n|$))")
    rest = text[span[1] : phrase[1]].split()
    return span if any(values.is_prose(word) or word == "," or "/" in word for word in rest) else phrase


def _extended(text: str, span: Span, pattern: str) -> Span:
    found = compiled(pattern).match(text, span[0], span[1] + 400)
    return found.span() if found else span
