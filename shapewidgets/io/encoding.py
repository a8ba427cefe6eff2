"""Objects as a JSON tree and a list of arrays, and back."""

import dataclasses
import functools
import hashlib
import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .archive_types import SAVED_TYPES, saved_class

ARRAY_KINDS = "biufcUS"

Migration = Callable[[str, dict[str, Any]], dict[str, Any]]


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """The JSON form of a value. Its arrays are appended to ``arrays`` and named by position."""
    name = type(value).__name__
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1:
        value = tuple(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS:
        masked = np.ma.isMaskedArray(value)
        arrays.append(np.ma.filled(value.astype(float), np.nan) if masked else value)
        return {"array": len(arrays) - 1}
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        kind = "U" if value.dtype.kind == "U" else value.dtype.name
        return {"scalar": [kind, encode(value.item(), arrays)]}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if name in SAVED_TYPES and type(value) is (known := saved_class(name)):
        fields = [field.name for field in dataclasses.fields(known) if field.init]
        return {"type": name, "fields": {f: encode(getattr(value, f), arrays) for f in fields}}
    if isinstance(value, dict):
        return {"dict": [[encode(k, arrays), encode(v, arrays)] for k, v in value.items()]}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [encode(item, arrays) for item in value]
    raise ValueError(
        f"a {name} cannot be saved; save priors, appearances, models, results and data sets, "
        "with labels that are text, numbers or tuples of these."
    )


def decode(node: Any, array: Callable[[int], np.ndarray], migrate: Migration | None = None) -> Any:
    """The value that `encode` described, given a way to fetch its arrays.

    ``migrate`` takes a type's name and its fields in an older format, and gives today's fields.
    """
    inner = functools.partial(decode, array=array, migrate=migrate)
    match node:
        case None | bool() | int() | float() | str():
            return node
        case list():
            return tuple(map(inner, node))
        case {"array": int(position)}:
            return array(position)
        case {"scalar": [str(kind), item]} if np.dtype(kind).kind in "biufU":
            return np.dtype(kind).type(inner(item))
        case {"float": str(text)}:
            return float(text)
        case {"bytes": str(digits)}:
            return bytes.fromhex(digits)
        case {"dict": list(pairs)}:
            return {inner(key): inner(item) for key, item in pairs}
        case {"type": str(name), "fields": dict(fields)}:
            made, values = saved_class(name), {key: inner(item) for key, item in fields.items()}
            return made(**(migrate(name, values) if migrate else values))
    raise ValueError(f"it has the unknown entry {str(node)[:60]}")


def fingerprint(value: Any) -> str:
    """A digest of everything that saving a value would keep."""
    arrays: list[np.ndarray] = []
    digest = hashlib.sha256(json.dumps(encode(value, arrays)).encode())
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
