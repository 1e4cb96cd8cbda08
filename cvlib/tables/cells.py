"""The cells of a file, whatever its format."""

import csv
from pathlib import Path

from .header import BLANK, Cells, tidy
from .text import read_text
from .workbook import read_workbook

MOST_BYTES = 2**30
MOST_WORKBOOK_BYTES = 2**26  # some ten million cells, and minutes of reading


def read_cells(path: Path, response: str) -> Cells:
    """The cells under the header that names the response, less any empty rows."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise ValueError(f"{suffix} files are not read; save it as xlsx or CSV")
    is_workbook = suffix in (".xlsx", ".xlsm")
    limit = MOST_WORKBOOK_BYTES if is_workbook else MOST_BYTES
    if path.stat().st_size > limit:
        raise ValueError(
            f"it is over {limit >> 20:,} MiB; read it with pandas, and pass X and y to "
            "cvlib.compare"
        )
    try:
        cells = (read_workbook if is_workbook else read_text)(path, response)
    except UnicodeDecodeError:
        raise ValueError(
            "its encoding is not UTF-8; save it as 'CSV UTF-8' or as xlsx"
        ) from None
    except csv.Error as error:
        raise ValueError(f"it cannot be read as a table: {error}") from None
    body = cells.body
    for column in body.select_dtypes(exclude=["number", "bool"]):
        distinct = body[column].unique().tolist()
        texts = [cell for cell in distinct if isinstance(cell, str)]
        blanks = list(filter(BLANK.fullmatch, texts))
        body[column] = body[column].mask(body[column].isin(blanks))
    body = body.dropna(how="all")
    if body.empty:
        raise ValueError("there are no rows under the header")
    header = [*map(tidy, cells.header), *[""] * (body.shape[1] - len(cells.header))]
    return cells._replace(header=header, body=body)


def refuse_strays(cells: Cells, all_are_used: bool) -> None:
    """A value under no header may be half of a number, or may shift the row."""
    named = [at for at, name in enumerate(cells.header) if name]
    for at in range(named[0] if all_are_used else named[-1], len(cells.header)):
        line = cells.body[at].first_valid_index()
        if not cells.header[at] and line is not None:
            raise ValueError(
                f"column {at + 1} has no header, but line {line} has a value there. "
                "Look for a stray separator such as an unquoted decimal comma; if the "
                "rows begin with names, give that column a header"
            )
