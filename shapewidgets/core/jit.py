"""How hot loops are compiled.

Kernels are serial and release the GIL, so that any number of threads can run them at once.
Each dtype and memory layout compiles separately: normalise arrays before calling one.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep the machine code for later processes."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba found no folder that it can write to.
        return numba.njit(**_OPTIONS)(function)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return numba.njit(inline="always", **_OPTIONS)(function)
