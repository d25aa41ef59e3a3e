"""Checks on the files that a command will write, made before any work starts."""

import os
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterable
from pathlib import Path

from .._files import check_suffix


def ending_in(*suffixes: str) -> Callable[[str], Path]:
    """The type of an output option. In ``-o *.csv``, it would otherwise swallow the first input."""

    def output_path(text: str) -> Path:
        try:
            check_suffix(text, *suffixes)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None
        return Path(text)

    return output_path


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot be written, or that is, under any name, another file in use."""
    inputs = [path for path in inputs if path.exists()]
    taken = set()
    for path in filter(None, outputs):
        if path.exists() and any(map(path.samefile, inputs)):
            raise ValueError(
                f"{path} is an input, and will not be overwritten; choose another name"
            )
        if path.is_dir():
            raise ValueError(f"{path} is a folder; name a file to write")
        if not path.parent.is_dir():
            raise ValueError(f"{path} cannot be written, since there is no folder {path.parent}")
        name = os.path.realpath(path).casefold()  # some file systems ignore case
        if name in taken:
            raise ValueError(
                f"{path} would be written twice; give each target or output its own name"
            )
        taken.add(name)
