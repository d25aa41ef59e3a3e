"""``latentfit regress``"""

import sys
from argparse import ArgumentParser, Namespace

from .._descent import gradient_descent
from .._files import write_atomically
from .._plots import picture_of_linear_model, require_matplotlib
from .._references import referenced_rows
from . import _reading
from ._outputs import check_outputs, ending_in

USAGE = "FILE --target NAME [-o MODEL.json] [options]"
DESCRIPTION = """Fit a linear model by batch gradient descent.

By default it standardises the columns, picks the step and runs until it converges."""
EXAMPLES = """examples:
  latentfit regress houses.csv --target price -o price.json --plot price.png
  latentfit regress towns.txt --names population,profit --target profit \\
      --no-scale --learning-rate 0.01 --max-iter 1000 --tol none"""

_OPTIONS = "learning_rate", "max_iter", "tol", "scale", "fit_intercept", "l2", "n_threads"


def add_arguments(parser: ArgumentParser) -> None:
    _reading.add_training_arguments(parser)
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=ending_in(".json"), metavar="MODEL.json", help="save the model")
    pictures = ending_in(".png", ".svg", ".pdf")
    add("--plot", type=pictures, metavar="FILE.png", help="draw the fit and the cost history")

    add = parser.add_argument_group("descent").add_argument
    add("--learning-rate", type=float, metavar="RATE", help="the step (default: from the data)")
    add("--max-iter", type=int, default=1_000_000, metavar="N", help="default: 1,000,000 steps")
    add(
        "--tol",
        type=tolerance,
        default=1e-12,
        help="stop at this gradient, relative to sd(y) (default: 1e-12); none takes every step",
    )
    add("--l2", type=float, default=0.0, metavar="PENALTY", help="a ridge penalty (default: 0)")
    add("--no-scale", dest="scale", action="store_false", help="descend on the raw columns")
    add("--no-intercept", dest="fit_intercept", action="store_false", help="fit through zero")
    add("--n-threads", type=int, metavar="N", help="the most threads to use")


def tolerance(text: str) -> float | None:
    return None if text.lower() == "none" else float(text)


def run(args: Namespace) -> None:
    if args.plot:
        require_matplotlib()
    check_outputs([args.output, args.plot], _reading.input_paths(args))
    data = _reading.read_training_set(args)
    if data.y is not None and data.y.ndim > 1:
        raise ValueError("regress fits one target at a time; name one with --target")
    print(data)
    known = data.take(referenced_rows(data, None).rows)
    options = {name: getattr(args, name) for name in _OPTIONS}
    model = gradient_descent(known, progress=sys.stderr.isatty(), **options)
    if args.output:
        model.save(args.output)
    if args.plot:
        write_atomically(args.plot, picture_of_linear_model(model, known, args.plot.suffix[1:]))
    print(f"\n{model}")
    if len(known) < len(data):
        print(f"Rows set aside for lack of a reference value: {len(data) - len(known)}.")
    for path in filter(None, [args.output, args.plot]):
        print(f"Wrote {path}")
