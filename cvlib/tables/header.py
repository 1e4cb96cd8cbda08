"""Names of columns, and the row of a file that holds them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from .. import check

HEADER_WITHIN = 100  # lines
MOST_LISTED = 30
# Padding that exports leave, and control characters other than white space.
INVISIBLE = re.compile("[\0-\x08\x0e-\x1f\x7f\u200b\ufeff\ufffe\uffff]")
BLANK = re.compile(rf"(?:\s|{INVISIBLE.pattern})*")


class Cells(NamedTuple):
    """A table as its file has it."""

    header: list[str]
    body: pd.DataFrame
    """Indexed by line number. A cell is text unless the format gave it a type."""
    separator: str
    marks: dict[int, str]
    """For the columns already read as numbers from text, their decimal mark."""


def tidy(name: object) -> str:
    """A name without stray spaces or invisible padding."""
    text = unicodedata.normalize("NFC", "" if name is None else str(name))
    visible = text if text.isprintable() else INVISIBLE.sub("", text)
    return " ".join(visible.split())


def find_column(name: str, header: Sequence[str]) -> int:
    """The position of a column, named exactly or in another case."""
    wanted = tidy(name)
    exact = [at for at, each in enumerate(header) if each == wanted]
    folded = wanted.casefold()
    alike = [at for at, each in enumerate(header) if each.casefold() == folded]
    matches = exact or alike
    if len(matches) > 1:
        raise ValueError(
            f"the name {name!r} is ambiguous: {len(matches)} columns have it"
        )
    if not matches:
        hint = check.did_you_mean(name, header)
        listed = list(header)[:MOST_LISTED]
        raise ValueError(f"there is no column {name!r}; the header has {listed}.{hint}")
    return matches[0]


def names(row: Sequence[object], response: str) -> bool:
    return tidy(response).casefold() in (tidy(cell).casefold() for cell in row)


def find_header(
    readings: Mapping[str, Sequence[Sequence[object]]], response: str
) -> tuple[str, int]:
    """The reading, and the first nearly full row in it, that names the response."""
    rows = {
        (key, at): list(map(tidy, row))
        for key, table in readings.items()
        for at, row in enumerate(table[:HEADER_WITHIN])
    }
    filled = {place: sum(map(bool, row)) for place, row in rows.items()}
    if not any(filled.values()):
        raise ValueError("the file is empty")
    naming = [place for place, row in rows.items() if names(row, response)]
    places = naming or list(rows)
    most = max(filled[place] for place in places)
    enough = most - 1 if most > 2 else most  # row names have no header
    place = next(place for place in places if filled[place] >= enough)
    find_column(response, rows[place])
    return place
