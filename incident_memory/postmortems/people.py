"""Who took part in an incident, and where a text names them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from incident_memory.model.incident import Incident
from incident_memory.postmortems import name_words as english

NO_ROLE = "a responder"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff"
"""Scripts without spaces between words, or with endings joined on: a name there is found as a substring."""
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_WORD_START = re.compile(rf"(?<!{_LETTER})\S|[{_UNSPACED}]")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_NAME_END = re.compile(rf"(?!{_LETTER})(?:@[\w-]+(?:\.[\w-]+)+)?")
_INFLECTED = re.compile("[\u0370-\u052f]{3,}")
_LINK = re.compile(r"https?://\S+")
_NEXT_WORDS = re.compile(r"[ \t]+([a-z]+)\W*([a-z]*)")
_SENTENCE_START = re.compile(r"(?:^|[.!?:;|\n–—]|\s-|\d\d:\d\d(?: [A-Z]{2,4})?)[\s\"'“‘(*_-]*$")
_OWNER_LABEL = re.compile(r"(?:owner|assignee|authors?|lead|commander|by|cc)\W{1,4}$", re.IGNORECASE)


@dataclass(frozen=True)
class Person:
    name: str
    role: str | None

    @property
    def described(self) -> str:
        if not self.role:
            return NO_ROLE
        role = re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), self.role).removeprefix("the ")
        if re.search(r"(?:er|or|ist|lead|scribe|analyst|liaison|expert|admin|SRE|DBA|IC)$", role):
            return f"the {role}"
        return f"the {role} responder"


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    person: Person


@dataclass(frozen=True)
class _Form:
    person: Person
    may_be_a_word: bool


class People:
    def __init__(self, *incidents: Incident) -> None:
        named = [(one.name, one.role) for incident in incidents for one in incident.responders]
        named += [(one.author, None) for incident in incidents for one in incident.chat if one.author]
        self._forms: dict[str, _Form] = {}
        for name, role in dict.fromkeys(named):
            for form, may_be_a_word in _forms_of(name):
                self._learn(form, _Form(Person(name, role), may_be_a_word))
        self._by_stem: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for rank, form in enumerate(sorted(self._forms, key=len, reverse=True)):
            self._by_stem[_stem(form.split()[0])].append((rank, form))
        self._stem_lengths = set(map(len, self._by_stem))

    def mentions(self, text: str) -> list[Mention]:
        folded = _folded(_LINK.sub(lambda link: " " * len(link[0]), text))
        found: list[Mention] = []
        taken: set[int] = set()
        for form, at in self._candidates(folded):
            span = _span_of(form, folded, at)
            if span and span[0] not in taken and _is_a_name(text, *span, self._forms[form]):
                found.append(Mention(*span, self._forms[form].person))
                taken.update(range(*span))
        return sorted(found, key=lambda mention: mention.start)

    def without_names(self, text: str) -> str:
        """Each person becomes their role."""
        pieces, done = [], 0
        for mention in self.mentions(text):
            before, role = text[max(0, mention.start - 20) : mention.start], mention.person.described
            role = NO_ROLE if self.mentions(role) else role
            role = role[0].upper() + role[1:] if re.search(r"(?:^|[.!?]\s|\n)\s*$", before) else role
            pieces += [text[done : mention.start], role]
            done = max(done, mention.end)
        return "".join(pieces) + text[done:]

    def _candidates(self, folded: str) -> list[tuple[str, int]]:
        """Each form with each word that begins as it does, longest first. A long chat has too many to try them all."""
        starts = [found.start() for found in _WORD_START.finditer(folded)] if self._forms else []
        stems = {(folded[at : at + length], at) for at in starts for length in self._stem_lengths}
        ranked = sorted((rank, at, form) for stem, at in stems for rank, form in self._by_stem.get(stem, ()))
        return [(form, at) for _, at, form in ranked]

    def _learn(self, form: str, new: _Form) -> None:
        known = self._forms.setdefault(form, new)
        # Two people who share a name part cannot be told apart, so neither's role may be put in its place.
        shared = new.person.role and known.person.role != new.person.role
        role = None if shared else known.person.role
        self._forms[form] = _Form(Person(known.person.name, role), known.may_be_a_word and new.may_be_a_word)


def _forms_of(name: str) -> Iterator[tuple[str, bool]]:
    """The ways to write a name, each with whether it could also be an ordinary word."""
    name = _folded(re.sub(r"\(.*?\)|<.*?>|\[(?!bot\]).*?\]", " ", name)).strip(" @")
    address, name = name, name.partition("@")[0]
    parts = [part for part in re.split(r"[\s._,\[\]・·-]+", name) if part]
    if (
        not parts
        or set(parts) <= english.ROLES
        or set(parts) & english.MACHINES_AND_TEAMS
        or parts[0] in english.PRODUCTS
    ):
        return
    if address != name:
        yield address, False
    if len(parts) > 1:
        yield " ".join(parts), False
        yield " ".join(reversed(parts)), False
    elif re.fullmatch("[\u4e00-\u9fff]{4}|[\uac00-\ud7a3]{3}", name):
        yield name[:2] if len(name) == 4 else name[1:], False
    for at, part in enumerate(parts):
        is_telling = len(part) > 1 and part not in english.PARTICLES | english.ROLES
        if (is_telling or len(parts) == 1) and not part.isdigit():
            yield part, part.isascii() and (at > 0 or len(part) < 3 or part in english.NAMES_THAT_ARE_WORDS)


def _stem(part: str) -> str:
    return part.rstrip("аяйь") if len(part) > 3 and _INFLECTED.fullmatch(part) else part


@cache
def _pattern(form: str) -> re.Pattern[str]:
    parts = [
        re.escape(_stem(part)) + "(?:[аеийоуыьюя]{0,2}[мв]?)" if _INFLECTED.fullmatch(part) else re.escape(part)
        for part in form.split()
    ]
    return re.compile(r"(?:[\s._-]{0,2})".join(parts))


def _span_of(form: str, folded: str, at: int) -> tuple[int, int] | None:
    """With a handle's `@` and an address's domain. The edges are matched apart, since they are slow to compile."""
    is_unspaced = _IS_UNSPACED.match(form)
    name = _pattern(form).match(folded, at)
    ending = name if is_unspaced or not name else _NAME_END.match(folded, name.end())
    is_handle = at > 0 and folded[at - 1] == "@" and (is_unspaced or _WORD_START.match(folded, at - 1))
    return (at - bool(is_handle), ending.end()) if ending else None


def _is_a_name(text: str, start: int, end: int, form: _Form) -> bool:
    written, before, after = text[start:end], text[max(0, start - 40) : start], text[end : end + 40]
    if "@" in written:
        return True
    in_an_identifier = re.search(r"\w[-.]$|/$", before) or re.match(r"[-./=]\w", after)
    if written.islower() and (
        in_an_identifier or (_INFLECTED.fullmatch(written) and _folded(form.person.name) != written)
    ):
        return False
    if not form.may_be_a_word:
        return True
    if not written.istitle() or re.match(r"['’]t\b|-\w", after) or _is_a_month(written, before, after):
        return False
    if not _SENTENCE_START.search(before) or _OWNER_LABEL.search(before):
        return True
    return _acts(written, after) or (
        written.lower() not in english.NAMES_THAT_ARE_WORDS and not _NEXT_WORDS.match(after)
    )


def _is_a_month(written: str, before: str, after: str) -> bool:
    last_word = "".join(re.findall(r"(\w+)[\s-]$", before)).lower()
    dated = last_word in english.BEFORE_A_MONTH or re.search(r"(?<![:\d])\d\d?(?:st|nd|rd|th)? $", before)
    return written.lower() in english.MONTH_NAMES and bool(dated or re.match(r"\.? \d", after))


def _acts(written: str, after: str) -> bool:
    """At the start of a sentence only what follows tells "Mark restarted it" from "Mark the node as bad"."""
    if re.match(r"['’]s\b|,| \(|:|\s*$|\)", after):
        return True
    verb, then = found.groups() if (found := _NEXT_WORDS.match(after)) else ("", "")
    if verb in english.SAID_OF_A_PERSON or verb == "to":
        return True
    if re.fullmatch(r"\w{3,}(?:[^siu]s|ing)", verb):
        return written in ("Will", "May") or then in english.AFTER_A_VERB
    return verb.endswith("ed") and not re.match(r" \w+ed \w+s as\b", after)


def _folded(text: str) -> str:
    """Lower case and without accents, letter for letter, so that positions carry over."""
    return text.lower() if text.isascii() else "".join(map(_plain_letter, text))


@cache
def _plain_letter(letter: str) -> str:
    if letter in "йЙ":
        return "й"
    european = letter < "\u0530" or "\u1e00" <= letter <= "\u1fff"
    plain = (unicodedata.normalize("NFD", letter) if european else letter).lower()[0]
    return {"ł": "l", "ø": "o", "đ": "d", "ı": "i", "ς": "σ", "’": "'"}.get(plain, plain)
