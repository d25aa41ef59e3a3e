"""From a file to its lines of text."""

import io
import re
from pathlib import Path

MAX_BYTES = 2**30
MAX_LINES = 10_000_000

# A table has too few words to tell similar code pages apart, and a tie goes to a multi-byte one,
# or else to the first in alphabetical order. So none here can pass for cp1252 ahead of it, and
# kz1048, which has the same Russian letters, stands in for cp1251.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ENCODINGS += ["gb2312", "cp1252", "kz1048", "latin_1"]
_MOST_MESS = 10.0  # garbled names are no reason to refuse the numbers
_BINARY_FORMATS = {
    b"PK\x03\x04": "a workbook (.xlsx, .ods) or another zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF": "a PDF document",
    b"MATLAB 5.0": "a MATLAB file",
    b"\x93NUMPY": "a NumPy array",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t])"(?:[^"]|"")*+$')
_CLOSING_QUOTE = re.compile(r'(?:[^"]|"")*+"(?:[,;\t]|$)')
_MAX_LINES_IN_CELL = 50


def read_lines(path: Path, encoding: str | None) -> tuple[list[str], str]:
    """The lines, with their ends, and the encoding. Line `i + 1` of the file is at index `i`."""
    from charset_normalizer import from_bytes

    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES:,} bytes; split it up")
    raw = path.read_bytes()
    kind = next((kind for magic, kind in _BINARY_FORMATS.items() if raw.startswith(magic)), None)
    not_text = f"{path} is {kind or 'a binary file'}, not a text table; save or export it as CSV"
    not_text += "" if kind else " (or pass encoding=, if it is text)"
    if not (kind or encoding):
        match = from_bytes(raw, threshold=_MOST_MESS, cp_isolation=_ENCODINGS).best()
        encoding = match.encoding if match else None
    if kind or not encoding:
        raise ValueError(not_text)

    lines: list[str] = []
    try:
        stream = io.TextIOWrapper(io.BytesIO(raw), encoding)
        while len(lines) <= MAX_LINES and (more := stream.readlines(2**20)):
            lines += more
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{path} cannot be read with encoding={encoding!r}: {error}") from None
    if len(lines) > MAX_LINES:
        raise ValueError(f"{path} is over the limit of {MAX_LINES:,} lines; split it up")
    if len(_CONTROL.findall("".join(line[:200] for line in lines[:20]))) > 20:
        raise ValueError(not_text)
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    _join_quoted_breaks(lines)
    return lines, encoding


def _join_quoted_breaks(lines: list[str]) -> None:
    """Move the rest of a cell with line breaks up to its first line, leaving empty lines."""
    for i in [i for i, line in enumerate(lines) if '"' in line]:
        last = i
        while lines[i].count('"') % 2 and _OPEN_QUOTE.search(lines[i]):
            following = range(last + 1, min(i + _MAX_LINES_IN_CELL, len(lines)))
            last = next((k for k in following if '"' in lines[k].replace('""', "")), i)
            if last == i or not _CLOSING_QUOTE.match(lines[last]):
                break
            joined = " ".join(line.rstrip("\n") for line in lines[i : last + 1] if line)
            lines[i : last + 1] = [joined] + [""] * (last - i)
