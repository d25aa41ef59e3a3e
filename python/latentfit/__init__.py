"""PLS regression, its cross-validation and gradient descent, from spectra to a calibration."""

from ._calibrate import calibrate
from ._calibration import Calibration
from ._cross_validation import CrossValidation, cross_validate
from ._dataset import Dataset
from ._descent import ConvergenceWarning, LinearModel, cost, gradient_descent
from ._diagnosis import Diagnosis, Limits
from ._holdout import Holdout, repeated_holdout
from ._metrics import Evaluation, Metrics
from ._native import __version__, build_info, get_include
from ._pls import PLSModel, fit_pls
from ._reader import read_csv
from ._scaler import Scaler
from ._split import train_test_split
from ._steps import MSC, SNV, Crop, Detrend, SavGol
from ._storage import load
from ._tecator import load_tecator

__all__ = [
    "MSC",
    "SNV",
    "Calibration",
    "ConvergenceWarning",
    "Crop",
    "CrossValidation",
    "Dataset",
    "Detrend",
    "Diagnosis",
    "Evaluation",
    "Holdout",
    "Limits",
    "LinearModel",
    "Metrics",
    "PLSModel",
    "SavGol",
    "Scaler",
    "__version__",
    "build_info",
    "calibrate",
    "cost",
    "cross_validate",
    "fit_pls",
    "get_include",
    "gradient_descent",
    "load",
    "load_tecator",
    "read_csv",
    "repeated_holdout",
    "train_test_split",
]
