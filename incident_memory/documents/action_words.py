"""Judges from its words whether a line is an action, whether it was done, and whether a name is its owner's."""

import re

from incident_memory.documents.blocks import Block, sentences
from incident_memory.documents.names import Names
from incident_memory.model.imports import SectionRole

_NO_ACTION = re.compile(
    r"(?i)(?:there (?:are|is|were) )?no (?:\w+ ){0,2}(?:actions?|follow.?ups?|items?|steps)\b(?: \w+){0,6}\W*$"
    r"|(?:we|i)\b[^.]{0,60}\b(?:apologi[sz]e|sorry|regret)|thank(?:s| you)\b"
    r"|we (?:are )?(?:always|continu\w+|constantly|(?:remain |are )?committed)\b"
)
_OPENS_A_STATEMENT = re.compile(
    r"(?i)(?:the|this|that|these|those|an?|it|its|there|we|i|our|they|if|however|in|on|one|as|while|although|when"
    r"|ultimately|unfortunately|hopefully|also|but|so)\b"
)
_COMMITS = re.compile(
    r"(?i)\b(?:will|should(?! have)|must|needs?|(?:plans?|planning|intend|going|want|aim) to|recommend\w*"
    r"|(?:we are|team is) (?:\w+ )?\w+ing)\b|['’](?:ll|re \w+ing)\b"
)
_DONE = re.compile(
    r"(?i)already\b|(?:we|i|the team)(?:['’]ve| have| has)? (?:already |also |now |since )*(?!need|\w+eed\b)(?:\w+ed"
    r"|made|built|taken|put|written)\b"
    r"|(?:the|an?|this|all) [^.,;]{1,80}? (?:has|have) (?:already |now )?been \w+ed\b"
)
_LEADING_NAME = re.compile(r"([^\W\d][\w'’.&/-]*(?: [\w'’.&/-]+){0,2})(?: [-–—]|:) (?=\S)")
_TEAM = re.compile(r"(?i)\b(?:team|squad|guild|sre|on-?call)$")
_TOPIC = re.compile(
    r"(?i)\w{3,}(?:ing|tion|sion|ment|ity|ance|ence|ure|ness|ware|able|ive|ed)s?|.*term|.*\d.*|prevent|detect"
    r"|mitigate|repair"
    r"|investigate|process|docs?|alerts?|tests?|tools?|code|config|infra|database|db|network|storage|deploys?|release"
    r"|backups?"
    r"|api|ci|dns|backend|frontend|platform|general|other|misc|high|medium|low|critical|urgent|immediate|now|next"
    r"|later|future"
    r"|done|open|to|todo|complete|pending|notes?|bugs?|fix(?:es)?|tasks?|actions?|items?|technical|people|short|long"
    r"|follow.*"
    r"|recovery|response|runbooks?|logs?|metrics|optional|owner|due|status|priority|goal|idea|why|what|how|update"
    r"|example"
)
_PEOPLE_DO = (
    r"(?:said|says|thought|asks?|asked|notice[sd]|report(?:s|ed)|join(?:s|ed)|(?:is|was) paged"
    r"|tried|found|post(?:s|ed)|ran|suggest\w+|investigat\w+)"
)


def is_no_action(text: str) -> bool:
    """Such as an apology, or "No immediate action items"."""
    return bool(_NO_ACTION.match(text))


def reads_as_done(text: str) -> bool:
    return bool(_DONE.match(text)) and not _COMMITS.search(text)


def actions_of_paragraph(text: str) -> list[str]:
    """One that opens with the action is that action. In running prose, each sentence that commits to one is."""
    parts = [part for part in sentences(text) if not (is_no_action(part) or part.endswith(":"))]
    if parts and not _OPENS_A_STATEMENT.match(parts[0]) and (len(parts) < 3 or not _COMMITS.search(text)):
        return [" ".join(parts)]
    return [part for part in parts if _COMMITS.search(part) or reads_as_done(part)]


class Owners:
    """Tells "Chris - add an alert" from "Kafka - add an alert" by how the rest of the document uses the name."""

    def __init__(self, blocks: list[Block]) -> None:
        self._others = [block for block in blocks if SectionRole.ACTIONS not in block.roles]
        text = "".join(block.whole for block in blocks)
        self._has_capitals = not (text.islower() or text.isupper())
        """Whether they tell a name from another word."""

    def leading(self, text: str) -> tuple[str | None, str]:
        """The owner that the text opens with, and the rest. A colon mostly follows a headline."""
        found = _LEADING_NAME.match(text)
        if found and self.is_one(found[1], surely=found[0].endswith(": ")):
            return found[1], text[found.end() :]
        return None, text

    def is_one(self, name: str, *, surely: bool = False) -> bool:
        words = name.split()
        if not 0 < len(words) <= 3 or _TEAM.search(name):
            return 0 < len(words) <= 3 and name.lower() not in ("team", "the team", "our team")
        if self._has_capitals and not all(word[0].isupper() and (len(word) < 3 or word.istitle()) for word in words):
            return False
        first = re.escape(words[0])
        uses = [block for block in self._others if re.search(rf"(?i)\b{first}\b", block.whole)]
        if any(
            _lists_people(use) or re.search(rf"@{first}\b|\b{first}(?: [A-Z]\w*)? {_PEOPLE_DO}\b", use.text)
            for use in uses
        ):
            return True
        return not (surely or uses or any(map(_TOPIC.fullmatch, words)) or Names({}).loosely(name))


def _lists_people(block: Block) -> bool:
    return bool(re.search(r"(?i)author|responder|participant|attendee|people|commander", " ".join(block.titles[-1:])))
