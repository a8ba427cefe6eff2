"""CSV tables as spreadsheets save and open them."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .access import reading

MAX_TABLE_BYTES = 32 * 2**20

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_text(path: Path) -> str:
    """The text of a table, in UTF-8 or UTF-16. Any other bytes become U+FFFD."""
    with reading(path, "a table") as file:
        content = file.read(MAX_TABLE_BYTES + 1)
    if len(content) > MAX_TABLE_BYTES:
        raise ValueError(f"{path.name} is past the limit of 32 MB for a table; thin it out.")
    return content.decode(json.detect_encoding(content), errors="replace")


def split_rows(text: str, delimiter: str, name: str) -> list[tuple[int, list[str]]]:
    """The line number and the cells of each row that is not blank."""
    if delimiter == " ":
        return [(n, line.split()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise ValueError(f"{name}, line {reader.line_num}: {error}; save it as CSV.") from None
    return [(number, cells) for number, cells in rows if any(cells)]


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


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(round(float(value), 4))
    if value is None or isinstance(value, int | np.integer):
        return "" if value is None else str(value)
    return f"'{value}" if _FORMULA.match(str(value)) else str(value)
