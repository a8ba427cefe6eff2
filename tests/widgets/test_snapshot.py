import io

import ipywidgets
import numpy as np
from PIL import Image

from shapewidgets.widgets.display import scene, snapshot
from shapewidgets.widgets.display.canvas import Canvas
from shapewidgets.widgets.frame.cells import close_family

RED, GREEN, BLUE = "#ff0000", "#00ff00", "#0000ff"


def centre_of(png, color):
    """Where a colour is in a picture, as fractions of its sides, or None."""
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))
    places = np.argwhere((pixels == tuple(bytes.fromhex(color[1:]))).all(axis=-1))
    return places.mean(axis=0) / pixels.shape[:2] if len(places) else None


def test_layers_land_where_the_canvas_puts_them_at_the_frame_on_show():
    square = np.array([[0.0, 0], [0, 20], [20, 20], [20, 0]])
    corner = np.zeros((100, 100), bool)
    corner[70:90, 10:30] = True
    film = scene.film([[square + 10], [square + 60]], RED, fill=1)
    marks = scene.dots([[20, 80]], BLUE, "plus")
    shown, hidden = Canvas(), Canvas(layout={"display": "none"})
    for canvas in (shown, hidden):
        canvas.set_backdrop([scene.picture(np.eye(100))])
        canvas.show([scene.Panel([scene.wash(corner, GREEN, 1), film, marks])])
    box = ipywidgets.Box([shown, hidden])
    for frame, place in enumerate([0.2, 0.7, 0.7]):
        shown.cue(frame)
        png = snapshot.of(box)
        assert np.allclose(centre_of(png, RED), place, atol=0.02)
    assert np.allclose(centre_of(png, GREEN), (0.8, 0.2), atol=0.02)
    assert np.allclose(centre_of(png, BLUE), (0.2, 0.8), atol=0.02)
    close_family(box)
