"""The evolution of a boundary as an animated GIF."""

import io
from typing import Any

import numpy as np

from ..core.steps import evenly
from ..geometry.masks import outlines_of
from .contrast import stretch

_SIDE = 480
_MOST_FRAMES = 80
_FRAME_MS, _LAST_FRAME_MS = 60, 1500
_LINE, _HALO = (230, 159, 0), (16, 20, 26)


def encode_evolution(result: Any) -> bytes:
    """A `Segmentation`'s steps, or one chain of `Samples`, drawn over the image."""
    from PIL import Image, ImageDraw

    frames = _boundaries(result)
    picture = Image.fromarray((255 * stretch(result.image)).astype(np.uint8)).convert("RGB")
    zoom = _SIDE / max(picture.size)
    size = tuple(max(round(side * zoom), 1) for side in picture.size)
    smooth = Image.Resampling.BOX if zoom < 1 else Image.Resampling.NEAREST
    ground = picture.resize((size[0], size[1]), smooth).quantize(254)
    ground.putpalette([*((ground.getpalette() or []) + [0] * 762)[:762], *_HALO, *_LINE])
    pages = [ground.copy() for _ in frames]
    for page, outlines in zip(pages, frames, strict=True):
        pen = ImageDraw.Draw(page)
        for colour, width in ((254, 4), (255, 2)):
            for outline in outlines:
                ring = (np.vstack([outline, outline[:1]])[:, ::-1] + 0.5) * zoom - 0.5
                pen.line(ring.ravel().tolist(), fill=colour, width=width)
    content = io.BytesIO()
    durations = [_FRAME_MS] * (len(pages) - 1) + [_LAST_FRAME_MS]
    pages[0].save(
        content, "GIF", save_all=True, append_images=pages[1:], duration=durations, loop=0
    )
    return content.getvalue()


def _boundaries(result: Any) -> list[Any]:
    steps = getattr(result, "history", getattr(result, "frames", ()))
    if not len(steps):
        raise ValueError("a GIF shows an evolution; give the result of segment or sample.")
    shown = evenly(len(steps), _MOST_FRAMES)
    if hasattr(result, "history"):
        return [steps[k].contours for k in shown]
    return [outlines_of(steps[k]) for k in shown]
