"""The exported C header, through real compilers."""

import locale
import re

import numpy as np
import pytest
from device import EVERY_STEP, RUNTIME, STRICT, Device, exported, made_up, result_type
from numpy.testing import assert_allclose, assert_array_equal

import latentfit as lf
from tools import require_tool, run

DATA = made_up()
COMPILERS = [("gcc", "c99"), ("clang", "c99"), ("g++", "c++11"), ("clang++", "c++17")]
FUSSY = ["-Wconversion", "-Wshadow", "-Wdouble-promotion", "-Wcast-qual", "-Wundef", "-Wvla"]

# Writes the results of each spectrum on standard input, for the model in fat.h.
PREDICT = """
#include <stdio.h>
#include "fat.h"
int main(void) {
  static latentfit_real x[FAT_CHANNELS], scratch[FAT_SCRATCH_LENGTH];
  latentfit_result results[FAT_TARGETS];
  FILE *in = fopen("in", "rb"), *out = fopen("out", "wb");
  if (fat_self_test(scratch) != LATENTFIT_OK) return 1;
  while (fread(x, sizeof x, 1, in)) {
    if (fat_predict(x, FAT_CHANNELS, scratch, results) != LATENTFIT_OK) return 2;
    fwrite(results, sizeof results, 1, out);
  }
  return fclose(out);
}
"""


def build(folder, sources, *flags, compiler=COMPILERS[0]):
    name, standard = compiler
    for index, source in enumerate(sources):
        (folder / f"{index}.c").write_text(source)
    files = ["-x", standard.rstrip("0123456789"), *(f"{i}.c" for i in range(len(sources)))]
    options = [f"-std={standard}", "-O2", *STRICT, *flags]
    run(require_tool(name), *options, *files, "-o", "program", cwd=folder)
    return folder / "program"


def predict(folder, X, *flags, compiler=COMPILERS[0]):
    real = np.float64 if "-DLATENTFIT_DOUBLE" in flags else np.float32
    X.astype(real).tofile(folder / "in")
    run(build(folder, [PREDICT], *flags, compiler=compiler), cwd=folder)
    return np.fromfile(folder / "out", result_type(real))


@pytest.mark.parametrize("precision", ["float", "double"])
@pytest.mark.parametrize("compiler", COMPILERS, ids=" ".join)
def test_a_header_compiles_clean_and_equals_the_binary_model(tmp_path, compiler, precision):
    calibration = lf.calibrate(DATA, n_components=4, cv=3, scale=True, preprocess=EVERY_STEP)
    calibration.export(tmp_path / "fat.h", precision=precision)
    flags = [*FUSSY, "-ffp-contract=off", *["-DLATENTFIT_DOUBLE"] * (precision == "double")]
    results = predict(tmp_path, DATA.X, *flags, compiler=compiler)
    assert_array_equal(results, Device.running(calibration, precision).predict(DATA.X))


