"""What a row of this file looks like, learned from a few lines all over it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from . import _labels
from ._dialect import Dialect

_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|%|//|>>")  # but not a spreadsheet's #REF!


class Line:
    """One line of a file, split into cells."""

    def __init__(self, index: int, text: str, dialect: Dialect) -> None:
        self.index, self.text, self.dialect = index, text, dialect
        self.cells = dialect.cells(text)
        self.values = np.array(dialect.numbers(self.cells))
        self.numeric = np.isfinite(self.values)
        self.n_numbers = int(self.numeric.sum())
        self.first = next((cell for cell in self.cells if cell), "")
        # The number of cells, less any empty ones at the end.
        self.length = next((j for j in range(len(self.cells), 0, -1) if self.cells[j - 1]), 0)

    @property
    def is_keyed(self) -> bool:
        """Whether it starts like `Gain:,32`."""
        return self.first.endswith((":", "="))

    @property
    def is_metadata(self) -> bool:
        keyed = any(cell.endswith((":", "=")) or ": " in cell for cell in self.cells[:6])
        return keyed or bool(_COMMENT.match(self.first))

    @property
    def has_values(self) -> bool:
        """Whether it holds a number, or says in so many words that one is missing."""
        gaps = np.flatnonzero(np.isnan(self.values))
        return self.n_numbers > 0 or any(self.cells[j].strip("-.") for j in gaps)


class RowPattern:
    """The usual row: its `width` and `length` as in `Line`, and which columns are `numeric`."""

    def __init__(self, sample: Sequence[Line]) -> None:
        counts = np.sort([line.n_numbers for line in sample])
        # A median over the numbers, not the lines, so that a long preamble does not sway it.
        self.n_numbers = int(counts[np.searchsorted(counts.cumsum(), counts.sum() / 2)])
        rich = [line for line in sample if self.is_rich(line)] or sample
        rich = [line for line in rich if not line.is_keyed] or rich
        rich = rich[1:] or rich  # the first may be a header of wavelengths
        self.width = Counter(len(line.cells) for line in reversed(rich)).most_common(1)[0][0]
        self.examples = [line for line in rich if len(line.cells) == self.width]
        self.length = max(line.length for line in self.examples)
        self.values = np.array([line.values for line in self.examples])
        numbers, texts = np.isfinite(self.values).sum(0), np.isinf(self.values).sum(0)
        self.numeric = (numbers > 0) & (numbers >= texts)

    def is_rich(self, line: Line) -> bool:
        """Whether a line has over half as many numbers as a row."""
        return 2 * line.n_numbers > self.n_numbers

    def n_words(self, line: Line, shift: int = 0) -> int:
        """How many cells hold text where a row has numbers, once moved right by `shift`."""
        text = np.isinf(line.values[: self.width - shift])
        return int((text & self.numeric[shift : shift + len(text)]).sum())

    def has_readings(self, line: Line) -> bool:
        """Whether a line has numbers with decimals, all of about the size that the rows have."""
        numbers, usual = line.values[line.numeric], self.values[np.isfinite(self.values)]
        largest, smallest = np.abs(usual).max(), np.abs(usual).min()
        in_range = (np.abs(numbers) / 2 <= largest) & (np.abs(numbers) >= smallest / 100)
        return bool(in_range.all() and (numbers % 1).any())

    def is_note(self, line: Line) -> bool:
        """Whether a line is metadata, and not just a row with an ID such as `#12`."""
        whole = line.length == self.length > 2 and not self.n_words(line) and self.is_rich(line)
        whole = whole and not line.is_keyed
        numbered = bool(re.fullmatch(r"#\d+", line.first)) or self.examples[-1].is_metadata
        return line.is_metadata and not (whole or (numbered and len(line.cells) == self.width))

    def is_row(self, line: Line) -> bool:
        stray_text = self.n_words(line) or np.isinf(line.values[self.width :]).any()
        return self.is_rich(line) and not stray_text and not self.is_note(line)

    def is_damaged_row(self, line: Line) -> bool:
        """Whether a line above the first sound row may be a row that is cut off or spoilt."""
        whole = len(line.cells) >= self.width and 2 * line.n_numbers >= self.n_numbers
        mostly_numbers = line.n_numbers > np.isinf(line.values).sum() or not self.n_words(line)
        alone = line.n_numbers == 1 and np.isinf(line.values).any()  # as in `Scans,32`
        doubtful = whole or (mostly_numbers and not alone) or self.has_readings(line)
        return line.has_values and doubtful and not self.is_note(line)

    def is_unit_line(self, line: Line) -> bool:
        """Whether a line gives units, or is only a rule."""
        units = (cell for cell, numeric in zip(line.cells, self.numeric, strict=False) if numeric)
        if line.n_numbers:
            return False
        if not line.cells[0] and np.isinf(self.values[:, 0]).all() and self.n_words(line):
            return True  # all words, and no ID
        if not all(map(_labels.is_unit, units)):
            return False
        return self.n_words(line) > 0 or all(map(_labels.is_unit, line.cells))
