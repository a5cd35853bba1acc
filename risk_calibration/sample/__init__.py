"""Scored rows with their outcomes: what validating, updating and comparing work on."""

from risk_calibration.sample.reading import NO_LABEL, read_sample, sample_from_design
from risk_calibration.sample.rows import MOST_EMPTY_OUTCOMES, Counts, End, Incomplete, Sample
from risk_calibration.tables import Layout

__all__ = [
    "MOST_EMPTY_OUTCOMES",
    "NO_LABEL",
    "Counts",
    "End",
    "Incomplete",
    "Layout",
    "Sample",
    "read_sample",
    "sample_from_design",
]
