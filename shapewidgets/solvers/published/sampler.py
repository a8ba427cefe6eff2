"""The sampler of Erdil, Yildirim, Tasdizen and Cetin, as published.

This is Algorithm 1 of "MCMC Shape Sampling for Image Segmentation with Nonparametric Shape
Priors" (CVPR 2016). Its proposal is a gradient step with no true reverse move, so its samples
are not draws from the posterior, and its bounds are too narrow.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...appearance.evidence import Evidence
from ...core.threads import parallel_map
from ...geometry.stack import MaskStack
from ...priors.kernel.prior import KernelPrior
from ...results.samples import Diagnostics, Samples
from .band import Band
from .chains import run_chain
from .problem import Problem, set_up

STEPS = 20

_KERNEL_SHARE = 0.4  # Of the prior's leave-one-out kernel size.
_STEP_SIZE = 0.6
_REACH = 10.0  # In kernel sizes: how far the data can hold an outline outside an example.
_MOST_AGAINST = 0.15  # The most that background counts against that, since it may be an occluder.
_SPARE = 8  # Chains for every class, so that an unlikely one has samples to show.
_ROUND = 2_400_000  # Chains times cells between two results: about a tenth of a second.
_TASKS = 8


def default_kernel_size(prior: KernelPrior) -> float:
    """σ for this sampler: the prior's own if that was given, or else a share of leave-one-out's."""
    return prior.fixed_kernel_size or _KERNEL_SHARE * prior.kernel_size


def run_published(
    evidence: Evidence,
    prior: KernelPrior,
    n_samples: int,
    rng: np.random.Generator,
    kernel_size: float | None,
    image_weight: float,
    prior_weight: float,
    gamma: int,
    accept_on: str,
) -> Iterator[Samples]:
    """Yield ever more samples, each the end of its own chain from the Chan–Vese result.

    The arguments are those of `sample`, which checks them. The samples' energies are the ones
    that steps are accepted on: E_shape, or with ``accept_on="full"`` E_data + E_shape.
    """
    problem = set_up(evidence, prior)
    sigma = float(np.clip((kernel_size or default_kernel_size(prior)) * problem.zoom, 1e-3, 1e3))
    sampler = _Sampler(problem, sigma, image_weight, prior_weight, accept_on == "full")
    count, randoms = len(prior.classes), (STEPS, len(problem.patches) * gamma + 1)
    cells = len(sampler.start) * (1 + len(problem.patches)) + math.prod(problem.window.pixels) // 8
    largest_round = max(_ROUND // (cells + math.prod(randoms)), _TASKS)

    def run(classes: np.ndarray) -> list[_Chains]:
        # Random numbers are dealt out before the threads start, so their number cannot matter.
        uniforms = rng.random((len(classes), *randoms))
        tasks = np.array_split(np.arange(len(classes)), min(_TASKS, len(classes)))
        return parallel_map(lambda task: sampler.run(classes[task], uniforms[task]), tasks)

    frames = sampler.frames(rng.random(randoms))
    spare = run(np.repeat(np.arange(count), _SPARE)) if count > 1 else []
    drawn: list[_Chains] = []
    done = shown = 0
    while done < n_samples:
        size = min(max(3 * done, 64), largest_round, n_samples - done)
        drawn += run(rng.choice(count, size, p=sampler.probabilities))
        done += size
        if done > 1.2 * shown or done == n_samples:
            shown, every = done, _Chains.join(drawn + spare)
            samples = Samples(
                image=evidence.image,
                method="published",
                classes=prior.classes,
                probabilities=sampler.probabilities,
                n_samples=done,
                shapes=every.shapes,
                shape_classes=every.classes,
                shape_energies=every.energies[:, -1].copy(),
                traces=np.array([every.energies[every.classes == c].mean(0) for c in range(count)]),
                frames=frames,
                diagnostics=Diagnostics(float(every.accepted[:done].mean() / STEPS)),
                found=problem.found,
            )
        yield samples


class _Chains(NamedTuple):
    """What is kept of some finished chains."""

    shapes: MaskStack
    classes: np.ndarray
    energies: np.ndarray
    accepted: np.ndarray

    @classmethod
    def join(cls, parts: list["_Chains"]) -> "_Chains":
        shapes, *arrays = zip(*parts, strict=True)
        return cls(MaskStack.join(shapes), *map(np.concatenate, arrays))


class _Sampler:
    """What all the chains on one image share. Threads only read it."""

    def __init__(
        self, problem: Problem, sigma: float, image_weight: float, prior_weight: float, full: bool
    ) -> None:
        band = Band.of(problem)
        self.problem, self.band = problem, band
        self.start = band.level_set(problem.start)
        terms = problem.class_terms(band.log_kernels(self.start, sigma))
        self.probabilities = np.exp(terms - np.logaddexp.reduce(terms))
        constants = len(band.blend) * np.log(problem.class_sizes) + math.log(len(terms))
        self.offsets = prior_weight * constants

        step = _STEP_SIZE / ((image_weight + prior_weight) or 1)
        reach = _REACH * sigma
        force = problem.force.take(band.cells).clip(-_MOST_AGAINST)
        # The scale at which a move is a step down E_data + E_shape; the delta integrates to 2π.
        data_scale = 2 * math.pi * reach * len(band.blend) / (sigma**2 * max(len(force), 1))
        self.settings = (
            band.cuts, band.blend, force, sigma,
            step * prior_weight, step * image_weight * reach,
            float(image_weight * data_scale) if full else 0.0, float(prior_weight),
        )  # fmt: skip

    def run(self, classes: np.ndarray, uniforms: np.ndarray) -> _Chains:
        """One chain in each of these classes."""
        path = np.empty((STEPS + 1, len(self.start)), np.float32)
        ends = np.empty((len(classes), len(self.start)), np.float32)
        energies, accepted = np.empty((len(classes), STEPS + 1)), np.empty(len(classes))
        for i, group in enumerate(classes):
            accepted[i] = self._walk(group, uniforms[i], path, energies[i])
            ends[i] = path[-1]
        return _Chains(self._masks(ends), classes, energies + self.offsets[classes, None], accepted)

    def frames(self, uniforms: np.ndarray) -> MaskStack:
        """Every state of one chain in the likeliest class."""
        path = np.empty((STEPS + 1, len(self.start)), np.float32)
        self._walk(int(self.probabilities.argmax()), uniforms, path, np.empty(STEPS + 1))
        return self._masks(path)

    def _walk(
        self, group: int, uniforms: np.ndarray, path: np.ndarray, energies: np.ndarray
    ) -> int:
        first, last = self.problem.firsts[group : group + 2]
        path[0] = self.start
        return run_chain(path, self.band.examples[first:last], *self.settings, uniforms, energies)

    def _masks(self, level_sets: np.ndarray) -> MaskStack:
        maps = np.ones((len(level_sets), self.problem.data.size), np.float32)
        maps[:, self.band.cells] = level_sets
        return self.problem.window.masks(maps.reshape(-1, *self.problem.data.shape))
