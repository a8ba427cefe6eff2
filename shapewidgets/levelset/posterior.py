"""The posterior sampler: populations for each class, weighed by their evidence."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..appearance.evidence import Evidence
from ..core.threads import parallel_map
from .guide import first_guide, improved_guide, resample
from .model import build_scene, state_prior, warp_spread
from .moves import Target
from .prior import KernelPrior
from .render import draw_shapes, trace_occluders
from .samples import Diagnostics, Samples
from .search import block_size, block_sums, search_poses
from .smc import Population, anneal

_CAP = 4.0
_TEMPERATURE = 0.2
_SPARE = 24
_FOUND = 3.0
_CHUNK = 2000
_SCOUT = (24, 2)
_RUN = (96, 4)
_ROUNDS = 3


def run_posterior(
    evidence: Evidence,
    prior: KernelPrior,
    n_samples: int,
    rng: np.random.Generator,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
) -> Iterator[Samples]:
    """Yield ever better samples; the last has ``n_samples`` of them."""
    sampler = Sampler(
        evidence, prior, build_targets(evidence.log_ratio, prior, image_weight, prior_weight)
    )
    sampler.scout(rng)
    for done in range(_ROUNDS):
        yield sampler.samples(max(min(n_samples, 400) * (done + 1) // (2 * _ROUNDS), 1), rng)
        sampler.refine(rng)
    yield sampler.samples(n_samples, rng)


def build_targets(log_ratio, prior, image_weight=1.0, prior_weight=1.0):
    block = block_size(prior)
    gains = block_sums(log_ratio, block).clip(-_CAP, _CAP) * image_weight
    scene = build_scene(prior, gains, block, prior_weight)
    matches = search_poses(log_ratio * (image_weight > 0), prior, warp_spread(prior)[:2].mean())
    poses = matches.poses.copy()
    poses[:, :2] = (poses[:, :2] - (block - 1) / 2) / block
    t = _TEMPERATURE(gains) if callable(_TEMPERATURE) else _TEMPERATURE
    priors = [state_prior(prior, g, log_ratio.shape, block) for g in range(len(prior.classes))]
    return [
        Target(
            prior.cells,
            scene,
            each,
            first_guide(each, poses, matches.scores, prior.frame.radius / block),
            t,
        )
        for each in priors
    ]


@dataclass
class Sampler:
    evidence: Evidence
    prior: KernelPrior
    targets: list[Target]
    scouts: list[Population] = field(default_factory=list)
    runs: dict[int, list[Population]] = field(default_factory=dict)

    def scout(self, rng):
        self.scouts = self._anneal(range(len(self.targets)), _SCOUT, rng)

    def refine(self, rng):
        logs = self.log_evidence()
        doubt = np.array([0 if g in self.runs else 3 for g in range(len(logs))])
        need = np.exp((logs + doubt - logs.max()).clip(max=0) / 2) / np.array(
            [len(self.runs.get(g, ())) + 1 for g in range(len(logs))]
        )
        groups = [g for g in np.argsort(-need)[:2] if need[g] > 0.02] or [logs.argmax()]
        groups = np.repeat(groups, 2)
        for group, run in zip(groups, self._anneal(groups, _RUN, rng), strict=True):
            self.runs.setdefault(group, []).append(run)

    def _anneal(self, groups, effort, rng):
        targets = [self.guided(g, rng) for g in groups]
        jobs = zip(targets, rng.spawn(len(groups)), strict=True)
        return parallel_map(lambda job: anneal(job[0], *effort, job[1]), jobs)

    def guided(self, group, rng):
        target = self.targets[group]
        if not self.scouts:
            return target
        states = np.concatenate([run.states for run in self.of(group)[-4:]])
        return target._replace(guide=improved_guide(target.guide, target.prior, states, rng))

    def of(self, group, half=slice(None)):
        return self.runs[group][half] if group in self.runs else [self.scouts[group]]

    def log_evidence(self, half=slice(None)):
        logs = [[run.log_evidence for run in self.of(g, half)] for g in range(len(self.targets))]
        return np.array([np.logaddexp.reduce(each) - math.log(len(each)) for each in logs])

    def samples(self, count, rng):
        logs = self.log_evidence()
        probabilities = _normalised(logs)
        drawn = rng.permutation(resample(probabilities, count, rng))
        short = (min(_SPARE, count) - np.bincount(drawn, minlength=len(logs))).clip(0)
        groups = np.concatenate([drawn, np.repeat(np.arange(len(logs)), short)])
        states = np.empty((len(groups), self.scouts[0].states.shape[1]))
        for group in range(len(logs)):
            pool = np.concatenate([run.states for run in self.of(group)])
            picks = resample(np.ones(len(pool)), np.count_nonzero(groups == group), rng)
            states[groups == group] = pool[rng.permutation(picks)]
        size, block, target = self.evidence.log_ratio.shape, block_size(self.prior), self.targets[0]
        shapes, log_priors = draw_shapes(target.cells, target.scene, states, size, block, rng)
        frames, _ = draw_shapes(
            target.cells, target.scene, self.of(logs.argmax())[0].lineage, size, block, rng
        )
        traces = [self.of(g)[0].energies for g in range(len(logs))]
        longest = max(map(len, traces))
        halves = [_normalised(self.log_evidence(slice(h, None, 2))) for h in (0, 1)]
        return Samples(
            self.evidence.image,
            "posterior",
            self.prior.classes,
            probabilities,
            count,
            shapes,
            groups,
            -log_priors - shapes.sums(self.evidence.log_ratio),
            np.array([np.pad(t, (0, longest - len(t)), "edge") for t in traces]),
            frames,
            Diagnostics(
                self.of(logs.argmax())[0].acceptance,
                float(count),
                float(np.abs(halves[0] - halves[1]).sum() / 2),
                0.0,
            ),
            bool(self.of(logs.argmax())[0].log_likelihood > _FOUND),
            trace_occluders(states, size, block),
        )


def _normalised(logs: np.ndarray) -> np.ndarray:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()
