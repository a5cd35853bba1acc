"""From a score's total to a probability."""

import math
from typing import NamedTuple


def _expit(logit: float) -> float:
    # Far below any logit that matters, `exp` would overflow.
    return 1 / (1 + math.exp(-max(logit, -700)))


class Logistic(NamedTuple):
    intercept: float
    slope: float = 1

    @property
    def formula(self) -> str:
        return f"risk = expit({self.intercept} + {'' if self.slope == 1 else f'{self.slope} * '}total)"

    def probability(self, total: float) -> float:
        return _expit(self.intercept + self.slope * total)


class LogScore(NamedTuple):
    """Logistic in the logarithm of the total, as in SAPS 3."""

    name: str
    intercept: float
    shift: float
    slope: float

    @property
    def formula(self) -> str:
        return f"risk = expit({self.intercept} + {self.slope} * ln(total + {self.shift}))"

    def probability(self, total: float) -> float:
        return _expit(self.intercept + self.slope * math.log(total + self.shift))


type Equation = Logistic | LogScore
