"""The numbers that the C runtime needs, worked out once for both kinds of export."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._calibration import Calibration
from .._model import Model
from .._pls import PLSModel
from .._result import Floats
from .._steps import Kind, Operations, Preprocessing
from ._self_test import make_self_test

HAS_DISTANCES, HAS_LIMITS = 1, 2

_MAX_COUNT = 2**24 - 1  # of channels, targets or components; see LATENTFIT_MAX_COUNT
_MAX_NAME_BYTES = 4095  # the longest string that every C99 compiler takes
_NOTHING = np.empty(0)


class Constants(NamedTuple):
    """The fields of latentfit_constants."""

    offset: float
    slope: float
    bias: float
    half_width: float
    leverage: float
    t2_limit: float
    q_limit: float
    q_noise: float
    test_scale: float
    test_value: float
    test_t2: float
    test_q: float
    test_value_error: float
    test_t2_error: float
    test_q_error: float


@dataclass(frozen=True)
class Tables:
    """A model as the runtime sees it. The arrays are float64 until they are written as `real`."""

    model: Model
    real: np.dtype[Any]
    features: int
    n_components: int
    names: tuple[str, ...]
    operations: Operations
    arrays: dict[str, Floats]  # named as in latentfit_model, in the order of the binary file
    constants: list[Constants]
    test_codes: NDArray[np.uint8]

    @property
    def scratch_length(self) -> int:
        has_filter = (self.operations[:, 0] >= Kind.SMOOTH).any()
        return self.model.channels.count * (2 if has_filter else 1)


@np.errstate(over="ignore", invalid="ignore")  # _check_range reports what overflows
def tables_of(obj: object, diagnostics: bool, real: np.dtype[Any]) -> Tables:
    calibration = obj if isinstance(obj, Calibration) else None
    model = calibration.model if calibration else obj
    if not isinstance(model, Model):
        raise ValueError(
            f"a {type(obj).__name__} cannot be exported; pass a calibration or a model"
        )
    coef = np.atleast_2d(model.coef.T)
    if max(model.channels.count, len(coef)) > _MAX_COUNT:
        raise ValueError(f"an export can have at most {_MAX_COUNT:,} channels or targets")
    pls = model if diagnostics and isinstance(model, PLSModel) else None

    # Rounding the mean to float would cost a spectrum on a large offset most of its digits. So the
    # centre is a number that float holds exactly, and what it lacks is made up for elsewhere.
    step_tables, shift = _round_levels(model.preprocessing, real)
    center = model.x_mean.astype(real).astype(np.float64)
    center_rest = model.x_mean - center + shift
    offsets = model.y_offset - (coef * center_rest).sum(axis=1)

    arrays = {
        "step_tables": step_tables,
        "axis": _axis_table(model.channels.axis),
        "center": center,
        "center_rest": center_rest if pls else _NOTHING,
        "inverse_scale": 1 / pls.x_scale if pls and (pls.x_scale != 1).any() else _NOTHING,
        "components": _components(pls) if pls else _NOTHING,
        "coef": coef,
    }
    _check_range(model.x_mean, "the mean of X", real)
    _check_range(step_tables, "the steps' tables", real)
    for offset, row in zip(offsets, coef, strict=True):
        _check_range(row, "the coefficients", real)
        _check_range(np.append(row * center, offset), "the predictions", real)
    if pls:
        _check_range(1 / pls.x_scale, "the scales", real)
        _check_range(pls.score_variance, "the squares of X", real)
    if isinstance(model, PLSModel) and real.itemsize == 4:
        _check_resolution(model)
    test = make_self_test(model, pls)
    _check_range(np.append(test.answers, test.scale), "the self-test's answers", real)

    adjustment = (calibration.slope, calibration.bias) if calibration else (1.0, 0.0)
    limits = _limits(calibration) if calibration and pls else (0.0,) * 5
    rows = [
        (offset, *adjustment, *limits, test.scale, *answers, *errors)
        for offset, answers, errors in zip(offsets, test.answers, test.errors, strict=True)
    ]
    largest = float(np.finfo(real).max)  # stands for an infinite limit
    return Tables(
        model=model,
        real=real,
        features=(HAS_DISTANCES | (HAS_LIMITS if calibration else 0)) if pls else 0,
        n_components=pls.n_components if pls else 0,
        names=tuple(map(_check_name, model.target_names)) or ("",) * len(coef),
        operations=model.preprocessing.operations,
        arrays=arrays,
        constants=[Constants(*row) for row in np.fmin(rows, largest).tolist()],
        test_codes=test.codes,
    )


def _round_levels(preprocessing: Preprocessing, real: np.dtype[Any]) -> tuple[Floats, float]:
    """The steps' tables with each MSC's level exact in `real`, and how far the output moves."""
    tables, shift = preprocessing.tables.copy(), 0.0
    for kind, *_, start in preprocessing.operations.tolist():
        if kind == Kind.MSC:
            tables[start] = real.type(tables[start])
            shift = tables[start] - preprocessing.tables[start]
        elif kind not in (Kind.MOVE, Kind.SMOOTH):
            shift = 0.0
    return tables, shift


def _axis_table(axis: Floats | None) -> Floats:
    """An evenly spaced axis is stored as its first value and its step."""
    if axis is None or len(axis) <= 2:
        return _NOTHING if axis is None else axis
    step = (axis[-1] - axis[0]) / (len(axis) - 1)
    is_even = abs(axis[0] + step * np.arange(len(axis)) - axis).max() <= 1e-9 * abs(step)
    return np.array([axis[0], step]) if is_even else axis


def _components(model: PLSModel) -> Floats:
    """The runtime deflates the row as NIPALS does, so it needs weights, not rotations."""
    return np.column_stack([model.weights.T, model.loadings.T, model.score_variance**-0.5])


def _limits(calibration: Calibration) -> tuple[float, ...]:
    """The fields of latentfit_constants from half_width to q_noise."""
    model, limits = calibration.model, calibration.limits
    n = model.n_samples
    # sqrt(1 + 1/n + T²/(n - 1)) = sqrt(1 + 1/n) · sqrt(1 + T² · n/(n² - 1))
    half_width, leverage = limits.interval * (1 + 1 / n) ** 0.5, n / (n * n - 1)
    # Where the components span the data, Q is rounding error, and float's is far above the limit.
    # Its sources are the rounding of the input, and that of each deflation.
    farthest = max(limits.t2, 1.0) * model.score_variance.max(initial=0.0)
    squares = np.square(model.x_mean / model.x_scale).sum() + 16 * model.n_components * farthest
    return half_width, leverage, limits.t2, limits.q, float(np.sqrt(squares))


def _check_range(values: Floats, what: str, real: np.dtype[Any]) -> None:
    largest, limits = np.abs(values).max(initial=0.0), np.finfo(real)
    if largest != 0 and not float(limits.tiny) <= largest <= float(limits.max):
        remedy = ', or export with precision="double"' if real.itemsize == 4 else ""
        raise ValueError(
            f"{what} would be about {largest:.0e}, outside the range of a {8 * real.itemsize}-bit "
            f"number; fit the model in other units{remedy}"
        )


def _check_resolution(model: PLSModel) -> None:
    """Refuse a model that leans on digits which a float spectrum does not have."""
    sizes = np.abs(model.x_mean)
    if (model.preprocessing.operations[:, 0] != Kind.MOVE).any():
        sizes = sizes.max()  # arithmetic across channels spreads the largest one's rounding
    rounding = np.spacing(sizes.astype(np.float32)) / np.sqrt(np.float64(12))
    errors = np.linalg.norm(np.atleast_2d(model.coef.T) * rounding, axis=1)
    spreads = model.y_scale * np.sqrt(np.square(model.y_loadings) @ model.score_variance)
    if (errors > spreads / 10).any():
        raise ValueError(
            "X varies too little about its mean for a 32-bit float: rounding a spectrum would move "
            f"a prediction by about {errors.max():.2g}, over a tenth of their spread; subtract any "
            "offset from X, do not scale channels that the steps leave constant, or export with "
            'precision="double"'
        )


def _check_name(name: str) -> str:
    if "\0" in name or len(name.encode()) > _MAX_NAME_BYTES:
        raise ValueError(
            f"the target name {name[:40]!r} does not fit in a C string, which ends at a NUL "
            f"character or at {_MAX_NAME_BYTES} bytes; rename the target"
        )
    return name
