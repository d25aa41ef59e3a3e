"""Models as JSON files. docs/model-format.md describes the format.

The stored fields are listed here, and not taken from the classes, so that a change to a class
cannot change the format by accident: a file once written must open in every later version.
"""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._calibration import Calibration, TrainingRecord
from ._channels import Channels
from ._cross_validation import CrossValidation, check_rule
from ._descent import LinearModel
from ._diagnosis import Limits
from ._files import check_suffix, write_atomically
from ._model import Model
from ._pls import PLSModel
from ._steps import Preprocessing

VERSION = 1
MOST_BYTES = 2**30

Json: TypeAlias = dict[str, Any]

# Each array's dimensions: c raw channels, p variables after the steps, m targets, A components,
# n calibration rows, k kept spectra, H numbers of components tried (from 0), s steps of descent.
_MODEL = {"coef": "mp", "x_mean": "p", "y_offset": "m"}
_LINEAR = {**_MODEL, "cost_history": "s"}
_PLS = {
    **_MODEL,
    "x_scale": "p",
    "y_scale": "m",
    "weights": "Ap",
    "loadings": "Ap",
    "rotations": "Ap",
    "y_loadings": "Am",
    "score_variance": "A",
    "explained_x_variance": "A",
    "explained_y_variance": "A",
}
_CV = {"predictions": "Hn", "press": "H", "bias": "H", "rss": "H", "folds": "n"}
_TRAINING = {
    "rows": "n",
    "reference": "n",
    "fitted": "n",
    "scores": "nA",
    "t2": "n",
    "q": "n",
    "spectra": "kc",
    "spectra_reference": "k",
}
_WHOLE_NUMBERS = {"folds", "rows"}
_LIMITS = ("t2", "q", "interval")


def save(obj: object, path: str | PathLike[str]) -> None:
    """Write a Calibration, PLSModel or LinearModel."""
    check_suffix(path, ".json", optional=True)
    entries = _canonical(_document(obj))
    entries["checksum"] = f'"{_checksum(entries)}"'
    order = "format", "version", "kind", "checksum", "content"
    lines = (f' "{key}": {entries[key]}' for key in order)
    data = ("{\n" + ",\n".join(lines) + "\n}\n").encode("ascii")
    if len(data) > MOST_BYTES:
        raise ValueError(
            f"the file would take {len(data):,} bytes, above the limit of {MOST_BYTES:,}; "
            "of a calibration, save its .model alone"
        )
    write_atomically(path, data)


def load(path: str | PathLike[str]) -> Any:
    """Read the `Calibration`, `PLSModel` or `LinearModel` that its `save` wrote.

    Its predictions equal the original's to the last bit. Nothing in the file is executed. A file
    that is damaged, edited or from a newer latentfit raises a ValueError.
    """
    document = _read_document(Path(path))
    try:
        if document.pop("checksum") != _checksum(_canonical(document)):
            raise ValueError("its checksum does not match what it holds")
        return _READERS[document["kind"]](document["content"])
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{path} is damaged or was edited: {cause}; restore it from a copy"
        ) from None


def checksum_of(obj: object) -> str:
    """The checksum that `save` would write."""
    return _checksum(_canonical(_document(obj)))


def _read_document(path: Path) -> Json:
    import json

    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is no latentfit model: those have at most {MOST_BYTES:,} bytes")
    data = path.read_bytes()
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        if b'"latentfit"' in data[:100]:
            raise ValueError(
                f"{path} is damaged or cut off ({error}); restore it from a copy"
            ) from None
        document = None
    if not isinstance(document, dict) or document.get("format") != "latentfit":
        raise ValueError(f"{path} is no latentfit model; pass the JSON file that was saved")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"{path} is damaged: its version is {version!r}; restore it from a copy")
    if version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this latentfit reads up to {VERSION}; "
            "install a newer latentfit"
        )
    return document


def _canonical(document: Json) -> dict[str, str]:
    """Each entry as JSON. Python writes the shortest digits that read back as the same float."""
    import json

    encoder = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)
    try:
        return {key: encoder.encode(value) for key, value in document.items()}
    except ValueError:
        raise ValueError("the model holds a number that is not finite") from None


def _checksum(entries: Mapping[str, str]) -> str:
    """Of the content and not the layout, so that other line ends or indentation do no harm."""
    from hashlib import sha256

    text = "{" + ",".join(f'"{key}":{entries[key]}' for key in sorted(entries)) + "}"
    return "sha256:" + sha256(text.encode()).hexdigest()


def _document(obj: object) -> Json:
    if isinstance(obj, Calibration):
        kind, content = "calibration", _write_calibration(obj)
    elif isinstance(obj, PLSModel):
        kind, content = "pls", _write_model(obj, _PLS)
    elif isinstance(obj, LinearModel):
        kind, content = "linear", _write_model(obj, _LINEAR)
        content["converged"], content["fit_intercept"] = bool(obj.converged), obj.fit_intercept
        content["learning_rate"] = float(obj.learning_rate)
    else:
        raise ValueError(f"a {type(obj).__name__} cannot be saved; pass a calibration or a model")
    return {"format": "latentfit", "version": VERSION, "kind": kind, "content": content}


