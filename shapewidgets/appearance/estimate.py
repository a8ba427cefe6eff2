"""A log-ratio map from the image alone, by a piecewise-constant model as in Chan and Vese."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ..geometry.masks import bounding_box
from .tones import Tones, choose_object, find_tones, limb_width

# No pixel is trusted further than this, however clean the image.
_MOST_EVIDENCE = 6.0
# With this contrast over the noise, a pixel's own value tells its tone.
_CLEAN = 5.0
_BINS = 12
# A bin of the histograms counts as much as the Gaussian model once it has this many pixels.
_GAUSSIAN_WORTH = 4.0


def estimate_log_ratio(
    image: np.ndarray, hidden: np.ndarray, templates: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """log f/g for each pixel, with f and g fitted to the regions that the image itself shows.

    ``templates`` are masks of what the object may look like. If nothing stands out from the
    noise, the map is 0 everywhere.
    """
    picture = _inside_padding(image, hidden)
    if picture is not None:
        inner = estimate_log_ratio(image[picture], hidden[picture], templates)
        if inner.any():
            log_ratio = np.full(hidden.shape, min(np.median(inner), 0), np.float32)
            log_ratio[picture] = inner
            return log_ratio
    pixels = _without_background(image, hidden)
    blur = _finest_blur(hidden.shape, templates)
    tones = find_tones(pixels, hidden, blur)
    if len(tones.values) == 1:
        return np.zeros(hidden.shape, np.float32)
    return _log_ratio(pixels, hidden, tones, *choose_object(tones, templates), 2 * blur)


def _inside_padding(image: np.ndarray, hidden: np.ndarray) -> tuple[slice, slice] | None:
    """The box of a grainy picture that has been padded with one flat value, if there is one."""
    colours = np.atleast_3d(image)
    for corner in (colours[0, 0], colours[-1, -1]):
        differs = (colours != corner).any(axis=2) & ~hidden
        if not differs.any() or not np.isfinite(corner).all():
            continue
        box = bounding_box(differs)
        picture, seen = colours[box], ~hidden[box]
        if min(seen.shape) < 16 or seen.sum() == (~hidden).sum():
            continue
        if differs[box][seen].mean() > 0.95 and (picture[1:] != picture[:-1]).mean() > 0.5:
            return box
    return None


def _without_hot_pixels(channel: np.ndarray) -> np.ndarray:
    """A channel held near the range of values that some two neighbouring pixels both reach."""
    pairs = (channel[1:], channel[:-1]), (channel[:, 1:], channel[:, :-1])
    low = min(np.maximum(*pair).min() for pair in pairs)
    high = max(np.minimum(*pair).max() for pair in pairs)
    return channel.clip(low - (high - low) / 4, high + (high - low) / 4) if low < high else channel


def _without_background(image: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """A (channels, H, W) copy, less the level of its border and any clear slope of lighting."""
    pixels = np.where(hidden, 0, np.moveaxis(np.atleast_3d(image), 2, 0)).astype(np.float32)
    pixels = np.array([_without_hot_pixels(channel) for channel in pixels])
    pixels /= np.abs(pixels).max()
    side = max(min(hidden.shape) // 12, 1)
    height, width = (size // side for size in hidden.shape)

    def tiled(field: np.ndarray) -> np.ndarray:
        whole = field[: height * side, : width * side]
        return whole.reshape(height, side, width, side).sum(axis=(1, 3), dtype=float)

    counts = tiled(~hidden)
    border = np.pad(np.zeros((height - 2, width - 2), bool), 1, constant_values=True)
    for channel in pixels:
        means = np.where(counts > 0, tiled(channel) / counts.clip(1), np.nan)
        for axis, size in enumerate(hidden.shape):
            slope = _slope(means if axis == 0 else means.T)
            means -= np.expand_dims(slope * np.arange(means.shape[axis]), 1 - axis)
            channel -= np.expand_dims(slope * ((np.arange(size) + 0.5) / side - 0.5), 1 - axis)
        known = means[border & (counts > 0)]
        channel -= np.median(known) if len(known) else np.median(channel[~hidden])
    pixels[:, hidden] = 0
    return pixels


def _slope(means: np.ndarray) -> float:
    """The rise from one row of tiles to the next, or 0 unless most of the image agrees on it."""
    lag = len(means) // 2
    rises = (means[lag:] - means[:-lag]).ravel() / lag
    rises = rises[np.isfinite(rises)]
    if not len(rises) or np.prod(np.quantile(rises, [0.25, 0.75])) <= 0:
        return 0.0
    return float(np.median(rises))


def _finest_blur(size: tuple[int, ...], templates: Sequence[np.ndarray]) -> float:
    """The most smoothing that leaves the object's limbs standing."""
    widths = [limb_width(template) for template in templates]
    return float(np.clip(np.median(widths) / 5 if widths else min(size) / 50, 1, 3))


