"""What an analyst asks of a derivation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from risk_scores.errors import InputError, unknown_name

type Method = Literal["chae", "s-mpm", "pospom"]

METHODS: Mapping[Method, str] = {"chae": "Chae's method", "s-mpm": "S-MPM's method", "pospom": "POSPOM's method"}

type LeftOut = dict[str, str]
"""Why each column is no feature."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Columns are named in any letter case. In a list of them, `*` stands for any text."""

    method: Method = "chae"
    features: Sequence[str] = ()
    """The columns to choose from; by default all. S-MPM's and POSPOM's methods take every one."""

    exclude: Sequence[str] = ()
    categories: Sequence[str] = ()
    """Columns whose numbers are codes, with no order."""

    sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Columns by when they are known: first those before surgery, then each later day's."""

    procedure: str | None = None
    """The column of procedures (S-MPM's method) or of surgery groups (POSPOM's)."""

    age: str = "age"
    """The column of years of age, for POSPOM's method."""

    split_by_centre: str | None = None
    split_by_time: str | None = None
    patient: str | None = None
    """The column that tells which rows are one patient's. By default `patient`, if there is one."""

    seed: int = 0
    workers: int | None = None
    """Threads. The result does not depend on them."""

    id: str | None = None
    """By default `local-` and the outcome's column."""

    title: str | None = None
    horizon: str | None = None
    """As the card words it, such as "within 90 days". A cohort's outcomes have their own."""

    population: str | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown_name("method", self.method, METHODS)
        if mistake := next((text for is_made, text in _MISTAKES if is_made(self)), None):
            raise InputError(mistake)


_MISTAKES: tuple[tuple[Callable[[Plan], object], str], ...] = (
    (
        lambda plan: any(
            isinstance(each, str) for each in (plan.features, plan.exclude, plan.categories, *plan.sets.values())
        ),
        "Give columns as a list of names, not as one text.",
    ),
    (lambda plan: plan.split_by_centre and plan.split_by_time, "Split by centre or by time, not by both."),
    (lambda plan: plan.sets and plan.features, "The sets name the columns to choose from, so leave out --features."),
    (lambda plan: len(plan.sets) == 1, "Give at least two sets: the columns known before surgery, then a later day's."),
    (lambda plan: plan.sets and plan.method != "chae", "Only Chae's method compares sets of columns."),
    (
        lambda plan: plan.procedure and plan.method == "chae",
        "--procedure is for S-MPM's and POSPOM's methods. For Chae's, name the column among the --features.",
    ),
    (
        lambda plan: plan.method != "chae" and not plan.features,
        "S-MPM's and POSPOM's methods choose no features. Name them with --features.",
    ),
    (
        lambda plan: plan.method == "s-mpm" and not plan.procedure,
        "S-MPM's method sorts procedures into classes. Name their column with --procedure.",
    ),
    (lambda plan: not 0 <= plan.seed < 2**31, f"The seed must be from 0 to {2**31 - 1}."),
    (lambda plan: plan.workers is not None and plan.workers < 1, "There must be at least one worker."),
)
