"""The self-contained C header: the runtime's text, then the model's tables."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._model import ONLY_THE_MEAN
from .._native import get_include, kernels
from .._steps import Kind
from ._tables import HAS_DISTANCES, HAS_LIMITS, Constants, Tables

_LINE_LENGTH = 100

# The checksums make two different things under one name an error, where a plain include guard
# would quietly keep the first.
_FILE = """\
{summary}
{precision}
#if defined(LATENTFIT_RUNTIME_CHECKSUM) && LATENTFIT_RUNTIME_CHECKSUM != {runtime_checksum}
#error "these headers come from different releases of latentfit; export them again with one"
#endif
#define LATENTFIT_RUNTIME_CHECKSUM {runtime_checksum}

{runtime}
#ifdef {PREFIX}_CHECKSUM
#if {PREFIX}_CHECKSUM != {checksum}
#error "two different models are both named {prefix}; export one under another name"
#endif
#else
#define {PREFIX}_CHECKSUM {checksum}

{model}
#endif /* {PREFIX}_CHECKSUM */
"""

_MODEL = """\
#define {PREFIX}_CHANNELS {n_channels}
#define {PREFIX}_TARGETS {n_targets}
#define {PREFIX}_SCRATCH_LENGTH {scratch_length}

/* Each literal reads back as exactly the double that Python had. */
#define LATENTFIT_R(literal) ((latentfit_real)(literal))

{definitions}

/* `scratch` holds {PREFIX}_SCRATCH_LENGTH numbers, and `results` one for each target. */
static inline latentfit_status {prefix}_predict(
    const latentfit_real *spectrum, size_t length, latentfit_real *scratch,
    latentfit_result results[{PREFIX}_TARGETS]) {{
  return latentfit_predict_targets({models}, {PREFIX}_TARGETS, spectrum, length,
                                   scratch, {PREFIX}_SCRATCH_LENGTH, results);
}}

static inline latentfit_status {prefix}_self_test(latentfit_real *scratch) {{
  latentfit_status status = LATENTFIT_OK;
  for (size_t k = 0; k < {PREFIX}_TARGETS && status == LATENTFIT_OK; ++k) {{
    status = latentfit_self_test({models} + k, scratch, {PREFIX}_SCRATCH_LENGTH);
  }}
  return status;
}}
"""

_DOUBLE_ONLY = """
#ifndef LATENTFIT_DOUBLE
#error "this model was exported for double precision; define LATENTFIT_DOUBLE"
#endif
"""


def header_file(tables: Tables, stem: str) -> bytes:
    """The text is ASCII, whatever the names and the locale."""
    prefix = _prefix(stem)
    names = {"prefix": prefix, "PREFIX": prefix.upper()}
    model = _MODEL.format(
        n_channels=tables.model.channels.count,
        n_targets=len(tables.names),
        scratch_length=tables.scratch_length,
        definitions="\n\n".join(_definitions(tables, prefix)),
        models=f"&{prefix}_model" if len(tables.names) == 1 else f"{prefix}_models",
        **names,
    )
    runtime = _runtime()
    return _FILE.format(
        summary=_summary(tables, prefix),
        precision=_DOUBLE_ONLY if tables.real.itemsize == 8 else "",
        runtime=runtime,
        runtime_checksum=_checksum(runtime),
        model=model,
        checksum=_checksum(model),
        **names,
    ).encode("ascii")


def _prefix(stem: str) -> str:
    """The file's stem as a C identifier: "Fat content-2" gives Fat_content_2."""
    unaccented = "".join(
        c for c in unicodedata.normalize("NFKD", stem) if not unicodedata.combining(c)
    )
    prefix = "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))
    if not prefix or prefix.lower() in ("latentfit", "latentfit_runtime", "latentfit_steps"):
        cause = "is the runtime's own" if prefix else "has no ASCII letter or digit"
        raise ValueError(
            f"the header's name becomes the prefix of its C names, and {stem!r} {cause}; "
            "choose another, such as octane.h"
        )
    return f"model_{prefix}" if prefix[0].isdigit() else prefix


def _runtime() -> str:
    folder = Path(get_include())
    steps, runtime = (
        (folder / f"latentfit_{part}.h").read_text("ascii") for part in ("steps", "runtime")
    )
    return steps + "\n" + runtime.replace('#include "latentfit_steps.h"\n\n', "")


def _checksum(text: str) -> str:
    return f"0x{zlib.crc32(text.encode()):08x}"


