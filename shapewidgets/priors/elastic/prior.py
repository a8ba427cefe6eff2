"""The elastic shape prior: a truncated wrapped normal on a shape space."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...core.checks import MAX_EXAMPLES, MAX_SAMPLES, as_count, as_generator
from ...core.display import Displayable
from ...core.steps import evenly
from ...geometry.conventions import as_meant
from ...geometry.masks import as_region, largest_component
from ...geometry.outlines import first_crossing, signed_area, to_curve, to_outline
from ..exemplars import Exemplars
from . import space
from .curves import POINTS, curve_of, from_srvf, is_affine, standard_form
from .statistics import karcher_mean, principal_modes, register_all, shooting_vectors

_MOST_TEMPLATES = 16


@dataclass(frozen=True, eq=False, repr=False)
class ElasticPrior(Displayable):
    """What one kind of closed outline looks like, whatever its pose.

    Make one with `ElasticPrior.fit`. Its shapes (``mean``, ``aligned``, ``sample``, ``shape_at``)
    are (100, 2) outlines of length 1, centred on 0.

    Attributes
    ----------
    invariance : {"affine", "similarity"}
    examples : tuple of (K, 2) arrays
        The training outlines, in their own pixels.
    mean_srvf : (100,) complex array
        The Karcher mean μ.
    modes : (m, 100) complex array
        The orthonormal principal modes U, tangent at μ.
    mode_sd : (m,) array
        The standard deviation along each mode, √S.
    residual_sd : float
        δ, the standard deviation in every other direction.

    References
    ----------
    Bryner and Srivastava, "Shadow Segmentation in SAS and SAR Using Bayesian Elastic
    Contours", 2013.
    """

    invariance: str
    examples: tuple[np.ndarray, ...]
    mean_srvf: np.ndarray
    modes: np.ndarray
    mode_sd: np.ndarray
    residual_sd: float

    def __post_init__(self) -> None:
        is_affine(self.invariance)
        whole = (
            self.mean_srvf.shape == (POINTS,)
            and self.modes.shape == (len(self.mode_sd), POINTS)
            and np.isfinite(self.mean_srvf).all()
            and np.isfinite(self.modes).all()
            and 0 < self.residual_sd < self.mode_sd.min(initial=np.inf)
            and len(self.examples) > 0
            and all(
                len(points) > 2 and points.shape[1:] == (2,) and np.isfinite(points).all()
                for points in self.examples
            )
        )
        if not whole:
            raise ValueError("the parts of this prior do not fit together; use ElasticPrior.fit.")

    @classmethod
    def fit(cls, shapes: Iterable[ArrayLike], invariance: str = "affine") -> ElasticPrior:
        """Learn a prior from example shapes.

        Parameters
        ----------
        shapes : sequence of masks or (K, 2) outlines
            About ten will do, and one gives a fixed template. Of a mask, the largest piece is
            taken, with its holes filled.
        invariance : {"affine", "similarity"}
            Position, size and rotation never count. "affine" ignores stretch and shear too,
            which suits shadows and anything else that is seen at a slant.
        """
        affine = is_affine(invariance)
        if not isinstance(shapes, Iterable) or getattr(shapes, "ndim", None) == 2:
            raise ValueError("shapes is not a list of masks or outlines; for one, give [shape].")
        shapes = as_meant(list(shapes))
        as_count(len(shapes), "the number of shapes", MAX_EXAMPLES)
        examples = [curve_of(shape, f"shape {index}") for index, shape in enumerate(shapes)]
        curves = [standard_form(curve, affine) for curve in examples]
        mean = karcher_mean(curves, affine)
        vectors = shooting_vectors(mean, curves, register_all(mean, curves), affine)
        return cls(invariance, tuple(map(to_outline, examples)), mean, *principal_modes(vectors))

    def with_invariance(self, invariance: str) -> ElasticPrior:
        """The prior that the same examples give in the other shape space, or this one."""
        return self if is_affine(invariance) == self.affine else self._counterpart

    def refit(
        self, shapes: Iterable[ArrayLike], labels: Iterable[Hashable] | None = None
    ) -> ElasticPrior:
        """A prior of the same invariance from other shapes. Labels are ignored."""
        return ElasticPrior.fit(shapes, self.invariance)

    def scaled(self, factor: float) -> ElasticPrior:
        """The same prior, with the examples' lengths multiplied by a factor."""
        if factor == 1:
            return self
        scaled = replace(self, examples=tuple(points * factor for points in self.examples))
        vars(scaled)["exemplars"] = self.exemplars.scaled(factor)
        return scaled

    def represent(self, mask: np.ndarray) -> np.ndarray:
        """The part of a mask that one outline can hold: its largest piece, with holes filled."""
        return largest_component(mask)

    @property
    def name(self) -> str:
        """The kind of prior: "affine" or "similarity"."""
        return self.invariance

    @property
    def labels(self) -> tuple[int, ...]:
        """The class of each example, which is always 0."""
        return (0,) * len(self.examples)

    @property
    def classes(self) -> tuple[int, ...]:
        """The one class."""
        return (0,)

    @cached_property
    def area(self) -> float:
        """The median area of the examples."""
        return float(np.median([signed_area(points) for points in self.examples]))

    @property
    def affine(self) -> bool:
        """Whether stretch and shear are ignored."""
        return self.invariance == "affine"

    @property
    def mean(self) -> np.ndarray:
        """The outline of the Karcher mean."""
        return to_outline(from_srvf(self.mean_srvf))

    @cached_property
    def aligned(self) -> np.ndarray:
        """The examples, registered to the mean point for point, as an (n, 100, 2) array."""
        return to_outline(np.array([self._shoot(vector) for vector in self._vectors]))

    @cached_property
    def outlier_scores(self) -> np.ndarray:
        """Each example's distance from the mean, over the median. Above 2 is suspect."""
        distances = np.linalg.norm(self._vectors, axis=1)
        return distances / max(np.median(distances), 0.05)

    @cached_property
    def typical_examples(self) -> list[np.ndarray]:
        """At most 16 examples that span the range of sizes, whatever order they were given in."""
        ranked = sorted(self.examples, key=lambda points: (points.var(axis=0).sum(), points.sum()))
        picks = evenly(len(ranked), _MOST_TEMPLATES)
        return [ranked[pick] for pick in picks]

    @cached_property
    def templates(self) -> list[np.ndarray]:
        """The typical examples as cropped masks, at their own size, if that is in pixels."""
        masks = [as_region(points, allow_blank=True) for points in self.typical_examples]
        return [mask for mask in masks if mask.sum() > 1]

    @cached_property
    def exemplars(self) -> Exemplars:
        """The typical examples as the pose search moves them."""
        curves = [to_curve(points) for points in self.typical_examples]
        return Exemplars.as_drawn(curves, self.affine)

    def shape_at(self, coefficients: ArrayLike) -> np.ndarray:
        """The outline that lies so many standard deviations along each of the leading modes."""
        amounts = np.atleast_1d(np.asarray(coefficients, float))
        count = len(amounts)
        if amounts.ndim != 1 or count > len(self.modes) or not np.isfinite(amounts).all():
            raise ValueError(f"coefficients must be at most {len(self.modes)} finite numbers.")
        return to_outline(self._shoot(amounts * self.mode_sd[:count] @ self.modes[:count]))

    def sample(self, n: int = 8, rng: int | np.random.Generator | None = 0) -> np.ndarray:
        """Random shapes along the modes, as an (n, 100, 2) array.

        The density is truncated to outlines that do not cross themselves: such a draw is
        replaced by a tamer one.
        """
        generator = as_generator(rng)
        shapes = []
        for _ in range(as_count(n, "n", MAX_SAMPLES)):
            for reach in np.linspace(1, 0, 21):
                shape = self.shape_at(reach * generator.standard_normal(len(self.modes)))
                if first_crossing(to_curve(shape))[0] < 0:
                    break
            shapes.append(shape)
        return np.array(shapes)

    def energy(self, shape: ArrayLike) -> float:
        """E_prior = ½ vᵀAv of a mask or an outline: tens, for a shape like the examples."""
        vector = self._shooting_vectors([curve_of(shape, "the shape")])[0]
        return float(space.inner(vector, self.precision(vector)) / 2)

    def gradient(self, shape: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """A shape's registered outline, and the gradient of E_prior as a vector at each point.

        Av is transported from the mean to the shape, and turned from a change of the SRVF into
        a change of the points. Moving against it leads to the mean.
        """
        vector = self._shooting_vectors([curve_of(shape, "the shape")])[0]
        q = space.exp(self.mean_srvf, vector, self.affine)
        change = space.transport(self.precision(vector), self.mean_srvf, q, self.affine)
        speed = np.abs(q).clip(1e-12)
        edges = speed * change + q * (change * q.conj()).real / speed
        field = edges.cumsum() - edges
        return to_outline(from_srvf(q)), to_outline(field - field.mean())

    def precision(self, vector: np.ndarray, modes: np.ndarray | None = None) -> np.ndarray:
        """Av, where A = U S⁻¹ Uᵀ + (I − U Uᵀ)/δ². Away from the mean, give the transported U."""
        modes = self.modes if modes is None else modes
        eased = space.inner(modes, vector) * (self.mode_sd**-2 - self.residual_sd**-2)
        return vector / self.residual_sd**2 + eased @ modes

    def __repr__(self) -> str:
        return (
            f"<ElasticPrior: {self.invariance}, {len(self.examples)} examples, "
            f"{len(self.modes)} modes>"
        )

    @cached_property
    def _counterpart(self) -> ElasticPrior:
        return ElasticPrior.fit(self.examples, "similarity" if self.affine else "affine")

    @cached_property
    def _vectors(self) -> np.ndarray:
        return self._shooting_vectors([to_curve(points) for points in self.examples])

    def _shooting_vectors(self, curves: Sequence[np.ndarray]) -> np.ndarray:
        curves = [standard_form(curve, self.affine) for curve in curves]
        matches = register_all(self.mean_srvf, curves)
        return shooting_vectors(self.mean_srvf, curves, matches, self.affine)

    def _shoot(self, vector: np.ndarray) -> np.ndarray:
        """The curve at the end of a shooting vector, which is cut short at a right angle."""
        vector = vector / max(float(np.linalg.norm(vector)) / (np.pi / 2), 1)
        return from_srvf(space.exp(self.mean_srvf, vector, self.affine))
