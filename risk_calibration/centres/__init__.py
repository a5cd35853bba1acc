"""Compare centres' mortality at equal risk, with a random intercept for each (Siregar 2016).

`compare` takes a table, and `fit_centres` plain arrays. Only `plots` loads matplotlib.
"""

from risk_calibration.centres.comparison import Centre, Comparison, Form, Unfollowed, fit_centres
from risk_calibration.centres.running import Compared, compare, compare_predictions

__all__ = ["Centre", "Compared", "Comparison", "Form", "Unfollowed", "compare", "compare_predictions", "fit_centres"]
