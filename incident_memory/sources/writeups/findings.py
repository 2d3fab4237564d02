"""A write-up's cause and fix: its own section where that holds the fact, else the picker's sentences, else nothing."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from incident_memory.documents.blocks import Block, Shape, sentences
from incident_memory.model.imports import SectionRole
from incident_memory.model.incident import Basis, How
from incident_memory.sources.writeups.picker import (
    Fact,
    Ranking,
    ScoredSentence,
    Weights,
    may_be,
    ranked,
    shipped_weights,
)
from incident_memory.sources.writeups.prose import points_of, section, section_text

CUT_OFF = {Fact.CAUSE: 0.15, Fact.FIX: 0.25}
"""Below this chance a sentence is not shown."""
AT_A_GLANCE = 400
"""About as many characters as a responder reads."""
MOST_CAUSES = 20
_MOST_UPDATES = 10
_MOST_PICKED = 3
_CONVINCING = 0.4
_WORDING = {
    Fact.CAUSE: ("root", "caused_by", "led_to", "fault", "finding", "sequence", "stopping", "change", "remedy past"),
    Fact.FIX: ("remedy", "solve", "means", "change", "recovery"),
}
"""A sentence needs one of these families of cues: its place alone does not make it the fact."""
_OUTRIGHT = {Fact.CAUSE: ("root", "caused_by"), Fact.FIX: ("remedy past", "means")}
"""Unlike the postmortems that the picker was fitted on, most updates tell neither fact, so they must be plain."""
_DONE = {f"cue:{family} past" for family in ("remedy", "solve", "change", "caused_by", "led_to")}
"""Among action items, anything else is still to be done."""
_RUNNER_UP = 0.5
"""A further sentence is shown if it has this share of the best one's chance."""
_POINTS_BACK = re.compile(
    r"(?:This|That|Which|Doing so|Doing this) (?:\w+ly |in turn |then )?(?:\w+ed|meant|led|made|broke|brought)\b"
)


class ReadFact(NamedTuple):
    texts: list[str]
    basis: Basis | None = None


class CauseAndFix(NamedTuple):
    cause: ReadFact
    fix: ReadFact

    def fields(self) -> dict[str, Any]:
        """Those of an incident that were found, with their `basis`."""
        values = {"root_causes": self.cause.texts, "fix": " ".join(self.fix.texts)}
        basis = {name: finding.basis for name, finding in zip(values, self, strict=True) if finding.texts}
        return {name: values[name] for name in basis} | {"basis": basis}


def findings_in(blocks: list[Block], title: str, weights: Weights | None = None) -> CauseAndFix:
    ranking = ranked(blocks, title, weights or shipped_weights())
    causes = [_holding(Fact.CAUSE, section(blocks, role)) for role in (SectionRole.CAUSE, SectionRole.FACTORS)]
    fixes = _holding(Fact.FIX, section(blocks, SectionRole.FIX))
    points = list(dict.fromkeys(point for each in causes for point in points_of(each)))[:MOST_CAUSES]
    return CauseAndFix(
        _finding(Fact.CAUSE, points, causes[0], ranking),
        _finding(Fact.FIX, list(filter(None, [section_text(fixes)])), fixes, ranking),
    )


def findings_in_updates(updates: list[str], title: str) -> CauseAndFix:
    """Of a status page's updates or a ticket's comments, which are plain text."""
    lines = [line.strip() for update in updates[-_MOST_UPDATES:] for line in update[:5_000].splitlines()]
    ranking = ranked([Block(Shape.TEXT, line) for line in lines if line], title, shipped_weights())
    return CauseAndFix(*(_picked(fact, _likely(fact, ranking, _OUTRIGHT[fact]), ranking) for fact in Fact))


def best_sentences(blocks: list[Block], title: str, most: int) -> dict[Fact, list[str]]:
    ranking = ranked(blocks, title, shipped_weights())
    return {fact: [each.sentence.text for each in best[:most]] for fact, best in ranking.best.items()}


