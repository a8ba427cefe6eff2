"""Examples as jointed templates, which bend as much as the examples differ, and their fit to a map.

A template is an example's points, hung on a chain of straight bones along its longest path.
Its pose is a centre, a turn at each joint, the lengths of its two halves and its width. Worms
bend freely, and coins hardly at all.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..core.jit import inline, kernel
from ..core.threads import parallel_map
from ..geometry.masks import outlines_of
from ..geometry.outlines import resample, to_curve
from ..geometry.poses import scatter_points

_BONES, _HALF = 8, 4
_RIM, _INNER = 48, 64  # The points on a template's outline, and inside it.
# A pose: the centre's row and column, the whole's angle, the logarithms of the width and of each
# half's length, and the turn at each joint.
_ANGLE, _WIDTH, _TAIL, _HEAD, _JOINTS = 2, 3, 4, 5, 6
_POSE = _JOINTS + _BONES - 1
_MOST_TEMPLATES = 12
_LEAST_SPREAD = 0.06
_ROUNDS = 10
_JOB = 64
_TRIES = 2  # The starts that are refined at each seed.
# Against a match of 1 for a template that covers an object: a nat of the prior, and the outline.
_PRIOR, _CUT = 0.01, 0.5


@dataclass(frozen=True, eq=False)
class Templates:
    """Typical examples, and how far a pose may depart from each.

    Attributes
    ----------
    bones : (n, 8) complex array
        From each joint to the next.
    points : (n, P) complex array
        The outline and then inner points, each from the start of its bone, along and across it.
    owners : (n, P) int array
        The bone that carries each point.
    sizes : (n, 3) array
        Each one's area, and its log size and log aspect less those of the median example.
    spread : (3,) array
        The standard deviations of log size, log aspect and the turn at a joint.
    """

    bones: np.ndarray
    points: np.ndarray
    owners: np.ndarray
    sizes: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, masks: list[np.ndarray]) -> "Templates":
        """Learn from cropped masks, each of one whole object."""
        spines = np.array([_spine(mask) for mask in masks])
        bones, areas = np.diff(spines), np.array([mask.sum() for mask in masks])
        turns = np.angle(bones[:, 1:] / bones[:, :-1])
        shapes = np.log([np.sqrt(areas), np.abs(bones).sum(axis=1) / np.sqrt(areas)]).T
        shapes -= np.median(shapes, axis=0)
        spread = np.array([*1.48 * np.median(np.abs(shapes), axis=0), np.sqrt(np.mean(turns**2))])
        spread = np.hypot(spread, _LEAST_SPREAD)
        # The most typical first, then others evenly through the more typical three quarters.
        oddness = ((shapes / spread[:2]) ** 2).sum(axis=1) + ((turns / spread[2]) ** 2).sum(axis=1)
        ranks = np.linspace(0, 0.75 * (len(masks) - 1), _MOST_TEMPLATES).round().astype(int)
        picks = np.argsort(oddness, kind="stable")[np.unique(ranks)]
        points, owners = map(
            np.array, zip(*(_hang(masks[k], spines[k]) for k in picks), strict=True)
        )
        return cls(
            np.vstack([bones[picks], bones[picks].conj()]),
            np.vstack([points, points.conj()]),
            np.tile(owners, (2, 1)),
            np.tile(np.column_stack([areas, shapes])[picks], (2, 1)),
            spread,
        )

    @property
    def area(self) -> float:
        """The area of the median example."""
        return float(self.sizes[0, 0] * np.exp(-2 * self.sizes[0, 1]))

    @property
    def length(self) -> float:
        """The length of the most typical example's chain."""
        return float(np.abs(self.bones[0]).sum())

    def place(self, fields: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit templates from (n, 2) seeds. Returns their outlines as curves, and their scores.

        ``fields`` is (2, H, W): what an outline gains at each pixel, and what an inner point
        does. NaN is unknown, as is all beyond the border. The three scores are
        the log posterior, the fit to the fields, and minus the log prior.
        """
        fields = np.pad(fields, ((0, 0), (0, 1), (0, 1)), "edge")
        slender = self.length**2 / self.sizes[0, 0]
        angles = int(np.clip(8 * np.sqrt(slender), 8, 32))
        curves = np.zeros((len(seeds), _TRIES, _RIM), complex)
        scores = np.zeros((len(seeds), _TRIES, 3))
        parts = self.bones, self.points, self.owners, self.sizes, self.spread
        places = to_curve(seeds)

        def fit(first: int) -> None:
            job = slice(first, first + _JOB)
            _fit(fields, *parts, angles, places[job], curves[job], scores[job])

        parallel_map(fit, range(0, len(seeds), _JOB))
        return curves.reshape(-1, _RIM), scores.reshape(-1, 3)


def _spine(mask: np.ndarray) -> np.ndarray:
    """The joints of a chain from one end of a mask to the other, through its middle."""
    from skimage.graph import MCP_Geometric

    paths = MCP_Geometric(np.where(mask, 1.0, -1.0))
    pixels = np.argwhere(mask)
    places = to_curve(pixels)
    distances = [np.abs(places - places.mean())]
    for _ in range(2):
        distances.append(paths.find_costs([pixels[distances[-1].argmax()]])[0][mask])
    along = distances[1] - distances[2]
    along = (along - along.min()) / max(np.ptp(along), 1e-9) * _BONES
    shares = np.exp(-4 * (along - np.arange(_BONES + 1)[:, None]) ** 2) + 1e-12
    joints = shares @ places / shares.sum(axis=1)
    return joints + 1e-3 * np.arange(_BONES + 1)  # No bone has length 0.


def _hang(mask: np.ndarray, spine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mask's points in the frames of their nearest bones, and those bones."""
    outline = resample(outlines_of(ndimage.binary_fill_holes(mask))[0], _RIM)
    inner = scatter_points(mask)
    points = to_curve(np.vstack([outline, inner[:: len(inner) // _INNER][:_INNER]]))
    bones = np.diff(spine)
    owners = np.abs(points[:, None] - spine[:-1] - bones / 2).argmin(axis=1)
    return (points - spine[owners]) * (np.abs(bones) / bones)[owners], owners


@kernel
def _pose_points(
    bones: np.ndarray,
    points: np.ndarray,
    owners: np.ndarray,
    pose: np.ndarray,
    frames: np.ndarray,
    posed: np.ndarray,
) -> None:
    """Place a template's points. ``frames`` is room for each bone's start and its two axes."""
    width = np.exp(pose[_WIDTH])
    for side in range(2):
        joint, angle = complex(pose[0], pose[1]), pose[_ANGLE]
        length = np.exp(pose[_TAIL + side])
        for k in range(_HALF):
            b = _HALF + k if side else _HALF - 1 - k
            turn = pose[_JOINTS + b - side] * (1.0 if k else 0.5)
            angle += turn if side else -turn
            bone = bones[b] * complex(np.cos(angle), np.sin(angle))
            unit = bone / np.sqrt(bone.real**2 + bone.imag**2)
            frames[b, 0] = joint if side else joint - length * bone
            frames[b, 1], frames[b, 2] = length * unit, 1j * width * unit
            joint += length * bone if side else -length * bone
    for p in range(len(points)):
        b = owners[p]
        posed[p] = frames[b, 0] + frames[b, 1] * points[p].real + frames[b, 2] * points[p].imag


@inline
def _sum_under(field: np.ndarray, points: np.ndarray, shift: complex) -> tuple[float, int]:
    """The sum of a field over the points at which it is known, and their number."""
    total, count = 0.0, 0
    for p in range(len(points)):
        y, x = points[p].real + shift.real, points[p].imag + shift.imag
        if 0 <= y < field.shape[0] - 1 and 0 <= x < field.shape[1] - 1:
            i, j, below, right = np.uint32(y), np.uint32(x), np.uint32(y + 1), np.uint32(x + 1)
            top = field[i, j] + (x - j) * (field[i, right] - field[i, j])
            bottom = field[below, j] + (x - j) * (field[below, right] - field[below, j])
            value = top + (y - i) * (bottom - top)
            if not np.isnan(value):
                total, count = total + value, count + 1
    return total, count


@kernel
def _match(fields: np.ndarray, rim: np.ndarray, inner: np.ndarray, shift: complex) -> float:
    """The normalised correlation of a shape of unit area with the fields, where they are known."""
    cut, on_rim = _sum_under(fields[0], rim, shift)
    held, within = _sum_under(fields[1], inner, shift)
    return (held / max(within, 1) + _CUT * cut / max(on_rim, 1)) * np.sqrt(within / len(inner))


@kernel
def _cost(pose: np.ndarray, sizes: np.ndarray, spread: np.ndarray) -> float:
    """Minus the log prior of a pose."""
    length = (pose[_HEAD] + pose[_TAIL]) / 2
    cost = ((sizes[1] + (length + pose[_WIDTH]) / 2) / spread[0]) ** 2
    cost += ((sizes[2] + (length - pose[_WIDTH]) / 2) / spread[1]) ** 2
    cost += ((pose[_HEAD] - pose[_TAIL]) / 0.3) ** 2
    for joint in range(_JOINTS, _POSE):
        cost += (pose[joint] / spread[2]) ** 2
    return cost / 2


@kernel
def _fit(
    fields: np.ndarray,
    bones: np.ndarray,
    points: np.ndarray,
    owners: np.ndarray,
    sizes: np.ndarray,
    spread: np.ndarray,
    angles: int,
    seeds: np.ndarray,
    curves: np.ndarray,
    scores: np.ndarray,
) -> None:
    """At each seed try every template at every angle, and refine the best by a compass search."""
    count = len(bones)
    frames, pose, steps = np.empty((_BONES, 3), np.complex128), np.zeros(_POSE), np.empty(_POSE)
    posed = np.empty(_RIM + _INNER, np.complex128)
    rough = np.empty((len(seeds), count * angles))
    for start in range(count * angles):
        t, pose[_ANGLE] = start // angles, 2 * np.pi * start / angles + start // angles
        _pose_points(bones[t], points[t], owners[t], pose, frames, posed)
        rim, inner = posed[:_RIM:4].copy(), posed[_RIM::3].copy()
        for s in range(len(seeds)):
            rough[s, start] = _match(fields, rim, inner, seeds[s]) * np.exp(sizes[t, 1])
            rough[s, start] -= _PRIOR * _cost(pose, sizes[t], spread)
    for s in range(len(seeds)):
        for attempt in range(_TRIES):
            start = rough[s].argmax()
            rough[s, start], t = -np.inf, start // angles
            pose[:] = 0
            pose[0], pose[1] = seeds[s].real, seeds[s].imag
            pose[_ANGLE] = 2 * np.pi * start / angles + t
            length = np.abs(bones[t]).sum()
            along = bones[t, _HALF] / abs(bones[t, _HALF]) * np.exp(1j * pose[_ANGLE])
            steps[0], steps[1], steps[_ANGLE] = length / 8, sizes[t, 0] / length / 6, np.pi / angles
            steps[_WIDTH:_JOINTS], steps[_JOINTS:] = 0.12, spread[2]
            best, kept = -np.inf, pose.copy()
            for trial in range(-1, _ROUNDS * _POSE):
                part = trial % _POSE
                if trial >= 0 and part < _ANGLE:
                    move = steps[part] * (along * 1j if part else along)
                    pose[0], pose[1] = pose[0] + move.real, pose[1] + move.imag
                elif trial >= 0:
                    pose[part] += steps[part]
                _pose_points(bones[t], points[t], owners[t], pose, frames, posed)
                size = sizes[t, 1] + (pose[_HEAD] + pose[_TAIL]) / 4 + pose[_WIDTH] / 2
                match = _match(fields, posed[:_RIM], posed[_RIM:], 0j) * np.exp(size)
                cost = _cost(pose, sizes[t], spread)
                if match - _PRIOR * cost > best:
                    best = match - _PRIOR * cost
                    scores[s, attempt, 0], scores[s, attempt, 1] = best, match / np.exp(size)
                    scores[s, attempt, 2] = cost
                    for p in range(_RIM):
                        curves[s, attempt, p] = posed[p]
                    for k in range(_POSE):
                        kept[k] = pose[k]
                else:
                    steps[part] *= -0.75
                    for k in range(_POSE):
                        pose[k] = kept[k]
