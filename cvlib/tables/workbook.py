"""The table in an xlsx workbook, with each cell's own type."""

import warnings
from contextlib import closing
from pathlib import Path

import openpyxl
import pandas as pd

from .header import HEADER_WITHIN, Cells, find_header

UNSTORED = "a formula with no stored value"

Sheets = dict[str, list[list[object]]]


def _sheets(path: Path, data_only: bool) -> tuple[Sheets, set[tuple[str, int, int]]]:
    """The visible sheets' values; and the formulas or, if ``data_only``, blanks."""
    sheets: Sheets = {}
    marked = set()
    book = openpyxl.load_workbook(path, read_only=True, data_only=data_only)
    with closing(book):
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs state them wrongly
            sheets[sheet.title] = []
            for row, cells in enumerate(sheet.iter_rows()):
                sheets[sheet.title].append([cell.value for cell in cells])
                # A formula that gave empty text has the type "str".
                marked |= {
                    (sheet.title, row, column)
                    for column, cell in enumerate(cells)
                    if cell.data_type in ("f", "str")
                }
    return sheets, marked


def _values(path: Path) -> Sheets:
    sheets, formulas = _sheets(path, data_only=False)
    if not formulas:
        return sheets
    sheets, blanks = _sheets(path, data_only=True)
    for name, row, column in formulas - blanks:
        if sheets[name][row][column] is None:
            sheets[name][row][column] = UNSTORED
    return sheets


def read_workbook(path: Path, response: str) -> Cells:
    """The cells of the visible sheet whose header names the response."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions
            sheets = _values(path)
    except OSError:
        raise
    except Exception:  # openpyxl passes on whatever zip and XML raise
        raise ValueError(
            "it cannot be opened as a workbook: it is empty, damaged, protected by a "
            "password, or another kind of file"
        ) from None
    name, at = find_header(sheets, response)
    header = sheets[name][at]
    for other, rows in sheets.items():
        if other != name and header in rows[:HEADER_WITHIN]:
            raise ValueError(
                f"sheets {name!r} and {other!r} have the same header; save the one you "
                "want alone"
            )
    rows = sheets[name][at + 1 :]
    width = max(map(len, [header, *rows]))
    padded = [row + [None] * (width - len(row)) for row in rows]
    lines = range(at + 2, at + 2 + len(rows))
    body = pd.DataFrame(padded, lines, range(width), dtype=object)
    return Cells(["" if cell is None else str(cell) for cell in header], body, "", {})
