"""Compare centres' mortality at equal risk, with a random intercept for each (Siregar 2016).

`fit_centres` works on arrays and needs NumPy alone. `compare` takes a sample of a table, and `plots` draws.
"""

from risk_calibration.centres.comparison import Centre, Comparison, Form, fit_centres

__all__ = ["Centre", "Comparison", "Form", "fit_centres"]
