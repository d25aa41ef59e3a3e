"""The plots. Matplotlib is imported on first use."""

import io
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._calibration import Calibration
from ._descent import LinearModel
from ._diagnosis import Diagnosis
from ._holdout import Holdout
from ._metrics import Evaluation
from ._references import referenced_rows
from ._result import Floats
from ._training import Data

if TYPE_CHECKING:
    from matplotlib.axes import Axes

T = TypeVar("T")

# Blue and orange stay apart for colour-blind readers, and the markers do in a grey print.
BLUE, ORANGE, GREY, INK = "#1f5f9e", "#d9730d", "#8a949e", "#1c2733"
PLOT_EXTRA = 'plots and reports need Matplotlib; install it with: pip install "matplotlib>=3.9"'


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def require_matplotlib() -> None:
    if not can_plot():
        raise ImportError(PLOT_EXTRA)


class _Series(NamedTuple):
    """Rows to draw as points."""

    label: str
    reference: Floats
    diagnosis: Diagnosis
    colour: str
    marker: str


def plot_calibration(
    cal: Calibration, kind: str | None, ax: "Axes | None", test: Evaluation | None
) -> Any:
    if kind is None and ax is None:
        figure = _pyplot().figure(figsize=(13, 7.5), layout="constrained")
        overview = "spectra", "rmsecv", "predicted", "residuals", "outliers", "coefficients"
        for name, panel in zip(overview, figure.subplots(2, 3).flat, strict=True):
            plot_calibration(cal, name, panel, test)
        return figure
    draw = _pick(_CALIBRATION_PLOTS, "predicted" if kind is None else kind)
    if kind == "test" and test is None:
        raise ValueError('the plot "test" needs a test set; pass test=')
    ax = _axes(ax)
    draw(ax, cal, test)
    return ax


def plot_holdout(holdout: Holdout, kind: str, ax: "Axes | None") -> "Axes":
    draw = _pick({"best": _best_repeat, "rmsep": _every_repeat}, kind)
    ax = _axes(ax)
    draw(ax, holdout)
    return ax


