// latentfit: PLS regression, its cross-validation and gradient descent, on Eigen.
#pragma once

#include "cross_validation.hpp"
#include "gradient_descent.hpp"
#include "pls.hpp"
#include "prediction.hpp"
#include "selection.hpp"
#include "statistics.hpp"
