"""The ``latentfit`` command. Each module here adds one subcommand."""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from .._native import build_info
from . import _calibrate, _demo, _export, _predict, _regress


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every terminal can show Q²
    parser = _parser()
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help(sys.stderr)
        return 2

    def say(level: str, message: object) -> None:
        print(f"latentfit: {level}: {_in_shell_terms(str(message), args)}", file=sys.stderr)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: say("warning", message)
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush, and fail, again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        say("error", "interrupted")
        return 130
    except OSError as error:
        say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 1
    except (ValueError, ImportError, MemoryError) as error:
        say("error", str(error) or "out of memory")
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="latentfit",
        description="PLS calibration, from a table of spectra to a validated model.",
        epilog="Try `latentfit demo` first. Each command has its own --help.",
    )
    version = "latentfit {version} ({instruction_set})".format_map(build_info())
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for module in _demo, _calibrate, _predict, _export, _regress:
        summary = module.DESCRIPTION.partition(".")[0]
        command = commands.add_parser(
            module.__name__.rpartition("_")[2],
            help=summary[0].lower() + summary[1:],
            usage=f"%(prog)s {module.USAGE}",
            description=module.DESCRIPTION,
            epilog=module.EXAMPLES,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _in_shell_terms(message: str, args: argparse.Namespace) -> str:
    """One line, in which the library's keywords, such as `axis_from=`, are shown as options."""

    def as_option(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        if name is None or name not in args or (name.isalpha() and value is None):
            return match[0]
        return f"--{name.replace('_', '-')} {value or ''}".rstrip()

    if args.command == "regress":
        message = message.replace("use scale=True", "leave out --no-scale")
    quoted, value = r"""'[^']*'|"[^"]*\"""", r"""'[^']*'|"[^"]*"|[\w.]*"""
    # Text in quotes, and a file's name, are the user's own and stay as they are.
    keyword = rf"(?<![\w./\\-])(?P<name>[a-z_]+\d?)(?:=(?P<value>{value})|(?![\w/\\-]|\.\w))"
    return " ".join(re.sub(rf"(?<!\w)(?:{quoted})|{keyword}", as_option, message).splitlines())
