"""Tells a remedy from the mere news that there was one."""

import re

_NEWS = re.compile(
    r"\b(?:mitigat|fix|resol[vu]|recover|remediat|restored|addressed|operating normally|to normal|monitoring|repaired)"
)
_MEASURE = re.compile(
    r"\b(?:roll\w*[ -]?back|rolled \w+ back|revert|re-?(?:start|boot|deploy|creat|built|build|set|load|rout|new"
    r"|direct|ran|run|config"
    r"|enabl|index|plac|mov|vok|duc)|fail\w*[ -]?over|scal(?:e|ed|ing)\b|disabl|drain|paus|kill|throttl|cordon|delet"
    r"|block|purg"
    r"|flush|clear(?:ed|ing)|rais(?:ed|ing)|increas(?:ing|ed (?:the|our|its))|add(?:ed|ing)\b|upgrad|downgrad|rotat"
    r"|switch|shift"
    r"|migrat|mov(?:ed|ing)\b|by \w+ing\b|(?:fix|correct|repair|patch)(?:ed|ing) (?:the|an?|our) (?!issue|problem"
    r"|incident))"
)
_SUBJECT = re.compile(
    r"\b(?:(?:has|have|had) (?:\w+ )?been|is|are|was|were) (?:\w+ ){0,2}(?:mitigated|resolved|recover\w+|addressed)\b"
    r"|\b(?:issue|problem|incident|service|functionality|access|availability|this|it)s? (?:\w+ ){1,4}(?:fixed"
    r"|restored)\b"
    r"|\b(?:a|an|the|our|some|several) (?:\w+ )?(?:fix|mitigation)(?:e?s)?\b(?! (?:was|is) to\b|:| (?:that|which)\b)"
    r"|\b(?:applied|deployed|implemented) mitigations?\b"
    r"|\b(?:mitigated|resolved|fixed|addressed) (?:the|this) (?:issue|problem|incident|degradation|impact)\b"
    r"|\b(?:seeing|see|signs of|monitor\w*(?: for)?) (?:\w+ )?recovery|\b(?:has|have) (?:\w+ )?recovered|to normal"
    r"|operating normally"
    r"|\b(?:working|work|continuing) (?:on|to|towards?) (?:\w+ )?(?:mitigat|fix|resol)"
    r"|^\W*(?:(?:incident|issue|fix|mitigation) )?(?:mitigated|resolved|fixed|repaired|applied|deployed|monitoring)\W*$"
)
_HOW = re.compile(
    r"\b(?:after|once|when|by|via|with|through) (?!(?:a|the) (?:fix|mitigation))[a-z`]|#\d|\bv?\d+\.\d+\.\d|`"
    r"|(?:which|that|this|and|ing\b[^.]*) (?:mitigated|resolved|fixed) (?:the|this)\b"
)
_ABOUT_STATUS = re.compile(r"\b(?:(?:issue|incident|problem|degradation)s?) with\b")


def is_only_a_status(text: str) -> bool:
    """As "The degradation has been mitigated" is: it does not say what was done."""
    words = _ABOUT_STATUS.sub("issue of", text[:1_000].lower())
    return bool(_NEWS.search(words) and _SUBJECT.search(words)) and not (_MEASURE.search(words) or _HOW.search(words))
