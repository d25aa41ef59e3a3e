"""Progress bars for long work."""

from collections.abc import Callable
from typing import TypeAlias

Report: TypeAlias = Callable[[float], None]


class ProgressBar:
    """A context that gives a function to call with the fraction done, or None if not `shown`.

    The bar goes to standard error.
    """

    def __init__(self, label: str, shown: bool) -> None:
        self._bar = None
        if shown:
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            self._bar = tqdm(desc=label, total=1.0, bar_format=layout, leave=False)

    def __enter__(self) -> Report | None:
        return None if self._bar is None else self._report

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def _report(self, fraction: float) -> None:
        assert self._bar is not None
        self._bar.update(max(0.0, min(fraction, 1.0) - self._bar.n))
