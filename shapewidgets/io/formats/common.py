"""PNG, JPEG and the other formats that Pillow opens, with their animations."""

from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image, UnidentifiedImageError

from ...core.checks import check_pixels
from .frames import Frames, Picture, from_palette

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP")
_ORIENTATION_TAG = 274


def open_common(file: BinaryIO, name: str) -> Frames | None:
    """The file's frames, or None if it has none of these formats."""
    try:
        image = Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError:
        raise ValueError(f"{name} is far past the limit on pixels; crop or shrink it.") from None
    check_pixels(image.size[::-1], name)
    # The further pictures in a camera's JPEG are previews and depth maps.
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)

    def read(index: int) -> Picture:
        image.seek(index)
        orientation = image.getexif().get(_ORIENTATION_TAG, 1) if "exif" in image.info else 1
        if image.mode == "P":
            indices = np.asarray(image)
            return from_palette(indices, _palette(image), orientation)
        if image.format == "PNG" and count == 1:  # Pillow would cut 16-bit colour to 8 bits.
            file.seek(0)
            pixels = imagecodecs.png_decode(file.read())
        elif image.mode.startswith("I"):
            pixels = np.asarray(image).astype(np.uint16)
        else:
            pixels = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGBA"))
        if pixels.shape[2:] in ((2,), (4,)):
            return Picture(pixels[..., :-1], pixels[..., -1], is_rgb=True, orientation=orientation)
        return Picture(pixels, is_rgb=True, orientation=orientation)

    return Frames(count, read)


def _palette(image: Image.Image) -> np.ndarray:
    """The RGBA colour of each of the 256 indices."""
    strip = image.crop((0, 0, 256, 1))
    strip.frombytes(bytes(range(256)))
    return np.asarray(strip.convert("RGBA"))[0]
