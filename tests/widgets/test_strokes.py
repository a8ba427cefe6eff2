import numpy as np
import pytest

from shapewidgets.widgets.display.strokes import Stroke
from shapewidgets.widgets.sample.retouch import Retouch


def test_a_brush_covers_the_pixels_within_its_radius():
    rows, columns = np.mgrid[:20, :30]
    expected = np.hypot(rows - 8, columns - columns.clip(5, 22)) <= 3
    stroke = Stroke("brush", np.array([[8.0, 5], [8, 12], [8, 22]]), radius=3)
    assert np.array_equal(stroke.mask((20, 30)), expected)


def test_the_finest_brush_still_marks_a_pixel():
    assert Stroke("brush", np.array([[3.4, 3.4]]), radius=0.01).mask((8, 8))[3, 3]


def test_a_brush_may_leave_the_image():
    assert not Stroke("brush", np.array([[-40.0, -40], [-40, 90]]), radius=3).mask((8, 8)).any()


def test_a_polygon_covers_its_inside():
    corners = np.array([[1.5, 2.5], [1.5, 7.5], [4.5, 7.5], [4.5, 2.5]])
    mask = Stroke("polygon", corners).mask((8, 10))
    assert mask[2:5, 3:8].all()
    assert mask.sum() == 15


@pytest.mark.parametrize(("ink", "paper"), [(200, 50), (10, 90), ((200, 0, 0), (0, 90, 90))])
def test_paint_takes_the_tones_of_the_image(ink, paper):
    region = np.tri(40, dtype=bool)
    image = np.where(region[..., None] if np.ndim(ink) else region, ink, paper)
    everywhere = np.ones_like(region)
    retouch = Retouch.of(image, region)
    assert np.allclose(retouch.painted(everywhere, draw=True).image, ink)
    assert np.allclose(retouch.painted(everywhere, True).painted(everywhere, False).image, paper)
