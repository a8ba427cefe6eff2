"""Values as people type or paste them."""

import re
from typing import Any

from ...io.units import PixelSize, as_pixel_size, converted


def typed_size(value: Any, unit: str) -> PixelSize | None:
    """The size that one number or two give, or text such as "0.5" or "0,5 x 0,6"."""
    if isinstance(value, str):
        try:
            sides = [
                float(side) for side in re.split("[x×]", value.replace(",", ".")) if value.strip()
            ]
        except ValueError:
            raise ValueError(f"{value!r} is no pixel size; type 0.5, or 0.5 x 0.6.") from None
        value = sides[0] if len(sides) == 1 else sides or None
    if value is None:
        return None
    return converted(as_pixel_size(value, unit), unit)


def typed_path(text: str) -> str:
    """A path without the spaces and quotes that come with copying it."""
    return text.strip().strip('"')
