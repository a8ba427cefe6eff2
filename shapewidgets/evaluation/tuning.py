"""Choosing the weights and the kernel size from the training examples alone."""

import collections
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..appearance.evidence import Evidence, gather_evidence
from ..appearance.model import Appearance
from ..core.threads import parallel_map, worker_count
from ..datasets.dataset import Dataset
from ..geometry.overlap import region_distance
from ..levelset.prior import KernelPrior
from ..sampling import sample
from ..segmentation import segment
from .cases import FEWEST_EXAMPLES, Case, Prior, held_out_cases, planted_cases

Settings = dict[str, float]

# What each setting's default is multiplied by. Only the ratios of the three weights matter to a
# contour, so the image's stays at 1; for samples it is a temperature.
_CONTOUR_FACTORS = {"smooth_weight": (0.3, 3.0), "prior_weight": (0.3, 3.0)}
_SAMPLE_FACTORS = {"kernel_size": (0.6, 1.6), "image_weight": (0.5, 2.0)}
_TRIAL_SAMPLES = 64
# A change must cut the error by this share, and pass a paired t-test at this level.
_LEAST_GAIN, _FALSE_ALARMS = 0.03, 0.1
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
        noise, which is a rougher guide.
    sampling : bool
        Whether the settings are for `sample`, and not for `segment`.

    Examples
    --------
    ``segment(image, prior, appearance, **tune(prior, examples, appearance).settings)``
    """
    return collections.deque(iter_tune(prior, examples, appearance, image, sampling), 1)[0]


def iter_tune(
    prior: Prior,
    examples: Dataset | None = None,
    appearance: Appearance | None = None,
    image: ArrayLike | Evidence | None = None,
    sampling: bool = False,
) -> Iterator[Tuning]:
    """`tune` in short steps. The last is its result."""
    defaults = _defaults(prior, sampling)
    if isinstance(examples, Dataset):
        folds = held_out_cases(examples, prior, appearance)
    elif examples is None and prior is not None and image is not None:
        folds = planted_cases(prior, gather_evidence(image, appearance, prior=prior))
    else:
        raise ValueError("tuning needs examples; give a Dataset of training images and masks.")
    cases: list[Case] = []
    yield Tuning(defaults, "Holding out examples…", 0.0)
    for fold in folds:
        cases += fold
        yield Tuning(defaults, "Holding out examples…", _PREPARING * min(len(cases) / 10, 1))
    yield from search(cases, prior, sampling)


def search(cases: Sequence[Case], prior: Prior, sampling: bool) -> Iterator[Tuning]:
    """Try each setting above and below its default, and then the winners together."""
    defaults = _defaults(prior, sampling)
    if len(cases) < FEWEST_EXAMPLES:
        yield Tuning(defaults, "Kept the defaults: tuning needs three examples and an object.")
        return
    factors = _SAMPLE_FACTORS if sampling else _CONTOUR_FACTORS
    changes = [
        {name: round(defaults[name] * factor, 2)}
        for name in factors
        for factor in factors[name]
        if prior is not None or name != "prior_weight"
    ]
    total, done = (len(changes) + 2) * len(cases), 0

    def attempt(change: Settings) -> Generator[Tuning, None, np.ndarray]:
        nonlocal done
        losses: list[float] = []
        for start in range(0, len(cases), worker_count()):
            some = cases[start : start + worker_count()]
            losses += parallel_map(lambda case: _loss(case, defaults | change, sampling), some)
            done += len(some)
            progress = _PREPARING + (0.99 - _PREPARING) * done / total
            yield Tuning(defaults, f"Trying settings on {len(cases)} examples…", progress)
        return np.array(losses)

    before = yield from attempt({})
    winners = []
    for change in changes:
        losses = yield from attempt(change)
        if is_improvement(before, losses, len(changes)):
            winners.append((float(losses.mean()), change))
    if not winners:
        yield Tuning(defaults, f"Kept the defaults: nothing beat them on {len(cases)} examples.")
        return
    winners.sort(key=lambda winner: -winner[0])
    together = {name: value for _, change in winners for name, value in change.items()}
    after, best = winners[-1]
    if together != best and (joint := float((yield from attempt(together)).mean())) < after:
        after, best = joint, together
    moves = " and ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in best.items())
    gain = f"cut the error on {len(cases)} examples from {before.mean():.3f} to {after:.3f}"
    yield Tuning(defaults | best, f"{moves.capitalize()} {gain}.")


def is_improvement(before: np.ndarray, after: np.ndarray, tries: int) -> bool:
    """Whether losses fell by more than chance explains, given how many settings were tried."""
    gains = before - after
    doubt = gains.std(ddof=1) / np.sqrt(len(gains))
    needed = stdtrit(len(gains) - 1, 1 - _FALSE_ALARMS / tries) * doubt
    return bool(gains.mean() > max(needed, _LEAST_GAIN * before.mean(), 0.002))


def _defaults(prior: Prior, sampling: bool) -> Settings:
    if not sampling:
        return {"image_weight": 1.0, "smooth_weight": 1.0, "prior_weight": 1.0}
    if not isinstance(prior, KernelPrior):
        raise ValueError("sampling needs a KernelPrior; fit one, or tune with sampling=False.")
    return {"image_weight": 1.0, "prior_weight": 1.0, "kernel_size": prior.kernel_size}


def _loss(case: Case, settings: dict, sampling: bool) -> float:
    """d_bin for a contour. For samples it is the Brier score, which rewards honest doubt too."""
    if not sampling:
        return region_distance(segment(case.evidence, case.prior, **settings).mask, case.truth)
    assert isinstance(case.prior, KernelPrior)
    marginal = sample(case.evidence, case.prior, _TRIAL_SAMPLES, **settings).marginal()
    return min(float(np.square(marginal - case.truth).sum() / case.truth.sum()), 1.0)
