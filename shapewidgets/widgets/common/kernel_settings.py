"""The settings of a kernel prior, for the two widgets that show one."""

from typing import Any

import ipywidgets
import numpy as np
import traitlets
from traitlets import Bool

from ...priors.kernel.patches import as_patches
from ..frame import controls, layout
from ..frame.traits import Checked

_DEFAULT_PATCHES = (2, 2)
_STOPS = np.geomspace(0.25, 4, 25)


def _as_kernel_size(value: float, name: str) -> float:
    if not (isinstance(value, int | float | np.number) and 0 < value < np.inf):
        raise ValueError(f"{name} is {value!r}; give a number of pixels above 0, or None.")
    return float(value)


class KernelSettings(traitlets.HasTraits):
    """A mixin with the traits ``kernel_size`` and ``patches``, and their controls."""

    prior: Any
    kernel_size = Checked(
        None, _as_kernel_size, "How far a shape may stray from an example, in pixels."
    ).tag(solve=True)
    patches = Checked(
        None, lambda value, _: as_patches(value), "The patches of a local prior."
    ).tag(solve=True)
    local = Bool(False, help="Whether each patch may follow an example of its own.")

    _last_patches: Any = _DEFAULT_PATCHES
    _kernel_box: ipywidgets.Box | None = None

    def _scope(self) -> ipywidgets.Widget:
        """The choice of a global or a local prior."""
        about = ["One example for the whole shape", "An example of its own for each patch"]
        return controls.choice(self, "local", {"Global": False, "Local": True}, about)

    def _kernel_slider(self) -> ipywidgets.Box:
        """A slider round the prior's own kernel size, which is the stop "auto" in its middle."""
        self._kernel_box = self._kernel_box or layout.box("sw-stack")
        usual = getattr(self.prior, "kernel_size", 2.0)
        stops: list[Any] = [float(f"{size:.3g}") for size in usual * _STOPS]
        stops[len(stops) // 2] = None
        slider = controls.slider(
            self,
            "kernel_size",
            "σ kernel",
            stops,
            lambda size: f"{size:.3g} px" if size else "auto",
        )
        layout.refill(self._kernel_box, slider)
        return self._kernel_box

    @traitlets.observe("prior")
    def _follow_prior(self, change: Any) -> None:
        if self._kernel_box is not None:
            self._kernel_slider()
        own = getattr(self.prior, "patches", None)
        if own is not None or is_kernel(change.old):
            self.patches = own

    @traitlets.observe("patches")
    def _follow_patches(self, _: Any) -> None:
        if self.patches is not None:
            self._last_patches = self.patches
        self.local = self.patches is not None

    @traitlets.observe("local")
    def _follow_scope(self, _: Any) -> None:
        if self.local != (self.patches is not None):
            self.patches = self._last_patches if self.local else None


def is_kernel(prior: Any) -> bool:
    """Whether a prior, which may be None, has these settings."""
    return getattr(prior, "name", None) == "kernel"


def adjusted(prior: Any, patches: Any, kernel_size: float | None = None) -> Any:
    """A kernel prior with these settings: the very same one, if nothing is to change."""
    if not is_kernel(prior):
        return prior
    if not np.array_equal(patches, np.asarray(prior.patches)):
        prior = prior.with_patches(patches)
    return prior if kernel_size is None else prior.with_kernel_size(kernel_size)