def _holding(fact: Fact, blocks: list[Block]) -> list[Block]:
    """Without apologies, plans and the like."""
    kept = (replace(b, text=" ".join(part for part in sentences(b.text) if may_be(fact, part))) for b in blocks)
    return [block for block in kept if block.text]


def _likely(fact: Fact, ranking: Ranking, families: tuple[str, ...]) -> list[ScoredSentence]:
    cues = {f"cue:{family}" for family in families}
    likely = [each for each in ranking.best[fact] if each.chance >= CUT_OFF[fact] and each.features & cues]
    return [each for each in likely if each.sentence.block.role is not SectionRole.ACTIONS or each.features & _DONE]


def _not_the_other(fact: Fact, ranking: Ranking) -> list[ScoredSentence]:
    """The likeliest fix is no cause, and the reverse, unless it is likelier still to be that, or says so outright."""
    other = Fact.FIX if fact is Fact.CAUSE else Fact.CAUSE
    rivals = {each.position: each.chance for each in _likely(other, ranking, _WORDING[other])[:1]}
    outright = {f"cue:{family}" for family in _OUTRIGHT[fact]}
    likely = _likely(fact, ranking, _WORDING[fact])
    return [each for each in likely if each.chance >= rivals.get(each.position, 0) or each.features & outright]


def _finding(fact: Fact, stated: list[str], labelled: list[Block], ranking: Ranking) -> ReadFact:
    likely = _not_the_other(fact, ranking)
    if stated and (not likely or _holds_it(fact, " ".join(stated), labelled, likely)):
        opening = sentences(stated[0].removeprefix("- ").partition("\n")[0])[0]
        return ReadFact(stated, Basis(how=How.STATED, quote=opening))
    return _picked(fact, likely, ranking)


def _holds_it(fact: Fact, text: str, labelled: list[Block], likely: list[ScoredSentence]) -> bool:
    """A section that tells a long story must get to the fact at once. "Resolution" often holds something else."""
    is_short = len(text) <= AT_A_GLANCE
    if fact is Fact.CAUSE and labelled and (is_short or all(block.shape is Shape.ITEM for block in labelled)):
        return True
    if fact is Fact.FIX and is_short:
        return likely[0].chance < _CONVINCING or any(each.sentence.text[:80] in text for each in likely[:_MOST_PICKED])
    return likely[0].sentence.text[:80] in text[: AT_A_GLANCE * 3 // 4]


def _picked(fact: Fact, likely: list[ScoredSentence], ranking: Ranking) -> ReadFact:
    texts: list[str] = []
    for candidate in likely[:_MOST_PICKED]:
        if candidate.chance < _RUNNER_UP * likely[0].chance or sum(map(len, texts)) > AT_A_GLANCE * 3 // 4:
            break
        text = _with_its_subject(fact, candidate, ranking)
        if not any(_repeats(text, other) for other in texts):
            texts.append(text)
    closed = [text if len(texts) == 1 or text[-1] in ".!" else f"{text.rstrip(':;, ')}." for text in texts]
    return ReadFact(closed, Basis(how=How.INFERRED, quote=texts[0]) if texts else None)


def _with_its_subject(fact: Fact, candidate: ScoredSentence, ranking: Ranking) -> str:
    """ "This caused an outage" needs the sentence before it."""
    sentence, before = candidate.sentence, ranking.sentences[candidate.position - 1]
    is_dependent = sentence.number and before.block is sentence.block and _POINTS_BACK.match(sentence.text)
    return f"{before.text} {sentence.text}" if is_dependent and may_be(fact, before.text) else sentence.text


def _repeats(text: str, other: str) -> bool:
    ours, theirs = (set(re.findall(r"\w+", each.lower())) for each in (text, other))
    return len(ours & theirs) >= 0.75 * min(len(ours), len(theirs))
