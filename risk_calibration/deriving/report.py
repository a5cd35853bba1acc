"""The page that a committee reads before a derived score is used."""

from collections.abc import Iterator

from risk_calibration.deriving import plots, tables, wording
from risk_calibration.deriving.choosing import GAIN_TO_KEEP, Selection
from risk_calibration.deriving.derivation import Derivation
from risk_calibration.deriving.plan import METHODS
from risk_calibration.deriving.points import POINTS_TO_DOUBLE_THE_ODDS, RAREST
from risk_calibration.reports.blocks import Block, Section, Table
from risk_calibration.reports.calibration import calibration_plot
from risk_calibration.reports.numbers import NONE, count, fixed
from risk_calibration.reports.page import render
from risk_calibration.reports.ranking import ranking_plot

_HOW_POINTS_WERE_GIVEN = {
    "chae": "OptBinning cut each feature into bins. One logistic regression weighed all the bins, and its coefficients "
    f"were rounded so that {POINTS_TO_DOUBLE_THE_ODDS} points about double the odds.",
    "s-mpm": "The procedures were sorted into three classes by their adjusted coefficients. The regression was fitted "
    "again with the classes, and its coefficients were rounded to whole points.",
    "pospom": "One logistic regression weighed all the factors. Each coefficient was divided by that of five years of "
    f"age, and rounded. Factors rarer than {RAREST:.1%} were dropped.",
}
_EMPTY_CELLS = (
    "For fitting, an empty cell was imputed by chained equations, learnt from the training rows. The score itself "
    "imputes nothing: a patient with an empty feature gets the range of its points."
)


def report(derivation: Derivation) -> str:
    file, material = derivation.file, derivation.material
    method: list[Block] = [_HOW_POINTS_WERE_GIVEN[derivation.plan.method], _EMPTY_CELLS]
    method += [tables.procedures_table(derivation)] if derivation.points.procedures else []
    sections = [
        Section("The score", [tables.points_table(derivation), wording.on_the_card(derivation)]),
        Section("How well it does", list(_test(derivation))),
    ]
    if derivation.selection:
        sections.append(Section("How the features were chosen", list(_search(derivation, derivation.selection))))
    sections.append(Section("How the points were given", method))
    if derivation.left_out:
        sections.append(Section("What was left out", [tables.left_out_table(derivation)]))
    held_out = material.rows.died[~material.rows.training]
    facts = {
        "Score": f"{file.id}, version {file.version}",
        "Outcome": f"{file.outcome} {file.horizon}",
        "Method": f"{METHODS[derivation.plan.method]}, seed {derivation.plan.seed}",
        "Training": f"{count(file.rows)} rows, {count(file.deaths)} deaths",
        "Held out": f"{count(len(held_out))} rows, {count(held_out.sum())} deaths",
    }
    return render(
        file.title, conclusion=derivation.conclusion, cautions=derivation.cautions, facts=facts, sections=sections
    )


def _test(derivation: Derivation) -> Iterator[Block]:
    yield tables.held_out_table(derivation)
    if derivation.auc is None:
        return
    series = {"Points score": derivation.held_out.points.tally, derivation.best_model: derivation.held_out.model.tally}
    yield ranking_plot(series)
    yield calibration_plot(series)
    yield plots.risk_plot(derivation)
    yield tables.totals_table(derivation)


def _search(derivation: Derivation, selection: Selection) -> Iterator[Block]:
    yield "Every figure in this section is from four-fold cross-validation on the training rows."
    if selection.days:
        yield tables.sets_table(derivation, selection.days)
    rows = [
        (each.model.family, fixed(each.log_loss, 4), fixed(derivation.cross_validated_auc(each), 3))
        for each in sorted(selection.trials, key=lambda each: each.log_loss)
    ]
    rows.append(("One risk for everyone", fixed(selection.constant_loss, 4), NONE))
    yield Table("Models, best first", ("Model", "Log loss", "AUC"), rows, "Each is the best of a few settings.")
    yield (
        f"The fewest features were kept that hold {GAIN_TO_KEEP:.0%} of the best model's gain in log loss over one "
        "risk for everyone. That rule is ours, not the paper's."
    )
    yield plots.importance_plot(selection)
    yield plots.shap_plot(selection)
