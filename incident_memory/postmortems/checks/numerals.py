"""Numbers and units, in digits and in words."""

import re

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: at for at, word in enumerate(_SMALL.split())} | {w: at * 10 for at, w in enumerate(_TENS.split(), 2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
SUFFIXES = {"k": 1e3, "K": 1e3, "M": 1e6, "bn": 1e9, "B": 1e9}
SECONDS = {
    unit: seconds
    for units, seconds in {
        "ms msec millisecond milliseconds": 0.001,
        "s sec secs second seconds 秒": 1,
        "m min mins minute minutes minuten minutos 分 分钟 минут": 60,
        "h hr hrs hour hours stunden heures horas 時間 小时": 3600,
        "d day days": 86_400,
        "wk wks week weeks": 604_800,
        "month months": 2_592_000,
        "yr yrs year years": 31_536_000,
    }.items()
    for unit in units.split()
}
FRACTIONS = {
    "half": 50,
    "a third": 33,
    "one third": 33,
    "a quarter": 25,
    "a fifth": 20,
    "two thirds": 67,
    "three quarters": 75,
}


def any_of(words: object) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"  # type: ignore[call-overload]


_UNDER_100 = rf"(?:{any_of(_TENS.split())}(?:[ -]{any_of(_SMALL.split()[1:10])})?|{any_of(_SMALL.split())})\b"
_SCALE = rf"{any_of(SCALES)}\b"
IN_WORDS = rf"(?:{_UNDER_100}|a(?= {_SCALE}))(?:(?: {_SCALE})+(?:(?: and)? {_UNDER_100})?)*"
IN_DIGITS = r"(?:\d{1,3}(?:,\d\d)*(?:[,'’\u00a0\u2009\u202f]\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+|,\d\d?(?!\d))?)"


def value_of(numeral: str) -> tuple[float, float]:
    """Its value, and the step of its last written digit."""
    if not numeral[0].isdigit():
        return _spelled(numeral.casefold()), 1
    plain = re.sub(r"[^\d.]", "", re.sub(r",(?=\d\d?$)", ".", numeral))[:30]
    return float(plain), 10.0 ** -len(plain.partition(".")[2])


def _spelled(words: str) -> float:
    total = group = 0.0
    for word in re.findall(r"[a-z]+", words):
        if word not in SCALES:
            group += _WORDS.get(word, word == "a")
        elif SCALES[word] < 1000:
            group *= SCALES[word]
        else:
            total, group = total + group * SCALES[word], 0
    return total + group
