"""A derivation, from start to finish."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from risk_calibration.deriving import points, score_file, splitting
from risk_calibration.deriving.choosing import Search, Selection
from risk_calibration.deriving.derivation import Derivation, HeldOut
from risk_calibration.deriving.material import Material, gather
from risk_calibration.deriving.models import risks
from risk_calibration.deriving.plan import Plan
from risk_calibration.deriving.preparing import prepare
from risk_calibration.deriving.trials import FOLDS, best
from risk_calibration.progress import Progress, silently
from risk_calibration.solver import Floats
from risk_calibration.tables import Source, as_frame, column_named
from risk_scores.errors import InputError


def derive(
    table: Source,
    outcome: str,
    plan: Plan | None = None,
    *,
    death: str | None = None,
    sheet: str | None = None,
    progress: Progress = silently,
) -> Derivation:
    """Derive a points score for `outcome` from a file, or from a pandas or Polars frame.

    `death` is the outcome's value for a death, where it is not 1, yes or died. Raises `InputError` for a table or a
    plan that cannot give a score.
    """
    plan = plan or Plan()
    progress("Reading the table")
    material = gather(as_frame(table, outcome, sheet=sheet), outcome, death, plan)
    score_file.check_names(material, plan)

    # Each fit runs on one thread, so that its sums, and so the score, are the same whatever the number of cores.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # imputation has a budget of rounds
        selection = _choose(material, plan, progress) if plan.method == "chae" else None
        progress("Giving points")
        given = _give_points(material, plan, selection)
        progress("Testing on the held-out rows")
        rival = (
            _best_model_risks(material, selection, plan.seed)
            if selection
            else given.unrounded_risks[~material.rows.training]
        )

    features = [score_file.feature(factor) for factor in given.factors]
    file = score_file.score_file(features, score_file.equation(given.factors, material.rows), material, plan)
    held_out = HeldOut.of(file.score, material, rival)
    return Derivation(replace(file, performance=held_out.performance), plan, material, selection, given, held_out)


def _choose(material: Material, plan: Plan, progress: Progress) -> Selection:
    died, training, patients = material.rows
    hands = splitting.dealt(patients[training], died[training], FOLDS, plan.seed)
    if any(not 2 <= died[training][hands == hand].sum() < (hands == hand).sum() for hand in range(FOLDS)):
        raise InputError("The deaths or the survivors are rows of too few patients to be shared among the folds.")
    with ThreadPoolExecutor(plan.workers or os.process_cpu_count()) as pool:
        search = Search(died[training], hands, pool, plan.seed, progress)
        return search.choose([column.where(training) for column in material.columns.values()], material.sets)


def _give_points(material: Material, plan: Plan, selection: Selection | None) -> points.Points:
    columns, rows = dict(material.columns), material.rows
    if selection:
        return points.by_chae([columns[name] for name in selection.features], rows, plan.seed)
    if plan.method == "s-mpm":
        procedure = columns.pop(column_named(material.frame, str(plan.procedure)))
        return points.by_s_mpm(list(columns.values()), procedure, rows, plan.seed)
    age = columns.pop(column_named(material.frame, plan.age))
    return points.by_pospom(list(columns.values()), age, rows, plan.seed)


def _best_model_risks(material: Material, selection: Selection, seed: int) -> Floats:
    died, training, _ = material.rows
    fold = prepare([material.columns[each.name] for each in selection.columns], died, training, ~training, seed)
    return risks(best(selection.trials).model.fit(fold, seed), fold.trial_x)
