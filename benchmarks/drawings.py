"""Simulated digits as a visitor to the demo makes them: mouse strokes, and printed type.

The development set and the test set share no way of writing a digit, and no font.
"""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import interpolate, ndimage

import shapewidgets as sw

# For each digit, four ways to write it; the first and third are for development. A way is some
# smooth strokes, parted by "|". A point is two figures, column and row, on a grid from 0 to 9.
WAYS = [
    ["40 12 04 17 49 77 84 72 40", "50 22 16 39 67 83 70 40", "40 11 05 18 49 88 95 81 40",
     "60 31 15 28 49 77 73 51 31"],
    ["40 49", "22 50|50 59", "13 50|50 59|29 89", "60 39"],
    ["12 40 72 55 19|19 89", "11 40 71 74 47 09|09 99", "12 50 73 47 19 07 26 58 89",
     "21 50 72 64 18|18 49 88"],
    ["11 40 72 44|44 76 68 39 08", "10 80|80 34|34 75 78 49 18", "12 30 61 63 34|34 65 87 59 18",
     "20 60 72 34|34 76 58 19"],
    ["60 06|06 96|60 69", "10 15|15 85|70 79", "30 05|05 95|62 69", "70 16|16 96|70 69"],
    ["80 20|20 14|14 53 86 59 18", "70 10|10 14|14 44 76 68 39 08", "90 31|31 24|24 65 67 49 18",
     "80 20|20 24|24 54 86 78 49 18"],
    ["71 50 21 15 28 59 87 64 35 16", "60 23 17 49 77 55 17", "70 32 16 39 68 76 55 26",
     "82 60 30 13 17 49 78 86 54 15"],
    ["00 80|80 39", "10 90|90 49|35 85", "12 10|10 80|80 54 49", "01 80|80 54 39"],
    ["44 12 40 72 44 17 49 77 44", "71 40 21 33 66 68 39 17 35 71", "44 22 40 62 44|44 07 49 87 44",
     "50 22 44 77 49 17 44 72 50"],
    ["72 40 12 34 73|71 79", "82 50 12 24 55 82|82 86 69 39 17", "83 55 13 30 71 84 78 49 18",
     "71 40 12 24 54 71|71 59"],
]  # fmt: skip
# These come with Matplotlib.
FONTS = {
    "development": ["DejaVuSans", "STIXGeneralBol", "DejaVuSansMono-Oblique", "cmtt10"],
    "test": ["cmss10", "DejaVuSerif", "DejaVuSans-Bold", "STIXGeneralItalic"],
}
SIDE, _FINE = 64, 4


def drawings(part: str, count: int) -> sw.Dataset:
    """Digits 0 to 9 in turn, in the demo's tones and noise. Every third ten is printed."""
    rng, masks = np.random.default_rng(list(FONTS).index(part)), []
    for case in range(count):
        turn, digit = divmod(case, 10)
        height = rng.uniform(30, 52)
        if turn % 3 == 2:
            masks.append(printed(digit, FONTS[part][(turn // 3 + digit) % 4], height))
        else:
            masks.append(drawn(WAYS[digit][part == "test" :: 2][turn % 3], height, rng))
    images = [sw.datasets.degrade(mask, noise=12, rng=rng) for mask in masks]
    return sw.Dataset(np.array(images), np.array(masks), np.arange(count) % 10)


def drawn(way: str, height: float, rng: np.random.Generator) -> np.ndarray:
    """Strokes of a round brush, with some slant and an unsteady hand."""
    width, slant, radius = rng.uniform(0.55, 0.85), rng.normal(0.05, 0.1), rng.uniform(1.6, 3.2)
    grid = np.moveaxis(np.indices((10, 10)), 0, 2) + rng.normal(0, 0.2, (10, 10, 2)) - 4.5
    grid = grid @ [[1, -slant], [0, width]] * height / 9 + SIDE / 2 + rng.normal(0, 1.5, 2)
    paper = np.ones((SIDE * _FINE, SIDE * _FINE), bool)
    for stroke in way.split("|"):
        points = [grid[int(row), int(column)] for column, row in stroke.split()]
        curve = interpolate.CubicSpline(np.linspace(0, 1, len(points)), points, bc_type="natural")
        path = (curve(np.linspace(0, 1, 1000)) * _FINE).astype(int).clip(0, len(paper) - 1)
        paper[tuple(path.T)] = False
    return ndimage.distance_transform_edt(paper)[::_FINE, ::_FINE] < radius * _FINE


def printed(digit: int, font: str, height: float) -> np.ndarray:
    """A digit in a font, about so many pixels high."""
    file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf")
    page = Image.new("L", (2 * SIDE, 2 * SIDE))
    face = ImageFont.truetype(file, round(height / 0.72))
    ImageDraw.Draw(page).text((SIDE, SIDE), str(digit), 255, face, anchor="mm")
    ink = np.array(page) > 100
    top, left = np.argwhere(ink).mean(axis=0).astype(int) - SIDE // 2
    return ink[top : top + SIDE, left : left + SIDE]
