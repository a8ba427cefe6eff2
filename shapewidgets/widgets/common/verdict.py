"""What both explorers say of how far a result can be trusted."""

from typing import Any


def unfamiliar(result: Any) -> str:
    """Words for a result's image if it is not of the examples' kind, and otherwise none."""
    return "This image is unlike the examples" * bool(result.familiarity <= 0.5)


def sentence(*parts: str) -> str:
    """Some parts as one status line, which begins with a capital."""
    line = " · ".join(filter(None, parts))
    return line[:1].upper() + line[1:]
