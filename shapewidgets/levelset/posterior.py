"""The posterior sampler: runs for each class, and then samples drawn across the classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..appearance.evidence import Evidence
from ..core.threads import parallel_map
from .guide import resample
from .moves import PRIOR, move, score
from .prior import KernelPrior
from .render import Drawn, draw_shapes
from .samples import Diagnostics, Samples
from .search import block_size
from .stack import MaskStack
from .targets import build_targets
from .tournament import Tournament

_SPARE = 24  # Every class keeps at least this many samples.
_PREVIEW, _PREVIEW_SPARE = 120, 6
_BATCH, _JOB = 1000, 250
_LAST_MOVES = 3
_FILM = 40
# The image must favour an object over none by this log Bayes factor.
_FOUND = 5.0


def run_posterior(
    evidence: Evidence,
    prior: KernelPrior,
    n_samples: int,
    rng: np.random.Generator,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
) -> Iterator[Samples]:
    """Yield previews while the classes are weighed, and then up to ``n_samples`` in batches."""
    targets = build_targets(evidence.log_ratio, prior, image_weight, prior_weight)
    run = _Run(evidence, prior, Tournament(targets, rng), rng)
    steps, running = 0, True
    while running:
        steps += 1
        count = max(min(n_samples // 2, _PREVIEW) * steps // (steps + 1), 1)
        groups = run.classes_drawn(count)
        yield run.samples([run.batch(groups, 0)], run.batch(run.lacking(groups, _PREVIEW_SPARE), 0))
        running = run.tournament.advance(rng)

    groups = run.classes_drawn(n_samples)
    spare, batches = run.batch(run.lacking(groups, _SPARE), _LAST_MOVES), []
    for start in range(0, n_samples, _BATCH):
        batches.append(run.batch(groups[start : start + _BATCH], _LAST_MOVES))
        yield run.samples(batches, spare, _FILM)


@dataclass(frozen=True, eq=False)
class _Batch:
    """Some shapes, with the class and the half of the run that each came from."""

    drawn: Drawn
    groups: np.ndarray
    halves: np.ndarray


@dataclass(frozen=True, eq=False)
class _Run:
    """Turns the state of a tournament into shapes."""

    evidence: Evidence
    prior: KernelPrior
    tournament: Tournament
    rng: np.random.Generator

    def classes_drawn(self, count: int) -> np.ndarray:
        """The class index of each of some samples."""
        return self.rng.permutation(resample(self.tournament.probabilities(), count, self.rng))

    def lacking(self, groups: np.ndarray, least: int) -> np.ndarray:
        """The class indices to add to some, so that every class has a least number."""
        counts = np.bincount(groups, minlength=len(self.prior.classes))
        return np.repeat(np.arange(len(counts)), (least - counts).clip(0))

    def batch(self, groups: np.ndarray, moves: int) -> _Batch:
        """A shape for each class index. A few moves part the states that were drawn twice."""
        halves, jobs = np.zeros(len(groups), int), []
        for group in np.unique(groups):
            places = np.flatnonzero(groups == group)
            for half in (0, 1) if self.tournament.pairs[group] and len(places) > 1 else (0,):
                own = places[half::2] if self.tournament.pairs[group] else places
                halves[own] = half
                jobs += [(group, half, own[at : at + _JOB]) for at in range(0, len(own), _JOB)]
        seeds = self.rng.integers(2**63, size=len(jobs))

        def shapes_of(job: int) -> Drawn:
            (group, half, places), rng = jobs[job], np.random.default_rng(seeds[job])
            states = self.tournament.draw(group, half, len(places), rng)
            target = (
                self.tournament.guided(group, half, rng)
                if moves
                else self.tournament.targets[group]
            )
            logs = score(target, states)
            if moves:
                paths, path_logs, _ = move(target, 1.0, states, logs, moves, rng)
                states, logs = paths[:, -1], path_logs[:, -1]
            return self._shapes(states, logs[:, PRIOR], rng)

        if not jobs:
            return _Batch(self._shapes(np.zeros((0, 1)), np.zeros(0), self.rng), groups, halves)
        drawn = Drawn.join(parallel_map(shapes_of, range(len(jobs))))
        return _Batch(
            drawn.select(np.concatenate([job[2] for job in jobs]).argsort()), groups, halves
        )

    def samples(self, batches: list[_Batch], spare: _Batch, film: int = 0) -> Samples:
        """The result, from the draw across classes and the spare shapes."""
        tournament, batches = self.tournament, [*batches, spare]
        drawn = Drawn.join([batch.drawn for batch in batches])
        groups = np.concatenate([batch.groups for batch in batches])
        halves = np.concatenate([batch.halves for batch in batches])
        count, probabilities = len(groups) - len(spare.groups), tournament.probabilities()
        best = int(probabilities.argmax())
        traces = [tournament.first_run(group).energies for group in range(len(probabilities))]
        longest = max(map(len, traces))
        both = [drawn.shapes.select((groups == best) & (halves == half)) for half in (0, 1)]
        return Samples(
            image=self.evidence.image,
            method="posterior",
            classes=self.prior.classes,
            probabilities=probabilities,
            n_samples=count,
            shapes=drawn.shapes,
            shape_classes=groups,
            shape_energies=drawn.energies,
            traces=np.array([np.pad(each, (0, longest - len(each)), "edge") for each in traces]),
            frames=self._film(best, film),
            diagnostics=self._diagnostics(best, both, count),
            found=self._found(best),
            occluders=drawn.occluders,
        )

    def _shapes(
        self, states: np.ndarray, log_priors: np.ndarray, rng: np.random.Generator
    ) -> Drawn:
        size, scene = self.evidence.hidden.shape, self.tournament.targets[0].scene
        drawn = draw_shapes(self.prior.cells, scene, states, size, block_size(self.prior), rng)
        return drawn._replace(energies=drawn.energies - log_priors)

    def _film(self, group: int, length: int) -> MaskStack:
        """One chain: from the coarse search through the annealing, and on for some frames."""
        states = self.tournament.first_run(group).lineage
        if length:
            target, last = self.tournament.guided(group, 0, self.rng), states[-1:]
            paths, _, _ = move(target, 1.0, last, score(target, last), 5 * length, self.rng)
            states = np.concatenate([states, paths[0, 4::5]])
        return self._shapes(states, np.zeros(len(states)), self.rng).shapes

    def _found(self, group: int) -> bool:
        """By Jensen's inequality, this understates the evidence that no tempering would give."""
        likelihood = np.mean([run.log_likelihood for run in self.tournament.runs(group)])
        untempered = (1 - self.tournament.targets[group].temperature) * likelihood
        return bool(self.tournament.log_evidence()[group] + untempered > _FOUND)

    def _diagnostics(self, best: int, halves: list[MaskStack], count: int) -> Diagnostics:
        """Compare the halves, given each one's shapes of the most probable class."""
        acceptance = float(np.mean([run.acceptance for run in self.tournament.runs(best)]))
        if not min(map(len, halves)):
            return Diagnostics(acceptance)
        one, other = (half.coverage() for half in halves)
        unsure = (one + other) * (2 - one - other) / 4
        # A half of m independent samples has a marginal with variance H(1 − H) / m.
        effective = 4 * unsure.sum() / max(((one - other) ** 2).sum(), 1e-12)
        first, second = (self.tournament.probabilities([half]) for half in (0, 1))
        return Diagnostics(
            acceptance,
            effective_size=float(min(max(effective, 1), count)),
            disagreement=float(np.abs(first - second).sum() / 2),
            outline_disagreement=float(np.abs(one - other).sum() / max(one.sum(), other.sum(), 1)),
        )
