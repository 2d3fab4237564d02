"""Blaming language, and actions that change nothing."""

import re
from collections.abc import Iterator

from incident_memory.postmortems.name_words import words
from incident_memory.postmortems.people import People

_SOMEONE = (
    r"(?:he|she|someone|somebody|whoever|(?:engineer|developer|dev|operator|admin|administrator|responder|reviewer"
    r"|author|intern|contractor|employee|colleague|member|person|commander|lead|manager|dba|sre|on-?call|team)s?|staff)"
)
_ADVERB = r"(?:,? (?:who|had|has|have|simply|just|clearly|obviously|really|then|also|again|on duty|on call))*"
_BLAME = re.compile(
    r"\b(?:(?:human|operator|pilot) (?:error|mistake|failure)s?|careless\w*|negligen\w+|neglectful|incompeten\w+"
    r"|sloppy|sloppi\w+|reckless\w*|irresponsibl\w|inexcusabl\w|unprofessional\w*|stupid\w*|idiot\w*|foolish\w*"
    r"|clueless|inept\w*|inattenti\w+|thoughtless\w*|complacen\w+|laziness|blunder\w*|botched|fat[- ]finger\w*"
    rf"|lazy {_SOMEONE}|(?:was|were|too|being) lazy|(?:dumb|silly|rookie|obvious) (?:mistake|error)|at fault"
    rf"|(?:\w+['’]s|his|her|their|your|whose) (?:own )?"
    r"(?:fault(?![- ](?:toler|inject|domain|isolat))|mistake|oversight)"
    r"|the fault (?:of|lies with)|to blame|(?<!git )blame[ds]? (?:lies|on|for|the|goes|rests|falls)"
    r"|(?:screw|mess|f\W*u?c?k)(?:ed|s)? (?:it |this |things )?up|screw-?up|dropped the ball|asleep at"
    r"|(?:did ?n[o’']t|never|could ?n[o’']t be|not|nobody|no one) (?:even )?bother\w*"
    r"|should(?: ?n[o’']t)? have known|ought to have known|(?:was|were) ?n[o’']t paying attention|not paying attention"
    r"|(?:poor|bad) judge?ment|lack of (?:care|attention|diligence|discipline|competence|common sense)"
    r"|(?:be|been|was|were|is) (?:disciplined|reprimanded|punished|held (?:accountable|responsible))"
    rf"|(?:mistake|error|oversight) (?:made )?(?:by|from) (?:an? |the |one )?(?:[\w-]+ )?{_SOMEONE}"
    rf"|caused by (?:an? |the |one )(?:[\w-]+ )?{_SOMEONE}(?![\w’'-]| \w+(?<!who)(?<!ing)\b)"
    rf"|(?:inexperienced|junior|untrained) {_SOMEONE}|forgot(?:ten)? to|neglected to"
    rf"|{_SOMEONE}{_ADVERB} (?:failed to|forgot|ignored|overlooked|disregarded|neglected|broke|mistakenly"
    r"|(?:should|ought to)(?: ?n[o’']t| never)?(?: have|['’]ve)(?= \w+(?:ed|en|ght|ne|wn|ad|de|un|et)\b)"
    r"|caused (?:the|this|an)|made (?:a|an|the) (?:\w+ )?(?:mistake|error)"
    r"|(?:is|was|were) responsible for (?:the|this) (?:outage|incident|failure)"
    r"|did ?n[o’']t (?:follow|read|check|test|think|care)))\b",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"\b(?:not|no|never|nobody|no-one|neither|nor|without|than|isn['’]t|wasn['’]t)\b(?: [\w'’\"“-]+){0,3} [\"“]?$", re.I
)
_EXHORTATION = re.compile(
    r"\b(?:be(?:ing)? (?:\w+ )?(?:careful|cautious|vigilant|mindful|diligent|attentive|thorough|aware|proactive)"
    r"|(?:more|extra|greater|better) (?:careful(?:ly)?|care|caution|vigilance|diligence|attention)"
    r"|take care|use caution"
    r"|pay(?:ing)? (?:\w+ ){0,2}attention"
    r"|try(?:ing)? (?:harder|not to|to (?:avoid|remember))|do better"
    r"|keep (?:an|a close|a closer) eye|keep in mind|(?:stay|remain) (?:alert|vigilant)|watch out"
    r"|^remember (?:to|that)|think (?:twice|before)|raise awareness"
    r"|(?:do ?n[o’']t|not to|never) forget|^remind (?:everyone|people|engineers|developers|staff|the team)"
    r"|^(?:always )?double[- ]check|(?:avoid|stop|fewer|make no|n[o’']t make)(?: making| such| similar)? mistakes"
    r"|(?:not|never|\w+n['’]t) happens? again$|more closely)",
    re.IGNORECASE,
)
_EMPTY_WORDS = words(
    """
    a an the our their its this that it these those we us they you i to of in on for with and or about into at as so
    be is are should must will need needs can could more better less all any some overall general generally future
    next time again going forward things thing stuff everything everyone team teams people engineers similar such like
    improve improving improvement improvements enhance increase strengthen review revisit investigate look consider
    think explore discuss evaluate ensure make sure fix add do work get try avoid prevent reduce address handle follow
    up monitor watch check test communicate document update learn optimize optimise harden clean have happen happening
    monitoring alerting alerts observability testing tests communication communications documentation docs process
    processes procedures practices best reliability stability resilience quality performance robustness system systems
    issue issues problem problems incident incidents outage outages bug bugs error errors situation root cause from
    carefully closely thoroughly properly faster quicker quickly harder further code deploy deploys deployment
    deployments changes response training awareness robust reliable resilient before when possible where needed
    """
)


def blame_in(text: str, people: People) -> Iterator[tuple[int, int]]:
    """A person's name counts as "someone", so that "Ana failed to" is found and "the probe failed to" is not."""
    letters = list(text.replace("\n", " "))
    starts = {}
    for mention in people.mentions(text):
        width = mention.end - mention.start
        letters[mention.start : mention.end] = "he".rjust(width)[:width]
        starts[mention.end - 2] = mention.start
    for found in _BLAME.finditer("".join(letters)):
        before = text[max(0, found.start() - 50) : found.start()]
        if not _DENIED.search(before) and not re.match(r"(?:nobody|one)['’]s", found[0], re.IGNORECASE):
            yield starts.get(found.start(), found.start()), found.end()


def is_vague(action: str) -> bool:
    """It asks people to be better, or it names nothing in particular."""
    action = action.strip(" .!")
    return bool(_EXHORTATION.search(action)) or set(re.findall(r"\w+", action.lower())) <= _EMPTY_WORDS