def _log_ratio(
    pixels: np.ndarray,
    hidden: np.ndarray,
    tones: Tones,
    chosen: int,
    window: tuple[slice, slice],
    most_blur: float,
) -> np.ndarray:
    """Refine the tones in a window round the object, and score every pixel against them."""
    # Tones much fainter than the object's count as background.
    contrast = np.linalg.norm(tones.values, axis=1)
    kept = (contrast > 0.6 * contrast[chosen]) | (contrast == 0)
    renumbered = (kept.cumsum() - 1) * kept
    values, labels = tones.values[kept], renumbered[tones.labels[window]]
    chosen = renumbered[chosen]
    near, visible = pixels[:, *window], ~hidden[window]
    sure, plausible = visible, ndimage.maximum_filter(labels > 0, 5)
    for _ in range(3):
        for tone in np.unique(labels[sure]):
            own = near[:, sure & (labels == tone)]
            # The value so far counts for some pixels, lest a faint tone drift off in the noise.
            values[tone] += (own.mean(axis=1) - values[tone]) * own.shape[1] / (own.shape[1] + 20)
        ground = sure & (labels == 0)
        residuals = np.where(ground, near - values[0][:, None, None], 0)
        whiten, separation = _whitening(residuals[:, ground], values, chosen)
        labels, sure = _relabel(near, visible, values, whiten, separation, most_blur)
        sure = sure & (plausible | (labels == 0))

    fits = -_squared_gaps(pixels, values, whiten) / 2
    others = [tone for tone in range(len(values)) if tone != chosen]
    # The background is the likeliest of the other tones, wherever it is not clearly beaten.
    fits[others[1:]] -= 1
    score = (fits[chosen] - fits[others].max(axis=0)).clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)
    inside = labels == chosen
    if separation <= _CLEAN:
        score = _recalibrated(score, score[window][sure & inside], score[window][sure & ~inside])
        score /= _redundancy(residuals)
    return score.astype(np.float32)


def _whitening(residuals: np.ndarray, values: np.ndarray, chosen: int) -> tuple[np.ndarray, float]:
    """The matrix that gives the noise unit variance, and the object's contrast after it."""
    contrast = values[chosen] - values[0]
    covariance = residuals @ residuals.T / max(residuals.shape[1], 1)
    covariance += np.eye(len(contrast)) * (contrast @ contrast / 400 + 1e-18)
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    return whiten, float(np.linalg.norm(whiten @ contrast))


def _squared_gaps(pixels: np.ndarray, values: np.ndarray, whiten: np.ndarray) -> np.ndarray:
    """(tones, H, W): each pixel's squared distance to each tone, in units of the noise."""
    white = np.tensordot(whiten.astype(np.float32), pixels, 1)
    centres = (values @ whiten.T).astype(np.float32)
    return np.array([((white - centre[:, None, None]) ** 2).sum(axis=0) for centre in centres])


def _relabel(
    pixels: np.ndarray,
    visible: np.ndarray,
    values: np.ndarray,
    whiten: np.ndarray,
    separation: float,
    most_blur: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's tone, and whether that is sure.

    In noise a pixel is labelled by its neighbours alone, or the fit would be too sure of itself.
    """
    if separation > _CLEAN:
        return _squared_gaps(pixels, values, whiten).argmin(axis=0), visible
    blur = min(max(1.6 / max(separation, 0.1), 0.8), most_blur)
    own = 1 / (2 * np.pi * blur**2)
    stack = np.concatenate([pixels, visible[None]], dtype=np.float32)
    stack = ndimage.gaussian_filter(stack, (0, blur, blur), mode="constant") - own * stack
    gaps = _squared_gaps(stack[:-1] / stack[-1].clip(1e-3), values, whiten)
    first, second = np.sort(gaps, axis=0)[:2]
    sure = visible & (first < second / 6)
    return gaps.argmin(axis=0), sure if sure.any() else visible


def _recalibrated(score: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Correct a Gaussian log-ratio by histograms of it, where the noise is clearly not Gaussian.

    Speckle is skewed, and saturation piles pixels up on one value.
    """
    if min(len(inside), len(outside)) < 4 * _BINS:
        return score
    shares = np.linspace(0, 1, _BINS // 2 + 1)[1:-1]
    edges = np.concatenate([np.quantile(inside, shares), np.quantile(outside, shares)])
    edges = np.unique(edges)
    bins = [np.searchsorted(edges, part, side="right") for part in (inside, outside)]
    f, g = (np.bincount(each, minlength=len(edges) + 1) + 0.5 for each in bins)
    used = f + g > 1
    totals = np.bincount(np.concatenate(bins), np.concatenate([inside, outside]), len(used))
    centres = totals[used] / (f + g - 1)[used]
    f, g = f[used], g[used]
    errors = np.log(f / f.sum() * g.sum() / g) - centres
    worth = 1 / (1 / f + 1 / g)
    return score + np.interp(score, centres, errors * worth / (worth + _GAUSSIAN_WORTH))


def _redundancy(residuals: np.ndarray) -> float:
    """How many neighbouring pixels it takes to say as much as one independent pixel."""
    power = max(float((residuals**2).sum()), 1e-30)
    down = (residuals[:, 1:] * residuals[:, :-1]).sum() / power
    across = (residuals[..., 1:] * residuals[..., :-1]).sum() / power
    # The correlation is taken to fall off as a Gaussian of the distance.
    falls = np.clip([down, across], 0, 1)[:, None] ** (np.arange(-8, 9) ** 2)
    return float(falls.sum(axis=1).prod())
