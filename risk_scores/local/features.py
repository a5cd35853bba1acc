"""One feature of a derived score, and the table of points that it becomes."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Self, override

from risk_scores import units
from risk_scores.assessment import Json
from risk_scores.declaration import Provision
from risk_scores.errors import InputError
from risk_scores.inputs import Choice, Criterion, Flag, Input, snake_case
from risk_scores.local import fields
from risk_scores.local.fields import Fields
from risk_scores.numbers import Number
from risk_scores.published import INPUTS
from risk_scores.span import Span
from risk_scores.terms import Table, bands, case, levels, table

_NO_AND_YES = ("no", "yes")
_OWN_COLUMN = "As in the table from which the score was derived."


@dataclass(frozen=True, eq=False)
class Category(Choice):
    """Levels as a table spelt them, which may hold the "to" that otherwise makes a span."""

    @override
    def read(self, text: str) -> Span:
        return self.span(level) if (level := snake_case(text)) in self.levels else super().read(text)


@dataclass(frozen=True)
class Feature:
    """Whole points for each bin of a number, or for each level. A flag has the levels "no" and "yes"."""

    name: str
    points: tuple[int, ...]
    edges: tuple[float, ...] = ()
    """Rising. Each bin takes in its lower edge and leaves out its upper one."""

    levels: tuple[str, ...] = ()
    own: bool = False
    """The table's own column, although it is named like an input of a published score."""

    def __post_init__(self) -> None:
        if bool(self.edges) == bool(self.levels) or len(self.points) != (len(self.levels) or len(self.edges) + 1):
            raise InputError(f"{self.name} needs either edges or levels, and points for each bin or level.")
        if any(low >= high for low, high in pairwise(self.edges)):
            raise InputError(f"The edges of {self.name} must rise.")
        if len({snake_case(level) for level in self.levels}) < len(self.levels):
            raise InputError(f"{self.name} has a level twice.")

    @classmethod
    def from_json(cls, plain: object, name: str) -> Self:
        given = Fields(plain, name)
        feature = cls(
            name=given.take("name", fields.text),
            points=given.take("points", fields.several(fields.whole)),
            edges=given.maybe("edges", fields.several(fields.number)) or (),
            levels=given.maybe("levels", fields.several(fields.text)) or (),
            own=given.maybe("own", fields.truth) or False,
        )
        given.finish()
        return feature

    def to_json(self) -> Json:
        return fields.stated(
            name=self.name,
            edges=[float(edge) for edge in self.edges],
            levels=list(self.levels),
            points=[int(each) for each in self.points],
            own=self.own or None,
        )

    def table(self) -> Table:
        name = snake_case(self.name)
        of = (None if self.own else INPUTS.get(name)) or self._own_input(name)
        if isinstance(of, Number) and self.edges:
            if not of.limits.low < self.edges[0] <= self.edges[-1] <= of.limits.high:
                raise InputError(f"The edges of {name} lie outside {of.accepts}. Are they in another unit?")
            return bands(of, below=self.points[0], starting=dict(zip(self.edges, self.points[1:], strict=True)))
        if isinstance(of, Choice) and of.graded and self.edges:
            bins = (bisect_right(self.edges, place) for place in range(1, len(of.levels) + 1))
            return levels(of, {level: self.points[each] for level, each in zip(of.levels, bins, strict=True)})
        points = self._points_by_level(of)
        if isinstance(of, Choice) and points:
            return levels(of, {level: points[level] for level in of.levels if level in points})
        if isinstance(of, Flag) and len(points) == len(_NO_AND_YES):
            return table(of.label, case(points["no"], of.no), case(points["yes"], of.yes, name=of.name))
        raise InputError(f"The feature {name} does not fit the input of that name, which takes {of.accepts}.")

    def _own_input(self, name: str) -> Input:
        label = self.name.replace("_", " ")
        if self.edges:
            return Number(name, label, _OWN_COLUMN, units.PURE_NUMBER, Span(-fields.LARGEST, fields.LARGEST))
        spelt = [snake_case(level) for _, level in sorted(zip(self.points, self.levels, strict=True))]
        if set(spelt) == set(_NO_AND_YES):
            return Flag(name, label, _OWN_COLUMN, absent_unless_charted=False)
        return Category(name, label, _OWN_COLUMN, tuple(spelt))

    def _points_by_level(self, of: Input) -> dict[str, int]:
        """By the input's own spelling. Empty unless each level is a different one of the input's."""
        try:
            spans = [of.read(level) for level in self.levels]
        except InputError:
            return {}
        if not spans or len({span for span in spans if span.is_point}) < len(spans):
            return {}
        return {of.show(span): points for span, points in zip(spans, self.points, strict=True)}


def unseen_levels(term: Table) -> list[Provision]:
    """Rule out the levels of a choice that have no points. Neighbours go together, as a span may cover several."""
    (of,) = term.inputs
    if not isinstance(of, Choice):
        return []
    seen = {each.criteria[0] for each in term.cases}
    provisions = []
    for is_seen, run in groupby(of.levels, lambda level: of.is_(level) in seen):
        if not is_seen:
            unseen = list(run)
            shown = of.show(of.span(unseen[0], unseen[-1]))
            criterion = Criterion(of, of.is_(unseen[0]).start, of.is_(unseen[-1]).stop, f"{of.name} = {shown}")
            provisions.append(Provision(criterion, f"{of.label} is {shown}, as it was in none of the score's patients"))
    return provisions
