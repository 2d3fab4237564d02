"""Counts and durations as people say them."""

from datetime import timedelta


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spoken_duration(span: timedelta) -> str:
    """Exact to the minute, such as `47 min` or `1 d 2 h 5 min`."""
    hours, minutes = divmod(span // timedelta(minutes=1), 60)
    days, hours = divmod(hours, 24)
    parts = [f"{amount} {unit}" for amount, unit in ((days, "d"), (hours, "h"), (minutes, "min")) if amount]
    return " ".join(parts) or "0 min"


def spoken_age(age: timedelta) -> str:
    """Rounded, such as `3 days ago` or `14 months ago`."""
    days = age / timedelta(days=1)
    if days < 1:
        return "less than a day ago"
    if days < 60:
        return f"{counted(int(days), 'day')} ago"
    return f"{round(days / 30.44)} months ago" if days < 730 else f"{round(days / 365.25)} years ago"


def shortened(text: str, width: int) -> str:
    """One line of at most `width` characters, in any script."""
    line = " ".join(text[: width * 8].split())
    if len(line) <= width:
        return line
    cut = line[: width - 1]
    return (cut.rpartition(" ")[0] if " " in cut[-20:] else cut) + "…"


def ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{ending}"
