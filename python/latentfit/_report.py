"""The calibration report: one HTML page that needs no script, font or other file."""

import io
import math
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ._calibration import Calibration, row_names
from ._diagnosis import Diagnosis
from ._files import check_suffix, write_atomically
from ._holdout import Holdout
from ._metrics import Evaluation
from ._native import __version__
from ._plots import INK, require_matplotlib
from ._result import Floats
from ._storage import checksum_of
from ._summary import CURVE_HEADER, curve_rows, facts

MOST_ROWS_LISTED = 2000
MOST_ROWS_TO_REVIEW = 20

_PLOT_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "svg.hashsalt": "latentfit",
    "axes.edgecolor": "#8a949e",
    "axes.formatter.limits": (-3, 6),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
}

_DEFINITIONS = {
    "Residual": "Predicted minus reference.",
    "RMSEC, RMSECV, RMSEP": "The root mean square residual of the fit, of the cross-validation "
    "and of the test set.",
    "SEC": "√(Σ residual² / (n − A − 1)) for the fit, with n rows and A components.",
    "Bias; SECV, SEP": "The mean of the residuals; their standard deviation.",
    "Slope": "Of the reference values on the predictions, by least squares.",
    "R², Q²": "1 − Σ residual² / Σ (reference − mean)²; Q² uses the held-out residuals.",
    "RPD": "The standard deviation of the reference values, divided by SECV or SEP.",
    "T², Q": "A spectrum's squared distance from the centre along the components, each in units of "
    "its spread; the sum of squares that the components leave. Above either limit, the prediction "
    "and its interval are not to be trusted.",
    "95% interval": "± interval · √(1 + 1/n + T² / (n − 1)), set from the held-out residuals.",
}


def write_report(
    cal: Calibration,
    path: str | PathLike[str],
    test: Evaluation | None,
    holdout: Holdout | None,
    title: str | None,
    notes: Sequence[str],
) -> None:
    check_suffix(path, ".html", ".htm", optional=True)
    require_matplotlib()
    heading = escape(title or f"Calibration of {cal.target_name}")
    style = (Path(__file__).parent / "data" / "report.css").read_text(encoding="utf-8")

    def plots(*kinds: str) -> str:
        return _plots({kind: partial(cal.plot, kind, test=test) for kind in kinds})

    has_steps = bool(cal.model.preprocessing.steps)
    sections = {
        "What was done": _definitions(facts(cal)) + _paragraphs(notes),
        "Figures of merit": _figures_of_merit(cal, test) + plots("fit", "residuals"),
        "Repeated hold-out": "" if holdout is None else _holdout(holdout),
        "Number of components": plots("q2", "scores")
        + _table(CURVE_HEADER, curve_rows(cal), marked=cal.n_components),
        "Spectra and model": plots("spectra", *["preprocessed"] * has_steps, "coefficients", "vip"),
        "Rows to review": plots("outliers", *["test"] * (test is not None)) + _review(cal, test),
        "Definitions": _definitions(_DEFINITIONS),
    }
    body = "\n".join(
        f"<section><h2>{h}</h2>\n{html}</section>" for h, html in sections.items() if html
    )
    page = f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{heading}</title>
