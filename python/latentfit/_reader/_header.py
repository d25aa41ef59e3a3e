"""Which of the lines above the rows is the header, and what its labels are."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np

from . import _labels
from ._rows import Line, RowPattern

_NARROW = 3  # with so few columns, a line of metadata has the shape of a header
_MOST_LINES_ABOVE = 1000


class AmbiguousHeader(Exception):
    """The line at this index may be the header or a row."""


def find_header(upwards: Iterable[Line], rows: RowPattern, *, forced: bool) -> Line | None:
    """The line that says most about the columns; of equals, the nearest to the rows.

    `upwards` starts at the first line that looks like a row, which a header of numbers does.
    """
    lines = [tidy_header(line, rows) for line in _within_reach(upwards, rows)]
    scores = {line: _score_as_names(line, rows) for line in lines[1:]}
    named = [line for line, score in scores.items() if score]
    # Under the names of samples that run down the columns, numbers are reference values.
    if not any(_names_samples(line, rows) for line in named):
        numeric = [line for line in lines if 2 * line.n_numbers >= rows.n_numbers]
        verdicts = {line: judge_numbers(line, rows) for line in numeric}
        if sure := [line for line in numeric if verdicts[line] == "wavelengths"]:
            return sure[0]
        if not named:
            if likely := [line for line in numeric if verdicts[line] == "header"]:
                return likely[-1]
            if doubtful := [line for line in numeric if verdicts[line] == "unknown"]:
                if not forced:
                    raise AmbiguousHeader(doubtful[-1].index)
                return doubtful[-1]
    best = max(lines, key=lambda line: scores.get(line, 0))
    if scores.get(best):
        return best
    full = [line for line in lines if 2 * line.length > rows.length and not line.is_metadata]
    return (full or lines)[-1] if forced else None


def _within_reach(upwards: Iterable[Line], rows: RowPattern) -> list[Line]:
    """The lines from the first row up to where the table has surely not begun."""
    lines: list[Line] = []
    n_worded = 0
    for line in upwards:
        worded = rows.n_words(line) > 0 and not rows.is_unit_line(line)
        if lines and worded and rows.length <= _NARROW:
            detached = line.n_numbers and lines[-1].index > line.index + 1
            if (detached or line.length == 1) and not _score_as_names(line, rows):
                break
            if line.is_metadata and not _score_as_names(tidy_header(line, rows), rows):
                break
        lines.append(line)
        n_worded += worded
        if n_worded > 4 or len(lines) > _MOST_LINES_ABOVE:
            break
    return lines


def tidy_header(line: Line, rows: RowPattern) -> Line:
    """The line without the `#` that NumPy puts before a header, and with its labels whole."""
    text = re.sub(r"^ *[#%] *(?=[^\s,;])", "", line.text) if rows.is_note(line) else line.text
    if line.dialect.delimiter == " " and '"' not in text and len(text.split()) > rows.width:
        cells = re.split(r"\s{2,}|\t", text.strip())
        if len(cells) != rows.width:  # a unit goes with the word before it
            cells = re.findall(r"\S+(?:\s+(?:[(\[].{0,20}?[)\]]|nm\b|cm-1))?", text)
        text = " ".join(f'"{cell}"' for cell in cells)
    elif line.length > rows.width and sum(map(bool, line.cells)) == rows.length:
        text = re.sub("\t+", "\t", text)  # lined up with doubled tabs
    return line if text == line.text else Line(line.index, text, line.dialect)


def header_labels(header: Line, above: Line | None, rows: RowPattern) -> list[str]:
    """A label for each column. Where wavelengths have names `above`, those fill the gaps."""
    shift = _lacks_corner(header, rows)
    usual_length = int(np.median([row.length for row in rows.examples]))
    labels = ([""] * shift + header.cells)[: max(header.length + shift, usual_length)]
    if above and header.n_numbers > 1 and above.length > 1 and not above.is_metadata:
        names = above.cells if 2 * above.length > len(labels) and not above.n_numbers else []
        labels[: len(names)] = [label or name for label, name in zip(labels, names, strict=False)]
    return labels


def _lacks_corner(line: Line, rows: RowPattern) -> bool:
    """Whether the line is one cell short because, as in R, the row names have no label."""
    short = len(line.cells) == rows.width - 1 and line.length == rows.length - 1
    if not short or _labels.id_rank(line.first):
        return False
    last = rows.examples[-1].text.strip()
    quoted = last.startswith('"') and not last.endswith('"')
    counted = all(row.first.isdigit() and row.values[0] <= row.index + 1 for row in rows.examples)
    return quoted or counted or not rows.numeric[0]


def _names_samples(line: Line, rows: RowPattern) -> bool:
    if _labels.names_axis(line.cells[0]):
        return True
    distinct = len(set(line.cells[: line.length])) == line.length
    return bool(rows.numeric[0]) and line.cells[0] == "" and distinct and not line.n_numbers


def _score_as_names(line: Line, rows: RowPattern) -> float:
    """How well a line of words would do as the header; 0 if it is none."""
    shift = _lacks_corner(line, rows)
    words, filled = rows.n_words(line, shift), sum(map(bool, line.cells))
    role = 3 * _labels.names_axis(line.first) + bool(_labels.id_rank(line.first))
    if not words or line.is_keyed or (line.is_metadata and line.length <= _NARROW):
        return 0
    if rows.has_readings(line) and not role:
        return 0
    if 2 * line.n_numbers >= rows.n_numbers and (2 * words < rows.numeric.sum() or words == 1):
        return 0 if rows.length > 2 else role
    if line.length + shift == rows.length or rows.length <= line.length <= rows.width:
        fits = 2 * (filled + shift + (line.cells[0] == "")) > rows.length
    else:  # a header of the wrong length is taken, to be refused, unless it may be a title
        wide = rows.length >= (8 if line.dialect.delimiter == " " else 3)
        fits = wide and rows.length / 2 < filled < 2 * rows.length and not line.is_metadata
    names = {cell for cell in line.cells if not _labels.is_unit(cell)}
    return (1 + len(names) - 0.6 * min(line.n_numbers, len(names)) + role) if fits else 0


def judge_numbers(
    line: Line, rows: RowPattern
) -> Literal["wavelengths", "header", "row", "unknown"]:
    """What a line of numbers is. It is a "header" only if no line of words does better."""
    below = rows.values[[row.index > line.index for row in rows.examples]]
    shift = _lacks_corner(line, rows)
    columns = np.flatnonzero(line.numeric[: rows.width - shift])
    if not below.size or len(columns) < 2 or line.is_keyed:
        return "row"
    words = rows.n_words(line, shift)
    empty_corner = line.cells[0] == "" and not np.isnan(below[:, 0]).any()
    cornered = words or shift or empty_corner  # it does not start as the rows do
    parts = [columns, columns[1:]] if len(columns) > 4 else [columns]  # the corner may be a 0
    evidence = max(_labels.axis_evidence(line.values[j], below[:, j + shift]) for j in parts)
    named = _labels.id_rank(line.first) == 2 or _labels.names_axis(line.first)
    if evidence == 3 or (evidence and named) or (evidence == 2 and cornered):
        return "wavelengths"
    misfit = line.length + shift != rows.length and (words or not evidence)
    if misfit or (rows.has_readings(line) and not evidence):
        return "header" if named else "row"
    worded = words > 1 and len(set(line.cells)) >= line.length  # and not "error" over and over
    if named or worded or evidence == 2 or (cornered and evidence and len(columns) < 8):
        return "header"
    return "unknown" if evidence or cornered else "row"
