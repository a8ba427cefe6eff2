"""Small tables for notebooks."""

from collections.abc import Collection, Sequence
from html import escape


def html_table(
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    strong: Collection[tuple[int, int]] = (),
) -> str:
    """A table of plain text, with the cells at the ``strong`` (row, column) places in bold."""
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in header)]
    for i, row in enumerate(rows):
        cells = (
            f"<b>{escape(c)}</b>" if (i, j) in strong else escape(c) for j, c in enumerate(row)
        )
        lines.append("".join(f"<td>{cell}</td>" for cell in cells))
    head, *body = (f"<tr>{line}</tr>" for line in lines)
    table = f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
    return f"<p>{escape(caption)}</p>{table}"
