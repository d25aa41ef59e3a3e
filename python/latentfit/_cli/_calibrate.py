"""``latentfit calibrate``"""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import NamedTuple

from .._calibrate import calibrate
from .._calibration import Calibration
from .._cross_validation import RULES
from .._dataset import Dataset, abridge
from .._holdout import Holdout, repeated_holdout
from .._metrics import Evaluation
from .._plots import require_matplotlib
from .._steps import MSC, SNV, Crop, Detrend, SavGol, Step
from . import _reading
from ._outputs import check_outputs, ending_in

USAGE = "FILE... --target NAME [-o MODEL.json] [--report REPORT.html] [options]"
DESCRIPTION = """Cross-validate PLS, choose the number of components, and fit.

Rows that share an ID or a spectrum are held out together. Several targets give one model each,
and their names are added to those of the outputs: -o corn.json writes corn-oil.json and so on."""
EXAMPLES = """steps:
  snv                        standard normal variate
  msc                        multiplicative scatter correction
  savgol:WINDOW,ORDER,DERIV  Savitzky-Golay; ORDER is 2 and DERIV is 0 if left out
  detrend:ORDER              subtract a polynomial; ORDER is 1 if left out
  crop:LOW,HIGH              keep that part of the axis

examples:
  latentfit calibrate gasoline.csv --target octane -o octane.json --report octane.html
  latentfit calibrate corn.csv -t oil -t protein --step snv --step savgol:11,2,1 -o corn.json
  latentfit calibrate spectra.csv --targets-from RON.csv --axis-from nm.csv --holdout 20"""

_STEPS = {step.__name__.lower(): step for step in (SNV, MSC, SavGol, Detrend, Crop)}
_OPTIONS = "max_components", "n_components", "rule", "cv", "groups", "scale", "seed", "n_threads"


class _Outcome(NamedTuple):
    cal: Calibration
    test: Evaluation | None
    holdout: Holdout | None


def add_arguments(parser: ArgumentParser) -> None:
    _reading.add_training_arguments(parser)
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=ending_in(".json"), metavar="MODEL.json", help="save the model")
    add("--report", type=ending_in(".html", ".htm"), metavar="REPORT.html", help="write a report")

    add = parser.add_argument_group("model").add_argument
    add(
        "--step",
        type=_step,
        action="append",
        default=[],
        help="a preprocessing step from the list below; repeat it for several, in order",
    )
    add("--scale", action="store_true", help="divide each variable by its standard deviation")
    add("--max-components", type=int, metavar="N", help="the most to try (default: 20)")
    add("--n-components", type=int, metavar="N", help="use this many, whatever the rule says")
    add("--rule", choices=RULES, default="f_test", help="how to choose (default: f_test)")

    add = parser.add_argument_group("validation").add_argument
    add(
        "--cv",
        type=_reading.number_or_text,
        default="auto",
        metavar="auto|loo|K",
        help="leave one sample out, or K folds (default: loo up to 1,000 samples, then 10)",
    )
    add("--groups", metavar="COLUMN", help="hold out together the rows that share this column")
    add("--test", **_reading.FILES, help="a test set, laid out like the training set")
    add("--test-targets-from", **_reading.FILES, help="its reference values, if they are apart")
    add("--holdout", type=int, metavar="N", help="also run N repeats of a random hold-out")
    add(
        "--test-size",
        type=_reading.number,
        metavar="SIZE",
        help="the share, or number, of samples that each repeat holds out (default: 0.3)",
    )
    add("--seed", type=int, default=0, metavar="N", help="fixes folds and splits (default: 0)")
    add("--n-threads", type=int, metavar="N", help="the most threads to use")


