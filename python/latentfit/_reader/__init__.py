"""Reading tables of spectra: file → lines → table → one sample to a row → `Dataset`."""

from ._read_csv import read_csv

__all__ = ["read_csv"]
