"""Run the study on a sample."""

from collections.abc import Iterable, Iterator, Sequence

from risk_calibration.periods import Years, in_years
from risk_calibration.predictions import Predictions
from risk_calibration.progress import Progress, silently
from risk_calibration.reports.numbers import counted, listed
from risk_calibration.sample import MOST_EMPTY_OUTCOMES, Incomplete, Sample
from risk_calibration.solver import one_thread
from risk_calibration.study.benchmarks import compare_centres
from risk_calibration.study.cases import ALL, Case, Window, measured, run_case
from risk_calibration.study.results import Study, WithSubgroup
from risk_calibration.study.rows import Rows
from risk_calibration.study.verdicts import judge
from risk_calibration.updating import subgroups
from risk_calibration.updating.bayes import Bayes
from risk_calibration.updating.methods import Refit
from risk_calibration.updating.patients import Pool
from risk_calibration.updating.refusals import flaws
from risk_calibration.updating.starts import factors_of
from risk_scores.errors import InputError
from risk_scores.local import Method

WINDOWS = (1, 3)


@one_thread()
def study(
    sample: Sample,
    *,
    windows: Iterable[int] = WINDOWS,
    years: Years | None = None,
    incomplete: Incomplete | str | None = None,
    bayes: Bayes | None = None,
    progress: Progress = silently,
) -> Study:
    """The sample needs years. With subgroups it is also studied by subgroup, and with centres they are compared."""
    rows, lengths = Rows(in_years(sample, years), incomplete), sorted(set(windows))
    possible = _windows(rows.years, lengths)
    tasks = [(name, window) for name in rows.names for window in possible]
    cases: dict[str, list[Case]] = {}
    left_out: dict[str, list[str]] = {}
    for done, (name, window) in enumerate(tasks):
        progress(f"Fitting {name}, to test on {window.test_year}", done, len(tasks) + 1)
        if isinstance(case := _case(rows, name, window, bayes), Case):
            cases.setdefault(name, []).append(case)
        else:
            left_out.setdefault(case, []).append(f"{name} in {window.test_year} from {counted(window.years, 'year')}")
    if ALL not in cases:
        raise InputError(f"Every window of years has {', or '.join(left_out)}, so nothing can be fitted.")
    progress("Fitting subgroups together, and comparing centres", len(tasks), len(tasks) + 1)
    benchmarks, of_centres = compare_centres(rows, cases[ALL])
    predictions, unused = Predictions(rows.sample), sorted(set(lengths) - {window.years for window in possible})
    return Study(
        score=sample.score,
        outcome=sample.outcome_name,
        period=rows.period,
        last_followed=max(year for year in rows.years if rows.are_followed(ALL, (year, year))),
        rows=rows.pool.everyone.size,
        deaths=rows.pool.everyone.dead,
        start=rows.start,
        cases=[case for own in cases.values() for case in own],
        with_subgroup=list(_with_subgroup(rows, cases[ALL])),
        benchmarks=benchmarks,
        verdicts={name: judge(own) for name, own in cases.items()},
        cautions=[
            *predictions.cautions(),
            *(f"There are too few years in a row for a window of {length}." for length in unused),
            *["Every row is of one subgroup, so there are none to study apart."] * (len(rows.subgroups) == 1),
            *(f"Left out, with {lack}: {listed(names)}." for lack, names in left_out.items()),
            *of_centres,
        ],
        facts=predictions.facts(),
    )


def _windows(present: Sequence[int], lengths: Sequence[int]) -> list[Window]:
    if not lengths or lengths[0] < 1:
        raise InputError("A window is at least one year.")
    windows = [
        Window(length, year)
        for length in lengths
        for year, earlier in zip(present[length:], present, strict=False)
        if year - earlier == length
    ]
    if not windows:
        raise InputError(
            f"A study needs {lengths[0] + 1} years in a row, to fit and then to test. "
            f"These rows are from {', '.join(map(str, present))}."
        )
    return windows


def _case(rows: Rows, name: str, window: Window, bayes: Bayes | None) -> Case | str:
    """Or else what is wrong with its rows."""
    if not (rows.are_followed(name, window.fitted) and rows.are_followed(name, window.tested)):
        return f"more than {MOST_EMPTY_OUTCOMES:.0%} of outcomes empty"
    fitted_on, tested_on = (rows.pool.where(rows.of(name, years)) for years in (window.fitted, window.tested))
    if not tested_on.size:
        return "no rows to test on"
    if not fitted_on.events:
        return "no deaths or no survivors to fit on"
    return run_case(name, window, Refit(rows.start, fitted_on, bayes), tested_on)


def _with_subgroup(rows: Rows, cases: Sequence[Case]) -> Iterator[WithSubgroup]:
    if len(rows.subgroups) < 2:
        return
    start, factors = subgroups.as_variable(rows.start, factors_of(rows.sample), rows.subgroups)
    pool = Pool.of(factors, rows.sample.outcome)
    for window in (case.window for case in cases):
        refit = Refit(start, pool.where(rows.of(ALL, window.fitted)))
        coefficients = refit.revision.coefficients
        tested = {name: pool.where(rows.of(name, window.tested)) for name in rows.names}
        yield WithSubgroup(
            window,
            dict(zip(start.terms, coefficients.tolist(), strict=True)),
            flaws(refit, Method.REVISION),
            {name: measured(patients, coefficients) for name, patients in tested.items() if patients.size},
        )
