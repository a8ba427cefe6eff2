"""The posterior sampler: runs for each class, and then samples drawn across the classes."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...appearance.evidence import Evidence
from ...core.threads import parallel_map
from ...detection.search import block_size
from ...geometry.stack import MaskStack
from ...priors.kernel.prior import KernelPrior
from ...priors.kernel.render import Drawn, draw_shapes
from ...results.samples import Diagnostics, Samples
from .guide import resample
from .moves import PRIOR, move, score
from .targets import build_targets
from .tournament import BOTH, Runs, Tournament

_SPARE = 24  # Every class keeps at least this many samples.
_PREVIEW, _PREVIEW_SPARES = 100, 60  # The most in a preview's draw, and among its classes.
_STEPS_A_PREVIEW = 8  # After the first few, a preview stands for this many steps.
_BATCH, _JOB = 1000, 250
_LAST_MOVES = 3
_FILM, _MOVES_A_FRAME = 40, 5
# The image must favour an object over none by this log Bayes factor.
_FOUND = 5.0


def run_posterior(
    evidence: Evidence,
    prior: KernelPrior,
    n_samples: int,
    rng: np.random.Generator,
    image_weight: float = 1.0,
    prior_weight: float = 1.0,
    tempered: bool = True,
) -> Iterator[Samples]:
    """Yield previews while the runs go on, and then up to ``n_samples`` in batches.

    Without ``tempered`` the model is taken at its word, which is right for images made by it.
    """
    weighing, drawing, boost = build_targets(
        evidence.log_ratio, prior, image_weight, prior_weight, tempered
    )
    tournament = Tournament(weighing, rng)
    # Previews have their own random numbers, so the runs do not depend on n_samples.
    run = _Run(evidence, prior, tournament, boost, np.random.default_rng(rng.integers(2**63)))
    few = min(max(_PREVIEW_SPARES // len(prior.classes), 1), _SPARE // 4)
    for step, _ in enumerate(itertools.chain([None], tournament.play(drawing, rng)), 1):
        if step.bit_count() == 1 or step % _STEPS_A_PREVIEW == 0:
            groups = run.classes_drawn(max(min(n_samples // 2, _PREVIEW) * step // (step + 1), 1))
            preview = run.samples([run.batch(groups)], run.batch(run.lacking(groups, few)))
        yield preview

    groups = run.classes_drawn(n_samples)
    spare, batches = run.batch(run.lacking(groups, _SPARE), _LAST_MOVES), []
    for start in range(0, n_samples, _BATCH):
        batches.append(run.batch(groups[start : start + _BATCH], _LAST_MOVES))
        yield run.samples(batches, spare, _FILM)


@dataclass(frozen=True, eq=False)
class _Batch:
    """Some shapes, with the class and the half of the runs that each came from."""

    drawn: Drawn
    groups: np.ndarray
    halves: np.ndarray


@dataclass(frozen=True, eq=False)
class _Run:
    """Turns the state of a tournament into shapes."""

    evidence: Evidence
    prior: KernelPrior
    tournament: Tournament
    boost: float
    rng: np.random.Generator

    def classes_drawn(self, count: int) -> np.ndarray:
        """The class index of each of some samples."""
        return self.rng.permutation(resample(self.tournament.probabilities(), count, self.rng))

    def lacking(self, groups: np.ndarray, least: int) -> np.ndarray:
        """The class indices to add to some, so that every class has a least number."""
        counts = np.bincount(groups, minlength=len(self.prior.classes))
        return np.repeat(np.arange(len(counts)), (least - counts).clip(0))

    def batch(self, groups: np.ndarray, moves: int = 0) -> _Batch:
        """A shape for each class index. A few moves part the states that were drawn twice."""
        halves, jobs = np.zeros(len(groups), int), []
        for group, half in itertools.product(np.unique(groups), BOTH):
            places = np.flatnonzero(groups == group)[half::2]
            halves[places] = half
            jobs += [(group, half, places[at : at + _JOB]) for at in range(0, len(places), _JOB)]
        seeds = self.rng.integers(2**63, size=len(jobs))

        def shapes_of(job: int) -> Drawn:
            (group, half, places), rng = jobs[job], np.random.default_rng(seeds[job])
            runs = self.tournament.shapes[group]
            target = runs.guided(half, rng) if moves else runs.target
            states = runs.draw(half, len(places), rng)
            logs = score(target, states)
            if moves:
                paths, path_logs, _ = move(target, 1.0, states, logs, moves, rng)
                states, logs = paths[:, -1], path_logs[:, -1]
            drawn = self._shapes(states, rng)
            return drawn._replace(energies=drawn.energies - logs[:, PRIOR])

        none = self._shapes(np.zeros((0, 1)), self.rng)
        drawn = Drawn.join([none, *parallel_map(shapes_of, range(len(jobs)))])
        order = np.concatenate([groups[:0], *(job[2] for job in jobs)]).argsort()
        return _Batch(drawn.select(order), groups, halves)

    def samples(self, batches: list[_Batch], spare: _Batch, film: int = 0) -> Samples:
        """The result, from the draw across classes and the spare shapes."""
        batches = [*batches, spare]
        drawn = Drawn.join([batch.drawn for batch in batches])
        groups = np.concatenate([batch.groups for batch in batches])
        halves = np.concatenate([batch.halves for batch in batches])
        count, probabilities = len(groups) - len(spare.groups), self.tournament.probabilities()
        best = int(probabilities.argmax())
        traces = [runs.first.energies for runs in self.tournament.shapes]
        longest = max(map(len, traces))
        both = [drawn.shapes.select((groups == best) & (halves == half)) for half in BOTH]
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
            frames=self._film(self.tournament.shapes[best], film),
            diagnostics=self._diagnostics(self.tournament.shapes[best], both, count),
            found=_log_odds(self.tournament.weighing[best]) > _FOUND * self.boost,
            occluders=drawn.occluders,
        )

    def _shapes(self, states: np.ndarray, rng: np.random.Generator) -> Drawn:
        size, scene = self.evidence.hidden.shape, self.tournament.shapes[0].target.scene
        return draw_shapes(self.prior.cells, scene, states, size, block_size(self.prior), rng)

    def _film(self, runs: Runs, length: int) -> MaskStack:
        """One chain: from the coarse search through the annealing, and on for some frames."""
        states = runs.first.lineage
        if length:
            target, last = runs.guided(0, self.rng), states[-1:]
            paths = move(target, 1.0, last, score(target, last), _MOVES_A_FRAME * length, self.rng)
            states = np.concatenate([states, paths[0][0, ::_MOVES_A_FRAME]])
        return self._shapes(states, self.rng).shapes

    def _diagnostics(self, runs: Runs, halves: list[MaskStack], count: int) -> Diagnostics:
        """Compare the halves, given the most probable class's runs and each half's shapes."""
        acceptance = float(np.mean([run.acceptance for run in runs.counted()]))
        if not runs.pairs:
            return Diagnostics(acceptance)
        one, other = (half.coverage() for half in halves)
        seen = (one > 0) | (other > 0)
        one, other = one[seen], other[seen]
        # The marginal of m independent samples has variance H(1 − H) / m.
        effective = ((one + other) * (2 - one - other)).sum() / max(
            ((one - other) ** 2).sum(), 1e-12
        )
        first, second = (self.tournament.probabilities([half]) for half in BOTH)
        return Diagnostics(
            acceptance,
            effective_size=float(min(max(effective, 1), count)),
            disagreement=float(np.abs(first - second).sum() / 2),
            outline_disagreement=float(np.abs(one - other).sum() / max(one.sum(), other.sum(), 1)),
        )


def _log_odds(runs: Runs) -> float:
    """A lower bound, by Jensen's inequality, on the untempered evidence for an object."""
    likelihood = np.mean([run.log_likelihood for run in runs.counted()])
    return float(runs.log_evidence() + (1 - runs.target.temperature) * likelihood)
