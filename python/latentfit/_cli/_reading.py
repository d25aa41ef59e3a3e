"""The options of `read_csv`, as every command that reads a table takes them."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._dataset import Dataset
from .._reader import read_csv

FILES: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "metavar": "FILE"}


def add_training_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", **FILES, help="a table; several are stacked")
    add = parser.add_argument
    add(
        "-t",
        "--target",
        type=number_or_text,
        action="append",
        metavar="NAME",
        help="the column of reference values, by name or by position from 0 (-1 is the last)",
    )
    add("--targets-from", **FILES, help="files of reference values, matched by ID or else by order")
    add_layout_arguments(parser)


def add_layout_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("layout", "Detected if left out. Lists take commas.")
    for flag, kind, metavar, meaning in _LAYOUT:
        group.add_argument(flag, type=kind, metavar=metavar, help=meaning)


def read_training_set(args: Namespace) -> Dataset:
    if not args.target and not args.targets_from:
        raise ValueError("name the reference values with --target NAME or --targets-from FILE")
    return read_samples(args.files, args, args.targets_from)


def read_samples(
    paths: Sequence[Path], args: Namespace, targets_from: Sequence[Path] | None
) -> Dataset:
    target = args.target[0] if args.target and len(args.target) == 1 else args.target
    files = paths[0] if len(paths) == 1 else paths
    return read_csv(files, target=target, targets_from=targets_from, **layout_options(args))


def layout_options(args: Namespace) -> dict[str, Any]:
    names = (flag[2:].replace("-", "_") for flag, *_ in _LAYOUT)
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def input_paths(args: Namespace) -> list[Path]:
    return [*args.files, *(args.targets_from or []), *filter(None, [args.axis_from])]


# argparse names these functions in its errors: "invalid number value".


def number(text: str) -> float:
    """An int stays one, since a count and a share differ in meaning."""
    value = number_or_text(text)
    return value if isinstance(value, int) else float(value)


def number_or_text(text: str) -> int | str:
    return int(text) if re.fullmatch(r"-?[0-9]+", text) else text


def switch_or_key(text: str) -> bool | int | str:
    return {"true": True, "false": False}.get(text.lower(), number_or_text(text))


def name_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def column_list(text: str) -> list[int | str]:
    return [number_or_text(name) for name in name_list(text)]


def column_range(text: str) -> list[int | str] | slice:
    if ends := re.fullmatch(r"(-?[0-9]+)?:(-?[0-9]+)?", text):
        return slice(*(end and int(end) for end in ends.groups()))
    return column_list(text)


def line_list(text: str) -> list[int] | bool:
    return text.lower() != "false" and [int(line) for line in name_list(text.strip("[]"))]


def character(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)


_LAYOUT: list[tuple[str, Any, str, str]] = [
    ("--axis-from", Path, "FILE", "a file of wavelengths, as a row or a column"),
    ("--names", name_list, "LIST", "a name for every column, in place of any header"),
    ("--samples-in", str, "rows|columns", "which way the samples run"),
    ("--ids", switch_or_key, "COLUMN|false", "the samples' names; rows that share one are repeats"),
    ("--variables", column_range, "LIST|FROM:TO", "the columns of X; TO is not included"),
    ("--spectra", column_list, "LIST", "which columns to read, where samples run down them"),
    ("--axis-column", number_or_text, "COLUMN", "and which of them holds the wavelengths"),
    ("--header", switch_or_key, "LINE|true|false", "the header's line, from 1, or if there is one"),
    ("--skip-lines", line_list, "LIST|false", "more lines to leave out; -1 is the last"),
    ("--delimiter", character, "CHARACTER", "also: tab, space"),
    ("--decimal", str, "MARK", "a point or a comma"),
    ("--encoding", str, "NAME", "such as utf-8 or cp1252"),
]
