"""The three cohorts for which there are answers from R."""

import json
from functools import cache

import polars as pl


@cache
def cohort(data, name):
    """R's answers, and the table with its terms and its outcome, worked out here as `about` describes them."""
    answers = json.loads((data / "cohorts" / f"{name}_expected.json").read_text())
    made = {
        "registry": {"age": (pl.col("age") - 58).clip(1)},
        "gusto": {
            "died": "day30",
            "centre": "regl",
            "age_over_65": pl.col("age") > 65,
            "female": pl.col("sex") == "female",
        },
        "ems_icu": {
            "died": "HospitalDischargeName",
            "centre": "Unit",
            "log_score": (pl.col("Saps3Points") + 20.5958).log(),
        },
    }[name]
    table = pl.read_csv(data / "cohorts" / f"{name}.csv.gz", infer_schema_length=None if name == "ems_icu" else 5000)
    return answers, table.with_columns(intercept=1, **made)


def held_out(name, table, key, case):
    if name == "gusto":
        return table.filter(regl=case["test_region"])
    if name == "registry":
        rows = table.filter(year=case["test_year"])
        return rows if case["subgroup"] == "all" else rows.filter(subgroup=case["subgroup"])
    rows = table.filter(pl.col("UnitAdmissionDateTime") >= "2013-07-01")
    return rows if key == "all" else rows.filter(pl.col("AdmissionTypeName_pri") > 1)
