"""The ``shapewidgets`` command. The engine is imported only once a command needs it."""

import argparse
import os
import subprocess
import sys
import urllib.parse
import warnings
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import launcher

if TYPE_CHECKING:
    from .datasets.dataset import Dataset
    from .pipeline.batch import Batch
    from .pipeline.model import Model

SOME_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    parser = _parser()
    words = list(sys.argv[1:] if arguments is None else arguments)
    options, others = parser.parse_known_args(_join_values(words) if "lab" in words[:1] else words)
    if others and options.run is not _lab:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    options.others = others
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(str(message))
            return options.run(options)
    except (ValueError, OSError) as error:
        _say(f"shapewidgets: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        _say("Interrupted. Run the same command again to go on.")
        return INTERRUPTED


def _join_values(words: list[str]) -> list[str]:
    """Write JupyterLab's ``--port 8890`` as ``--port=8890``, or its value would be the folder."""
    joined = words[:1]
    for word in words[1:]:
        if not word.startswith("-") and _takes_value(joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _takes_value(word: str) -> bool:
    if not word.startswith("--") or "=" in word or word == "--copy-only":
        return False
    from jupyterlab.labapp import LabApp

    return word[2:] not in LabApp.flags


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="shapewidgets",
        description="Segment images with shape priors.",
        epilog="Exit codes: 0 done, 1 some images failed, 2 bad input, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=metadata.version("shapewidgets"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any, name: str) -> argparse.ArgumentParser:
        inner = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        inner.set_defaults(run=run)
        return inner

    lab = command(_lab, "lab")
    lab.epilog = "Other options, such as --port 8890, go to JupyterLab."
    lab.add_argument(
        "folder", nargs="?", type=Path, default=launcher.TUTORIALS, help="(%(default)s)"
    )
    lab.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")

    fit = command(_fit, "fit")
    fit.add_argument("images", help="a folder of images, or a stack")
    fit.add_argument("masks", nargs="?", help="masks or annotations (among the images)")
    fit.add_argument("-o", "--out", type=Path, default="model.shapes", help="(%(default)s)")

    segment = command(_segment, "segment")
    segment.add_argument("images", help="a folder of images, a stack, or one image")
    source = segment.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", help="a file written by fit")
    source.add_argument("--masks", help="masks or annotations of some images: fit to these first")
    segment.add_argument("-o", "--out", default="results", help="a new folder (%(default)s)")
    segment.add_argument("-j", "--jobs", type=int, default=-1, help="images at once (one a core)")
    segment.add_argument(
        "--pixel-size", type=_sides, metavar="SIDE|HEIGHTxWIDTH", help="(as the files state)"
    )
    segment.add_argument("--unit", choices=("mm", "um"), default="mm", help="(%(default)s)")
    segment.add_argument(
        "--export",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="also write a new .json (COCO), .geojson, .tif (masks) or .png (area by frame)",
    )

    for inner in (fit, segment):
        inner.add_argument("--label", action="append", help="the structure to learn (all)")
        kinds = ("auto", "affine", "similarity", "kernel", "none")
        inner.add_argument("--prior", choices=kinds, help="the kind of prior to fit (auto)")
        counts = ("auto", "one", "many")
        inner.add_argument("--objects", choices=counts, help="how many an image has (auto)")
        looks = ("auto", "pretrained", "texture", "intensity")
        inner.add_argument("--features", choices=looks, help="what the appearance sees (auto)")
        inner.add_argument("--tune", action="store_true", help="tune the weights on the examples")
        inner.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    return parser


def _sides(text: str) -> tuple[float, float]:
    try:
        height, width = map(float, text.split("x") if "x" in text else [text, text])
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 0.5 or 0.5x0.25") from None
    return height, width


def _lab(options: argparse.Namespace) -> int:
    """Copy the tutorials to a folder, keeping any that are there, and open JupyterLab."""
    from .io.access import write_bytes

    tutorials = launcher.find_tutorials()
    for tutorial in tutorials:
        target = options.folder / tutorial.name
        if not os.path.lexists(target):
            write_bytes(target, tutorial.read_bytes())
        elif target.read_bytes() != tutorial.read_bytes():
            _say(f"Kept your own {target}; rename it to get a fresh copy.")
    print(f"The tutorials are in {options.folder}.", flush=True)
    if options.copy_only:
        return 0
    folder = options.folder.resolve()
    root = Path.cwd() if folder.is_relative_to(Path.cwd()) else folder
    # This shows the launcher, with the tutorials beside it in the file browser.
    start = "/lab/tree/" + urllib.parse.quote("/".join(folder.relative_to(root).parts))
    lab = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={root}"]
    lab.append(f"--LabApp.default_url={start}")
    if os.name == "posix":  # JupyterLab takes this process's place, and so its signals.
        os.execv(sys.executable, lab + options.others)
    return subprocess.call(lab + options.others)


def _fit(options: argparse.Namespace) -> int:
    """Learn a model from the images that have masks."""
    from .io.archive import save

    if options.out.exists():
        try:
            _load_model(options.out)
        except ValueError:
            raise ValueError(f"{options.out} exists and is no model; give another --out.") from None
    model, _ = _learn(options)
    save(model, options.out)
    print(f"Saved the model as {options.out}.")
    return 0


def _segment(options: argparse.Namespace) -> int:
    """Segment a folder or a stack, and write masks, outlines and a table. Run again to resume."""
    from .io.pictures import suffix_of
    from .io.units import as_pixel_size
    from .pipeline.batch import segment_all
    from .pipeline.exports import BATCH_SUFFIXES
    from .pipeline.results import TABLE, ResultsFolder

    fitting = options.features, options.label, options.objects, options.prior, options.tune
    if options.model and any(fitting):
        raise ValueError(
            "--features, --label, --objects, --prior and --tune act on fitting; give them to fit, "
            "or with --masks."
        )
    for path in options.export:
        if suffix_of(path) not in (".png", *BATCH_SUFFIXES) or os.path.lexists(path):
            raise ValueError(f"--export {path} exists, or has an unknown ending; give a new name.")
    if options.pixel_size is not None:
        as_pixel_size(options.pixel_size)
    folder = ResultsFolder(options.out).path
    model, examples = (_load_model(options.model), None) if options.model else _learn(options)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Could not segment")
        batch = segment_all(
            options.images,
            model,
            folder,
            examples,
            options.jobs,
            not options.quiet,
            pixel_size=options.pixel_size,
            unit=options.unit,
        )
    for path in options.export:
        _export(batch, path)
    for name, problem in batch.failures.items():
        _say(problem if problem.startswith(name) else f"{name}: {problem}")
    resumed = f" ({batch.resumed} from an earlier run)" if batch.resumed else ""
    print(f"{batch.summary}{resumed}. The table is {folder / TABLE}.")
    return SOME_FAILED if batch.failures else 0


def _export(batch: "Batch", path: Path) -> None:
    from .io.access import write_bytes

    if path.suffix.lower() == ".png":
        from .plots.figures import as_png

        write_bytes(path, as_png(batch.plot()))
    else:
        write_bytes(path, batch.encode_as(path))


def _learn(options: argparse.Namespace) -> "tuple[Model, Dataset]":
    from tqdm import tqdm

    from .io.folders import read_dataset
    from .pipeline.model import iter_fit, suspects, with_objects

    examples = read_dataset(options.images, options.masks, label=options.label)
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    bar = tqdm(total=100, bar_format=layout, miniters=0, leave=False, disable=options.quiet)
    with bar, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Using the built-in features")  # The summary says so.
        settings = options.prior or "auto", options.tune, options.objects or "auto"
        for fitting in iter_fit(examples, *settings, options.features or "auto"):
            if fitting.progress < 1:
                bar.set_description_str(fitting.summary, refresh=False)
            bar.update(max(int(100 * fitting.progress) - bar.n, 0))
    used = with_objects(examples)
    empty = f" ({len(examples) - len(used)} empty masks left out)" * (len(used) < len(examples))
    print(f"Learnt from {len(used)} examples{empty}. {fitting.summary}")
    for name in suspects(fitting.model, used):
        _say(f"The mask of {name} is unlike the others; check it.")
    return fitting.model, examples


def _load_model(path: str | Path) -> "Model":
    from .io.archive import load
    from .pipeline.model import Model

    model = load(path)
    if not isinstance(model, Model):
        raise ValueError(f"{path} holds a {type(model).__name__}; give a file written by fit.")
    return model


def _say(text: str) -> None:
    print(text, file=sys.stderr)
