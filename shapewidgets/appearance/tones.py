"""The few flat tones that an image is made of, and which of them is the object.

Tones are taken out of the image one at a time, for as long as something stands clear of the
noise. So an object can be told from an occluder or a highlight, whichever is brighter.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geometry.masks import bounding_box

_MOST_TONES, _MOST_PASSES = 4, 6
# Within this share of its contrast with the background, a value belongs to a tone.
_TOLERANCE = 0.33
_LARGEST_SPECKLE = 3.0  # In pixels. Anything smoother is part of the scene.


@dataclass(frozen=True, eq=False)
class Tones:
    """An image's tones, the background first.

    Attributes
    ----------
    values : (tones, channels) array
    labels : (H, W) int array
        Roughly, the tone of each pixel.
    clarity : (tones,) array
        From 0 to 1: how even each tone is, and how well it stands out from the noise.
    """

    values: np.ndarray
    labels: np.ndarray
    clarity: np.ndarray


def find_tones(pixels: np.ndarray, hidden: np.ndarray, finest_blur: float) -> Tones:
    """The tones of a (channels, H, W) image whose background is near 0."""
    values, clarity = [np.zeros(len(pixels), np.float32)], [0.0]
    labels, taken = np.zeros(hidden.shape, np.uint8), hidden.copy()
    blur, least_noise, grain = finest_blur, 0.0, _noise(pixels, hidden, 4)
    speckle = _speckle_size(pixels, hidden)
    for _ in range(_MOST_PASSES):
        smooth = ndimage.gaussian_filter(
            pixels * ~taken, (0, blur, blur), mode="constant", truncate=3
        )
        height = _length(smooth) * ~taken
        least_noise = least_noise or min(0.02 * float(height.max()), 0.2 * grain or np.inf)
        # Few smoothed values are independent, so their spread may by chance be below what the
        # grain implies; and the level of the background is itself known only from the border.
        width, cell = np.hypot(blur, speckle), max(4 * np.pi * speckle**2, 1)
        usual = grain * np.sqrt(cell / (4 * np.pi * width**2) + 5 * cell / hidden.size)
        noise = max(_noise(smooth, taken, int(4 * width)), usual, least_noise * finest_blur / blur)
        blob, clear = _clear_patches(height / max(noise, 1e-30) - len(pixels) ** 0.5 + 1, width)
        if not blob.any():
            if blur >= 4 * finest_blur:
                break
            blur *= 2  # A fainter tone may show with more smoothing.
            continue

        value, spread = _tone_of(pixels[:, blob], smooth[:, blob])
        contrast = float(np.linalg.norm(value))
        gaps = _length((np.array(values) - value).T)
        near = gaps < np.maximum(_TOLERANCE * _length(np.array(values).T).clip(contrast), 3 * noise)
        near[0] = contrast < noise
        tone = int(near.argmax()) if near.any() else len(values)
        if tone == _MOST_TONES:
            break
        if tone == len(values):
            evenness = min((grain + 0.2 * contrast) / max(spread, 1e-30), 1) ** 2
            values.append(value)
            clarity.append(min(contrast / noise / 4, 1) * (finest_blur / blur) ** 0.3 * evenness)
        gap = _length(smooth - value[:, None, None])
        alike = (gap < height) & ndimage.maximum_filter(clear, 2 * round(blur) + 1)
        labels[alike] = tone
        core = alike & (gap < max(_TOLERANCE * contrast, noise))
        core[blob] |= gap[blob] <= np.quantile(gap[blob], 0.1)
        labels[core] = tone
        taken |= ndimage.maximum_filter(core, 2 * round(blur) + 3)
    return Tones(np.array(values), labels, np.array(clarity))


def choose_object(tones: Tones, templates: Sequence[np.ndarray]) -> tuple[int, tuple[slice, slice]]:
    """The object's tone, and a window round the object.

    With templates, the object is what looks most like one of them; without, what is largest.
    """
    scored = [(-1.0, 1, (slice(None), slice(None)))]
    for tone in range(1, len(tones.values)):
        region = tones.labels == tone
        if not region.any():
            continue
        pieces, _ = ndimage.label(region)
        areas = np.bincount(pieces[region])
        merit = side = float(np.sqrt(areas.max()))
        reach = max((max(template.shape) for template in templates), default=side)
        window = bounding_box(pieces == areas.argmax(), int(reach) + 8)
        if len(templates) and len(tones.values) > 2:
            merit = _likeness((areas > areas.max() / 8)[pieces[window]], templates)
        scored.append((merit * tones.clarity[tone], tone, window))
    return max(scored, key=lambda entry: entry[0])[1:]


def limb_width(mask: np.ndarray) -> float:
    """Twice a mask's area over its perimeter, which for a stroke is its width."""
    return 2 * mask.sum() / np.count_nonzero(mask & ~ndimage.binary_erosion(mask))


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.abs(vectors[0]) if len(vectors) == 1 else np.sqrt((vectors**2).sum(axis=0))


