"""The test spectrum that an export carries, with Python's answer to it.

It is noise, not a sample: it takes a byte per channel, gives away no training data, and lies far
enough from the centre in every direction that each table bears on the answer.
"""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._model import Model
from .._pls import PLSModel
from .._result import Floats

_N_CANDIDATES = 8


class SelfTest(NamedTuple):
    """The spectrum is ``scale * codes``, which float holds exactly.

    `answers`, (m, 3), has each target's value, T² and Q. `errors` has how far rounding may move
    each, in multiples of the epsilon of the device's arithmetic.
    """

    codes: NDArray[np.uint8]
    scale: float
    answers: Floats
    errors: Floats


def make_self_test(model: Model, pls: PLSModel | None) -> SelfTest:
    """`pls` is the model again if the export has T² and Q, and otherwise None."""
    codes, scale = _spectrum(model)
    spectrum = scale * codes[None, :].astype(np.float64)
    x = model.preprocessing.apply(spectrum)[0]
    values = np.ravel(model.predict(spectrum))
    answers, errors = np.zeros((2, len(values), 3))

    # Generous bounds on rounding, which are still far below the effect of a wrong table.
    slack = 32 + np.sqrt(len(codes))
    x_error = slack * (np.abs(x).max() + np.abs(model.x_mean))
    answers[:, 0] = values
    errors[:, 0] = (np.abs(model.coef.T) * x_error).sum(axis=-1) + 4 * np.abs(model.y_offset)
    if pls:
        _, t2, q = pls._assess(spectrum)
        z_error = np.sqrt(np.square(x_error / pls.x_scale).sum())
        # A score's error is a sum of independent roundings, so it takes the root mean square.
        rotated = np.square(pls.rotations * (x_error / pls.x_scale)[:, None]).sum(axis=0)
        t_error = np.sqrt((rotated / pls.score_variance).sum())
        residual_error = z_error + np.sqrt((rotated * np.square(pls.loadings).sum(axis=0)).sum())
        answers[:, 1:] = t2[0], q[0]
        errors[:, 1:] = _of_square(t2[0], t_error), _of_square(q[0], residual_error)
        errors[:, 1:] += slack * answers[:, 1:]
    return SelfTest(codes, scale, answers, errors)


def _of_square(square: float, root_error: float) -> float:
    """``(root + ε · root_error)² - root²`` over ε, for an ε no larger than float's."""
    return float(root_error * (2 * np.sqrt(square) + root_error * np.finfo(np.float32).eps))


def _spectrum(model: Model) -> tuple[NDArray[np.uint8], float]:
    """Bytes that no step finds nearly flat, and a power of two that suits the model's units."""
    count = model.channels.count
    # A hash gives the same bytes with every release of NumPy, so an export can be reproduced.
    noise = hashlib.shake_128(b"latentfit").digest(_N_CANDIDATES * count)
    candidates = np.frombuffer(noise, np.uint8).reshape(-1, count) | np.uint8(1)
    sizes = [_size_after_steps(model, codes) for codes in candidates]
    # MSC divides by a spectrum's likeness to its reference, so the smallest output is the safest.
    best = int(np.argmin(sizes))
    wanted = np.abs(model.x_mean).max()
    if isinstance(model, PLSModel):
        spread = np.sqrt(model.score_variance.sum() / len(model.x_mean))
        wanted += spread * model.x_scale.min()
    exponent = np.round(np.log2((wanted or 1.0) / sizes[best]))
    return candidates[best], float(2.0**exponent)


def _size_after_steps(model: Model, codes: NDArray[np.uint8]) -> float:
    try:
        return float(np.abs(model.preprocessing.apply(codes.astype(np.float64))).max()) or np.inf
    except ValueError:  # with only two or three channels, a candidate can be flat
        return np.inf
