// Recalibrating on the instrument: cross-validate, choose the number of components, fit, predict.
//
// Standard input holds the numbers of reference samples, of new samples and of channels; then each
// reference sample as its value and its spectrum; then each new spectrum.

#include <cstdio>
#include <latentfit/latentfit.hpp>

namespace lf = latentfit;

static bool read_rows(lf::RowMajorMatrix& table) {
  for (lf::Index i = 0; i < table.size(); ++i) {
    if (std::scanf("%lf", table.data() + i) != 1) return false;
  }
  return true;
}

static int fail(const char* cause) {
  std::fprintf(stderr, "recalibrate: %s\n", cause);
  return 1;
}

int main() {
  long n, n_new, p;
  if (std::scanf("%ld %ld %ld", &n, &n_new, &p) != 3 || n < 3 || n_new < 0 || p < 1) {
    return fail("expected the numbers of reference samples, new samples and channels");
  }
  lf::RowMajorMatrix references(n, 1 + p), unknowns(n_new, p);
  if (!read_rows(references) || !read_rows(unknowns)) return fail("the input ends too soon");
  const auto y = references.col(0);
  const auto x = references.rightCols(p);

  lf::CrossValidationOptions validation;  // leave-one-out, unless `folds` is set
  validation.max_components = std::min({10L, n - 2, p});
  validation.execution.n_threads = 2;
  const lf::CrossValidation cv = lf::cross_validate(x, y, validation);
  if (!cv.ok()) return fail(lf::describe(cv.status));

  lf::PlsOptions fit;
  fit.n_components = lf::select_components(cv, lf::Rule::f_test);
  const lf::PlsModel model = lf::fit_pls(x, y, fit);
  if (!model.ok()) return fail(lf::describe(model.status));

  const lf::Prediction prediction = lf::predict(model, unknowns);
  if (!prediction.ok()) return fail(lf::describe(prediction.status));

  std::printf("components %ld\n", static_cast<long>(model.n_components()));
  std::printf("rmsecv %.12g\n", std::sqrt(cv.press(0, fit.n_components) / static_cast<double>(n)));
  for (lf::Index i = 0; i < n_new; ++i) std::printf("value %.12g\n", prediction.values(i, 0));
}
