"""Outlines as tables of points."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.checks import check_choice
from .tables import encode_table, read_text, split_rows

Rows = list[tuple[int, list[str]]]

# Headings of the row and the column coordinate. The first pair that a table has is used.
_AXES = (
    ("y", "x"),
    ("row", "col"),
    ("row", "column"),
    ("rows", "cols"),
    ("rows", "columns"),
    ("r", "c"),
    ("axis0", "axis1"),
)
_PIECE = ("outline", "contour", "roi")
_DELIMITERS = ",;\t| "
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?\d{1,3}(?:([.,])\d{3}(?!\1)[.,]\d+|(\s)\d{3}(?:[.,]\d+)?)")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|#+$)")  # A spreadsheet's #REF! is no comment.
_THOUSANDS = re.compile(r"[+-]?[1-9]\d?[.,]\d{3}")
_LENGTH_UNIT = re.compile(r"[\W_]([nµμumck]?m|microns?|in|inch|inches)\W*$", re.IGNORECASE)


def decode_points(path: Path, columns: str | None = None) -> list[np.ndarray]:
    """The outlines in a CSV file, as (row, column) points."""
    text = read_text(path)
    tables = []
    for delimiter in _DELIMITERS:
        tables.append(rows := split_rows(text, delimiter, path.name))
        for position, (_, cells) in enumerate(rows[:50]):
            if axes := _find_axes(cells):
                return _read_below(cells, axes, rows[position + 1 :], path.name)
    for rows in tables:
        pairs = [(n, cells) for n, cells in rows if not _COMMENT.match(cells[0])]
        if pairs and len(pairs[0][1]) == 2 and all(map(_NUMBER.fullmatch, pairs[0][1])):
            if columns is None:
                raise ValueError(
                    f"{path.name} has no header, so its columns could be x,y or row,col; add one "
                    "of these as the first line, or pass columns='x,y' or columns='row,col'."
                )
            check_choice(columns, "columns", ("x,y", "row,col"))
            axes = (1, 0) if columns == "x,y" else (0, 1)
            return _read_below(columns.split(","), axes, pairs, path.name)
    raise ValueError(f"{path.name} has no columns headed x and y, or row and col; name them so.")


def encode_points(outlines: Sequence[np.ndarray]) -> bytes:
    """Outlines as CSV with the columns outline, x and y."""
    rows = [
        {"outline": number, "x": x, "y": y}
        for number, outline in enumerate(outlines)
        for y, x in outline.tolist()
    ]
    return encode_table(rows) if rows else b"outline,x,y\r\n"


def _heading(cell: str) -> str:
    """A heading without its case, punctuation and unit: "X (px)" is "x"."""
    plain = re.sub(r"[\W_]", "", _LENGTH_UNIT.sub("", cell).casefold())
    return re.sub(r"(coordinates?|coords?|position|pos)?(px|pixels?)?$", "", plain)


def _find_axes(cells: list[str]) -> tuple[int, int] | None:
    headings = [_heading(cell) for cell in cells]
    for row, column in _AXES:
        if row in headings and column in headings:
            return headings.index(row), headings.index(column)
    return None


def _read_below(header: list[str], axes: Sequence[int], rows: Rows, name: str) -> list[np.ndarray]:
    if header[0] == "#" and rows and len(rows[0][1]) < len(header):  # As numpy.savetxt writes it.
        header, axes = header[1:], [axis - 1 for axis in axes]
    headings = [_heading(cell) for cell in header]
    for axis in axes:
        if _LENGTH_UNIT.search(header[axis]):
            raise ValueError(f"{name} has the column {header[axis]!r}; convert it to pixels.")
        if headings.count(headings[axis]) > 1:
            raise ValueError(f"{name} has several columns {header[axis]!r}; keep one of them.")
    piece = next((headings.index(word) for word in _PIECE if word in headings), None)
    pieces: dict[str, list[list[float]]] = {}
    key, texts = "", []
    for line, cells in _point_rows(header, axes, rows, name):
        for axis in axes:
            if grouped := _GROUPED.fullmatch(cells[axis]):
                cells[axis] = cells[axis].replace(grouped[1] or grouped[2], "")
            if not _NUMBER.fullmatch(cells[axis]):
                raise ValueError(
                    f"{name}, line {line}: {header[axis]} is {cells[axis]!r}; give a plain "
                    "number, or delete the line."
                )
            texts.append((line, cells[axis]))
        key = "" if piece is None else cells[piece] or key
        pieces.setdefault(key, []).append([float(cells[a].replace(",", ".")) for a in axes])
    _check_separators(texts, name)
    return [np.array(points) for points in pieces.values()]


def _point_rows(header: list[str], axes: Sequence[int], rows: Rows, name: str) -> Rows:
    """The rows that should hold a point, as wide as the header: no comments, units or notes."""
    kept = []
    for line, cells in rows:
        if _COMMENT.match(cells[0]) or cells == header:
            continue
        if any(cells[len(header) :]):
            raise ValueError(
                f"{name}, line {line} has more cells than the header; name every column, and "
                "with decimal commas put semicolons between the columns."
            )
        kept.append((line, cells + [""] * (len(header) - len(cells))))
    if kept and re.match(r"total|sum|mean|average", "".join(kept[-1][1]), re.IGNORECASE):
        kept.pop()
    numeric = [k for k, (_, cells) in enumerate(kept) if any(_NUMBER.match(cells[a]) for a in axes)]
    return kept[numeric[0] : numeric[-1] + 1] if numeric else kept


def _check_separators(texts: list[tuple[int, str]], name: str) -> None:
    """Refuse 1,024 among numbers that show it may mean a thousand and not one."""
    for mark in ".,":
        marked = [(line, text) for line, text in texts if mark in text]
        if marked and all(_THOUSANDS.fullmatch(text) for _, text in marked):
            others = [abs(float(text.replace(",", "."))) for _, text in texts if mark not in text]
            if max(others, default=0) >= 100 or all(len(text) == 5 for _, text in texts):
                raise ValueError(
                    f"{name}, line {marked[0][0]}: {marked[0][1]} may have a thousands "
                    "separator; save the numbers without one."
                )