def test_several_targets_come_from_one_call(tmp_path):
    data = made_up(targets=3)
    model = lf.fit_pls(data, n_components=4, preprocess=[lf.SNV()])
    model.export(tmp_path / "fat.h")
    results = predict(tmp_path, data.X, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    assert_allclose(results["value"].reshape(-1, 3), model.predict(data), rtol=1e-5)


def test_literals_are_exact_even_for_very_small_coefficients(tmp_path):
    model = lf.fit_pls(1e9 * DATA.X, 1e-9 * DATA.y, n_components=3)
    model.export(tmp_path / "fat.h")
    table = re.search(r"fat_coef\[\] = {(.*?)}", (tmp_path / "fat.h").read_text(), re.S)[1]
    assert_array_equal(np.array(re.findall(r"\((.*?)\)", table), float), model.coef)
    expected = model.predict(1e9 * DATA.X)
    assert_allclose(predict(tmp_path, 1e9 * DATA.X)["value"], expected, rtol=1e-5)
    in_double = predict(tmp_path, 1e9 * DATA.X, "-DLATENTFIT_DOUBLE")
    assert_allclose(in_double["value"], expected, rtol=1e-13)


def test_a_decimal_comma_locale_changes_nothing(tmp_path, monkeypatch):
    calibration = lf.calibrate(DATA, preprocess=[lf.Crop(1000.5, 1070.5)])
    expected = exported(calibration, "fat.h")
    run(require_tool("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "de_DE")
    try:
        assert locale.str(0.5) == "0,5"
        assert exported(calibration, "fat.h") == expected
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)


@pytest.mark.parametrize("name", ["*/ x /*", '"; \\', "a\n#error??/", "{prefix} 5% µg/蛋白1"])
def test_names_stay_text(tmp_path, name):
    data = lf.Dataset(DATA.X[:, :2], DATA.y, feature_names=[name, "b"], target_names=[name])
    model = lf.fit_pls(data, n_components=1)
    model.export(tmp_path / "fat.h")
    source = '#include <stdio.h>\n#include "fat.h"\nint main(void) { puts(fat_model.name); }\n'
    assert run(build(tmp_path, [source]), encoding="utf-8") == name + "\n"
    assert Device.running(model).name == name


@pytest.mark.parametrize("compiler", COMPILERS, ids=" ".join)
def test_several_exports_share_a_program(tmp_path, compiler):
    models = {
        "octane": lf.calibrate(DATA, preprocess=[lf.SNV()]),
        "pls": lf.fit_pls(made_up(targets=2), n_components=2),
        "line": lf.gradient_descent([1, 2, 4], [3, 5, 9]),
    }
    for name, model in models.items():
        model.export(tmp_path / f"{name}.h")
    headers = [*models, "octane", "latentfit_runtime"]
    includes = "".join(f'#include "{name}.h"\n' for name in headers)
    tests = "static latentfit_real s[99]; return " + " || ".join(
        f"{n}_self_test(s)" for n in models
    )
    sources = [
        f"{includes}int other(void);\nint main(void) {{ {tests} || other(); }}\n",
        f"#define LATENTFIT_DOUBLE\n{includes}int other(void) {{ {tests}; }}\n",
    ]
    run(build(tmp_path, sources, f"-I{RUNTIME}", compiler=compiler))


def test_two_models_of_one_name_do_not_compile(tmp_path):
    for count in (1, 2):
        (tmp_path / str(count)).mkdir()
        lf.fit_pls(DATA, n_components=count).export(tmp_path / str(count) / "fat.h")
    with pytest.raises(AssertionError, match="two different models are both named fat"):
        build(tmp_path, ['#include "1/fat.h"\n#include "2/fat.h"\n'], "-c")


def test_a_header_for_double_does_not_compile_for_float(tmp_path):
    lf.fit_pls(DATA, n_components=1).export(tmp_path / "fat.h", precision="double")
    with pytest.raises(AssertionError, match="define LATENTFIT_DOUBLE"):
        build(tmp_path, [PREDICT])


def test_the_runtime_needs_only_the_memory_functions_and_no_writable_data(tmp_path):
    lf.calibrate(DATA, cv=3, preprocess=EVERY_STEP).export(tmp_path / "fat.h")
    flags = ["-c", "-fkeep-inline-functions", "-fno-pie", "-fno-stack-protector"]
    unit = build(tmp_path, ['#include "fat.h"\n'], *flags, "-U_FORTIFY_SOURCE")
    symbols = [line.split()[-2:] for line in run(require_tool("nm"), unit).splitlines()]
    assert {name for kind, name in symbols if kind == "U"} <= {"memcpy", "memmove", "memset"}
    assert {kind for kind, _ in symbols} == {"U", "t", "r"}  # local code, local read-only data


@pytest.mark.parametrize(
    ("name", "prefix"),
    [("Fat content-2.h", "Fat_content_2"), ("2é.H", "model_2e"), ("int.h", "int")],
)
def test_the_stem_becomes_the_prefix(name, prefix):
    assert f" {prefix}_predict(".encode() in exported(lf.fit_pls(DATA, n_components=1), name)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("fat.c", {}, "must end in .h or .lfm"),
        ("蛋白.h", {}, "no ASCII letter"),
        ("latentfit.h", {}, "the runtime's own"),
        ("fat.h", {"precision": "half"}, "precision must be"),
        ("fat.h", {"diagnostics": "no"}, "diagnostics must be"),
    ],
)
def test_a_refused_export_leaves_the_old_file(tmp_path, name, options, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=message):
        lf.fit_pls(DATA, n_components=1).export(tmp_path / name, **options)
    assert (tmp_path / name).read_text() == "old"


def test_the_c_in_the_manual_works(tmp_path):
    page = (RUNTIME.parents[1] / "docs" / "firmware.md").read_text("utf-8")
    calibration = lf.calibrate(DATA, preprocess=[lf.SNV()])
    calibration.export(tmp_path / "fat.h")
    words = np.frombuffer(exported(calibration), "<u4")
    main = f"""
    static const uint32_t slot[] = {{{", ".join(map(hex, words))}}};
    static const float x[] = {{{", ".join(map(str, DATA.X[0]))}}};
    int main(void) {{
      float fat;
      latentfit_result r;
      if (!ready() || update(slot, sizeof slot) || !measure_adjusted(x, 40, &r)) return 1;
      return !measure(x, 40, &fat) || latentfit_abs(1.02f * fat - 0.3f - r.value) > 1e-4f;
    }}
    """
    run(build(tmp_path, ["".join(re.findall(r"```c\n(.*?)```", page, re.S)) + main]))


@pytest.mark.parametrize("diagnostics", [True, False])
def test_exporting_no_model_warns(diagnostics):
    with pytest.warns(UserWarning, match="No model"):
        empty = lf.calibrate(DATA.X, np.ones(len(DATA)))
    with pytest.warns(UserWarning, match="No model"):
        header = exported(empty, "fat.h", diagnostics=diagnostics)
    assert b"No model was found" in header.partition(b"*/")[0]
    assert b"No model" not in exported(lf.calibrate(DATA), "fat.h", diagnostics=diagnostics)
