"""``latentfit export``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._storage import load
from ._outputs import check_outputs, ending_in

USAGE = "MODEL.json -o NAME.h|NAME.lfm [options]"
DESCRIPTION = "Write a saved model as a C header or a binary file, for firmware."
EXAMPLES = """examples:
  latentfit export octane.json -o octane.h
  latentfit export octane.json -o octane.lfm --no-diagnostics"""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.json", help="a saved model")
    add(
        "-o",
        "--output",
        required=True,
        type=ending_in(".h", ".lfm"),
        metavar="FILE",
        help="a C99 header (.h), whose stem is the prefix of its symbols, or a binary model (.lfm)",
    )
    add("--no-diagnostics", action="store_true", help="leave out the interval, T² and Q: smaller")
    add("--double", action="store_true", help="compute in double, not float")


def run(args: Namespace) -> None:
    check_outputs([args.output], [args.model])
    precision = "double" if args.double else "float"
    load(args.model).export(args.output, diagnostics=not args.no_diagnostics, precision=precision)
    print(f"Wrote {args.output}")
