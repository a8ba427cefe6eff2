"""Traits that check their values as the engine checks its arguments."""

from collections.abc import Callable, Sequence
from typing import Any

from traitlets import HasTraits, TraitType

from ...core.checks import check_choice


class Checked(TraitType[Any, Any]):
    """A trait whose values pass through ``check(value, name)``, as the engine's arguments do."""

    def __init__(self, default: Any, check: Callable[[Any, str], Any], help: str) -> None:
        super().__init__(default, allow_none=default is None, help=help)
        self.check = check

    def validate(self, owner: HasTraits, value: Any) -> Any:
        return self.check(value, str(self.name))


def one_of(choices: Sequence[str], help: str, optional: bool = False) -> Checked:
    """A trait that is one of some words: by default the first, or None if it is optional."""

    def check(value: str, name: str) -> str:
        check_choice(value, name, choices)
        return value

    return Checked(None if optional else choices[0], check, help)