def _write_model(model: Model, shapes: Mapping[str, str]) -> Json:
    """Matrices are transposed, to give a row for each component or target."""
    sizes = {"m": len(model.y_offset), "p": len(model.x_mean)}
    content = {}
    for name, dimensions in shapes.items():
        shape = [sizes.get(letter, -1) for letter in dimensions]
        content[name] = getattr(model, name).T.reshape(shape).tolist()
    axis, names = model.channels.axis, model.channels.names
    return content | {
        "n_samples": model.n_samples,
        "n_channels": model.channels.count,
        "axis": None if axis is None else axis.tolist(),
        "channel_names": names,
        "target_names": model.target_names,
        "y_is_1d": model.coef.ndim == 1,
        "preprocessing": model.preprocessing.to_json(),
    }


def _write_calibration(cal: Calibration) -> Json:
    record = {name: getattr(cal.training, name).tolist() for name in _TRAINING}
    return {
        "model": _write_model(cal.model, _PLS),
        "limits": {name: float(getattr(cal.limits, name)) for name in _LIMITS},
        "slope": float(cal.slope),
        "bias": float(cal.bias),
        "rule": cal.rule,
        "scale": cal.scale,
        "validation": cal.validation,
        "notes": cal.notes,
        "cv": {name: getattr(cal.cv, name).tolist() for name in _CV},
        "training": {"ids": cal.training.ids, **record},
    }


def _read_model(content: Json, shapes: Mapping[str, str], **sizes: int) -> Json:
    """The fields that every model has, and the arrays in `shapes`."""
    c, m = _typed(content, "n_channels", int), len(content["y_offset"])
    preprocessing = Preprocessing.from_json(content["preprocessing"])
    if preprocessing.steps and preprocessing.n_channels != c:
        raise ValueError("the steps take another number of channels than the model")
    p = preprocessing.n_variables if preprocessing.steps else c
    arrays = _arrays(content, shapes, {"m": m, "p": p, **sizes})
    if min(m, p, _typed(content, "n_samples", int), sizes.get("s", 1)) < 1:
        raise ValueError("the model is empty")
    fields: Json = {name: values.T for name, values in arrays.items()}
    if _typed(content, "y_is_1d", bool):
        for name in fields.keys() & {"coef", "y_loadings"}:
            fields[name] = fields[name].squeeze(axis=1 if name == "coef" else 0)
    axis = None if content["axis"] is None else _arrays(content, {"axis": "c"}, {"c": c})["axis"]
    return fields | {
        "channels": Channels(c, axis, _texts(content, "channel_names", c)),
        "preprocessing": preprocessing,
        "target_names": _texts(content, "target_names", 0, m) or (),
        "n_samples": content["n_samples"],
    }


def _read_pls(content: Json) -> PLSModel:
    return PLSModel(**_read_model(content, _PLS, A=len(content["score_variance"])))


def _read_linear(content: Json) -> LinearModel:
    return LinearModel(
        converged=_typed(content, "converged", bool),
        learning_rate=_typed(content, "learning_rate", float),
        fit_intercept=_typed(content, "fit_intercept", bool),
        **_read_model(content, _LINEAR, s=len(content["cost_history"])),
    )


def _read_calibration(content: Json) -> Calibration:
    model, cv, record = _read_pls(content["model"]), content["cv"], content["training"]
    sizes = {"n": model.n_samples, "A": model.n_components, "c": model.channels.count}
    sizes |= {"H": len(cv["press"]), "k": len(record["spectra"])}
    if model.coef.ndim != 1 or sizes["H"] <= sizes["A"] or sizes["n"] < 2:
        raise ValueError("the model does not belong to the cross-validation")
    if content["rule"] is not None:
        check_rule(content["rule"])
    return Calibration(
        model=model,
        cv=CrossValidation(**_arrays(cv, _CV, sizes)),
        rule=content["rule"],
        limits=Limits(*(_typed(content["limits"], name, float) for name in _LIMITS)),
        training=TrainingRecord(
            ids=_texts(record, "ids", sizes["n"]), **_arrays(record, _TRAINING, sizes)
        ),
        scale=_typed(content, "scale", bool),
        validation=_typed(content, "validation", str),
        notes=_texts(content, "notes") or (),
        slope=_typed(content, "slope", float),
        bias=_typed(content, "bias", float),
    )


_READERS = {"calibration": _read_calibration, "pls": _read_pls, "linear": _read_linear}


def _arrays(
    content: Json, shapes: Mapping[str, str], sizes: Mapping[str, int]
) -> dict[str, NDArray[Any]]:
    arrays = {}
    for name, dimensions in shapes.items():
        shape = tuple(sizes[letter] for letter in dimensions)
        values = np.array(content[name], np.intp if name in _WHOLE_NUMBERS else np.float64)
        # A matrix without rows is written as [], which hides its width.
        if values.shape != (shape if shape[0] else (0,)) or not np.isfinite(values).all():
            raise ValueError(f"{name!r} must hold {' × '.join(map(str, shape))} numbers")
        arrays[name] = values.reshape(shape)
    return arrays


def _typed(content: Json, name: str, kind: type) -> Any:
    if type(content[name]) is not kind:
        raise ValueError(f"{name!r} must be of type {kind.__name__}")
    return content[name]


def _texts(content: Json, name: str, *lengths: int) -> tuple[str, ...] | None:
    if content[name] is None:
        return None
    texts = tuple(_typed(content, name, list))
    if not all(type(text) is str for text in texts) or (lengths and len(texts) not in lengths):
        raise ValueError(f"{name!r} has the wrong length, or holds more than text")
    return texts
