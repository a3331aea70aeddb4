"""Bytes into text."""

import codecs

#: The library logs a complaint for a file that holds no character.
_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def as_unicode(content: bytes) -> str:
    """Decode a file: as UTF-16 if a byte-order mark says so, else as UTF-8 if it is valid, else as Windows-1252.

    Excel saves all three.
    """
    from bs4.dammit import UnicodeDammit

    if content in _EMPTY:
        return ""
    # It takes the first that fits, whereas a statistical detector misreads a short file with one dagger or minus.
    # Latin-1 fits anything, so it never goes on to guess.
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
