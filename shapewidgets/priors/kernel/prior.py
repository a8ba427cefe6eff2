"""A kernel density over shapes, after Kim, Çetin and Willsky."""

from __future__ import annotations

import dataclasses
import numbers
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ...core.checks import MAX_EXAMPLES, MAX_SAMPLES, as_count, as_generator
from ...core.display import Displayable
from ...core.labels import as_labels, class_index, classes_of
from ...geometry.conventions import as_meant
from ...geometry.masks import as_region, bounding_box, outlines_of
from ...geometry.outlines import to_curve
from ...geometry.poses import ANGLE, POSE, SCALE, STRETCH
from ..exemplars import LEAST_TURN, LEAST_ZOOM, Exemplars
from .alignment import Frame, align, build_frame
from .cells import Cells, cut_into_cells
from .kernel import Kernel, leave_one_out
from .patches import Patches, as_figure, as_patches, patch_weights
from .states import aligned_shapes

_TEMPLATES = 8


@dataclass(frozen=True, eq=False, repr=False)
class KernelPrior(Displayable):
    """A shape prior that puts a kernel round each training shape. Make one with ``fit``.

    Classes are equally likely, as are the examples of a class.

    Attributes
    ----------
    examples : tuple of bool arrays
        The training masks, each cropped to its shape.
    boxes : (n, 4) int array
        The row and column of each crop's corner, and the size of the mask it came from.
    poses : (n, 6) array
        What carries each aligned shape onto its crop.
    labels : tuple
        The class of each example.
    fixed_kernel_size : float or None
        The kernel size, if one was given; see ``kernel_size``.
    patches : None, (rows, columns) or int array
    free_rotation : bool
    """

    examples: tuple[np.ndarray, ...]
    boxes: np.ndarray
    poses: np.ndarray
    labels: tuple[Any, ...]
    fixed_kernel_size: float | None = None
    patches: Patches = None
    free_rotation: bool = False

    name: ClassVar[str] = "kernel"

    def __post_init__(self) -> None:
        count = len(self.examples)
        sizes = (len(self.labels), np.shape(self.poses), np.shape(self.boxes))
        if not count or sizes != (count, (count, POSE), (count, 4)):
            raise ValueError("the prior's examples, labels and poses do not match; fit it again.")
        if not np.isfinite(self.poses).all() or np.abs(self.poses[:, 2:]).max() > 10:
            raise ValueError("the prior's poses are damaged; fit it again.")
        size = self.fixed_kernel_size
        if size is not None and not (isinstance(size, numbers.Real) and 0 < size < np.inf):
            raise ValueError(f"kernel_size is {size!r}; give a number of pixels above 0, or None.")

    @classmethod
    def fit(
        cls,
        masks: Iterable[ArrayLike],
        labels: Iterable[Hashable] | None = None,
        kernel_size: float | None = None,
        patches: ArrayLike | None = None,
        free_rotation: bool = False,
    ) -> KernelPrior:
        """Align training shapes, and build their kernel density.

        Parameters
        ----------
        masks : sequence of masks or (K, 2) outlines
            Of any sizes. Holes and separate pieces are kept.
        labels : sequence, optional
            The class of each shape: numbers, strings or tuples. By default all are class 0.
        kernel_size : float, optional
            How far a shape may stray from an example, as a root-mean-square distance between
            outlines in pixels. By default it is chosen by leave-one-out.
        patches : (rows, columns) or image, optional
            Makes the prior local: each cell of this grid, or each part of this map, follows
            an example of its own. A map has one value for each part. It either divides up
            the whole of a training mask, or shows one figure on a plain ground.
        free_rotation : bool
            Whether the object may point any way. Otherwise it turns as much as the examples
            do, or by about 10°, so that a 6 does not become a 9.

        References
        ----------
        Kim, Çetin and Willsky, "Nonparametric shape priors for active contour-based image
        segmentation", Signal Processing, 2007.
        """
        if not isinstance(masks, Iterable) or getattr(masks, "ndim", None) == 2:
            raise ValueError("masks is not a sequence of shapes; for one shape, give [mask].")
        shapes = as_meant(list(masks))
        as_count(len(shapes), "the number of masks", MAX_EXAMPLES)
        names, patches = as_labels(labels, len(shapes)), as_patches(patches)
        examples, boxes = [], []
        for number, shape in enumerate(shapes):
            mask = as_region(shape, name=f"mask {number}")
            rows, columns = bounding_box(mask, 1)
            examples.append(mask[rows, columns].copy())
            boxes.append((rows.start, columns.start, *mask.shape))
        poses = align(examples, classes_of(names)[1], free_rotation)
        prior = cls(
            tuple(examples),
            np.array(boxes),
            poses,
            names,
            kernel_size,
            patches,
            bool(free_rotation),
        )
        _ = prior.kernel, prior.cells  # Done now, so that the first samples come quickly.
        return prior

    def __repr__(self) -> str:
        local = "" if self.patches is None else f", {len(self.patch_weights)} patches"
        classes = "1 class" if len(self.classes) == 1 else f"{len(self.classes)} classes"
        return (
            f"KernelPrior({len(self.examples)} examples, {classes}{local}, "
            f"kernel size {self.kernel_size:.2g})"
        )

    @cached_property
    def classes(self) -> tuple[Any, ...]:
        """The distinct labels, in order."""
        return classes_of(self.labels)[0]

    @cached_property
    def members(self) -> tuple[np.ndarray, ...]:
        """For each class, the indices of its examples."""
        groups = classes_of(self.labels)[1]
        return tuple(np.flatnonzero(groups == group) for group in range(len(self.classes)))

    @cached_property
    def frame(self) -> Frame:
        """The aligned examples' signed distances, and the grid that they lie on."""
        return build_frame(self.examples, self.poses)

    @property
    def masks(self) -> np.ndarray:
        """The aligned examples, as (n, h, w) masks on the frame."""
        return self.frame.distances < 0

    @cached_property
    def patch_weights(self) -> np.ndarray:
        """(patches, h, w) weights on the frame that sum to 1; a global prior has one patch."""
        on_masks = self.poses.copy()
        on_masks[:, :2] += self.boxes[:, :2]
        return patch_weights(self.patches, self.frame, self.boxes[:, 2:].tolist(), on_masks)

    @cached_property
    def cells(self) -> Cells:
        """The examples cut up along their outlines, for the posterior sampler."""
        return cut_into_cells(self.frame, self.patch_weights)

    @cached_property
    def pose_spread(self) -> np.ndarray:
        """(n, 2): the standard deviations of angle and of log scale in each example's class."""
        spread = np.empty((len(self.examples), 2))
        for members in self.members:
            spread[members] = self.poses[members][:, [ANGLE, SCALE]].std(axis=0)
        return np.maximum(spread, [LEAST_TURN, LEAST_ZOOM])

    @cached_property
    def exemplars(self) -> Exemplars:
        """The aligned examples as the pose search moves them. They may lie anywhere."""
        frame = self.frame
        outlines = tuple(
            tuple(
                to_curve((points - frame.origin) * frame.pixel)
                for points in outlines_of(-distance, -max(distance.min() + 0.1, 0))
            )
            for distance in frame.distances
        )
        spread = np.full(self.poses.shape, np.inf)
        spread[:, [ANGLE, SCALE]] = self.pose_spread
        spread[:, ANGLE] *= np.inf if self.free_rotation else 1
        spread[:, STRETCH:] = self.kernel.warp[:2].mean() * self.kernel.size / frame.radius
        return Exemplars(outlines, np.zeros_like(spread), spread, not self.free_rotation)

    @cached_property
    def kernel(self) -> Kernel:
        """What leave-one-out says of the kernel's size and make-up."""
        return leave_one_out(self.frame, self.members, self.patch_weights)

    @property
    def kernel_size(self) -> float:
        """σ in pixels: as given, or else how far a left-out example lies from the nearest other."""
        return float(self.fixed_kernel_size or self.kernel.size)

    @cached_property
    def outlier_scores(self) -> np.ndarray:
        """Each example's distance to the nearest other of its class, over the median of these.

        Above about 2 is suspect. The only example of a class scores 1.
        """
        whole = leave_one_out(self.frame, self.members, np.ones((1, *self.frame.shape)))
        return np.nan_to_num(whole.gaps / whole.size, nan=1.0)

    @cached_property
    def templates(self) -> tuple[np.ndarray, ...]:
        """A few of the examples, taken from the classes in turn, at the prior's scale."""
        ranks = np.empty(len(self.examples))
        for members in self.members:
            ranks[members] = np.arange(len(members))
        zoom = np.exp(-self.poses[:, SCALE].mean())
        return tuple(
            ndimage.zoom(self.examples[i], max(zoom, 3 / min(self.examples[i].shape)), order=0)
            for i in np.argsort(ranks, kind="stable")[:_TEMPLATES]
        )

    @cached_property
    def area(self) -> float:
        """The median area of the examples, in pixels."""
        areas = [example.sum() for example in self.examples]
        return float(np.median(areas) * np.exp(-2 * self.poses[:, SCALE].mean()))

    def scaled(self, factor: float) -> KernelPrior:
        """The same prior with every length multiplied. The last one asked for is kept."""
        if factor == 1:
            return self
        kept = vars(self).get("_scaled")
        if kept is None or kept[0] != factor:
            poses = self.poses.copy()
            poses[:, SCALE] -= np.log(factor)
            size = self.fixed_kernel_size and self.fixed_kernel_size * factor
            kept = vars(self)["_scaled"] = (
                factor,
                self._with((), poses=poses, fixed_kernel_size=size),
            )
        return kept[1]

    def refit(
        self, shapes: Iterable[ArrayLike], labels: Iterable[Hashable] | None = None
    ) -> KernelPrior:
        """A prior with the same options, learnt from other shapes."""
        masks, patches = [as_region(shape) for shape in shapes], self.patches
        if isinstance(patches, np.ndarray) and all(m.shape != patches.shape for m in masks):
            patches = as_figure(self.patch_weights, self.frame)
        return self.fit(masks, labels, self.fixed_kernel_size, patches, self.free_rotation)

    def represent(self, mask: np.ndarray) -> np.ndarray:
        """What this prior can hold of a mask: all of it, with its holes and pieces."""
        return mask

    def with_kernel_size(self, kernel_size: float | None) -> KernelPrior:
        """The same prior with another kernel size; None chooses it by leave-one-out."""
        return self._with(
            ("frame", "patch_weights", "cells", "kernel", "exemplars"),
            fixed_kernel_size=kernel_size,
        )

    def with_patches(self, patches: ArrayLike | None) -> KernelPrior:
        """The same prior with other patches; None makes it global."""
        return self._with(("frame",), patches=as_patches(patches))

    def sample(self, n: int = 1, rng: Any = 0, label: Hashable | None = None) -> np.ndarray:
        """Random shapes, from one class or all, as (n, h, w) masks that line up with ``masks``."""
        n, rng = as_count(n, "n", MAX_SAMPLES), as_generator(rng)
        groups = rng.integers(len(self.classes), size=n)
        if label is not None:
            groups[:] = class_index(self.classes, label)
        return aligned_shapes(self, groups, rng)

    def _with(self, kept: tuple[str, ...], **changes: Any) -> KernelPrior:
        """A changed copy that shares the cached properties which the change leaves alone."""
        changed = dataclasses.replace(self, **changes)
        vars(changed).update({name: getattr(self, name) for name in kept})
        return changed
