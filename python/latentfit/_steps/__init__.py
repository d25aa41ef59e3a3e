"""Preprocessing: the steps that users name, and their fitted form that travels with a model."""

from ._catalog import MSC, SNV, Crop, Detrend, SavGol, Step
from ._preprocessing import NO_PREPROCESSING, Preprocessing, check_steps
from ._program import Kind, Operations

__all__ = [
    "MSC",
    "NO_PREPROCESSING",
    "SNV",
    "Crop",
    "Detrend",
    "Kind",
    "Operations",
    "Preprocessing",
    "SavGol",
    "Step",
    "check_steps",
]
