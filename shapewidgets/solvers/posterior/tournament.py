"""Sharing the sampler's effort among classes.

Every class gets a quick scout. A class that might still matter then gets pairs of larger runs,
until its probability is settled. Last, each class's shapes are refined in proportion to that
probability. The two runs of a pair belong to two halves that share no states, so comparing the
halves shows how far the answer can be trusted.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...core.threads import parallel_map
from .guide import improved_guide, resample
from .moves import Target
from .smc import Population, anneal

BOTH = (0, 1)
# The states in a population, and the moves of each at each stage.
_SCOUT, _FIRST_RUN, _LATER_RUN = (16, 2), (32, 3), (64, 4)
# Short runs fall short of the log evidence, by up to this much after 0, 1 and 2 pairs.
_SHORTFALL = (8.0, 4.0, 1.5)
_MOST_PAIRS, _BUDGET, _REFINING_PAIRS = 8, 18, 5
_NEGLIGIBLE = 0.025


@dataclass(eq=False)
class Runs:
    """The runs on one target. ``half`` is 0 or 1 wherever it appears.

    Attributes
    ----------
    target : Target
    scout : Population
        A run that stands in until there is a pair.
    pairs : list of [Population, Population]
    earlier : list of [Population, Population]
        Pairs on a flatter target, which serve only to fit guides.
    """

    target: Target
    scout: Population
    pairs: list[list[Population]] = field(default_factory=list)
    earlier: list[list[Population]] = field(default_factory=list)

    @property
    def first(self) -> Population:
        """A run that started from the coarse search, and so shows the whole descent."""
        return [*self.earlier, *self.pairs, [self.scout]][0][0]

    def counted(self, halves: Sequence[int] = BOTH) -> list[Population]:
        """The runs but for the first pair, which is small and has the crudest guide."""
        kept = self.pairs[1:] or self.pairs
        return [pair[half] for pair in kept for half in halves] or [self.scout]

    def log_evidence(self, halves: Sequence[int] = BOTH) -> float:
        """The log of the runs' evidence.

        Their roots are averaged: a plain mean would be unbiased, but one lucky run often rules it.
        """
        roots = [run.log_evidence / 2 for run in self.counted(halves)]
        return 2 * (float(np.logaddexp.reduce(roots)) - math.log(len(roots)))

    def draw(self, half: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """States from one half's runs, weighted as in ``log_evidence``."""
        runs = self.counted([half])
        logs = np.concatenate([np.full(len(run.states), run.log_evidence / 2) for run in runs])
        picks = rng.permutation(resample(np.exp(logs - logs.max()), count, rng))
        return np.concatenate([run.states for run in runs])[picks]

    def guided(self, half: int, rng: np.random.Generator) -> Target:
        """The target, with a guide fitted to one half's latest runs."""
        target, latest = self.target, [*self.earlier, *self.pairs][-3:]
        if not latest:
            return target
        states = np.concatenate([pair[half].states for pair in latest])
        return target._replace(guide=improved_guide(target.guide, target.prior, states, rng))


class Tournament:
    """The runs of every class: ``weighing`` gives their probabilities, and ``shapes`` the rest."""

    def __init__(self, targets: Sequence[Target], rng: np.random.Generator) -> None:
        scouts = _anneal_all([(target, *_SCOUT) for target in targets], rng)
        self.weighing = [Runs(*entry) for entry in zip(targets, scouts, strict=True)]
        self.shapes = list(self.weighing)

    def play(self, drawing: Sequence[Target], rng: np.random.Generator) -> Iterator[None]:
        """Weigh the classes, then run the targets for their shapes, pausing now and then."""
        while neediest := self._neediest():
            _add_pairs([self.weighing[group] for group in neediest], rng)
            yield
        for group, (runs, target) in enumerate(zip(self.weighing, drawing, strict=True)):
            self.shapes[group] = Runs(target, runs.counted()[-1], earlier=runs.pairs)
        chances = self.probabilities()
        for runs, chance in zip(self.shapes, chances, strict=True):
            if chance > _NEGLIGIBLE:
                for _ in range(math.ceil(_REFINING_PAIRS * chance) + (not runs.earlier)):
                    _add_pairs([runs], rng)
                    yield
        unlikely = [runs for runs in self.shapes if not runs.pairs]
        for start in range(0, len(unlikely), 8):
            _add_pairs(unlikely[start : start + 8], rng, _SCOUT)
            yield

    def probabilities(self, halves: Sequence[int] = BOTH) -> np.ndarray:
        """The probability of each class."""
        logs = np.array([runs.log_evidence(halves) for runs in self.weighing])
        return np.exp(logs - np.logaddexp.reduce(logs))

    def _neediest(self) -> list[int]:
        """The classes to weigh next: a few first pairs, or else one later pair."""
        if len(self.weighing) == 1:
            return []
        logs = np.array([runs.log_evidence() for runs in self.weighing])
        done = np.array([len(runs.pairs) for runs in self.weighing])
        rivals = [np.logaddexp.reduce(np.delete(logs, group)) for group in range(len(logs))]
        odds = logs + np.take([*_SHORTFALL, 0.0], done, mode="clip") - rivals
        hopes = np.exp(-np.logaddexp(0, -odds))
        newcomers = [g for g in np.argsort(-odds) if not done[g] and hopes[g] > _NEGLIGIBLE]
        if newcomers or (done - 1).clip(0).sum() >= _BUDGET:
            return newcomers[:3]
        # A young class needs runs to be fairly heard, and an older one to be measured.
        need = np.where(done < len(_SHORTFALL), hopes, 3 * hopes * (1 - hopes) / done.clip(1))
        leader = logs.argmax()
        if done[leader] < len(_SHORTFALL):
            need[leader] = 2 * (hopes.sum() - hopes[leader])
        need[(done == 0) | (done >= _MOST_PAIRS)] = 0
        return [int(need.argmax())] if need.max() > _NEGLIGIBLE else []


def _add_pairs(
    classes: list[Runs], rng: np.random.Generator, effort: tuple[int, int] | None = None
) -> None:
    jobs = []
    for runs in classes:
        size, moves = effort or (_LATER_RUN if runs.pairs or runs.earlier else _FIRST_RUN)
        jobs += [(runs.guided(half, rng), size, moves) for half in BOTH]
    populations = _anneal_all(jobs, rng)
    for turn, runs in enumerate(classes):
        runs.pairs.append(populations[2 * turn : 2 * turn + 2])


def _anneal_all(jobs: list[tuple[Target, int, int]], rng: np.random.Generator) -> list[Population]:
    """Each job has its own stream of random numbers, so threads cannot change the result."""
    seeds = rng.integers(2**63, size=len(jobs))
    return parallel_map(
        lambda i: anneal(*jobs[i], np.random.default_rng(seeds[i])), range(len(jobs))
    )
