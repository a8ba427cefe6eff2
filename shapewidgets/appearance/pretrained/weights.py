"""Finding the network's weights: in a folder that the user names, or on the Hugging Face hub."""

import functools
import hashlib
import os
import threading
from collections.abc import Generator
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from ...core.steps import Progress, with_bar
from .network import LAYERS, Network

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
NAME = f"{REPOSITORY}@sha256:{SHA256}"
FOLDER_VARIABLE = "SHAPEWIDGETS_WEIGHTS"

_BYTES = 88_249_960
_ANSWER_SECONDS = 3
_REMEDY = (
    f"Connect to the internet once, or put {FILE} from huggingface.co/{REPOSITORY} in a folder "
    f"and name that folder in the environment variable {FOLDER_VARIABLE}."
)
_loading = threading.Lock()


class WeightsError(ValueError):
    """The pretrained network's weights cannot be had."""


def load_network() -> Network:
    """The network, after a download with a progress bar if this machine lacks the weights."""
    with _loading:
        if (path := _local_file()) is None:
            with_bar(fetch(), delay=0)
            path = _local_file()
        return _read(path)


def fetch() -> Generator[Progress, None, None]:
    """Download the weights unless they are here, and say how far that has come."""
    if _local_file() is not None:
        return
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from tqdm import tqdm

    received, download = [0.0], Future[str]()

    class Counter(tqdm):
        def __init__(self, *_: Any, initial: float = 0, **__: Any) -> None:
            super().__init__(disable=True)
            received[0] = initial

        def update(self, n: float | None = 1) -> None:
            received[0] += n or 0

    def run() -> None:
        try:
            # A download retries for a long time, so first ask once whether the hub answers.
            address = hf_hub_url(REPOSITORY, FILE, revision=REVISION)
            get_hf_file_metadata(address, timeout=_ANSWER_SECONDS)
            path = hf_hub_download(REPOSITORY, FILE, revision=REVISION, tqdm_class=Counter)
            download.set_result(path)
        except Exception as error:
            download.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([download], 0.1).done:
        done = f"{received[0] / 1e6:.0f} of {_BYTES / 1e6:.0f} MB"
        yield Progress(min(received[0] / _BYTES, 1), f"Downloading the pretrained network: {done}…")
    if error := download.exception():
        raise WeightsError(
            f"The pretrained network could not be downloaded ({type(error).__name__}). {_REMEDY}"
        ) from error


def _local_file() -> Path | None:
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not (path := Path(folder).expanduser() / FILE).is_file():
            raise WeightsError(
                f"{FOLDER_VARIABLE} names {folder}, which holds no {FILE}. Put the file from "
                f"huggingface.co/{REPOSITORY} there, or unset the variable to download it."
            )
        return path
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    return Path(cached) if isinstance(cached, str) else None


@functools.lru_cache(1)
def _read(path: Path) -> Network:
    from safetensors import safe_open

    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != SHA256:
            raise WeightsError(
                f"{path} is not the {FILE} of {REPOSITORY}, or is damaged: its SHA-256 differs. "
                f"Delete {path.resolve()}. {_REMEDY}"
            )
    unused = tuple(f"encoder.layer.{layer}." for layer in range(LAYERS[-1], 12))
    with safe_open(path, "numpy") as weights:
        names = [name for name in weights.keys() if not name.startswith(unused)]  # noqa: SIM118
        return Network({name: weights.get_tensor(name) for name in names})
