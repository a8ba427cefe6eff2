"""Choosing the kind of prior and its weight on held-out examples."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..appearance.error import MapError
from ..appearance.fitting import Fitted
from ..core.steps import Progress, in_steps, last, within
from ..datasets.dataset import Dataset
from ..geometry.masks import largest_component
from ..geometry.overlap import region_distance
from ..priors.elastic.prior import ElasticPrior
from ..priors.kernel.prior import KernelPrior
from ..solvers.sampling import iter_sample
from ..solvers.segmentation import segment
from .cases import Case, Prior, cases_of
from .tuning import search

PRIORS = ("auto", "affine", "similarity", "kernel", "none")

Settings = dict[str, Any]

# One outline is too little for examples that lose this share of their area to it.
_MOST_LOSS = 0.08
_ELASTIC_SETTINGS: tuple[Settings, ...] = ({}, {"placement_weight": 0.3}, {"placement_weight": 3.0})
# The first choice gives way only to one whose mean IoU is higher by this, and by a standard error.
# Held-out images are clean, and a weaker prior gives up much of its gain on a covered one.
_LEAST_GAIN = 0.005
_TRIAL_SAMPLES, _MOST_CONTOURS, _MOST_SAMPLED = 48, 40, 12


@dataclass(frozen=True, eq=False)
class Choice:
    """A prior and its settings, with the answer to each case from a choice made without it."""

    prior: Prior
    settings: Settings
    cases: list[Case]
    answers: list[np.ndarray]
    summary: str = ""

    @property
    def distances(self) -> np.ndarray:
        """d_bin of each answer."""
        pairs = zip(self.answers, self.cases, strict=True)
        return np.array([region_distance(answer, case.truth) for answer, case in pairs])


def fit_prior(examples: Dataset, kind: str) -> Prior:
    """A prior of one of the `PRIORS`, other than "auto"."""
    if kind == "kernel":
        return KernelPrior.fit(list(examples.masks), examples.labels)
    return None if kind == "none" else ElasticPrior.fit(list(examples.masks), kind)


def choose(
    shapes: Dataset, fitted: Fitted, kind: str, tune: bool
) -> Generator[Progress, None, Choice]:
    """The prior and the settings that do best on the examples that an appearance held out."""
    kinds = _kinds(shapes, fitted.masks) if kind == "auto" else [kind]
    most = _MOST_SAMPLED if "kernel" in kinds or tune else _MOST_CONTOURS
    choices: list[Choice] = []
    for k, name in enumerate(kinds):
        yield Progress(k / len(kinds) / 2, "Learning the shapes…")
        prior = fit_prior(shapes, name)
        cases = cases_of(shapes, prior, fitted, most)
        for settings in _ELASTIC_SETTINGS if (kind, name) == ("auto", "affine") else ({},):
            work = _answers(cases, [settings] * len(cases))
            answers = yield from within(work, k / len(kinds) / 2, (k + 1) / len(kinds) / 2)
            choices.append(Choice(prior, dict(settings), cases, answers))
    losses = np.array([choice.distances for choice in choices])
    best = choices[_winner(losses)]
    if tune:
        return (yield from within(_tuned(best), 0.5, 1))
    own = [choices[_winner(np.delete(losses, k, axis=1))] for k in range(len(best.cases))]
    return replace(best, answers=[choice.answers[k] for k, choice in enumerate(own)])


def _kinds(shapes: Dataset, masks: Sequence[np.ndarray]) -> list[str]:
    """The priors worth trying, the first choice first."""
    if shapes.labels is not None and len(set(shapes.labels)) > 1:
        return ["kernel"]
    loss = np.mean([region_distance(mask, largest_component(mask)) for mask in masks])
    return ["kernel", "none"] if loss > _MOST_LOSS else ["affine"]


def _winner(losses: np.ndarray) -> int:
    """Which row of (choices, cases) losses is best."""
    if losses.shape[1] < 2:
        return 0
    gains = losses[0] - losses
    errors = gains.std(axis=1, ddof=1) / np.sqrt(losses.shape[1])
    clear = gains.mean(axis=1) > np.maximum(errors, _LEAST_GAIN)
    return int(np.argmax(gains.mean(axis=1) * clear))


def _tuned(choice: Choice) -> Generator[Progress, None, Choice]:
    """The choice with tuned settings. Each case is answered with those tuned on the other folds."""
    cases, known, sampling = choice.cases, {}, isinstance(choice.prior, KernelPrior)  # type: ignore[var-annotated]
    for tuning in search(cases, choice.prior, sampling, known):
        yield Progress(0.8 * tuning.progress, tuning.summary)
    by_fold = {
        fold: last(search([c for c in cases if c.fold != fold], choice.prior, sampling, known))
        for fold in {case.fold for case in cases}
    }
    work = _answers(cases, [by_fold[case.fold].settings for case in cases])
    answers = yield from within(work, 0.8, 1)
    return Choice(choice.prior, tuning.settings, cases, answers, tuning.summary)


def _answers(
    cases: Sequence[Case], settings: Sequence[Settings]
) -> Generator[Progress, None, list[np.ndarray]]:
    def answer(k: int) -> np.ndarray:
        case = cases[k]
        if not isinstance(case.prior, KernelPrior):
            return segment(case.evidence, case.prior, **settings[k]).mask
        exact = replace(case.evidence, error=MapError())  # Its error is what is being measured.
        return last(iter_sample(exact, case.prior, _TRIAL_SAMPLES, **settings[k])).mask

    return in_steps(answer, range(len(cases)), "Trying priors on held-out examples…", 0, 1)
