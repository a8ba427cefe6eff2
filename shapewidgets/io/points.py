"""Outlines as tables of points."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..core.checks import check_choice
from .regions import Region, ellipse
from .tables import Rows, find_table, fit_to_header, read_text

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
# Headings that tell the outlines of one object apart, and those that tell objects apart.
_PIECE, _OBJECT = ("outline", "contour"), ("object", "roi")
_NAPARI_SHAPES = {"polygon", "rectangle", "ellipse", "line", "path"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?\d{1,3}(?:([.,])\d{3}(?!\1)[.,]\d+|(\s)\d{3}(?:[.,]\d+)?)")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|#+$)")  # A spreadsheet's #REF! is no comment.
_THOUSANDS = re.compile(r"[+-]?[1-9]\d?[.,]\d{3}")
_LENGTH_UNIT = re.compile(r"[\W_]([nµμumck]?m|microns?|in|inch|inches)\W*$", re.IGNORECASE)


def decode_points(path: Path, columns: str | None = None) -> list[Region]:
    """The objects in a CSV file."""
    text = read_text(path)
    if rows := find_table(text, path.name, _find_axes):
        return _read_below(rows[0][1], rows[1:], path.name)
    rows = find_table(text, path.name, _is_point)
    above = text.splitlines()[: rows[0][0] - 1] if rows else []
    if not rows or any(line.strip() and not _COMMENT.match(line) for line in above):
        raise ValueError(
            f"{path.name} has no columns headed x and y, or row and col; name them so, in a CSV "
            "file."
        )
    if columns is None:
        raise ValueError(
            f"{path.name} has no header, so its columns could be x,y or row,col; add one of these "
            "as the first line, or pass columns='x,y' or columns='row,col' to read_outline."
        )
    check_choice(columns, "columns", ("x,y", "row,col"))
    return _read_below(columns.split(","), rows, path.name)


def encode_points(outlines: Sequence[np.ndarray]) -> bytes:
    """Outlines as CSV with the columns outline, x and y."""
    lines = [
        f"{number},{x},{y}\r\n"
        for number, outline in enumerate(outlines)
        for y, x in outline.round(4).tolist()
    ]
    return "".join(["outline,x,y\r\n", *lines]).encode()


def encode_objects(regions: Sequence[Region]) -> bytes:
    """Several objects as CSV with the columns object, outline, x and y. Objects count from 1."""
    lines = [
        b"%d,%s" % (number, line)
        for number, region in enumerate(regions, 1)
        for line in encode_points(region.outlines).splitlines(keepends=True)[1:]
    ]
    return b"".join([b"object,outline,x,y\r\n", *lines])


def _is_point(cells: list[str]) -> bool:
    return len(cells) == 2 and all(map(_NUMBER.fullmatch, cells))


def _heading(cell: str) -> str:
    """A heading without its case, punctuation and unit: "X (px)" is "x"."""
    plain = re.sub(r"[\W_]", "", _LENGTH_UNIT.sub("", cell).casefold())
    return re.sub(r"(coordinates?|coords?|position|pos)?(px|pixels?)?$", "", plain)


def _find_axes(cells: list[str]) -> tuple[int, ...]:
    """Where the row and the column coordinate are, if these cells are a header."""
    headings = [_heading(cell) for cell in cells]
    for row, column in _AXES:
        if row in headings and column in headings:
            return headings.index(row), headings.index(column)
    return ()


def _read_below(header: list[str], rows: Rows, name: str) -> list[Region]:
    if header[0] == "#" and rows and len(rows[0][1]) < len(header):  # As numpy.savetxt writes it.
        header = header[1:]
    headings, axes = [_heading(cell) for cell in header], _find_axes(header)
    rows = [
        (line, fit_to_header(cells, header, name, line))
        for line, cells in rows
        if not _COMMENT.match(cells[0]) and cells != header
    ]
    for axis in axes:
        for title in (header[axis], *(f"{header[axis]} {cells[axis]}" for _, cells in rows[:1])):
            if _LENGTH_UNIT.search(title):
                raise ValueError(f"{name} has the column {title!r}; convert it to pixels.")
        if headings.count(headings[axis]) > 1:
            raise ValueError(f"{name} has several columns {header[axis]!r}; keep one of them.")
    rows = _without_notes(rows, axes)
    texts = [
        (line, _plain_number(cells[axis], name, line, header[axis]))
        for line, cells in rows
        for axis in axes
    ]
    _check_separators(texts, name)
    points = np.reshape([float(text.replace(",", ".")) for _, text in texts], (-1, 2))
    return _group(points, headings, rows, name)


def _group(points: np.ndarray, headings: list[str], rows: Rows, name: str) -> list[Region]:
    """The objects that the other columns divide the points into."""

    def column(*words: str) -> list[str]:
        """The cells under the first such heading. An empty one repeats the cell above it."""
        place = next((headings.index(word) for word in words if word in headings), None)
        cells = ["" if place is None else row[place] for _, row in rows]
        for k in range(1, len(cells)):
            cells[k] = cells[k] or cells[k - 1]
        return cells

    if "axis2" in headings or len(set(column("slice", "frame"))) > 1:
        raise ValueError(f"{name} has points on the slices of a stack; save one slice's points.")
    kinds = column("shapetype")  # napari's shapes, which it numbers under "index".
    if "shapetype" in headings and (unknown := sorted(set(kinds) - _NAPARI_SHAPES)):
        raise ValueError(f"{name} has the unknown shape-type {unknown[0]!r}; save it from napari.")
    owners = column("index") if "shapetype" in headings else column(*_OBJECT)
    objects: dict[str, dict[str, list[int]]] = {}
    for index, (owner, piece) in enumerate(zip(owners, column(*_PIECE), strict=True)):
        if kinds[index] not in ("line", "path"):
            objects.setdefault(owner, {}).setdefault(piece, []).append(index)
    if rows and not objects:
        raise ValueError(f"{name} holds only lines and paths; outline the object as a polygon.")

    def outline(indices: list[int]) -> np.ndarray:
        corners = points[indices]
        if kinds[indices[0]] != "ellipse" or len(corners) != 4:
            return corners
        return ellipse(corners.mean(axis=0), *np.diff(corners[:3], axis=0) / 2)

    return [Region(list(map(outline, pieces.values()))) for pieces in objects.values()]


def _without_notes(rows: Rows, axes: Sequence[int]) -> Rows:
    """The rows that should hold a point: no units above them, and no totals or notes below."""
    if rows and re.match(r"total|sum|mean|average", "".join(rows[-1][1]), re.IGNORECASE):
        rows = rows[:-1]

    def first_numeric(order: Iterable[int]) -> int | None:
        return next((k for k in order if any(_NUMBER.match(rows[k][1][a]) for a in axes)), None)

    first, last = first_numeric(range(len(rows))), first_numeric(reversed(range(len(rows))))
    return rows if last is None else rows[first : last + 1]


def _plain_number(text: str, name: str, line: int, heading: str) -> str:
    """A cell's number, without the thousands separator of one such as 1,024.5."""
    if _NUMBER.fullmatch(text):
        return text
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped[1] or grouped[2], "")
    raise ValueError(
        f"{name}, line {line}: {heading} is {text!r}; give a plain number, or delete the line."
    )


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
