"""A calibration in words and tables, for printing and for the report."""

from typing import TYPE_CHECKING

import numpy as np

from ._cross_validation import RULES
from ._result import format_table

if TYPE_CHECKING:
    from ._calibration import Calibration

CURVE_HEADER = ["components", "RMSEC", "RMSECV", "Q²", "chosen by"]


def facts(cal: "Calibration") -> dict[str, str]:
    """What was done, by topic."""
    channels, reference, limits = cal.model.channels, cal.training.reference, cal.limits
    data = f"{len(reference)} rows × {channels.count} variables"
    if channels.axis is not None:
        data += f", from {channels.axis[0]:g} to {channels.axis[-1]:g}"
    centring = "centring and scaling" if cal.scale else "centring"
    choices = ", ".join(f"{rule} {cal.cv.select(rule)}" for rule in RULES)
    how = "as given" if cal.rule is None else f"by {cal.rule}" if cal.n_components else "no model"
    found = {
        "Data": data,
        "Reference": f"{reference.min():g} to {reference.max():g}, mean {reference.mean():.5g}, "
        f"standard deviation {reference.std(ddof=1):.5g}",
        "Steps": ", ".join([*map(repr, cal.model.preprocessing.steps), centring]),
        "Validation": cal.validation,
        "Components": f"{cal.n_components}, {how} (each rule's choice: {choices})",
        "Limits": f"T² {limits.t2:.4g} and Q {limits.q:.4g}; held out, "
        f"{cal._held_out().outlier.sum()} of the rows are beyond one, and all were kept",
        "Interval": f"95%, ± {abs(cal.slope) * limits.interval:.4g} at the centre, "
        "and wider with T²",
    }
    if (cal.slope, cal.bias) != (1, 0):
        found["Adjusted"] = (
            f"slope {cal.slope:.6g}, bias {cal.bias:.6g}; "
            "the figures of the fit and the cross-validation are from before"
        )
    return found


def curve_rows(cal: "Calibration") -> list[tuple[int, float, float, float, str]]:
    """The rows under `CURVE_HEADER`."""
    cv = cal.cv
    choices = {rule: cv.select(rule) for rule in RULES}
    rmsec = np.sqrt(cv.rss / len(cv.folds))
    return [
        (h, *figures, ", ".join(rule for rule in RULES if choices[rule] == h))
        for h, figures in enumerate(zip(rmsec, cv.rmsecv, cv.q2, strict=True))
    ]


def summarise(cal: "Calibration") -> str:
    lines = [f"Calibration of {cal.target_name}"]
    lines += [f"  {topic:<10}  {fact}" for topic, fact in facts(cal).items()]
    lines += ["", format_table(CURVE_HEADER, curve_rows(cal)), "", repr(cal.metrics)]
    return "\n".join([*lines, "", *cal.notes]).rstrip()
