"""What the pages say of each image, and of the model."""

import re
from pathlib import Path

from ...io.access import listing
from ...io.labels import describe_lookalikes
from ...pipeline.batch import area_text
from ...pipeline.outcome import DRAWN, FAILED, FOUND, UNFAMILIAR, Outcome
from ...plots import palette
from .editor import EXAMPLE
from .gallery import Card
from .session import Session

_LONGEST_CAPTION = 10


def image_card(session: Session, name: str) -> Card:
    """An image's thumbnail among those to outline."""
    outcome = session.outcome(name) if name in session.outlined else None
    if outcome is None:
        return Card(_short(name))
    return _example_card(f"{'⚠' if session.is_suspect(name) else '✓'} {_short(name)}", outcome)


def result_card(session: Session, name: str) -> Card:
    """An image's thumbnail among the results."""
    outcome = session.outcome(name)
    if outcome is None:
        return Card(name)
    label = "" if outcome.label is None else str(outcome.label)
    if outcome.status == DRAWN:
        caption = f"✓ {label or count(outcome) or 'example'}" if outcome.contours else "✓ no object"
        if session.is_suspect(name):
            caption = f"⚠ unusual {label or 'example'}"
        return _example_card(caption, outcome)
    if outcome.status == UNFAMILIAR:
        return Card("⚠ unfamiliar", outcome.contours, palette.CONTOUR)
    if outcome.status != FOUND:
        return Card(f"⚠ {outcome.status}")
    caption = f"{outcome.confidence:.2f} · {label or count(outcome) or _short(name)}"
    return Card(caption, outcome.objects.contours if outcome.objects else outcome.contours)


def details(session: Session, name: str, number: int | None = None) -> str:
    """A sentence or two on an image's outcome, or on one of its many objects."""
    outcome = session.outcome(name)
    if outcome is None or outcome.status == FAILED:
        return "" if outcome is None else outcome.problem
    if outcome.status == DRAWN and not outcome.contours:
        return "You marked this image as having no object."
    if outcome.status not in (FOUND, UNFAMILIAR, DRAWN):
        return "Nothing was found. If there is an object, outline it."
    if outcome.objects and number is None:
        found = len(session.skipped(name) or ()) * (outcome.status == DRAWN)
        share = f", {found} of them the model's" * bool(found)
        return f"{count(outcome)}{share}. Click one to choose it."
    if outcome.objects and number:
        one = outcome.objects[number - 1]
        area = area_text(one, session.pixel_size(name))
        trust = "drawn" if one.confidence == 1 else f"confidence {one.confidence:.2f}"
        return f"Object {number} of {len(outcome.objects)} · area {area} · {trust}"
    parts = [f"Area {area_text(outcome, session.pixel_size(name))}"]
    if outcome.label is not None:
        chance = "" if outcome.probability is None else f" ({outcome.probability:.0%})"
        parts.append(f"class {outcome.label}{chance}")
    if session.is_suspect(name):
        parts.append("unlike the other examples, so check it")
    if outcome.status == UNFAMILIAR:
        parts.append("⚠ this image is unlike the examples, so check it or outline it")
    return " · ".join(parts)


def model_summary(session: Session, settings: dict) -> str:
    """What the model is, or why it should be fitted again."""
    if session.run is None:
        return "No model yet."
    if edited := session.edited:
        return f"Refit to learn from {listing(edited, 2)}."
    if outdated := session.outdated:
        return f"The results of {listing(outdated, 2)} are from the model before. Refit to go on."
    if settings | session.run.settings != settings:
        return "Refit to use the settings that you have chosen."
    return f"{session.run.summary} {describe_lookalikes(session.labels.values())}".strip()


def _example_card(caption: str, outcome: Outcome) -> Card:
    if not outcome.objects:
        return Card(caption, outcome.contours, EXAMPLE)
    own = outcome.objects.confidences == 1
    return Card(caption, outcome.objects[own].contours, EXAMPLE, outcome.objects[~own].contours)


def count(outcome: Outcome) -> str:
    """How many objects an image has, if it may have many."""
    total = len(outcome.objects or ())
    return f"{total:,} object{'s' * (total > 1)}" if total else ""


def _short(name: str) -> str:
    """A name to fit under a thumbnail. Numbered files differ at the end, so that is kept."""
    stem = name[name.rindex("[") :] if re.search(r"\[\d+]$", name) else Path(name).stem
    return stem if len(stem) <= _LONGEST_CAPTION else "…" + stem[1 - _LONGEST_CAPTION :]