def run(args: Namespace) -> None:
    if args.test_size is not None and args.holdout is None:
        raise ValueError("--test-size is for the repeated hold-out; add --holdout N")
    if args.test_targets_from and not args.test:
        raise ValueError("--test-targets-from needs the test set's spectra; add --test FILE")
    if args.report:
        require_matplotlib()
    data = _reading.read_training_set(args)
    tables = _by_target(data)
    tests = _read_tests(args, data) if args.test else [None] * len(tables)
    models, reports = _paths(args.output, data), _paths(args.report, data)
    inputs = [*_reading.input_paths(args), *(args.test or []), *(args.test_targets_from or [])]
    check_outputs([*models, *reports], inputs)
    print(data)

    # Nothing is written until every target has its model.
    outcomes = []
    for table, test in zip(tables, tests, strict=True):
        try:
            outcomes.append(_calibrate_one(table, test, args))
        except ValueError as error:
            if len(tables) == 1:
                raise
            raise ValueError(f"for {_name_of(table)!r}: {error}") from None
    written = []
    for (cal, evaluation, holdout), model, report in zip(outcomes, models, reports, strict=True):
        if model:
            cal.save(model)
            written.append(model)
        if report:
            source = "Read from " + abridge([path.name for path in _reading.input_paths(args)])
            cal.report(report, test=evaluation, holdout=holdout, notes=[source])
            written.append(report)
    for outcome in outcomes:
        print(*(f"\n{part}" for part in outcome if part is not None), sep="\n")
    if written:
        print("", *(f"Wrote {path}" for path in written), sep="\n")


def _calibrate_one(data: Dataset, test: Dataset | None, args: Namespace) -> _Outcome:
    options = {name: getattr(args, name) for name in _OPTIONS}
    options |= {"preprocess": args.step, "progress": sys.stderr.isatty()}
    cal = calibrate(data, **options)
    evaluation = holdout = None
    if test is not None:
        try:
            evaluation = cal.evaluate(test)
        except ValueError as error:
            raise ValueError(f"in the test set: {error}") from None
    if args.holdout is not None:
        size = {} if args.test_size is None else {"test_size": args.test_size}
        holdout = repeated_holdout(data, n_repeats=args.holdout, **size, **options)
    return _Outcome(cal, evaluation, holdout)


def _by_target(data: Dataset) -> list[Dataset]:
    assert data.y is not None
    return [data.with_target(j) for j in range(1 if data.y.ndim == 1 else data.y.shape[1])]


def _name_of(table: Dataset) -> str:
    return (*table.target_names, "y")[0]


def _read_tests(args: Namespace, training: Dataset) -> list[Dataset | None]:
    """The test set for each target: matched by name if it has the same names, else in order."""
    if args.targets_from and not args.test_targets_from:
        raise ValueError(
            "the test set needs its own reference values; add --test-targets-from FILE"
        )
    data = _reading.read_samples(args.test, args, args.test_targets_from)
    tests, names = _by_target(data), training.target_names
    if len(tests) != len(_by_target(training)):
        raise ValueError(
            f"the test set has {len(tests)} targets; give it those of the training set"
        )
    if names and set(names) <= set(data.target_names):
        return [data.with_target(name) for name in names]
    return [*tests]


def _paths(path: Path | None, data: Dataset) -> list[Path | None]:
    """An output for each target."""
    count = len(_by_target(data))
    if path is None or count == 1:
        return [path] * count
    names = (
        re.sub(r"[^\w.]+", "_", name).strip("_.")[:60] for name in data.target_names or [""] * count
    )
    return [path.with_stem(f"{path.stem}-{name or j + 1}") for j, name in enumerate(names)]


def _step(text: str) -> Step:
    name, _, numbers = text.partition(":")
    if name.lower() not in _STEPS:
        raise ArgumentTypeError(f"{text!r} is not a step; the steps are {', '.join(_STEPS)}")
    try:
        values = [_reading.number(word) for word in numbers.split(",") if numbers]
        return _STEPS[name.lower()](*values)  # type: ignore[arg-type]  # the step checks them
    except TypeError:
        raise ArgumentTypeError(f"{text!r} has the wrong number of values") from None
    except ValueError as error:
        raise ArgumentTypeError(f"{text!r}: {error}") from None
