"""Running the public functions on a chosen instruction set and form of the operator."""

from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from unittest import mock

import latentfit as lf

INSTRUCTION_SETS = lf.build_info()["available"]
FIT_FORMS = ["rows", "gram"]
SCALED_FORMS = [*FIT_FORMS, "factor", "samples", "fold_grams"]
FORMS = [*SCALED_FORMS, "rotated", "compressed_rows", "compressed_gram", "compressed_rotated"]


@contextmanager
def backend(instruction_set=INSTRUCTION_SETS[-1], form="automatic"):
    module = import_module(f"latentfit._kernels_{instruction_set}")
    kernels = SimpleNamespace(**vars(module))
    for name in ("fit_pls", "cross_validate", "gradient_descent"):
        setattr(kernels, name, partial(getattr(module, name), form=form))
    with ExitStack() as patches:
        for user in ("_pls", "_model", "_cross_validation", "_descent", "_scaler"):
            patches.enter_context(mock.patch(f"latentfit.{user}.kernels", kernels))
        yield


def forms_for(scale):
    return SCALED_FORMS if scale else FORMS


def assert_near(actual, expected, y, tolerance=1e-7):
    """Predictions must agree to a share of each target's standard deviation."""
    assert actual.shape == expected.shape
    error = (abs(actual - expected) / y.std(axis=0, ddof=1)).max()
    assert error <= tolerance, f"off by {error:.1e} sd(y)"