def plot_linear_model(
    model: LinearModel,
    X: Data | None = None,
    y: ArrayLike | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """The cost history; or given data, the fitted line (several variables: predictions)."""
    if X is None:
        ax = _axes(ax)
        steps = np.arange(1, model.n_iter + 1)
        ax.plot(steps, model.cost_history, color=BLUE, marker="o" if model.n_iter < 20 else "")
        if model.cost_history[0] > 100 * model.cost_history.min() > 0:
            ax.set_yscale("log")
        elif ax.get_yscale() == "linear":
            ax.ticklabel_format(axis="y", useOffset=False)
        _count_along_x(ax)
        return _label(ax, "Cost history", "Step", "Cost")
    known = referenced_rows(X, y)
    reference, name = known.data.Y[:, 0], (*model.target_names, "y")[0]
    predicted = np.atleast_1d(model.predict(X))[known.rows]
    ax = _axes(ax)
    if len(model.coef) > 1:
        _points(ax, reference, predicted)
        return _against_reference(ax, "Fit", name)
    x = known.data.X[:, 0]
    ends = [x.argmin(), x.argmax()]
    _points(ax, x, reference, label="data")
    line = f"{model.coef[0]:.5g} x {'−' if model.intercept < 0 else '+'} {abs(model.intercept):.5g}"
    ax.plot(x[ends], predicted[ends], color=ORANGE, label=line)
    return _label(ax, "Data and fitted line", (model.channels.names or ["x"])[0], name)


def picture_of_linear_model(model: LinearModel, data: Data, file_type: str) -> bytes:
    """Both of its plots, side by side, as a PNG, SVG or PDF file."""
    from matplotlib.figure import Figure

    figure, picture = Figure(figsize=(10, 4), layout="constrained"), io.BytesIO()
    plot_linear_model(model, data, ax=figure.add_subplot(1, 2, 1))
    plot_linear_model(model, ax=figure.add_subplot(1, 2, 2))
    figure.savefig(picture, format=file_type.lower(), dpi=150)
    return picture.getvalue()


def _spectra(ax: "Axes", cal: Calibration, _: object, *, preprocessed: bool = False) -> None:
    from matplotlib.collections import LineCollection

    record, model = cal.training, cal.model
    spectra = model.preprocessing.apply(record.spectra, None) if preprocessed else record.spectra
    x, order, x_label = _along_the_axis(cal, preprocessed)
    lines = LineCollection(
        [np.column_stack([x, spectrum[order]]) for spectrum in spectra],
        array=record.spectra_reference,
        linewidths=0.8,
    )
    ax.add_collection(lines)
    ax.autoscale_view()
    _colour_bar(ax, lines, cal)
    title = "Preprocessed spectra" if preprocessed else "Spectra"
    _label(ax, f"{title}, {len(spectra)} of {len(record.rows)}", x_label, "Signal")


def _curve(ax: "Axes", cal: Calibration, _: object, *, explained: bool = False) -> None:
    cv, h = cal.cv, cal.n_components
    if explained:
        fit = 1 - cv.rss / (cv.rss[0] or np.nan)
        held_out, names, unit = cv.q2, ("Q²", "R²"), "Share of variance explained"
    else:
        fit = np.sqrt(cv.rss / len(cv.folds))
        held_out, names, unit = cv.rmsecv, ("RMSECV", "RMSEC"), f"Error in {cal.target_name}"
    ax.plot(held_out, "o-", color=BLUE, markersize=4, label=names[0], zorder=3)
    ax.plot(fit, "--", color=GREY, label=names[1])
    ax.plot(h, held_out[h], "o", ms=11, mfc="none", mec=ORANGE, mew=2, label=f"chosen: {h}")
    if not explained:
        ax.set_ylim(bottom=0)
    _count_along_x(ax)
    _label(ax, f"{names[0]} by components", "Components", unit)


def _fit(ax: "Axes", cal: Calibration, _: object) -> None:
    _points(ax, cal.training.reference, cal.training.fitted, label=f"RMSEC {cal.metrics.rmsec:.4g}")
    _against_reference(ax, "Fit", cal.target_name)


def _predicted(ax: "Axes", cal: Calibration, test: Evaluation | None) -> None:
    for label, reference, diagnosis, colour, marker in _series(cal, test):
        _points(ax, reference, diagnosis.value, colour, marker, label)
    _against_reference(ax, "Predicted against reference", cal.target_name)


def _test(ax: "Axes", cal: Calibration, test: Evaluation) -> None:
    _points(ax, test.reference, test.predicted, ORANGE, "^", f"RMSEP {test.rmsep:.4g}")
    _against_reference(ax, "Test set", cal.target_name)


def _residuals(ax: "Axes", cal: Calibration, test: Evaluation | None) -> None:
    for label, reference, diagnosis, colour, marker in _series(cal, test):
        _points(ax, reference, diagnosis.value - reference, colour, marker, label)
    ax.axhline(0, color=INK, linewidth=0.8)
    ax.axhline(cal.limits.interval, color=GREY, linestyle="--", label="95% interval at the centre")
    ax.axhline(-cal.limits.interval, color=GREY, linestyle="--")
    _label(ax, "Residuals", f"Reference {cal.target_name}", "Predicted − reference")


def _scores(ax: "Axes", cal: Calibration, _: object) -> None:
    scores, shares = cal.training.scores, cal.model.explained_x_variance
    columns = [*scores.T[:2], cal.training.reference, cal.training.rows + 1]
    labels = [f"Component {h + 1} ({share:.1%} of X)" for h, share in enumerate(shares[:2])]
    labels += [f"Reference {cal.target_name}", "Row"]
    points = ax.scatter(
        columns[0], columns[1], c=cal.training.reference, **_point_style(len(scores))
    )
    _colour_bar(ax, points, cal)
    _label(ax, "Scores" if len(shares) else "No scores: there is no model", *labels[:2])


def _outliers(ax: "Axes", cal: Calibration, test: Evaluation | None) -> None:
    series, limits = list(_series(cal, test)), cal.limits
    for label, _, diagnosis, colour, marker in series:
        label = f"{label.partition(',')[0]}, {diagnosis.outlier.sum()} flagged"
        _points(ax, diagnosis.t2, diagnosis.q, colour, marker, label)
    ax.axvline(limits.t2, color=GREY, linestyle="--", label="limits")
    ax.axhline(limits.q, color=GREY, linestyle="--")
    # One gross outlier would squeeze all the other points into a corner of linear axes.
    for name, set_scale in ("t2", ax.set_xscale), ("q", ax.set_yscale):
        values = np.concatenate([getattr(part.diagnosis, name) for part in series])
        if values.min() > 0 and values.max() > 20 * np.median(values):
            set_scale("log")
    _label(ax, "T² against Q", "Hotelling's T²", "Residual Q")


def _by_variable(ax: "Axes", cal: Calibration, _: object, *, vip: bool = False) -> None:
    x, order, x_label = _along_the_axis(cal, preprocessed=True)
    values = (cal.model.vip if vip else cal.model.coef)[order]
    names = cal.model.channels.names
    if cal.model.channels.axis is None and len(x) <= 30:
        ax.bar(x, values, color=BLUE)
        _count_along_x(ax)
        if names and len(names) == len(x):
            ax.set_xticks(x, [_plain(name) for name in names], rotation=45, ha="right")
    else:
        ax.plot(x, values, color=BLUE, linewidth=1.1)
    ax.axhline(float(vip), color=GREY, linestyle="--" if vip else "-", linewidth=0.8)
    title, unit = ("Variable importance", "VIP") if vip else ("Coefficients", "Coefficient")
    _label(ax, title, x_label, unit)


_CALIBRATION_PLOTS: dict[str, Callable[..., None]] = {
    "spectra": _spectra,
    "preprocessed": partial(_spectra, preprocessed=True),
    "rmsecv": _curve,
    "q2": partial(_curve, explained=True),
    "fit": _fit,
    "predicted": _predicted,
    "test": _test,
    "residuals": _residuals,
    "scores": _scores,
    "outliers": _outliers,
    "coefficients": _by_variable,
    "vip": partial(_by_variable, vip=True),
}


def _best_repeat(ax: "Axes", holdout: Holdout) -> None:
    best, rmsep = holdout.best, holdout.rmsep
    label = f"RMSEP {rmsep[best]:.4g} (mean of all: {rmsep.mean():.4g})"
    _points(ax, holdout.references[best], holdout.predictions[best], ORANGE, "^", label)
    name = (*holdout.models[best].target_names, "y")[0]
    _against_reference(ax, f"The best of {len(rmsep)} repeats", name)


def _every_repeat(ax: "Axes", holdout: Holdout) -> None:
    best, rmsep = holdout.best, holdout.rmsep
    _points(ax, np.arange(len(rmsep)), rmsep)
    ax.plot(best, rmsep[best], "o", ms=11, mfc="none", mec=ORANGE, mew=2, label="best")
    ax.axhline(rmsep.mean(), color=GREY, linestyle="--", label=f"mean {rmsep.mean():.4g}")
    ax.set_ylim(0, 1.1 * rmsep.max() or None)
    _count_along_x(ax)
    _label(ax, "RMSEP of each repeat", "Repeat", "RMSEP")


def _series(cal: Calibration, test: Evaluation | None) -> Iterator[_Series]:
    label = f"cross-validation, RMSECV {cal.metrics.rmsecv:.4g}"
    yield _Series(label, cal.training.reference, cal._held_out(), BLUE, "o")
    if test is not None:
        yield _Series(f"test, RMSEP {test.rmsep:.4g}", test.reference, test.diagnosis, ORANGE, "^")


def _along_the_axis(cal: Calibration, preprocessed: bool) -> tuple[Any, Any, str]:
    """The positions of the variables in rising order, that order, and what the positions are."""
    model = cal.model
    axis = model.channels.axis
    if preprocessed and model.preprocessing.steps:
        axis = model.preprocessing.axis
    if axis is None:
        positions = np.arange(len(model.coef) if preprocessed else model.channels.count)
        return positions, positions, "Variable"
    order = np.argsort(axis, kind="stable")
    return axis[order], order, "Wavelength or wavenumber"


def _pick(plots: Mapping[str, T], kind: str) -> T:
    if not isinstance(kind, str) or kind not in plots:
        raise ValueError(f"kind must be one of {', '.join(map(repr, plots))}, not {kind!r}")
    return plots[kind]


def _pyplot() -> Any:
    require_matplotlib()
    from matplotlib import pyplot

    return pyplot


def _axes(ax: "Axes | None") -> "Axes":
    return _pyplot().figure(layout="constrained").add_subplot() if ax is None else ax


def _point_style(n: int) -> dict[str, Any]:
    """Crowds get smaller points, and are drawn as one picture to keep a vector file small."""
    size = 24 if n <= 300 else 12 if n <= 3000 else 3
    return {"s": size, "alpha": 0.8, "linewidths": 0, "rasterized": n > 1500, "zorder": 3}


def _points(
    ax: "Axes", x: Any, y: Any, colour: str = BLUE, marker: str = "o", label: str | None = None
) -> None:
    ax.scatter(x, y, color=colour, marker=marker, label=label, **_point_style(len(x)))


def _against_reference(ax: "Axes", title: str, name: str) -> "Axes":
    ends = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(ends, ends, color=INK, linewidth=0.8)
    ax.set(xlim=ends, ylim=ends)
    return _label(ax, title, f"Reference {name}", f"Predicted {name}", "upper left")


def _colour_bar(ax: "Axes", colours: Any, cal: Calibration) -> None:
    bar = ax.figure.colorbar(colours, ax=ax, label=_plain(cal.target_name), aspect=30, pad=0.02)
    bar.ax.spines[:].set_visible(False)


def _count_along_x(ax: "Axes") -> None:
    ax.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])


def _label(ax: "Axes", title: str, x_label: str, y_label: str, legend: Any = "best") -> "Axes":
    ax.set_title(title, loc="left", fontweight="bold", fontsize="medium")
    ax.set(xlabel=_plain(x_label), ylabel=_plain(y_label), axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e6e9ed", linewidth=0.6)
    if ax.get_legend_handles_labels()[0]:
        crowded = any(points.get_rasterized() for points in ax.collections)
        legend = "upper left" if crowded else legend  # the search for the best place is slow
        ax.legend(loc=legend, fontsize="small", framealpha=0.85, edgecolor="none")
    return ax


def _plain(text: str) -> str:
    """Users' names are text: neither formulas, nor control characters that would break an SVG."""
    return "".join(c if c.isprintable() else " " for c in text).replace("$", r"\$")
