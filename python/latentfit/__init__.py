"""Fast, exact PLS calibration: from a table of spectra to a validated model."""