def _tone_of(pixels: np.ndarray, smooth: np.ndarray) -> tuple[np.ndarray, float]:
    """The mean and the spread of a patch's pixels, where it is near its peak."""
    height = smooth[:, _length(smooth).argmax()] @ smooth
    top = pixels[:, height >= 0.7 * np.quantile(height[height > 0], 0.9)]
    return top.mean(axis=1), float(top.std(axis=1).max())


def _clear_patches(z: np.ndarray, blur: float) -> tuple[np.ndarray, np.ndarray]:
    """Patches too high or too wide to be noise, in standard deviations: the heaviest, and all."""
    raised = z > 2.5
    pieces, count = ndimage.label(raised)
    pieces_raised, heights = pieces[raised], z[raised]
    # Smooth Gaussian noise has about z.size / blur² chances to make a peak.
    chances = np.log(z.size / blur**2 + 1)
    high = np.bincount(pieces_raised, heights > np.sqrt(2 * chances) + 1.4, count + 1) > 0
    wide = np.bincount(pieces_raised, minlength=count + 1) > 2.2 * blur**2 * (chances + 2)
    mass = np.bincount(pieces_raised, heights - 2.5, count + 1) * (high | wide)
    return raised & (pieces == mass.argmax()), (high | wide)[pieces]


def _noise(smooth: np.ndarray, hidden: np.ndarray, lag: int) -> float:
    """A robust standard deviation, from differences between visible pixels some way apart."""
    stride = max(int(np.sqrt(hidden.size) / 128), 1)
    lag = max(min(-(-lag // stride), max(hidden.shape) // stride // 3), 1)
    smooth, hidden = smooth[:, ::stride, ::stride], hidden[::stride, ::stride]
    down = (smooth[:, lag:] - smooth[:, :-lag])[:, ~(hidden[lag:] | hidden[:-lag])]
    across = (smooth[..., lag:] - smooth[..., :-lag])[:, ~(hidden[:, lag:] | hidden[:, :-lag])]
    differences = np.abs(np.concatenate([down, across], axis=1))
    # Edges add large differences, so a low quantile is safer than the median.
    return float(np.quantile(differences, 0.4, axis=1).max() / 0.742) if differences.size else 0.0


def _speckle_size(pixels: np.ndarray, hidden: np.ndarray) -> float:
    """The blur that would make white noise as smooth as this image's."""
    middle = [slice(max(size // 2 - 120, 0), size // 2 + 120) for size in hidden.shape]
    near, next_, far = (_noise(pixels[:, *middle], hidden[*middle], lag) for lag in (1, 2, 8))
    if not 0 < 1.2 * near < min(next_, far):  # Objects too make distant pixels differ.
        return 0.0
    return min(float(-4 * np.log1p(-((near / far) ** 2))) ** -0.5, _LARGEST_SPECKLE)


def _likeness(region: np.ndarray, templates: Sequence[np.ndarray]) -> float:
    """From 0 to 1: how near a region comes to the templates in reach, in width and in area."""
    gaps = np.log(_measure(region) / np.array([_measure(template) for template in templates]))
    misfits = np.abs(gaps) @ [2.0, 1.0, 0.5]
    return float(np.exp(-(misfits.min() + np.median(misfits)) / 2))


def _measure(mask: np.ndarray) -> np.ndarray:
    """The radius of gyration, the width of the limbs, and the area: none depends on direction."""
    points = np.argwhere(mask)
    return np.array([np.sqrt(points.var(axis=0).sum() + 1), limb_width(mask), len(points)])
