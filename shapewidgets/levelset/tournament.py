"""Sharing the sampler's effort among classes, and weighing them by their evidence.

Every class gets a quick scout. A class that might still matter then gets pairs of larger runs,
until its probability is settled. The two runs of a pair belong to two halves that share no
states, so comparing the halves shows how far the answer can be trusted.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..core.threads import parallel_map
from .guide import improved_guide, resample
from .moves import Target
from .smc import Population, anneal

# The states in a population, and the moves of each at each stage.
_SCOUT, _FIRST_RUN, _LATER_RUN = (16, 2), (32, 3), (64, 4)
# Short runs fall short of the log evidence, by up to this much after 0, 1 and 2 pairs.
_SHORTFALL = (9.0, 4.5, 2.0)
_LEAST_PAIRS, _MOST_PAIRS, _MOST_LATER_PAIRS = 4, 8, 14
_NEGLIGIBLE = 0.03


class Tournament:
    """The runs so far for each class's target. ``half`` is 0 or 1 wherever it appears."""

    def __init__(self, targets: Sequence[Target], rng: np.random.Generator) -> None:
        self.targets = list(targets)
        self.scouts = _anneal_all([(target, *_SCOUT) for target in targets], rng)
        self.pairs: list[list[list[Population]]] = [[] for _ in targets]

    def advance(self, rng: np.random.Generator) -> bool:
        """Run more pairs where they are most needed; False if none is."""
        groups = self._neediest()
        jobs = [
            (self.guided(group, half, rng), *(_LATER_RUN if self.pairs[group] else _FIRST_RUN))
            for group in groups
            for half in (0, 1)
        ]
        runs = _anneal_all(jobs, rng)
        for turn, group in enumerate(groups):
            self.pairs[group].append(runs[2 * turn : 2 * turn + 2])
        return bool(groups)

    def runs(self, group: int, halves: Sequence[int] = (0, 1)) -> list[Population]:
        """The runs that count: the later two thirds, whose guides were the best."""
        pairs = self.pairs[group]
        kept = pairs[min((len(pairs) + 2) // 3, len(pairs) - 1) :]
        return [pair[half] for pair in kept for half in halves] or [self.scouts[group]]

    def first_run(self, group: int) -> Population:
        """A run that started from the coarse search, and so shows the whole descent."""
        return self.pairs[group][0][0] if self.pairs[group] else self.scouts[group]

    def log_evidence(self, halves: Sequence[int] = (0, 1)) -> np.ndarray:
        """For each class, the log of its runs' mean evidence."""
        groups = range(len(self.targets))
        logs = [[run.log_evidence for run in self.runs(group, halves)] for group in groups]
        return np.array([np.logaddexp.reduce(each) - math.log(len(each)) for each in logs])

    def probabilities(self, halves: Sequence[int] = (0, 1)) -> np.ndarray:
        """The probability of each class."""
        logs = self.log_evidence(halves)
        return np.exp(logs - np.logaddexp.reduce(logs))

    def draw(self, group: int, half: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """States from one half's runs, each run weighted by its evidence."""
        runs = self.runs(group, [half])
        logs = np.concatenate([np.full(len(run.states), run.log_evidence) for run in runs])
        picks = rng.permutation(resample(np.exp(logs - logs.max()), count, rng))
        return np.concatenate([run.states for run in runs])[picks]

    def guided(self, group: int, half: int, rng: np.random.Generator) -> Target:
        """A class's target, with a guide fitted to one half's latest runs."""
        target = self.targets[group]
        if not self.pairs[group]:
            return target
        states = np.concatenate([pair[half].states for pair in self.pairs[group][-3:]])
        return target._replace(guide=improved_guide(target.guide, target.prior, states, rng))

    def _neediest(self) -> list[int]:
        """The classes to run next: a few first pairs, or else one later pair."""
        logs = self.log_evidence()
        done = np.array([len(pairs) for pairs in self.pairs])
        rivals = [np.logaddexp.reduce(np.delete(logs, group)) for group in range(len(logs))]
        odds = logs + np.take([*_SHORTFALL, 0.0], done, mode="clip") - rivals
        hopes = np.exp(-np.logaddexp(0, -odds))
        newcomers = [group for group in np.argsort(-odds) if not done[group]]
        newcomers = [group for group in newcomers if hopes[group] > _NEGLIGIBLE]
        if newcomers:
            return newcomers[:3]
        if (done - 1).clip(0).sum() >= _MOST_LATER_PAIRS:
            return [] if done[logs.argmax()] >= _LEAST_PAIRS else [int(logs.argmax())]
        # While a class is young it needs runs to be fairly heard; then, to be measured.
        need = np.where(done < len(_SHORTFALL), hopes, hopes * (1 - hopes) * 3 / done.clip(1))
        need[logs.argmax()] += _NEGLIGIBLE * (done[logs.argmax()] < _LEAST_PAIRS)
        need[(done == 0) | (done >= _MOST_PAIRS)] = 0
        return [int(need.argmax())] if need.max() >= _NEGLIGIBLE else []


def _anneal_all(jobs: list[tuple[Target, int, int]], rng: np.random.Generator) -> list[Population]:
    """Each job has its own stream of random numbers, so threads cannot change the result."""
    seeds = rng.integers(2**63, size=len(jobs))
    return parallel_map(
        lambda i: anneal(*jobs[i], np.random.default_rng(seeds[i])), range(len(jobs))
    )
