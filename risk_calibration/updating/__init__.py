"""Update a score on a hospital's own outcomes, by any of the six methods of Siregar (2016).

    sample = read_sample("registry.csv", "euroscore-logistic", "died", year="year")
    update(sample, years=(2010, 2012)).save("euroscore.json")

`methods` holds the arithmetic, `refusals` says when not to trust it, and `fitting` joins the two. It imports no
other analysis.
"""

from risk_calibration.updating.bayes import Bayes, Posterior
from risk_calibration.updating.fitting import update
from risk_calibration.updating.result import Updated
from risk_scores.local import Method

__all__ = ["Bayes", "Method", "Posterior", "Updated", "update"]
