"""Run the benchmarks and print one Markdown table for each topic."""

import argparse
import importlib
from pathlib import Path

TOPICS = [
    "contours",
    "contour_speed",
    "samples",
    "sampling_speed",
    "browser",
    "files",
    "start_up",
    "notebooks",
]
VERDICTS = {True: "yes", False: "**no**", None: ""}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data sets")
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(TOPICS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="fewer cases and repeats")
    arguments = parser.parse_args()
    for topic in arguments.topics or TOPICS:
        module = importlib.import_module(f"benchmarks.{topic}")
        print(f"\n## {topic.replace('_', ' ').capitalize()}\n")
        print("| Work | shapewidgets | Peer | Target | Met |\n|---|---|---|---|---|")
        for row in module.rows(arguments.data, arguments.quick):
            cells = [row.work, row.ours, row.peer, row.target, VERDICTS[row.met]]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
