"""The physical size of a pixel."""

import math
from typing import Any, NamedTuple

from ..core.checks import check_choice

UNITS = ("mm", "um")

# Inches are left out: a size in inches is a printer's dpi, and no calibration.
_MICROMETRES = {"pm": 1e-6, "å": 1e-4, "nm": 1e-3, "um": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}
_MICROMETRES |= dict.fromkeys(("μm", "\\u00b5m", "micron", "microns", "micrometer"), 1.0)
_MICROMETRES |= {"nanometer": 1e-3, "millimeter": 1e3, "centimeter": 1e4, "meter": 1e6}


class PixelSize(NamedTuple):
    """The distances between rows and between columns, in "mm" or "um"."""

    height: float
    width: float
    unit: str

    @property
    def symbol(self) -> str:
        """The unit as it is printed."""
        return self.unit.replace("u", "µ")


def calibration(height: float, width: float, unit: str) -> PixelSize | None:
    """The size that a file states, or None if it is not a positive length in a known unit."""
    scale = _MICROMETRES.get(unit.strip().casefold().replace("metre", "meter"))
    if scale is None or not all(0 < side < math.inf for side in (height, width)):
        return None
    scale, unit = (scale, "um") if scale <= 1 else (scale / 1000, "mm")
    # Files hold single-precision numbers or ratios, whose last digits are noise.
    return PixelSize(float(f"{height * scale:.7g}"), float(f"{width * scale:.7g}"), unit)


def as_pixel_size(size: Any, unit: str = "mm") -> PixelSize:
    """A checked size, from one side, ``(height, width)`` or ``(height, width, unit)``."""
    parts = list(size) if hasattr(size, "__len__") and not isinstance(size, str) else [size, size]
    if len(parts) == 3 and isinstance(parts[2], str):
        unit = parts.pop()
    unit = "um" if unit in ("µm", "μm") else unit
    check_choice(unit, "unit", UNITS)
    try:
        checked = calibration(float(parts[0]), float(parts[1]), unit) if len(parts) == 2 else None
    except (TypeError, ValueError):
        checked = None
    if checked is None:
        raise ValueError(
            f"pixel_size is {size!r}; give a pixel's side, or its (height, width), above 0."
        )
    return checked


def converted(size: PixelSize, unit: str) -> PixelSize:
    """The same size in another of the `UNITS`."""
    factor = _MICROMETRES[size.unit] / _MICROMETRES[unit]
    return PixelSize(size.height * factor, size.width * factor, unit)
