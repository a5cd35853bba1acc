"""What a derivation found, and how its score did on rows that it never saw."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from risk_calibration.deriving import wording
from risk_calibration.deriving.choosing import ColumnSet, Selection
from risk_calibration.deriving.material import Material
from risk_calibration.deriving.plan import LeftOut, Plan
from risk_calibration.deriving.points import Points
from risk_calibration.deriving.trials import Trial, best
from risk_calibration.documents import as_json, save_json
from risk_calibration.measures import Measures, Tally, auc, measure, tally
from risk_calibration.solver import Floats, Mask
from risk_calibration.tables import score_rows
from risk_scores.assessment import Json
from risk_scores.declaration import Score
from risk_scores.equations import Logistic
from risk_scores.local import DerivedScore

_MOST_STEPS = 18


class Tested(NamedTuple):
    tally: Tally
    measures: Measures

    @classmethod
    def of(cls, log_odds: Floats, died: Floats, rows: Mask) -> Self:
        counted = tally(log_odds[rows], died[rows])
        return cls(counted, measure(counted))


class HeldOut(NamedTuple):
    """A row with an empty feature has a range of points, so it is counted apart, as `validate` does."""

    points: Tested
    model: Tested
    """The best model, on the same rows as `points`: those that have one total."""

    lowest: Tested
    highest: Tested
    """All rows, at each end of their range."""

    model_on_all: Tested
    totals: Floats
    """The points at each place of `points.tally`."""

    @classmethod
    def of(cls, score: Score, material: Material, model_risks: Floats) -> Self:
        """The rows are scored from the table's own cells by the file's own score, as any other command would."""
        assert isinstance(score.equation, Logistic)
        died, training, _ = material.rows
        scored = score_rows(score, material.frame.filter(~training))
        low, high = (score.equation.intercept + score.equation.slope * end for end in (scored.low, scored.high))
        model, died = np.log(model_risks / (1 - model_risks)), died[~training]
        is_complete, is_scored = low == high, np.isfinite(low)
        return cls(
            points=Tested.of(low, died, is_complete),
            model=Tested.of(model, died, is_complete),
            lowest=Tested.of(low, died, is_scored),
            highest=Tested.of(high, died, is_scored),
            model_on_all=Tested.of(model, died, is_scored),
            totals=np.unique(scored.low[is_complete]),
        )

    @property
    def ranges(self) -> int:
        return self.lowest.measures.n - self.points.measures.n

    def by_steps_of_points(self) -> list[tuple[Floats, Tally]]:
        """The totals in even steps, each with its rows."""
        totals, rows = self.totals, self.points.tally
        step = next(each for each in (1, 2, 5, 10, 20, 50, np.inf) if np.ptp(totals) / each < _MOST_STEPS)
        groups = (totals // step == each for each in np.unique(totals // step))
        return [(totals[own], Tally(*(each[own] for each in rows))) for own in groups]

    @property
    def performance(self) -> Json:
        return self.points.measures.in_brief() | {"rows_with_a_range": self.ranges}


@dataclass(frozen=True)
class Derivation:
    file: DerivedScore
    plan: Plan
    material: Material
    selection: Selection | None
    """Only Chae's method chooses."""

    points: Points
    held_out: HeldOut

    @property
    def score(self) -> Score:
        """It goes wherever a published score does."""
        return self.file.score

    @property
    def features(self) -> list[str]:
        """The table's columns that have points."""
        return [factor.name for factor in self.points.factors]

    @property
    def auc(self) -> float | None:
        """Of the points score, on the held-out rows that have one total."""
        return self.held_out.points.measures.auc

    @property
    def best_model(self) -> str:
        return best(self.selection.trials).model.family if self.selection else "Unrounded regression"

    @property
    def left_out(self) -> LeftOut:
        return self.material.left_out | self.points.left_out

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each factor's part in how far patients' points lie from the average, in the training rows."""
        points = (factor.bins.rows_of(factor.points)[self.material.rows.training] for factor in self.points.factors)
        spreads = np.array([np.nanmean(np.abs(each - np.nanmean(each))) for each in points])
        return dict(zip(self.features, (spreads / spreads.sum()).tolist(), strict=True))

    @property
    def conclusion(self) -> list[str]:
        return wording.conclusion(self)

    @cached_property
    def cautions(self) -> list[str]:
        return list(wording.cautions(self))

    def cross_validated_auc(self, trial: Trial) -> float | None:
        return auc(tally(trial.risks, self.selection.died)) if self.selection else None

    def save(self, path: str | Path) -> None:
        """The score's file. It holds no patient's row."""
        save_json(path, self.file.to_json())

    def report(self) -> str:
        """One self-contained HTML page."""
        from risk_calibration.deriving.report import report

        return report(self)

    def as_json(self) -> Json:
        held_out, died = self.held_out, self.material.rows.died
        tested = {"points": held_out.points, "best_model": held_out.model}
        if held_out.ranges:
            tested |= {"low": held_out.lowest, "high": held_out.highest, "best_model_all_rows": held_out.model_on_all}
        document = {
            "features": self.features,
            "auc": self.auc,
            "best_model": self.best_model,
            "best_model_auc": held_out.model.measures.auc,
            "n": len(died),
            "deaths": int(died.sum()),
            "empty_outcome": self.material.empty_outcomes,
            "held_out": {name: each.measures.as_json() for name, each in tested.items()},
            "shares": self.shares,
            "coefficients": {factor.name: factor.coefficients.tolist() for factor in self.points.factors},
            "left_out": self.left_out,
            "conclusion": self.conclusion,
            "cautions": self.cautions,
            "score": self.file.to_json(),
        }
        if self.points.procedures:
            document["procedures"] = as_json(self.points.procedures)
        return document | (self._selection_as_json(self.selection) if self.selection else {})

    def _selection_as_json(self, selection: Selection) -> Json:
        def figures(trial: Trial) -> Json:
            return {"log_loss": trial.log_loss, "auc": self.cross_validated_auc(trial)}

        def described(one: ColumnSet) -> Json:
            return {"name": one.name, "columns": [each.name for each in one.columns]} | figures(one.trial)

        shap = np.abs(selection.shap.contributions).mean(axis=0).tolist()
        document = {
            "constant_log_loss": selection.constant_loss,
            "models": {each.model.family: figures(each) | dict(each.model.settings) for each in selection.trials},
            "importances": dict(selection.importances),
            "mean_absolute_shap": dict(zip((each.name for each in selection.columns), shap, strict=True)),
            "gains": list(selection.gains),
        }
        if days := selection.days:
            document["sets"] = [described(each) for each in (days.first, *days.later, days.together)]
            document["chosen_set"] = days.chosen.name
        return document
