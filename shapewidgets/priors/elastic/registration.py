"""Matching one closed curve to another, over rotation, start point and reparameterisation.

A *warp* says where each point of the fixed curve falls on the moving one. It is an increasing
array of positions, counted in the moving curve's edges, whose last entry is one turn past its
first.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import kernel
from .curves import blur

_STARTS = 20
_FINALISTS = 3


class Moves(NamedTuple):
    """The steps of the dynamic program, and how to integrate exactly along each.

    Move m goes ``steps[m]`` rows and columns. Its gain is the sum, for t from ``first[m]`` up to
    ``first[m + 1]``, of ``shares[t]`` times the inner product ``cells[t]`` rows and columns back.
    """

    steps: np.ndarray
    first: np.ndarray
    cells: np.ndarray
    shares: np.ndarray


class Match(NamedTuple):
    """A warp and a rotation of the moving SRVF, and the inner product that they reach."""

    warp: np.ndarray
    rotation: complex
    cosine: float


def _moves(longest: int) -> Moves:
    sizes = range(1, longest + 1)
    steps = [(a, b) for a in sizes for b in sizes if math.gcd(a, b) == 1]
    first, cells, shares = [0], [], []
    for a, b in steps:
        for row in range(a):
            for column in range(b):
                overlap = min((row + 1) / a, (column + 1) / b) - max(row / a, column / b)
                if overlap > 0:
                    cells.append((a - row, b - column))
                    shares.append(overlap * math.sqrt(a * b))
        first.append(len(cells))
    return Moves(np.array(steps), np.array(first), np.array(cells), np.array(shares, np.float32))


_QUICK, _THOROUGH = _moves(3), _moves(5)


def register(fixed: np.ndarray, moving: np.ndarray) -> Match:
    """The best match of two SRVFs of one size.

    Starts all round the curve, and the best rigid one, are tried at half resolution. The most
    promising are then refined in full.
    """
    size = len(fixed)
    rigid = np.abs(np.fft.ifft(np.fft.fft(fixed).conj() * np.fft.fft(moving))).argmax()
    coarse = warp_fields(np.array([fixed, moving]), np.arange(0.0, size + 1, 2))
    identity = np.arange(size // 2 + 1.0)
    starts = (rigid + np.arange(_STARTS) * size / _STARTS) / 2
    trials = [Match(*_refine(coarse[0], coarse[1], identity + s, 3, *_QUICK)) for s in starts]
    trials.sort(key=lambda trial: -trial.cosine)
    warps = [np.arange(size + 1.0) + rigid]
    for trial in trials:
        warp = 2 * np.interp(np.arange(size + 1) / 2, identity, trial.warp)
        apart = [np.abs((warp - other + size / 2) % size - size / 2).mean() for other in warps[1:]]
        if min(apart, default=size) > 2 and len(warps) <= _FINALISTS:
            warps.append(warp)
    finalists = [Match(*_refine(fixed, moving, warp, 2, *_QUICK)) for warp in warps]
    best = max(finalists, key=lambda match: match.cosine)
    return Match(*_refine(fixed, moving, best.warp, 3, *_THOROUGH))


def follow(fixed: np.ndarray, moving: np.ndarray, warp: np.ndarray) -> Match:
    """The best match near an earlier warp, for curves that have changed a little since."""
    return Match(*_refine(fixed, moving, warp, 2, *_QUICK))


def soften(warp: np.ndarray, count: int) -> np.ndarray:
    """A warp at ``count`` points, without the corners that the dynamic program leaves in it."""
    identity = np.arange(len(warp))
    shift = blur((warp - identity)[:-1], 1.0)
    smooth = identity + np.append(shift, shift[0])
    return np.interp(np.arange(count + 1) * len(shift) / count, identity, smooth)


@kernel
def warp_fields(fields: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """(f ∘ γ) √γ′ for each row f, averaged over each interval of the warp γ."""
    size = fields.shape[1]
    warped = np.zeros((len(fields), len(warp) - 1), np.complex128)
    for i in range(len(warp) - 1):
        low, high = warp[i], warp[i + 1]
        scale = 1 / np.sqrt(max(high - low, 1e-12))
        for edge in range(int(np.floor(low)), int(np.ceil(high))):
            share = (min(high, edge + 1.0) - max(low, float(edge))) * scale
            for row in range(len(fields)):
                warped[row, i] += share * fields[row, edge % size]
    return warped


@kernel
def _refine(
    fixed: np.ndarray,
    moving: np.ndarray,
    warp: np.ndarray,
    rounds: int,
    steps: np.ndarray,
    first: np.ndarray,
    cells: np.ndarray,
    shares: np.ndarray,
) -> tuple[np.ndarray, complex, float]:
    """Alternate between the best rotation and the best warp, and return the best pair seen.

    The dynamic program must pin one pair of points. Pinning another in each round lets the
    start point slide too.
    """
    size = len(fixed)
    best, best_rotation, best_cosine = warp, 1 + 0j, -1.0
    for turn in range(rounds + 1):
        warped = warp_fields(moving.reshape(1, size), warp)
        product = 1e-30 + 0j
        for i in range(size):
            product += fixed[i] * warped[0, i].conjugate()
        rotation = product * (1 / abs(product))
        if abs(product) > best_cosine:
            best, best_rotation, best_cosine = warp, rotation, abs(product)
        if turn < rounds:
            pin = (3 * turn * size // 7) % size
            warp = _best_warp(
                fixed,
                moving,
                rotation,
                pin,
                int(np.floor(warp[pin] + 0.5)),
                steps,
                first,
                cells,
                shares,
            )
    return best, best_rotation, best_cosine


@kernel
def _best_warp(
    fixed: np.ndarray,
    moving: np.ndarray,
    rotation: complex,
    pin: int,
    pinned_to: int,
    steps: np.ndarray,
    first: np.ndarray,
    cells: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """The warp of greatest inner product that takes point ``pin`` to point ``pinned_to``.

    The tables are flat and padded, and indexed without sign, so that a whole row vectorises.
    """
    size, pad = len(fixed), steps[-1, 0]
    width = pad + size + 1
    origin, span = pad * width + pad, np.uint64(size)
    products = np.zeros(width * width, np.float32)
    totals = np.empty(width * width, np.float32)
    totals[:] = -np.inf
    totals[origin] = 0
    chosen = np.zeros(width * width, np.int32)
    real, imaginary = np.empty(size, np.float32), np.empty(size, np.float32)
    gains = np.empty(size, np.float32)
    for k in range(size):
        value = moving[(pinned_to + k) % size] * rotation
        real[k], imaginary[k] = value.real, value.imag
    for row in range(size):
        value = fixed[(pin + row) % size]
        x, y, at = np.float32(value.real), np.float32(value.imag), np.uint64(origin + row * width)
        for j in range(span):
            products[at + j] = x * real[j] + y * imaginary[j]
        here = origin + (row + 1) * width + 1
        for move in range(len(steps)):
            at = np.uint64(here - steps[move, 0] * width - steps[move, 1])
            for j in range(span):
                gains[j] = totals[at + j]
            for term in range(first[move], first[move + 1]):
                at, share = np.uint64(here - cells[term, 0] * width - cells[term, 1]), shares[term]
                for j in range(span):
                    gains[j] += share * products[at + j]
            at = np.uint64(here)
            for j in range(span):
                better = gains[j] > totals[at + j]
                totals[at + j] = gains[j] if better else totals[at + j]
                chosen[at + j] = np.int32(move) if better else chosen[at + j]
    warp = np.empty(size + 1)
    row, column = size, size
    while row > 0:
        move = chosen[origin + row * width + column]
        rows, columns = steps[move, 0], steps[move, 1]
        row, column = row - rows, column - columns
        for k in range(rows):
            turns, point = divmod(pin + row + k, size)
            warp[point] = pinned_to + column + k * columns / rows - turns * size
    warp[size] = warp[0] + size
    return warp
