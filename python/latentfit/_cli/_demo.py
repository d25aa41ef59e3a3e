"""``latentfit demo``"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .._calibrate import calibrate
from .._plots import PLOT_EXTRA, can_plot, require_matplotlib
from .._split import train_test_split
from .._steps import SNV
from .._tecator import PERMISSION, load_tecator
from ._outputs import check_outputs, ending_in

USAGE = "[--report FILE.html]"
DESCRIPTION = """Calibrate fat on the Tecator meat spectra, which ship with latentfit.

A quarter of the samples are held out as a test. With Matplotlib, it also writes a report."""
EXAMPLES = None

_REPORT = Path("tecator-report.html")
_CREDIT = "Data: meat samples, recorded on a Tecator Infratec Food and Feed Analyzer (Tecator AB)."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--report",
        type=ending_in(".html", ".htm"),
        metavar="FILE.html",
        help=f"where to write the report (default: {_REPORT})",
    )


def run(args: Namespace) -> None:
    if args.report:
        require_matplotlib()
        check_outputs([args.report], [])
    training, held_out = train_test_split(load_tecator("fat"), test_size=0.25)
    cal = calibrate(training, preprocess=[SNV()])
    test = cal.evaluate(held_out)
    print(_CREDIT, f"Their permission note is {PERMISSION}", "", cal, "", test, "", sep="\n")
    if not can_plot():
        print(f"No report was written: {PLOT_EXTRA}")
        return
    path = args.report or _REPORT
    cal.report(path, test=test, title="Fat in meat, from near-infrared spectra", notes=[_CREDIT])
    print(f"Wrote {path}")
