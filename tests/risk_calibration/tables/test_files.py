"""Files as people save them give what a clean one gives, or a message that names the line."""

import gzip
import io
from datetime import date

import openpyxl
import pytest

from risk_calibration import files

HEADER = "id,asa,procedure_risk,emergency"
ROWS = "a,3,intermediate,0\nb,2,high,1\nc,,low,0\n"
CLEAN = f"{HEADER}\n{ROWS}"
POINTS = [("a", 5, 5), ("b", 5, 5), ("c", 0, 6)]  # ASA II gives 2, III 4 and V 6; the risks 0, 1 and 2; an emergency 1

SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "no last line end": CLEAN.strip(),
    "a title": f"Ward 4, last year\n\n{CLEAN}",
    "a padded title": f"Export;;;\n;;;\n{CLEAN.replace(',', ';')}",
    "a title in Windows' encoding": f"Opérations à Zürich\n{CLEAN}".encode("cp1252"),
    "labels above the names": f"Patient,ASA class 1 to 5,Risk of the procedure,Emergency?\n{CLEAN}",
    "a year in the title": f"Year,2024,,\n{CLEAN}",
    "a separator hint": f"sep=;\n{CLEAN.replace(',', ';')}",
    "empty rows": CLEAN.replace("\nb", "\n\n,,,\n \nb") + ",,,\n\n",
    "a separator after each row": f"{HEADER}\n{ROWS.replace('\n', ',\n')}",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "all quoted": "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CLEAN.split()),
    "other spellings": "id,ASA , Procedure Risk,EMERGENCY\na,III,Intermediate,No\nb,ASA 2,HIGH,TRUE\nc,NA,low,n\n",
    "floats from pandas": f"{HEADER}\na,3.0,intermediate,0.0\nb,2.0,high,1.0\nc,NaN,low,0.0\n",
    "E for emergency": f"{HEADER}\na,3,intermediate,0\nb,2E,high,\nc,unknown,low,0\n",
}


def points(table):
    return table["id", "points_low", "points_high"].rows()


