"""What every result shares: it is immutable, picklable, and prints as a short table."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


class Result:
    """Base of the results, each a ``@dataclass(frozen=True, eq=False, repr=False)``.

    It makes their arrays read-only, so a result must be given arrays of its own, or views.
    """

    def __post_init__(self) -> None:
        for value in self.__dict__.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        Result.__post_init__(self)


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Lay out right-aligned columns, with floats to five significant digits."""
    lines = [list(header)]
    lines += [[f"{v:#.5g}" if isinstance(v, float) else str(v) for v in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)).rstrip() for line in lines)
