"""What is written: every column, whole or not at all, and never a formula."""

import csv
import stat

import openpyxl
import pandas as pd
import polars as pl
import pytest

from risk_calibration.cells import RESULT_COLUMNS
from risk_calibration.files import written_whole
from risk_calibration.sample import read_sample
from risk_calibration.tables import read_table, score_table
from risk_scores import InputError
from tests.support.commands import periop

HEADER, PATIENT = "asa,procedure_risk,emergency", "3,low,no"
FORMULAS = ("=1+1", "+A1", "-1+A1", "@SUM(A1)", "{=A1}")


def with_column(name, *cells):
    return f"{name},{HEADER}\n" + "".join(f"{each},{PATIENT}\n" for each in cells)


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "tsv.gz", "xlsx", "parquet"])
def test_each_format_holds_the_columns_that_came_and_can_be_scored_again(scoring, tmp_path, ending):
    _, out = scoring(with_column("Näme", "Zoë", '"a,\tb"'), out=f"out.{ending}")
    table = read_table(out).drop("__line__", strict=False)
    assert table.columns == ["Näme", *HEADER.split(","), *RESULT_COLUMNS]
    assert table["Näme"].to_list() == ["Zoë", "a,\tb"]
    again = tmp_path / f"again.{ending}"
    assert periop("score", "s-mpm", out, "--out", again).status == 0
    assert read_table(again).equals(read_table(out))


def test_a_users_own_status_column_is_kept_under_another_name(scored):
    assert scored(with_column("Status", "home"))["Status_original", "status"].rows() == [("home", "complete")]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("cells", [("1", "2"), ("1", "1", "1"), ("a", "b"), ("a", "a", "a")])
@pytest.mark.parametrize("name", ["*", "^x$"])
def test_a_columns_name_is_never_taken_for_a_pattern(scoring, name, cells, ending):
    _, out = scoring(with_column(name, *cells), out=f"out.{ending}")
    table = score_table("s-mpm", out)
    assert table.columns == [name, *HEADER.split(","), *RESULT_COLUMNS]
    assert tuple(map(str, table[name])) == cells
    assert tuple(read_sample(table, "s-mpm", "emergency", by=[name]).groups[name]) == cells


@pytest.mark.parametrize("times", [1, 4])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("7", "", "-12"), [7, None, -12]),
        (("1.5", "2"), [1.5, 2]),
        (("7", "007"), None),
        (("250.1", "250.10"), None),
        (("1", "12345678901234567"), None),
        (("1", "1e3"), None),
    ],
)
def test_text_becomes_a_number_only_where_no_digit_is_lost(scored, cells, values, times):
    assert scored(with_column("x", *cells * times))["x"].to_list() == (values or list(cells)) * times


def test_a_row_of_spaces_does_not_keep_a_column_from_becoming_numbers(scored):
    assert scored(with_column("x", *"7777") + " , , , \n")["x"].to_list() == [7] * 4


def test_text_is_plain_text_to_every_reader_of_parquet(scoring):
    _, out = scoring(with_column("ward", *"aaab"), out="out.parquet")
    assert pl.read_parquet(out).schema["ward"] == pl.String
    assert pd.read_parquet(out)["ward"].dtype == "str"


def test_text_in_a_csv_file_never_becomes_a_formula(scoring):
    _, out = scoring(with_column("=name", *FORMULAS[:-1], "-1.5"))
    first_cells = [row[0] for row in csv.reader(out.read_text("utf-8").splitlines())]
    assert first_cells == ["'=name", *(f"'{each}" for each in FORMULAS[:-1]), "-1.5"]


@pytest.mark.parametrize("times", [1, 3])
def test_text_in_a_workbook_never_becomes_a_formula_or_a_link(scoring, times):
    texts = (*FORMULAS, "https://example.org") * times
    _, out = scoring(with_column("=name", *texts), out="out.xlsx")
    cells = openpyxl.load_workbook(out).active["A"]
    assert [(each.value, each.data_type, each.hyperlink) for each in cells] == [
        (text, "s", None) for text in ("=name", *texts)
    ]


@pytest.mark.parametrize(
    ("content", "out"),
    [(with_column("x", "a") + "b,9,low,no\n", "out.csv"), (with_column("x", "a" * 40_000), "out.xlsx")],
    ids=["while reading", "while writing"],
)
def test_a_run_that_fails_leaves_the_earlier_output_and_nothing_else(scoring, tmp_path, content, out):
    (tmp_path / out).write_text("earlier", "utf-8")
    run, path = scoring(content, out=out)
    assert run.status
    assert path.read_text("utf-8") == "earlier"
    assert {each.name for each in tmp_path.iterdir()} == {"in.csv", out}


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path):
    def write():
        with written_whole(tmp_path / "out.csv") as scratch:
            scratch.write_text("half", "utf-8")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match=r"out\.csv cannot be written: No space left"):
        write()
    assert not any(tmp_path.iterdir())


def test_a_private_output_stays_private(scoring, tmp_path):
    (tmp_path / "out.csv").touch(0o600)
    _, out = scoring(with_column("x", "a"))
    assert (stat.S_IMODE(out.stat().st_mode), len(pl.read_csv(out))) == (0o600, 1)


@pytest.mark.parametrize(
    ("out", "cause"),
    [("in.csv", "also an input"), ("no/out.csv", "no folder"), (".", "a folder"), ("out.xls", "must end")],
)
def test_an_output_that_cannot_be_had_is_refused_before_the_work(scoring, out, cause):
    assert cause in scoring("not even a table", out=out)[0].err


def test_json_gives_the_counts(scoring):
    run, _ = scoring(f"{HEADER}\n{PATIENT}\n,low,\n,low,no\n6,low,no\n", "--json")
    assert run.json["statuses"] == {"complete": 1, "range": 2, "not_applicable": 1}
    assert (run.json["rows"], run.json["missing"]) == (4, {"asa": 2, "emergency": 1})
