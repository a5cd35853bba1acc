"""How much of each row's range hangs on each input, kept only for the rows where any does."""

from collections import Counter

import numpy as np
import polars as pl

from risk_calibration.cells import LIST_SEPARATOR
from risk_calibration.solver import Floats, Indices, Mask
from risk_scores.inputs import Input


class Stakes:
    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._parts: list[tuple[Input, Indices, Floats]] = []

    def add(self, of: Input, rows: Indices, stakes: Floats) -> None:
        """NaN is no stake. Of two inputs with equal stakes, the one that was added first comes first."""
        has_stake = ~np.isnan(stakes)
        rows, stakes = rows[has_stake], stakes[has_stake]
        for earlier, its_rows, its_stakes in self._parts:
            if earlier is of:
                _, own, its = np.intersect1d(rows, its_rows, assume_unique=True, return_indices=True)
                its_stakes[its] += stakes[own]
                rows, stakes = np.delete(rows, own), np.delete(stakes, own)
        if rows.size:
            self._parts.append((of, rows, stakes))

    def rows_hanging_on(self, of: Input) -> Mask:
        mask = np.zeros(self._rows, bool)
        for each, rows, _ in self._parts:
            mask[rows] |= each is of
        return mask

    def rows_by_input(self, among: Mask) -> dict[str, int]:
        """The commonest first."""
        counts: Counter[str] = Counter()
        for each, rows, _ in self._parts:
            counts[each.name] += int(among[rows].sum())
        return dict((+counts).most_common())

    def listed(self, among: Mask) -> pl.Series:
        """Each row's inputs, the one that matters most first."""
        if not self._parts:
            return pl.repeat(None, self._rows, dtype=pl.String, eager=True)
        levels = np.unique(np.concatenate([np.unique(stakes) for _, _, stakes in self._parts]))
        # Row, falling stake and part make one whole number, and NumPy sorts those very quickly.
        keys = np.concatenate(
            [
                ((rows + 1) * len(levels) - 1 - levels.searchsorted(stakes)) * len(self._parts) + place
                for place, (_, rows, stakes) in enumerate(self._parts)
            ]
        )
        keys.sort()
        names = pl.Series([each.name for each, _, _ in self._parts]).gather(keys % len(self._parts))
        lists = (
            pl.DataFrame({"row": keys // (len(levels) * len(self._parts)), "name": names})
            .set_sorted("row")
            .group_by("row")
            .agg("name")
        )
        places = np.zeros(self._rows, np.uint32)
        places[lists["row"].to_numpy()] = np.arange(1, len(lists) + 1)
        return pl.Series([None], dtype=pl.String).append(lists["name"].list.join(LIST_SEPARATOR)).gather(places * among)
