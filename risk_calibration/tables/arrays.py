"""A score's terms on arrays: what `risk_scores.scoring` does for one patient, over the same `Case.is_possible`."""

import math
from collections.abc import Iterator, Mapping
from copy import copy
from functools import reduce
from typing import Any, Self

import numpy as np

from risk_calibration.solver import Floats, Indices, Mask
from risk_calibration.tables.inputs import Values
from risk_scores.declaration import Score
from risk_scores.equations import Equation, LogScore
from risk_scores.inputs import Criterion, Flag, Input
from risk_scores.numbers import Derived
from risk_scores.span import Span
from risk_scores.terms import Slope, Table, Term

type Spans = dict[str, Any]
"""By input name, an array of low ends and one of high ends."""


class Patients:
    """The inputs of many patients. An unknown one spans its limits, or what its sources leave open."""

    def __init__(self, score: Score, values: Mapping[str, Values], rows: int) -> None:
        self.rows = rows
        self._as_read = values
        self._spans: dict[str, Values] = {}
        for each in score.inputs:
            own = values[each.name]
            if isinstance(each, Derived):
                own, (least, most) = Values(*own.by_row), each.derive(self.spans(*each.sources))
            else:
                least, most = each.limits
            is_empty = np.isnan(own.low)
            self._spans[each.name] = Values(
                np.where(is_empty, least, own.low), np.where(is_empty, most, own.high), own.codes
            )

    def where(self, rows: Indices, term: Term) -> Self:
        """These rows, with only the inputs that bear on one term."""
        names = [
            own.name for each in term.inputs for own in (each, *(each.sources if isinstance(each, Derived) else ()))
        ]
        some = copy(self)
        some.rows = len(rows)
        some._as_read = {name: self._as_read[name].at(rows) for name in names}
        some._spans = {name: self._spans[name].at(rows) for name in names}
        return some

    def spans(self, *inputs: Input) -> Spans:
        return {each.name: self._spans[each.name].by_row for each in inputs}

    def is_given(self, of: Input) -> Mask:
        return self._as_read[of.name].is_given

    def is_open(self, of: Input) -> Mask:
        own = self._spans[of.name]
        return own.of_rows(own.low != own.high)

    def is_certain(self, criterion: Criterion) -> Mask:
        own = self._spans[criterion.input.name]
        spans: Spans = {criterion.input.name: own[:2]}
        return own.of_rows(np.asarray(criterion.is_certain(spans)))

    def _distinct(self, term: Term) -> tuple[Spans, Any]:
        """A term is worked out once for each combination of its inputs' distinct values, where those are the fewer."""
        values = {each.name: self._spans[each.name] for each in term.inputs}
        sizes = [len(own.low) for own in values.values()]
        if math.prod(sizes) > self.rows or any(isinstance(own.codes, slice) for own in values.values()):
            return self.spans(*term.inputs), slice(None)
        spans: Spans = {}
        codes: Any = np.zeros(self.rows, np.min_scalar_type(math.prod(sizes)))
        for (name, own), size, places in zip(values.items(), sizes, np.indices(sizes), strict=True):
            spans[name] = own.low[places.ravel()], own.high[places.ravel()]
            codes *= size
            codes += np.asarray(own.codes, codes.dtype)
        return spans, codes

    def ends(self, term: Term) -> Values:
        """For a table, the places of its lightest and heaviest possible cases. For a slope, its multiples."""
        spans, codes = self._distinct(term)
        if isinstance(term, Slope):
            low, high = (np.maximum(1, end - term.origin) for end in spans[term.input.name])
            return Values(low, high, codes)
        lightest_first = sorted(enumerate(term.cases), key=lambda each: each[1].weight)
        possible = [np.atleast_1d(case.is_possible(spans)) for _, case in lightest_first]
        places = [place for place, _ in lightest_first]
        return Values(np.select(possible, places), np.select(possible[::-1], places[::-1]), codes)

    def weight(self, term: Term) -> Values:
        low, high, codes = self.ends(term)
        if isinstance(term, Slope):
            return Values(term.per_unit * low, term.per_unit * high, codes)
        weights = np.array([case.weight for case in term.cases], float)
        return Values(weights[low.astype(np.intp)], weights[high.astype(np.intp)], codes)

    def undecided(self, term: Term) -> Iterator[tuple[Input, Mask]]:
        if isinstance(term, Slope):
            yield term.input, self.is_open(term.input)
            return
        spans, codes = self._distinct(term)
        for each in term.inputs:
            leaves_open = (
                case.is_possible(spans) & ~np.asarray(criterion.is_certain(spans))
                for case in term.cases
                for criterion in case.criteria
                if criterion.input is each
            )
            yield each, reduce(np.logical_or, leaves_open)[codes]

    def stakes(self, term: Term, width: Floats) -> Iterator[tuple[Input, Floats]]:
        """How much of the term's range hangs on each input. NaN where none does."""
        for each, is_undecided in self.undecided(term):
            stake = np.where(is_undecided, width, np.nan)
            if isinstance(each, Derived):
                is_given = self.is_given(each)
                yield from ((source, np.where(is_given, np.nan, share * stake)) for source, share in self._shares(each))
                stake = np.where(is_given, stake, np.nan)
            yield each, stake

    def _shares(self, derived: Derived) -> Iterator[tuple[Input, Floats]]:
        spans = self.spans(*derived.sources)
        middle = {name: Span.point((low + high) / 2) for name, (low, high) in spans.items()}
        swings = {
            each: np.asarray(derived.derive(middle | {each.name: spans[each.name]}).width) for each in derived.sources
        }
        widest = reduce(np.maximum, swings.values())
        for each, swing in swings.items():
            share = np.divide(swing, widest, out=np.ones(self.rows), where=widest > 0)
            yield each, np.where(self.is_open(each), share, np.nan)

    def is_unmeasured(self, term: Table | Slope, in_doubt: Mapping[str, Mask]) -> Mask:
        """Whether nothing but a measurement that was never made leaves the term open."""
        against = [self.is_given(each) for each in term.inputs if not isinstance(each, Flag)]
        for each, is_undecided in self.undecided(term):
            for source in each.sources if isinstance(each, Derived) else (each,):
                is_known_of = isinstance(source, Flag) | self.is_given(source) | in_doubt.get(source.name, False)
                against.append(is_undecided & self.is_open(source) & is_known_of)
        return ~reduce(np.logical_or, against)


def log_odds(equation: Equation, totals: Floats) -> Floats:
    return equation.intercept + equation.slope * (
        np.log(totals + equation.shift) if isinstance(equation, LogScore) else totals
    )