def _summary(tables: Tables, prefix: str) -> str:
    model, channels = tables.model, tables.model.channels
    inputs = f"{channels.count}"
    if channels.axis is not None:
        inputs += f", from {channels.axis[0]:g} to {channels.axis[-1]:g}"
    elif channels.names:
        inputs += ", in this order: " + ", ".join(map(_string, channels.names))
    outputs = {
        0: "value",
        HAS_DISTANCES: "value, t2, q",
        HAS_DISTANCES | HAS_LIMITS: "value, lower, upper, t2, q, flags",
    }
    facts = {
        "Target": ", ".join(map(_string, tables.names)) if any(tables.names) else "unnamed",
        "Channels": inputs,
        "Steps": ", ".join(map(repr, model.preprocessing.steps)) or "none",
        "Fitted on": f"{model.n_samples} samples",
        "Results": outputs[tables.features],
    }
    if model._predicts_the_mean:
        facts = {"Warning": ONLY_THE_MEAN, **facts}
    lines = [
        f"/* {prefix}: a model exported by latentfit {kernels.describe()['version']}. Do not edit.",
        " *",
        *(
            _wrap(f"{key + ':':10} {text}".split(" "), " * ", " *" + 12 * " ")
            for key, text in facts.items()
        ),
        " *",
        f" *   latentfit_real scratch[{prefix.upper()}_SCRATCH_LENGTH];",
        f" *   latentfit_result results[{prefix.upper()}_TARGETS];",
        f" *   if ({prefix}_predict(spectrum, length, scratch, results) == LATENTFIT_OK) ...",
        " *",
        " * The runtime comes first, and the model is at the end.",
        " */",
    ]
    return "\n".join(lines)


def _definitions(tables: Tables, prefix: str) -> Iterator[str]:
    """The arrays, then the latentfit_model of each target. C has no empty arrays."""
    pointers = dict.fromkeys(["operations", *tables.arrays], "NULL")
    if len(tables.operations):
        pointers["operations"] = f"{prefix}_operations"
        rows = "".join(
            f"    {{LATENTFIT_OP_{Kind(kind).name}, {', '.join(map(str, fields))}}},\n"
            for kind, *fields in tables.operations.tolist()
        )
        yield f"static const latentfit_operation {prefix}_operations[] = {{\n{rows}}};"
    for name, values in tables.arrays.items():
        # An operation may point at the start of an empty table, which C allows of no null pointer.
        if values.size or (name == "step_tables" and len(tables.operations)):
            pointers[name] = f"{prefix}_{name}"
            literals = map(_literal, values.ravel().tolist() or [0.0])
            yield _array("latentfit_real", pointers[name], literals)
    yield _array("uint8_t", f"{prefix}_test_codes", map(str, tables.test_codes.tolist()))

    rows = ", ".join(_struct(_constant_fields(row)) for row in tables.constants)
    yield f"static const latentfit_constants {prefix}_constants[] = {{{rows}}};"
    models = [_struct(_model_fields(tables, prefix, pointers, k)) for k in range(len(tables.names))]
    if len(models) == 1:
        yield f"static const latentfit_model {prefix}_model = {models[0]};"
    else:
        yield f"static const latentfit_model {prefix}_models[] = {{{', '.join(models)}}};"


def _constant_fields(constants: Constants) -> dict[str, object]:
    return {name: _literal(value) for name, value in constants._asdict().items()}


def _model_fields(
    tables: Tables, prefix: str, pointers: dict[str, str], target: int
) -> dict[str, object]:
    n_variables = len(tables.arrays["center"])
    return {
        "slope": _literal(tables.constants[target].slope),
        "bias": _literal(tables.constants[target].bias),
        "name": _string(tables.names[target]),
        "n_channels": tables.model.channels.count,
        "scratch_length": tables.scratch_length,
        "n_targets": len(tables.names),
        "features": tables.features,
        "n_components": tables.n_components,
        "n_axis": len(tables.arrays["axis"]),
        "n_variables": n_variables,
        "n_operations": len(tables.operations),
        **pointers,
        "coef": f"{prefix}_coef + {target * n_variables}",
        "constants": f"{prefix}_constants + {target}",
        "test_codes": f"{prefix}_test_codes",
    }


def _struct(fields: dict[str, object]) -> str:
    """By position, since C++ had no designated initialisers before C++20."""
    return "{\n" + "".join(f"    {value}, /* {name} */\n" for name, value in fields.items()) + "}"


def _array(kind: str, name: str, literals: Iterable[str]) -> str:
    lines = _wrap((f"{literal}," for literal in literals), "    ", "    ")
    return f"static const {kind} {name}[] = {{\n{lines}\n}};"


def _wrap(words: Iterable[str], first_indent: str, indent: str) -> str:
    lines, line = [], first_indent[:-1]
    for word in words:
        if len(line) + 1 + len(word) > _LINE_LENGTH:
            lines.append(line)
            line = indent[:-1]
        line += " " + word
    return "\n".join([*lines, line])


def _literal(value: float) -> str:
    return f"LATENTFIT_R({value!r})"


def _string(text: str) -> str:
    """A C string that is also safe inside a comment: no quote, comment mark or trigraph."""
    safe = set(range(32, 127)) - set(b'"\\*?')
    return '"' + "".join(chr(b) if b in safe else f"\\{b:03o}" for b in text.encode()) + '"'
