"""Fitting an appearance: its scorers, and all that is learnt from held-out examples."""

import warnings
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from ..core.checks import check_choice
from ..core.steps import Progress, within
from ..core.threads import parallel_map
from ..geometry.masks import bounding_box, main_pieces, signed_distance
from .densities import Densities
from .error import MapError
from .evidence import Evidence
from .examples import working_examples
from .exposure import normalise, typical_gauges
from .familiarity import Familiarity, texture_signature
from .images import Example
from .pretrained.scorer import Look, fit_pretrained
from .pretrained.weights import WeightsError, fetch, load_network
from .texture import Texture

FEATURES = ("auto", "pretrained", "texture", "intensity")

_FOLDS = 3
# The pretrained network is not tried if the built-in scorer's held-out error is below this. The
# error is 1 - IoU, leaving out the pixels that touch the true boundary.
_LITTLE_TO_GAIN = 0.05
_BAND, _WINDOW = 4, 9


@dataclass(frozen=True, eq=False)
class Fitted:
    """An appearance, and each example's evidence and mask as a model without its fold sees them.

    ``folds`` holds indices into ``held_out`` and ``masks``, which are at the working scale.
    ``notice`` says why the pretrained features were wanted and not used, if that is so.
    """

    appearance: Any
    held_out: list[Evidence]
    masks: list[np.ndarray]
    folds: list[np.ndarray]
    notice: str = ""


def fit_appearance(
    make: Callable[..., Any], images: Any, masks: Any, features: str
) -> Generator[Progress, None, Fitted]:
    """`Appearance.fit` in short steps. ``make`` is that class."""
    check_choice(features, "features", FEATURES)
    yield Progress(0, "Learning the appearance…")
    examples, scale = working_examples(images, masks)
    planes, truths, hidden = (list(part) for part in zip(*examples, strict=True))
    gauges = typical_gauges(planes)
    normal = [(normalise(image, gauges), mask, unseen) for image, mask, unseen in examples]
    everyone = np.arange(len(examples))
    folds = [everyone[k::_FOLDS] for k in range(min(_FOLDS, len(examples)))]
    groups = [np.setdiff1d(everyone, fold) for fold in folds if len(fold) < len(examples)]
    scorers = (Densities if features == "intensity" else Texture).fit(normal, [*groups, everyone])
    maps = parallel_map(lambda k: scorers[k % _FOLDS].score(normal[k][0]), everyone)
    looks = [Look(own, texture_signature(normal[k][0], own)) for k, own in enumerate(maps)]

    def error_of(looks: Sequence[Look], tolerance: float) -> float:
        found = [main_pieces(look.log_odds, scale.pieces) for look in looks]
        return _mean_error(found, truths, tolerance)

    pretrained, notice = None, ""
    wanted = features == "auto" and error_of(looks, 1) > _LITTLE_TO_GAIN
    tried = features == "pretrained" or wanted
    if tried and not (notice := (yield from within(_get_network(needed=not wanted), 0, 0.1))):
        work = fit_pretrained(planes, truths, maps, folds, scale)
        scorer, better = yield from within(work, 0.1, 1)
        if not wanted or error_of(better, 0) < error_of(looks, 0):
            pretrained, looks = scorer, better

    temperature = _temperature([look.log_odds for look in looks], examples)
    maps = [
        np.where(unseen, 0, look.log_odds) * np.float32(temperature)
        for look, unseen in zip(looks, hidden, strict=True)
    ]
    # Single pixel values are too noisy to be read as they are, so that map's unit is left open.
    error = MapError(None if features == "intensity" else temperature)
    answers = [main_pieces(ndimage.gaussian_filter(own, 1.0), scale.pieces) for own in maps]
    solved = [case for case in zip(maps, answers, truths, strict=True) if case[1].any()]
    error = error.fitted(parallel_map(lambda case: error.residuals(*case), solved))
    familiarity = Familiarity.fit([look.signature for look in looks], pretrained is not None)
    appearance = make(
        scorers[-1], len(planes[0]), gauges, temperature, scale, pretrained, error, familiarity
    )
    held_out = [
        Evidence(
            np.moveaxis(image, 0, 2),
            own,
            unseen,
            area=scale.expected_area,
            error=error,
            temperature=temperature,
        )
        for image, own, unseen in zip(planes, maps, hidden, strict=True)
    ]
    return Fitted(appearance, held_out, truths, folds, notice)


def _get_network(needed: bool) -> Generator[Progress, None, str]:
    """Load the network, or return why not. If it is ``needed``, failing is an error."""
    try:
        yield from fetch()
        load_network()
    except WeightsError as error:
        if needed:
            raise
        notice = f"Using the built-in features, which do less well. {error}"
        warnings.warn(notice, stacklevel=2)
        return notice
    return ""


def _mean_error(
    found: Sequence[np.ndarray], truths: Sequence[np.ndarray], tolerance: float
) -> float:
    """The mean of 1 - IoU, in which pixels within a tolerance of the boundary are never wrong."""
    errors = []
    for mask, truth in zip(found, truths, strict=True):
        wrong = mask != truth
        if tolerance:
            box = bounding_box(truth, 2)
            wrong[box] &= np.abs(signed_distance(truth[box])) > tolerance
        errors.append(wrong.sum() / (mask | truth).sum())
    return float(np.mean(errors))


def _temperature(maps: Sequence[np.ndarray], examples: Sequence[Example]) -> float:
    """The factor that makes sums of held-out scores behave as log-likelihood ratios do.

    A log-likelihood ratio's variance equals the gap between its means under the two
    hypotheses. Both are measured near the boundary, the variance with the covariances of
    neighbouring pixels added in.
    """
    gaps, variances = [], []
    for scores, (_, mask, hidden) in zip(maps, examples, strict=True):
        box = bounding_box(mask, _BAND)
        depth = signed_distance(mask[box])
        band = (np.abs(depth) < _BAND) & ~hidden[box]
        values, inside = scores[box][band], mask[box][band]
        if inside.all() or not inside.any():
            continue
        rings = np.floor(depth[band] + _BAND).astype(int)
        residual = np.zeros(band.shape)
        residual[band] = values - (np.bincount(rings, values) / np.bincount(rings).clip(1))[rings]
        nearby = ndimage.uniform_filter(residual, _WINDOW, mode="constant") * _WINDOW**2
        gaps.append(values[inside].mean() - values[~inside].mean())
        variances.append((residual * nearby)[band].mean())
    return float(np.clip(sum(gaps) / max(sum(variances), 1e-9), 0.01, 1))