<style>
{style}</style>
</head>
<body>
<header>
<p class="kicker"><span>PLS calibration report</span><span>{date.today().isoformat()}</span></p>
<h1>{heading}</h1>
</header>
{_headline(cal, test, holdout)}
{_paragraphs(cal.notes, "notice")}
{plots("predicted", "rmsecv")}
{body}
{_every_row(cal, test)}
<footer>
<div class="signatures"><p>Prepared by, date</p><p>Reviewed by, date</p></div>
<p>Written by latentfit {__version__}. The figures claim compliance with no standard.</p>
<p>The saved model carries this checksum: <code>{checksum_of(cal)}</code></p>
</footer>
</body>
</html>
"""
    write_atomically(path, page.encode("utf-8", "replace"))


def _headline(cal: Calibration, test: Evaluation | None, holdout: Holdout | None) -> str:
    metrics = cal.metrics
    tiles: dict[str, object] = {
        "Calibration rows": metrics.n,
        "Components": cal.n_components,
        "RMSECV": metrics.rmsecv,
        "Q²": metrics.q2,
        "RPD": metrics.rpd,
    }
    if test is not None:
        tiles["RMSEP, test set"] = test.rmsep
    if holdout is not None:
        tiles["RMSEP, hold-out mean"] = holdout.rmsep.mean()
    cells = (f"<div><b>{_cell(value, 3)}</b>{name}</div>" for name, value in tiles.items())
    return f'<div class="tiles">{"".join(cells)}</div>'


def _figures_of_merit(cal: Calibration, test: Evaluation | None) -> str:
    m = cal.metrics
    header = ["", "rows", "RMSE", "standard error", "bias", "slope", "R² or Q²", "RPD"]
    rows: list[Sequence[object]] = [
        ("Fit (RMSEC, SEC)", m.n, m.rmsec, m.sec, math.nan, math.nan, m.r2, math.nan),
        ("Cross-validation (RMSECV, SECV)", m.n, m.rmsecv, m.secv, m.bias, m.slope, m.q2, m.rpd),
    ]
    if test is None:
        return _table(header, rows)
    figures = test.rmsep, test.sep, test.bias, test.slope, test.r2, test.rpd
    rows.append(("Test set (RMSEP, SEP)", test.n, *figures))
    return _table(header, rows) + _paragraphs(["Test set. " + " ".join(test._remarks())])


def _holdout(holdout: Holdout) -> str:
    method = (
        "Each repeat splits the samples at random, calibrates on one side alone and predicts the "
        "other. Its standard error is √(SSE / (test rows − 1))."
    )
    return (
        _paragraphs([" ".join([method, *holdout._remarks()])])
        + _plots({kind: partial(holdout.plot, kind) for kind in ("rmsep", "best")})
        + _table(*holdout._table(), marked=len(holdout.models))
    )


_ROW_HEADER = ["sample", "set", "reference", "predicted", "residual", "T²", "Q", "beyond"]


def _row_sets(
    cal: Calibration, test: Evaluation | None
) -> list[tuple[str, tuple[str, ...], Floats, Diagnosis]]:
    record = cal.training
    held_out = "calibration", row_names(record.ids, record.rows), record.reference, cal._held_out()
    return [held_out] + (
        [] if test is None else [("test", test.ids, test.reference, test.diagnosis)]
    )


def _sample_rows(cal: Calibration, test: Evaluation | None) -> list[tuple[float, Sequence[object]]]:
    """Each row under `_ROW_HEADER`, with how many times its worst measure is the limit."""
    rows: list[tuple[float, Sequence[object]]] = []
    for set_name, names, reference, found in _row_sets(cal, test):
        residuals = found.value - reference
        # One row in twenty leaves its interval by design, so only twice as far is worth a look.
        measures = np.array([found.t2, found.q, abs(residuals)])
        limits = np.broadcast_arrays(cal.limits.t2, cal.limits.q, found.upper - found.lower)
        excess = measures / np.maximum(limits, 1e-100 * measures.max() or 1)
        columns = names, reference, found.value, residuals, found.t2, found.q
        for name, *figures, ratios in zip(*columns, excess.T.tolist(), strict=True):
            beyond = [w for w, r in zip(("T²", "Q", "residual"), ratios, strict=True) if r > 1]
            rows.append((max(ratios), (name, set_name, *figures, ", ".join(beyond))))
    return rows


def _review(cal: Calibration, test: Evaluation | None) -> str:
    flagged = sorted((row for row in _sample_rows(cal, test) if row[0] > 1), key=lambda r: -r[0])
    text = (
        f"Rows with T² or Q above its limit, or a residual of over twice the 95% interval: "
        f"{len(flagged)}. Calibration rows are shown as the cross-validation saw them. No row was "
        "removed."
    )
    if len(flagged) > MOST_ROWS_TO_REVIEW:
        text += f" The {MOST_ROWS_TO_REVIEW} farthest are listed."
    listed = [row for _, row in flagged[:MOST_ROWS_TO_REVIEW]]
    return _paragraphs([text]) + (_table(_ROW_HEADER, listed) if listed else "")


def _every_row(cal: Calibration, test: Evaluation | None) -> str:
    n = len(cal.training.rows) + (0 if test is None else test.n)
    if n > MOST_ROWS_LISTED:
        return ""
    table = _table(_ROW_HEADER, [row for _, row in _sample_rows(cal, test)])
    return f"<details><summary>All {n} rows</summary>\n{table}</details>"


def _plots(drawings: Mapping[str, Callable[..., Any]]) -> str:
    """Each plot as an image of its own, so that their SVG names cannot clash."""
    from matplotlib import style
    from matplotlib.figure import Figure

    images = []
    with style.context(["default", _PLOT_STYLE]), warnings.catch_warnings():
        for draw in drawings.values():
            figure = Figure(figsize=(4.9, 3.3), layout="constrained")
            ax = draw(ax=figure.add_subplot())
            # Matplotlib's font lacks many scripts. Where a name needs one, the browser sets it.
            names = [ax.get_xlabel(), *(a.get_ylabel() for a in figure.axes)]
            names += [label.get_text() for label in ax.get_xticklabels()]
            is_foreign = any(c >= "\u0530" and c != "−" for name in names for c in name)
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            svg = io.BytesIO()
            with style.context({"svg.fonttype": "none" if is_foreign else "path"}):
                figure.savefig(svg, format="svg", dpi=200, metadata=_NO_METADATA)
            source = "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()
            images.append(f'<img alt="{escape(ax.get_title("left"))}" src="{source}">')
    return '<div class="plots">\n' + "\n".join(images) + "\n</div>\n"


_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def _table(header: Sequence[str], rows: Sequence[Sequence[object]], marked: int = -1) -> str:
    """Columns of text are set left and numbers right. The row `marked` stands out."""
    sides = [' class="text"' if isinstance(value, str) else "" for value in rows[0]]

    def cells(tag: str, row: Sequence[object]) -> str:
        return "".join(f"<{tag}{s}>{_cell(v)}</{tag}>" for s, v in zip(sides, row, strict=True))

    lines = [
        ('<tr class="marked">' if i == marked else "<tr>") + cells("td", row) + "</tr>"
        for i, row in enumerate(rows)
    ]
    head = f"<thead><tr>{cells('th', header)}</tr></thead>"
    return "\n".join(
        ['<div class="table"><table>', head, "<tbody>", *lines, "</tbody></table></div>\n"]
    )


def _cell(value: object, digits: int = 4) -> str:
    if not isinstance(value, float):
        return escape(str(value))
    if math.isnan(value):
        return "–"
    is_whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return (f"{value:.0f}" if is_whole else f"{value:#.{digits}g}").replace("-", "−")


def _definitions(entries: Mapping[str, str]) -> str:
    items = (f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in entries.items())
    return "<dl>\n" + "\n".join(items) + "\n</dl>\n"


def _paragraphs(lines: Iterable[str], kind: str = "remark") -> str:
    return "".join(f'<p class="{kind}">{escape(line)}</p>\n' for line in lines)
