"""How well scores fit a table's outcomes: overall, by group and side by side.

`results` and `pairs` measure, `wording` and `tables` put that in words, and `report` and `plots` draw it. Only those
last two load matplotlib.
"""

from risk_calibration.validation.running import Validation, validate, validate_predictions

__all__ = ["Validation", "validate", "validate_predictions"]
