"""Bytes as text."""


def decoded(raw: bytes) -> str:
    """UTF-8 with or without a byte-order mark, UTF-16 with one, or Windows-1252."""
    from bs4 import UnicodeDammit

    return (UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "") if raw else ""
