"""CSV tables as spreadsheets save and open them."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .access import reading

Rows = list[tuple[int, list[str]]]

MAX_TABLE_BYTES = 32 * 2**20

_DELIMITERS = ",;\t| "
_MOST_TITLE_ROWS = 50
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_text(path: Path) -> str:
    """The text of a table, in UTF-8 or UTF-16. Any other bytes become U+FFFD."""
    with reading(path, "a table") as file:
        content = file.read(MAX_TABLE_BYTES + 1)
    if not content:
        raise ValueError(f"{path.name} is empty; save it again.")
    if len(content) > MAX_TABLE_BYTES:
        raise ValueError(f"{path.name} is past the limit of 32 MB for a table; thin it out.")
    return content.decode(json.detect_encoding(content), errors="replace")


def find_table(text: str, name: str, starts: Callable[[list[str]], object]) -> Rows:
    """The rows from the first that ``starts`` accepts, with the delimiter that makes it do so."""
    for delimiter in _DELIMITERS:
        rows = _split_rows(text, delimiter, name)
        for line, cells in itertools.islice(rows, _MOST_TITLE_ROWS):
            if starts(cells):
                return [(line, cells), *rows]
    return []


def fit_to_header(cells: list[str], header: list[str], name: str, line: int) -> list[str]:
    """A row with a cell for each heading."""
    if any(cells[len(header) :]):
        raise ValueError(
            f"{name}, line {line} has more cells than the header; name every column, and if "
            "cells hold commas, put semicolons between the columns."
        )
    return cells + [""] * (len(header) - len(cells))


def encode_table(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """Rows as CSV that a spreadsheet opens with its accents, and without running any cell."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def unguarded(cell: str) -> str:
    """A cell's text without the apostrophe that `encode_table` may have put before it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _split_rows(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not blank."""
    if delimiter == " ":
        yield from (
            (n, line.split()) for n, line in enumerate(text.splitlines(), 1) if line.strip()
        )
        return
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"{name}, line {reader.line_num}: {error}; save it as CSV.") from None


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        # The area of a cell in square millimetres needs more than four decimals.
        number = float(value)
        rounded = float(f"{number:.4g}") if abs(number) < 0.1 else round(number, 4)
        return "" if np.isnan(value) else repr(rounded)
    if value is None or isinstance(value, int | np.integer):
        return "" if value is None else str(value)
    return f"'{value}" if _FORMULA.match(str(value)) else str(value)
