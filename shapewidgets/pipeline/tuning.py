"""Choosing the weights and the kernel size from the training examples alone."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..appearance.evidence import Evidence
from ..appearance.gathering import gather_evidence
from ..appearance.model import Appearance
from ..core.steps import last, retold, within
from ..core.threads import parallel_map, worker_count
from ..datasets.dataset import Dataset
from ..geometry.overlap import region_distance
from ..priors.kernel.prior import KernelPrior
from ..solvers.sampling import iter_sample
from ..solvers.segmentation import segment
from .cases import FEWEST_EXAMPLES, Case, Prior, held_out_cases, planted_cases

Settings = dict[str, float]

# What each setting's default is multiplied by. Only the ratios of the three weights matter to a
# contour, so the image's stays at 1; for samples it is a temperature.
_CONTOUR_FACTORS = {"smooth_weight": (0.3, 3.0), "prior_weight": (0.3, 3.0)}
_SAMPLE_FACTORS = {"kernel_size": (0.6, 1.6), "image_weight": (0.5, 2.0)}
_TRIAL_SAMPLES = 200
# A change must cut the error by this share, and pass a paired t-test at this level.
_LEAST_GAIN, _FALSE_ALARMS = 0.03, 0.1
# It must also gain this much outright. Planted shapes have cleaner edges than real ones, which
# flatters low weights, so small gains on them do not count.
_MARGIN, _SIMULATED_MARGIN = 0.003, 0.03
_PREPARING = 0.25


@dataclass(frozen=True)
class Tuning:
    """Settings, and the reason for them.

    Attributes
    ----------
    settings : dict
        Keyword arguments for `segment`, or for `sample`.
    summary : str
        What was found, in a sentence.
    progress : float
        From 0 to 1. The settings are the defaults until it reaches 1.
    """

    settings: Settings
    summary: str
    progress: float = 1.0


def tune(
    prior: Prior,
    examples: Dataset | None = None,
    appearance: Appearance | None = None,
    image: ArrayLike | Evidence | None = None,
    sampling: bool = False,
) -> Tuning:
    """Choose settings by trying them on held-out training examples.

    A setting leaves its default only if that lowers the error consistently, by a paired t-test.

    Parameters
    ----------
    prior : ElasticPrior, KernelPrior or None
    examples : Dataset, optional
        The training images and masks.
    appearance : Appearance, optional
    image : array, optional
        For use without ``examples``: the prior's own shapes are then planted in this image's
        noise, which is a rougher guide, and so has to show a larger gain.
    sampling : bool
        Whether the settings are for `sample`, and not for `segment`.

    Examples
    --------
    ``segment(image, prior, appearance, **tune(prior, examples, appearance).settings)``
    """
    return last(iter_tune(prior, examples, appearance, image, sampling))


def iter_tune(
    prior: Prior,
    examples: Dataset | None = None,
    appearance: Appearance | None = None,
    image: ArrayLike | Evidence | None = None,
    sampling: bool = False,
) -> Iterator[Tuning]:
    """`tune` in short steps. The last is its result."""
    defaults = _defaults(prior, sampling)
    yield Tuning(defaults, "Holding out examples…", 0.0)
    if isinstance(examples, Dataset):
        work = within(held_out_cases(examples, prior, appearance), 0, _PREPARING)
        cases = yield from retold(work, lambda step: Tuning(defaults, step.summary, step.progress))
    elif examples is None and prior is not None and image is not None:
        cases = planted_cases(prior, gather_evidence(image, appearance, prior=prior))
    else:
        raise ValueError("tuning needs examples; give a Dataset of training images and masks.")
    yield from search(cases, prior, sampling)


def search(
    cases: Sequence[Case], prior: Prior, sampling: bool, known: dict | None = None
) -> Iterator[Tuning]:
    """Try each setting above and below its default, and then the winners together.

    ``known`` keeps the losses, for further searches among some of the same cases.
    """
    known = {} if known is None else known
    defaults = _defaults(prior, sampling)
    if len(cases) < FEWEST_EXAMPLES:
        yield Tuning(defaults, "Kept the defaults: tuning needs three examples and an object.")
        return
    sampling = "kernel_size" in defaults  # Other priors' samples lie round the best contour.
    factors = _SAMPLE_FACTORS if sampling else _CONTOUR_FACTORS
    changes = [
        {name: round(defaults[name] * factor, 2)}
        for name in factors
        for factor in factors[name]
        if prior is not None or name != "prior_weight"
    ]
    margin = _SIMULATED_MARGIN if cases[0].simulated else _MARGIN
    trials = f"{len(cases)} {'simulated' if cases[0].simulated else 'held-out'} examples"
    total, done = (len(changes) + 4) * len(cases), 0

    def attempt(change: Settings, rough: bool = True) -> Generator[Tuning, None, np.ndarray]:
        nonlocal done

        def loss(case: Case) -> float:
            if (key := (case, rough, *change.items())) not in known:
                known[key] = _loss(case, defaults | change, sampling, rough)
            return known[key]

        losses: list[float] = []
        for start in range(0, len(cases), worker_count()):
            some = cases[start : start + worker_count()]
            losses += parallel_map(loss, some)
            done += len(some)
            progress = _PREPARING + (0.99 - _PREPARING) * done / total
            yield Tuning(defaults, f"Trying settings on {trials}…", progress)
        return np.array(losses)

    before = yield from attempt({})
    winners = []
    for change in changes:
        after = yield from attempt(change)
        if is_improvement(before, after, len(changes), margin):
            winners.append((after, change))
    winners.sort(key=lambda winner: -winner[0].mean())
    together = {name: value for _, change in winners for name, value in change.items()}
    if len(together) > 1:
        winners.append(((yield from attempt(together)), together))
    after, best = min(winners, key=lambda winner: winner[0].mean(), default=(before, {}))
    if best and sampling:  # What helped the sampler's first pass must help a whole run too.
        before = yield from attempt({}, rough=False)
        after = yield from attempt(best, rough=False)
        best = best if is_improvement(before, after, 1, margin) else {}
    if not best:
        yield Tuning(defaults, f"Kept the defaults: nothing clearly beat them on {trials}.")
        return
    moves = " and ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in best.items())
    gain = f"cut the error on {trials} from {before.mean():.3f} to {after.mean():.3f}"
    yield Tuning(defaults | best, f"{moves.capitalize()} {gain}.")


def is_improvement(before: np.ndarray, after: np.ndarray, tries: int, margin: float = 0) -> bool:
    """Whether losses fell by more than chance explains, given how many settings were tried."""
    gains = before - after
    doubt = gains.std(ddof=1) / np.sqrt(len(gains))
    needed = stdtrit(len(gains) - 1, 1 - _FALSE_ALARMS / tries) * doubt
    return bool(gains.mean() > max(needed, _LEAST_GAIN * before.mean(), margin))


def _defaults(prior: Prior, sampling: bool) -> Settings:
    if not sampling or not isinstance(prior, KernelPrior):
        return {"image_weight": 1.0, "smooth_weight": 1.0, "prior_weight": 1.0}
    return {"image_weight": 1.0, "prior_weight": 1.0, "kernel_size": prior.kernel_size}


def _loss(case: Case, settings: dict, sampling: bool, rough: bool) -> float:
    """d_bin for a contour. For samples it is the Brier score, which rewards honest doubt too."""
    if not sampling:
        return region_distance(segment(case.evidence, case.prior, **settings).mask, case.truth)
    stages = iter_sample(case.evidence, case.prior, _TRIAL_SAMPLES, **settings)
    marginal = (next(stages) if rough else last(stages)).marginal()
    return min(float(np.square(marginal - case.truth).sum() / case.truth.sum()), 1.0)
