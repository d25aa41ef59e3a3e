// The options that a PLS fit and its cross-validation share.
#pragma once

#include "team.hpp"

namespace latentfit {

// How the product with X'X is taken. Every form gives the same answer, and a cost model picks the
// fastest; naming one is for tests and benchmarks.
enum class Form {
  automatic,
  rows,
  gram,
  factor,
  samples,     // cross-validation without distances
  fold_grams,  // cross-validation that holds out every row
  rotated,     // cross-validation without scaling, as are those below
  compressed_rows,
  compressed_gram,
  compressed_rotated,
};

struct PlsSettings {
  bool scale = false;    // divide each column of X by its standard deviation
  bool scale_y = false;  // likewise for Y
  Form form = Form::automatic;
  Execution execution;
};

}  // namespace latentfit
