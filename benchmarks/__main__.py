"""Run the benchmarks and print one Markdown table for each topic."""

import argparse
import importlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from .report import Row

ACCURACY = ["ordinary_images", "bounds", "objects", "units", "other_sizes", "contours", "samples"]
TIMINGS = ["model_speed", "contour_speed", "sampling_speed", "browser", "start_up", "notebooks"]
TIMINGS += ["files", "batches", "pictures"]
TOPICS = ACCURACY + TIMINGS
DOCS = Path(__file__).resolve().parents[1] / "docs"

_HEADER = ["Work", "shapewidgets", "One core", "Memory", "Peer", "Target", "Met"]
_VERDICTS = {True: "yes", False: "**no**", None: ""}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data sets")
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; all by default")
    options = parser.add_mutually_exclusive_group()
    options.add_argument("--quick", action="store_true", help="fewer cases")
    options.add_argument("--write", action="store_true", help="put the tables in the manual too")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"there is no topic {', '.join(sorted(unknown))}")
    os.environ["TQDM_DISABLE"] = "1"
    for topic in arguments.topics or TOPICS:
        module = importlib.import_module(f"benchmarks.{topic}")
        title = topic.replace("_", " ").capitalize()
        table = markdown(list(module.rows(arguments.data, arguments.quick)))
        print(f"\n## {title}\n\n{table}", end="", flush=True)
        if arguments.write:
            page = DOCS / ("benchmarks.md" if topic in ACCURACY else "timings.md")
            page.write_text(with_table(page.read_text("utf-8"), title, table), "utf-8")
            if hasattr(module, "draw"):
                module.draw(arguments.data, DOCS / "images")


def markdown(rows: Sequence[Row]) -> str:
    """A table without the columns that no row fills."""
    body = [
        [r.work, r.ours, r.one_core, r.memory, r.peer, r.target, _VERDICTS[r.met]] for r in rows
    ]
    columns = [column for column in zip(_HEADER, *body, strict=True) if any(column[1:])]
    header, *lines = (f"| {' | '.join(cells)} |\n" for cells in zip(*columns, strict=True))
    return "".join([header, "|---" * len(columns) + "|\n", *lines])


def with_table(page: str, title: str, table: str) -> str:
    """A page with the first table under a title replaced. A title that it lacks goes at the end."""
    sections = re.split(r"(?m)^(?=## )", page)
    for index, section in enumerate(sections):
        if section.startswith(f"## {title}\n"):
            section, found = re.subn(r"(?m)(^\|.*\n)+", lambda _: table, section, count=1)
            sections[index] = section if found else f"{section.rstrip()}\n\n{table}\n"
            return "".join(sections)
    return f"{page}\n## {title}\n\n{table}"


if __name__ == "__main__":
    main()
