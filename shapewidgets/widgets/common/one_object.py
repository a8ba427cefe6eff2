"""An explorer that works on any one of an image's many objects."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import traitlets
from traitlets import Int

from ...core.checks import as_count
from ...geometry.masks import is_outline
from ...plots import palette
from ...results.objects import Object, Objects
from ..display import scene
from ..display.strokes import INSIDE, OUTSIDE, Stroke, Tool
from ..frame import controls, layout
from ..frame.runner import Progress
from .image_explorer import ImageExplorer
from .script import Script

_PICK = Tool("pick", "point", "Pick", "Show all the objects, and click one", palette.START, "fit")
_MARGIN = 0.7  # The view reaches this many of the object's lengths beyond it.


class OneObject(ImageExplorer):
    """With a model of many objects, or an `Object` for an image, the solver sees only that one."""

    objects = traitlets.Instance(
        Objects, allow_none=True, read_only=True, help="All the objects of the image on show."
    ).tag(solve=True, view=True)
    object_index = Int(
        None, allow_none=True, help="Which of the image's objects is being worked on."
    ).tag(solve=True, view=True)

    def __init__(self, title: str, image: Any, **traits: Any) -> None:
        given = image.among if isinstance(image, Object) else image
        self._found_in: Any = None
        self._object_box = layout.box("sw-stack").add_class("sw-wide-readout")
        layout.set_visible(self._object_box, False)
        if not isinstance(given, Objects):
            super().__init__(title, image, **traits)
            return
        if given.image is None:
            raise ValueError("these objects do not hold their image; use model.apply(image).")
        if isinstance(image, Object):
            traits = {"object_index": image.index, "tool": INSIDE.name} | traits
        super().__init__(title, given.image, **traits)
        self._adopt_objects(given)

    def _click_tools(self) -> list[Tool]:
        many = self.objects is not None or self._finder() is not None
        return [_PICK] * many + [INSIDE, OUTSIDE]

    def _finder(self) -> Any:
        return None if self.model is None else self.model.finder

    def _one(self) -> Object | None:
        if self.objects is None or self.object_index is None:
            return None
        return self.objects[self.object_index]

    def _solve(self) -> None:
        if self.objects is None and self._finder() is not None and not self._loading:
            self._run(_find(self._finder(), self._original()), finish=self._adopt_objects)
            return
        one, before = self._one(), self._subject.one
        if (one and (one.among, one.index)) != (before and (before.among, before.index)):
            self._subject = replace(self._subject, one=one)
        super()._solve()

    def _adopt_objects(self, objects: Objects) -> None:
        """Work on the object that was asked for, or else on the surest."""
        with self._as_one_change():
            self._found_in, index = self._original(), self.object_index
            if index is not None:
                as_count(index, "object_index", len(objects) - 1, least=0)
            elif objects.found:
                self.object_index = int(objects.confidences.argmax())
            self.set_trait("objects", objects)

    @traitlets.observe("image", "model")
    def _drop_objects(self, change: Any) -> None:
        is_stale = change["name"] == "model" or self._original() is not self._found_in
        if self.objects is not None and is_stale:
            self.set_trait("objects", None)
            self.object_index = None

    @traitlets.observe("objects")
    def _offer_objects(self, _: Any) -> None:
        count = 0 if self.objects is None else len(self.objects)
        if count > 1:
            layout.refill(self._object_box, controls.counter(self, "object_index", "Object", count))
        else:
            layout.refill(self._object_box)
        layout.set_visible(self._object_box, count > 1)

    @traitlets.validate("object_index")
    def _check_object_index(self, proposal: Any) -> int | None:
        if self.objects is None:
            return proposal.value
        return as_count(proposal.value, "object_index", len(self.objects) - 1, least=0)

    @traitlets.observe("object_index")
    def _change_object(self, _: Any) -> None:
        if self._begun and self.objects is not None:
            self._history.clear()
            self._forget()
            self._set(self._unpainted())

    @traitlets.observe("tool")
    def _change_view(self, change: Any) -> None:
        if self._begun and _PICK.name in (change.old, change.new):
            self._redraw()

    def _on_stroke(self, stroke: Stroke) -> None:
        if stroke.tool != _PICK.name:
            super()._on_stroke(stroke)
        elif self.objects is not None and self.objects.found:
            labels = self.objects.label_image
            pixels = np.argwhere(labels)
            nearest = pixels[np.square(pixels - stroke.points[0]).sum(axis=1).argmin()]
            self._set({"object_index": int(labels[tuple(nearest)]) - 1, "tool": INSIDE.name})

    def _view(self) -> list[float] | None:
        """The box in view: round the object, unless one is being picked."""
        if (one := self._one()) is None or self.tool == _PICK.name:
            return None
        return scene.box_around(one.contours_in_image, _MARGIN)

    def _marks(
        self, truth_color: str = palette.TRUTH
    ) -> tuple[list[scene.Layer], list[scene.Layer], dict[str, Any]]:
        under, over, legend = super()._marks(truth_color)
        if self.objects is not None and len(self.objects) > 1:
            others = self.objects[np.arange(len(self.objects)) != self.object_index]
            under.append(scene.lines(others.contours, palette.GREEN, width=1.25))
            legend["Others"] = palette.GREEN
        return under, over, legend

    def _truth(self) -> Any:
        """Of a mask of many objects, the one that overlaps the chosen object most."""
        one = self._one()
        if one is None or self.truth is None or is_outline(self.truth):
            return self.truth
        from skimage.measure import label

        pieces = label(np.where(self._region(self.truth, "truth"), self.truth, 0))
        shared = np.bincount(pieces[one.mask], minlength=2)[1:]
        return (pieces == shared.argmax() + 1) & shared.any()

    def _inputs(self, script: Script) -> tuple[str, dict[str, str]]:
        if self._one() is None:
            return super()._inputs(script)
        return script.input("evidence", self._subject.evidence(self.prior)), {}

    def _why_not_tune(self) -> str:
        if self.objects is not None:
            return "Auto needs examples with one object each"
        return super()._why_not_tune()


def _find(finder: Any, image: Any) -> Iterator[Any]:
    yield Progress("Finding the objects…")
    yield finder.find(image)
