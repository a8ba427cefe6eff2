"""The posterior sampler: runs of SMC for each class, and then samples drawn across the classes.

Runs come in pairs. The two runs of a pair belong to two halves that share no random numbers, so
comparing the halves shows how far the answer can be trusted.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ...appearance.evidence import Evidence
from ...core.threads import parallel_map
from ...geometry.stack import MaskStack
from ...priors.kernel.prior import KernelPrior
from ...priors.kernel.render import Drawn, draw_shapes
from ...priors.kernel.states import log_priors
from ...results.samples import Diagnostics, Samples
from ..smc import Run, resample
from .model import build_posterior

HALVES = (0, 1)
# The chains of a run, and their steps at each stage. Every class gets one small pilot run.
_PILOT, _RUN = (10, 10), (24, 20)
# A class of probability p gets pairs of full runs until they have had about _STAGES × √p stages.
_STAGES = 60
# A pilot run can miss the best warp, and understate the log evidence by this much. Each pair of
# runs cuts that to a third.
_PILOT_ERROR = 10.0
_SPARE = 24  # Every class keeps at least this many samples.
_PREVIEW, _PREVIEW_SPARE = 100, 3  # The same two numbers of samples, for a preview.
_BATCH = 1000


def run_posterior(
    evidence: Evidence,
    prior: KernelPrior,
    n_samples: int,
    rng: np.random.Generator,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
) -> Iterator[Samples]:
    """Yield previews while the runs go on, and then up to ``n_samples`` in batches."""
    sampler = _Sampler(evidence, prior, image_weight, prior_weight, rng)
    for step in itertools.count(1):
        if step.bit_count() == 1:
            groups = sampler.draw_classes(
                max(min(n_samples // 2, _PREVIEW) * step // (step + 1), 1)
            )
            preview = sampler.samples([sampler.draw(groups)], sampler.spare(groups, _PREVIEW_SPARE))
        yield preview
        if not sampler.add_pair():
            break
    groups = sampler.draw_classes(n_samples)
    spare, batches = sampler.spare(groups, _SPARE), []
    for start in range(0, n_samples, _BATCH):
        batches.append(sampler.draw(groups[start : start + _BATCH]))
        yield sampler.samples(batches, spare)


class _Batch(NamedTuple):
    """Some shapes, with the class, the half of the runs and the energy of each."""

    drawn: Drawn
    groups: np.ndarray
    halves: np.ndarray
    energies: np.ndarray


class _Sampler:
    """The runs so far on one image. A class's pilot run stands in until it has a pair."""

    def __init__(
        self,
        evidence: Evidence,
        prior: KernelPrior,
        image_weight: float,
        prior_weight: float,
        rng: np.random.Generator,
    ) -> None:
        self.evidence, self.prior = evidence, prior
        self.posterior = build_posterior(evidence, prior, image_weight, prior_weight)
        # Shapes have their own random numbers, so the runs do not depend on n_samples.
        self.run_rng, self.rng = _streams(rng, 2)
        self.pilots = self._anneal(range(len(prior.classes)), _PILOT)
        self.pairs: list[list[list[Run]]] = [[] for _ in prior.classes]

    def add_pair(self) -> bool:
        """Give a pair of runs to the class that most needs one, if any does."""
        logs, pairs = self.log_evidences(), np.array([len(own) for own in self.pairs])
        hopes = np.exp(logs + _PILOT_ERROR / 3.0**pairs - logs.max())
        hopes /= hopes + np.exp(logs - logs.max()).sum() - np.exp(logs - logs.max())
        stages = np.array([sum(len(r.stages) for r in self.runs(g)) for g in range(len(logs))])
        need = _STAGES * np.sqrt(hopes) / (stages + (pairs > 0) * len(self.pilots[0].stages))
        if need.max() > 1:
            self.pairs[need.argmax()].append(self._anneal([need.argmax()] * 2, _RUN))
        return need.max() > 1

    def runs(self, group: int, halves: Sequence[int] = HALVES) -> list[Run]:
        """A class's runs in one half or both."""
        return [pair[half] for pair in self.pairs[group] for half in halves] or [self.pilots[group]]

    def log_evidences(self, halves: Sequence[int] = HALVES) -> np.ndarray:
        """For each class, the log of the mean evidence of its runs."""
        logs = [[run.log_evidence for run in self.runs(g, halves)] for g in range(len(self.pairs))]
        return np.array([np.logaddexp.reduce(each) - math.log(len(each)) for each in logs])

    def probabilities(self, halves: Sequence[int] = HALVES) -> np.ndarray:
        """The probability of each class. That of a misfit is shared equally among them."""
        return softmax(np.logaddexp(self.log_evidences(halves), self.posterior.log_misfit))

    def misfits(self) -> np.ndarray:
        """The probability of a misfit, given each class."""
        return expit(self.posterior.log_misfit - self.log_evidences())

    def draw_classes(self, count: int) -> np.ndarray:
        """The class index of each of some samples."""
        return self.rng.permutation(resample(self.probabilities(), count, self.rng))

    def spare(self, groups: np.ndarray, least: int) -> _Batch:
        """The shapes to add to a draw, so that every class has a least number."""
        counts = np.bincount(groups, minlength=len(self.pairs))
        return self.draw(np.repeat(np.arange(len(counts)), (least - counts).clip(0)))

    def draw(self, groups: np.ndarray) -> _Batch:
        """A shape for each class index."""
        halves, energies = np.zeros(len(groups), int), np.zeros(len(groups))
        states = np.empty((len(groups), self.pilots[0].particles.shape[1]))
        for group, half in itertools.product(np.unique(groups), HALVES):
            places, runs = np.flatnonzero(groups == group)[half::2], self.runs(group, [half])
            particles = np.concatenate([run.particles for run in runs])
            weights = softmax([run.log_evidence / 2 for run in runs]).repeat(
                len(particles) // len(runs)
            )
            states[places] = particles[
                self.rng.permutation(resample(weights, len(places), self.rng))
            ]
            energies[places] = -log_priors(self.posterior.targets[group].prior, states[places])
            halves[places] = half
        # After a misfit, only the likeliest class still follows the image closely.
        astray = self.misfits() * (np.arange(len(self.pairs)) != self.probabilities().argmax())
        follows = self.rng.random(len(groups)) >= astray[groups]
        drawn = self._shapes(states, follows)
        energies -= np.log(np.where(follows, 1 - astray[groups], astray[groups]))
        energies -= self.posterior.targets[0].power * drawn.log_likelihoods
        return _Batch(drawn, groups, halves, energies)

    def samples(self, batches: list[_Batch], spare: _Batch) -> Samples:
        """The result, from the draw across classes and the spare shapes."""
        drawn, *arrays = zip(*batches, spare, strict=True)
        shapes = MaskStack.join(each.shapes for each in drawn)
        groups, halves, energies = map(np.concatenate, arrays)
        count, probabilities = len(groups) - len(spare.groups), self.probabilities()
        best = int(probabilities.argmax())
        traces = [self._trace(group) for group in range(len(self.pairs))]
        longest, film = max(map(len, traces)), self.runs(best)[0].ancestry()
        both = [shapes.select((groups == best) & (halves == half)) for half in HALVES]
        return Samples(
            image=self.evidence.image,
            method="posterior",
            classes=self.prior.classes,
            probabilities=probabilities,
            n_samples=count,
            shapes=shapes,
            shape_classes=groups,
            shape_energies=energies,
            traces=np.array([np.pad(each, (0, longest - len(each)), "edge") for each in traces]),
            frames=self._shapes(film, np.ones(len(film), bool)).shapes,
            diagnostics=self._diagnostics(best, both, count),
            found=self.posterior.found,
            occluders=MaskStack.join(each.occluders for each in drawn),
            misfit=float(probabilities @ self.misfits()),
        )

    def _anneal(self, groups: Sequence[int], size: tuple[int, int]) -> list[Run]:
        """A run for each class index, with random numbers of its own, so threads cannot matter."""
        jobs = zip(groups, _streams(self.run_rng, len(groups)), strict=True)
        return parallel_map(lambda job: self.posterior.targets[job[0]].anneal(*size, job[1]), jobs)

    def _shapes(self, states: np.ndarray, follows: np.ndarray) -> Drawn:
        size, target = self.evidence.hidden.shape, self.posterior.targets[0]
        block = self.posterior.block
        return draw_shapes(target.cells, target.scene, states, size, block, self.rng, follows)

    def _trace(self, group: int) -> np.ndarray:
        """The mean of −log(posterior / proposal) over a class's pilot chains, step by step."""
        stages = self.pilots[group].stages
        return -np.concatenate([stage.log_likelihoods.mean(axis=0) for stage in stages])

    def _diagnostics(self, group: int, halves: list[MaskStack], count: int) -> Diagnostics:
        """Compare the halves, given the most probable class and each half's shapes of it."""
        acceptance = float(np.mean([run.stages[-1].acceptance for run in self.runs(group)]))
        if not self.pairs[group]:
            return Diagnostics(acceptance)
        one, other = (half.coverage() for half in halves)
        # The marginal of m independent samples has variance H(1 − H) / m.
        variance, gap = ((one + other) * (2 - one - other)).sum(), ((one - other) ** 2).sum()
        first, second = (self.probabilities([half]) for half in HALVES)
        return Diagnostics(
            acceptance,
            effective_size=float(np.clip(variance / max(gap, 1e-12), 1, count)),
            disagreement=float(np.abs(first - second).sum() / 2),
            outline_disagreement=float(np.abs(one - other).sum() / max(one.sum(), other.sum(), 1)),
        )


def _streams(rng: np.random.Generator, count: int) -> list[np.random.Generator]:
    return [np.random.default_rng(seed) for seed in rng.integers(2**63, size=count)]