def workbook(stray=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if stray:
        sheet[stray] = "x"
    book.save(content := io.BytesIO())
    return content.getvalue()


SHEET = [HEADER.split(","), ["a", 3, "intermediate", False], ["b", "II", "high", True], ["c", None, "low", 0]]


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_reads_the_same_however_it_was_saved(scored, content):
    assert points(scored(content)) == POINTS


def test_a_cell_that_would_open_a_quotation_under_another_separator_does_no_harm(scored):
    text = 'asa;id;procedure_risk;emergency\n3;"see above,";low;0\n' + "3;made-up;low;0\n" * 9000
    assert points(scored(text))[:2] == [("see above,", 4, 4), ("made-up", 4, 4)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["\N{MINUS SIGN}1.5", "≥5", "Ω", "é"])
def test_a_rare_sign_in_a_short_file_is_read_as_itself(text, encoding):
    assert files.decoded(f"{CLEAN}{text},3,low,0\n".encode(encoding)) == f"{CLEAN}{text},3,low,0\n"


def test_a_gzipped_file_is_read(scored):
    assert points(scored(gzip.compress(SAVED["tabs"].encode()), name="IN.TSV.GZ")) == POINTS


def test_a_workbook_is_read_from_the_sheet_and_the_row_that_hold_the_columns(scored):
    shifted = [[None, *row] for row in SHEET]
    content = workbook(notes=[["Made up", date(2024, 1, 2)]], data=[["Ward 4"], [], *shifted[:2], [], *shifted[2:]])
    assert points(scored(content, name="in.xlsx")) == POINTS


def test_of_two_sheets_that_hold_the_columns_one_must_be_named(scored, refusal):
    content = workbook(old=SHEET[:2], new=SHEET)
    assert "'old' and 'new' both hold the columns. Name one with --sheet" in refusal(content, name="in.xlsx")
    assert points(scored(content, "--sheet", "new", name="in.xlsx")) == POINTS


def test_a_workbooks_fault_is_named_by_the_sheets_own_row(refusal):
    content = workbook(data=[[], ["Ward 4"], *SHEET, [], ["d", 7, "low", 0]])
    assert "Line 8, column asa: '7'" in refusal(content, name="in.xlsx")


@pytest.mark.parametrize("stray", ["XFD1048576", "E1048576", "XFD1000"])
def test_a_far_off_cell_is_named_before_the_sheet_is_laid_out(refusal, scored, stray):
    assert f"down to cell {stray}" in refusal(workbook(stray, data=SHEET), name="in.xlsx")
    assert points(scored(workbook(stray, data=SHEET, notes=[]), "--sheet", "data", name="in.xlsx")) == POINTS


def test_a_cell_far_to_the_right_of_a_short_sheet_does_no_harm(scored):
    assert points(scored(workbook("XFD2", data=[*SHEET[:2], [], *SHEET[2:]]), name="in.xlsx")) == POINTS


def test_an_error_or_a_formula_with_no_result_is_not_an_empty_cell(refusal, scored):
    assert "asa: '#NOT CALCULATED'" in refusal(workbook(data=[*SHEET, ["d", "=1+2", "low", 0]]), name="in.xlsx")
    assert "Line 5, column asa: '#REF!'" in refusal(workbook(data=[*SHEET, ["d", "#REF!", "low", 0]]), name="in.xlsx")
    assert points(scored(workbook(data=[*SHEET[:3], ["c", "#N/A", "low", 0]]), name="in.xlsx")) == POINTS


def test_a_patient_may_be_all_dashes_where_dashes_stand_for_unknown(scored):
    assert points(scored(f"{HEADER}\nz,-,-,-\nc,-,low,0\n")) == [("z", 0, 9), ("c", 0, 6)]


def test_what_first_comes_late_in_a_long_file_is_read_as_itself(scored, refusal):
    """The first rows show which columns repeat, and what they mostly hold."""
    late = "".join(f"{number},3,low,0\n" for number in range(300))  # more kinds than a byte can tell apart
    text = f"{HEADER}\n" + "same,1,low,0\n" * 6000 + late + ROWS
    assert points(scored(text))[5999:] == [("same", 0, 0), *((str(number), 4, 4) for number in range(300)), *POINTS]
    assert "Line 6305, column emergency: 'perhaps'" in refusal(f"{text}d,1,low,perhaps\n")
    assert "line 6305 has 3 cells" in refusal(f"{text}d,1,low\n")
    assert "line 6305 has 5 cells" in refusal(f"{text}d,1,low,0,0\n")


def test_a_column_that_repeats_only_at_first_is_kept_whole(scored):
    ids = ["same"] * 5000 + [f"made-up-{number}" for number in range(6000)]
    assert scored(f"{HEADER}\n" + "".join(f"{each},1,low,0\n" for each in ids))["id"].to_list() == ids


def test_a_sheet_that_was_sorted_with_its_header_is_refused(refusal):
    assert "line 1 holds values" in refusal(workbook(data=[SHEET[1], SHEET[0], *SHEET[2:]]), name="in.xlsx")


def test_a_line_is_counted_past_titles_empty_rows_and_cells_of_several_lines(refusal):
    assert "Line 7, column asa: 'x'" in refusal(f'Title\n\n{HEADER}\n"a\nz",3,low,0\n\nb,x,low,0\n')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{CLEAN}d,3,low\n", "line 5 has 3 cells, and the header has 4"),
        (f"{HEADER}\nd,3,low\n{ROWS}", "line 2 has 3 cells"),
        (f"{HEADER}\nd,e,3,low,0\n{ROWS}", "line 2 has 5 cells"),
        (f"{CLEAN}d,3,low,0,0,0\n", "line 5 has 6 cells"),
        (f'{CLEAN}"d,3,low,0\ne,3,low,0\n', "line 5 has a quotation mark"),
        (f"{CLEAN}Total,,,1\n", "Line 5 is a row of totals"),
        (f"Title\nz,3,low,0\n{CLEAN}", "line 2 holds values, and stands above the header"),
        (f"{HEADER},stay\n,-,-,-,days\n{ROWS.replace('\n', ',1\n')}", "Line 2 looks like a row of units"),
        (f"{HEADER}\n,-,,-\n{ROWS}", "Line 2 looks like a row of units"),
        (CLEAN + CLEAN, "Line 5, column asa: 'asa'"),
        (CLEAN.replace("id", "ASA", 1), "more than one column named 'asa'"),
        (f"{HEADER}\n", "no rows under its header"),
        (ROWS, "no column for asa, procedure_risk, emergency"),
        ("", "empty"),
        (bytes(range(256)), "is not text"),
    ],
)
def test_no_line_is_skipped_or_shifted(refusal, content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("in.xlsx", "not an Excel workbook"),
        ("in.parquet", "not a Parquet file"),
        ("in.csv.gz", "Not a gzipped file"),
        ("in.xls", "name ends in .csv"),
    ],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(refusal, name, cause):
    assert cause in refusal(CLEAN, name=name)


def test_a_gzipped_file_that_was_cut_short_is_refused(refusal):
    assert "ended before" in refusal(gzip.compress(CLEAN.encode())[:-9], name="in.csv.gz")


def test_a_file_that_unpacks_past_the_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(files, "MOST_TABLE_BYTES", 8000)
    assert "holds more than" in refusal(workbook(data=SHEET), name="in.xlsx")  # of 5 kB, and 18 unpacked
    assert "holds more than" in refusal(gzip.compress((CLEAN + ROWS * 1000).encode()), name="in.csv.gz")
