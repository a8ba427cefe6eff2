"""The small JSON files of a workspace."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...io.access import reading, write_bytes


def read_note(path: Path) -> dict[str, Any]:
    """What a file says, or nothing if it is not there."""
    if not path.exists():
        return {}
    with reading(path, "a file of the Studio's") as file:
        return {**json.load(file)}


def write_note(path: Path, note: Mapping[str, Any]) -> None:
    """Write a file whole."""
    write_bytes(path, json.dumps(note).encode())
