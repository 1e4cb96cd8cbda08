"""The table in a text file: its separator, its header, and the line of each row."""

import csv
import itertools
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .header import HEADER_WITHIN, Cells, find_header, names
from .numbers import mark_shown

SEPARATORS = ",;\t|"


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        lines = [line.replace("\t", " ").rstrip() for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _readings(lines: list[str], response: str) -> dict[str, list[list[str]]]:
    """The first lines under each separator. Spaces count only as a last resort."""
    readings = {separator: _split(lines, separator) for separator in SEPARATORS}
    if any(names(row, response) for rows in readings.values() for row in rows):
        return readings
    last = next((line for line in reversed(lines) if line.strip()), "")
    by_spaces = _split(lines, " ")
    is_named = any(names(row, response) for row in by_spaces)
    if is_named or not set(last) & set(SEPARATORS):
        readings[" "] = by_spaces
    return readings


def _parse(path: Path, first_line: int, separator: str, **options: Any) -> pd.DataFrame:
    with path.open(encoding="utf-8-sig") as file, warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        for _ in range(first_line - 1):
            file.readline()
        try:
            return pd.read_csv(
                file,
                sep=r"\s+" if separator == " " else separator,
                index_col=False,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                low_memory=False,
                **options,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            # pandas counts lines from 1, and rows from 0, after the header.
            found = re.search(r"(line|row) (\d+)", str(error))
            line = int(found[2]) + first_line - (found[1] == "line") if found else 0
            where = f" near line {line}" if line else ""
            raise ValueError(
                f"there is a stray separator or an open quote{where}"
            ) from None


def _line_numbers(body: pd.DataFrame, first_line: int, separator: str) -> pd.Index:
    """Where each row starts, given that a quoted cell may run over several lines."""
    heights = np.ones(len(body), dtype=int)
    merged = np.zeros(len(body), dtype=bool)
    for column in body.select_dtypes(exclude=["number", "bool"]):
        texts = body[column].fillna("").astype(str)
        if "\n" in "".join(texts.tolist()):
            breaks = texts.str.count("\n").to_numpy(dtype=int)
            heights += breaks
            # Two lone quotes make one cell of all that lies between them.
            ends = (separator, "\n")
            is_lone = texts.str.startswith(ends) & texts.str.endswith(ends)
            merged |= (breaks > 0) & is_lone.to_numpy(dtype=bool)
    lines = first_line + np.cumsum(heights) - heights
    if merged.any():
        raise ValueError(
            f"line {lines[merged][0]} has a lone quote, such as a ditto mark, which "
            "joins it to later lines. Write the value in its place"
        )
    return pd.Index(lines)


def read_text(path: Path, response: str) -> Cells:
    """The cells of a UTF-8 file. pandas reads the numbers whose mark is certain."""
    with path.open(encoding="utf-8-sig") as file:
        lines = list(itertools.islice(file, HEADER_WITHIN))
    readings = _readings(lines, response)
    separator, at = find_header(readings, response)
    header, *rows = readings[separator][at:]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    next(itertools.islice(reader, at, None))
    first_line = reader.line_num + 1
    has_row_names = all(len(row) == len(header) + 1 and row[-1] for row in rows if row)
    if rows and has_row_names and separator in " \t":  # as R's write.table leaves them
        header = ["", *header]
    columns = range(max(map(len, [header, *rows])))
    shown = map(mark_shown, itertools.zip_longest(*rows, fillvalue=""))
    marks = {column: mark for column, mark in enumerate(shown) if mark}
    mark = max(".,", key=Counter(marks.values()).__getitem__)
    body = _parse(path, first_line, separator, names=columns, decimal=mark)
    floats = set(body.select_dtypes(float))
    settled = {column: mark for column in floats if marks.get(column) == mark}
    if unsure := sorted(floats - settled.keys()):
        as_written = _parse(path, first_line, separator, names=columns, dtype=str)
        body[unsure] = as_written[unsure]
    body.index = _line_numbers(body, first_line, separator)
    return Cells(header, body, separator, settled)
