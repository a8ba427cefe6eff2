"""A slider for each principal mode, all bound to one list of coefficients."""

from typing import Any

import ipywidgets
import traitlets

from ..frame import controls, layout

_DEVIATIONS = controls.evenly(-3, 3, 0.1)


class _Mode(traitlets.HasTraits):
    amount = traitlets.Float(0, help="Standard deviations along this mode.")


class ModeSliders(ipywidgets.Box):
    """Reads and writes the ``coefficients`` of its owner."""

    def __init__(self, owner: Any) -> None:
        super().__init__(_dom_classes=["sw-stack"])
        self._owner = owner
        self._modes: list[_Mode] = []
        owner.observe(self._move, "coefficients")

    def offer(self, count: int) -> None:
        """Have so many sliders."""
        if count == len(self._modes):
            return
        self._modes = [_Mode() for _ in range(count)]
        self._move()
        sliders = []
        for number, mode in enumerate(self._modes, 1):
            mode.observe(self._read, "amount")
            sliders.append(controls.slider(mode, "amount", f"Mode {number}", _DEVIATIONS, _signed))
        layout.refill(self, *sliders)

    def close(self) -> None:
        """Close, and stop following the owner."""
        if self.comm is not None:
            self._owner.unobserve(self._move, "coefficients")
        super().close()

    def _amounts(self) -> list[float]:
        given = self._owner.coefficients
        return [*given, *[0.0] * (len(self._modes) - len(given))]

    def _move(self, _: Any = None) -> None:
        for mode, amount in zip(self._modes, self._amounts(), strict=False):
            mode.amount = amount

    def _read(self, change: Any) -> None:
        amounts, index = self._amounts(), self._modes.index(change.owner)
        if amounts[index] != change.new:
            self._owner.coefficients = [*amounts[:index], change.new, *amounts[index + 1 :]]


def _signed(amount: float) -> str:
    return f"{amount:+.1f} sd" if amount else "0"
