"""Tables as people save them: reading, scoring and writing. No row is dropped, and an empty cell is unknown."""

from risk_calibration.cells import RECORD_COLUMNS, RESULT_COLUMNS
from risk_calibration.tables.columns import labels, numbers, outcomes, years, yes_no
from risk_calibration.tables.header import LINE, column_named, find_column
from risk_calibration.tables.inputs import Layout, read_input
from risk_calibration.tables.reading import Source, as_frame, read_table
from risk_calibration.tables.results import RESULT_SCHEMA, score_table
from risk_calibration.tables.scored import Scored, score_rows
from risk_calibration.tables.writing import check_table_name, write_table

__all__ = [
    "LINE",
    "RECORD_COLUMNS",
    "RESULT_COLUMNS",
    "RESULT_SCHEMA",
    "Layout",
    "Scored",
    "Source",
    "as_frame",
    "check_table_name",
    "column_named",
    "find_column",
    "labels",
    "numbers",
    "outcomes",
    "read_input",
    "read_table",
    "score_rows",
    "score_table",
    "write_table",
    "years",
    "yes_no",
]
