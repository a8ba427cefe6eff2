"""Learning to find many objects from outlined images."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..appearance.exposure import complete, typical_gauges
from ..appearance.images import as_image, hidden_pixels
from ..core.labels import classes_of
from ..core.steps import evenly
from ..core.threads import parallel_map
from ..geometry.boxes import box_of, grown, tiles
from ..geometry.masks import largest_component
from ..geometry.resizing import resize, resize_labels
from ..results.measurements import MEASUREMENTS, measurement_errors
from . import regions as sets
from .appearance import CrowdAppearance, Pixels, clearest_tint, prepare, score, unframed
from .candidates import Candidates, propose
from .choice import Rater, choose, fit_on_descriptors
from .doubts import without_clumps, without_skipped
from .finder import ObjectFinder
from .instances import Instances
from .network import Network
from .scenes import Scene, crowded, objects_of, varied
from .templates import Templates

# At the working scale an object is at most this many pixels across its root area, unless that
# would leave it thinner than this.
_ROOT_AREA, _THICKNESS = 28, 5
_TILE, _MOST_SCENES, _ENOUGH_OBJECTS = 384, 10, 300
_CROWDED_SCENES = 10
_PIXELS, _CROWDED_PIXELS = 100_000, 30_000
_ROUNDS, _TRIAL_ROUNDS = 32, 12


@dataclass(frozen=True, eq=False)
class Training:
    """How far a fit has come, and at its end what was learnt.

    ``overlaps`` has the IoU with which each outlined object was found when held out.
    """

    progress: float
    summary: str
    finder: ObjectFinder | None = None
    overlaps: np.ndarray | None = None


def iter_train(images: Iterable[ArrayLike], examples: Sequence[Instances]) -> Iterator[Training]:
    """Learn the two maps, the templates, and how to rate a candidate, in short steps."""
    yield Training(0.05, "Learning the appearance…")
    classes = classes_of([label for example in examples for label in example.classes])[0]
    scale = _working_scale(whole_objects([example.labels for example in examples]))
    scenes, gauges = _scenes(images, examples, classes, scale)
    if examples[0].by_piece:
        scenes = without_clumps(scenes)
    tint = clearest_tint(scenes)
    counts = _shares(scenes, _PIXELS)
    scout = Pixels.draw(scenes, counts // 2, tint, far=0.1).train(_TRIAL_ROUNDS)
    scenes = without_skipped(scenes, [score(scout, scene.planes, tint) for scene in scenes])
    yield Training(0.2, "Learning the appearance…")
    rng = np.random.default_rng(0)
    made = [crowded(scenes[k % len(scenes)], rng) for k in range(_CROWDED_SCENES)]
    templates = Templates.fit(whole_objects([scene.labels for scene in scenes]))
    made = [varied(scene, templates.spread[0], rng) for scene in made]
    pixels = Pixels.draw(scenes + made, [*counts, *_shares(made, _CROWDED_PIXELS)], tint)
    network = pixels.train(_ROUNDS)
    yield Training(0.45, "Holding out examples…")
    trials = [pixels.train(_TRIAL_ROUNDS, without=fold) for fold in (0, 1)]
    yield Training(0.6, "Holding out examples…")
    cases = parallel_map(lambda scene: _Case.of(scene, trials, tint, templates), scenes + made)
    yield Training(0.9, "Holding out examples…")
    descriptors = np.vstack([case.candidates.descriptors for case in cases])
    rater = Rater.fit(descriptors, np.concatenate([case.overlaps for case in cases]))
    classifier = _fit_classifier(cases, len(classes))
    overlaps, errors, count = _check(cases[: len(scenes)], rater)
    side = scale * float(np.sqrt(np.median([example.labels.size for example in examples])))
    appearance = CrowdAppearance(network, tint, gauges, scale)
    finder = ObjectFinder(appearance, templates, rater, classes, classifier, errors, side)
    right = np.count_nonzero(overlaps > 0.5)
    summary = (
        f"Found {right} of {len(overlaps)} held-out objects, and {max(count - right, 0)} others."
    )
    yield Training(1, summary, finder, overlaps)


def whole_objects(label_images: Sequence[np.ndarray], most: int = 200) -> list[np.ndarray]:
    """Cropped masks of the objects that are uncut and in one piece, or else of the others."""
    found = [mask for labels in label_images for *_, mask in objects_of(labels, whole=True)]
    found = found or [
        largest_component(mask) for labels in label_images for *_, mask in objects_of(labels)
    ]
    picks = evenly(len(found), most)
    return [np.pad(found[pick], 1) for pick in picks]


def _working_scale(masks: Sequence[np.ndarray]) -> float:
    root_area = np.sqrt(np.median([mask.sum() for mask in masks]))
    thickness = 2 * np.median([ndimage.distance_transform_edt(m).max() for m in masks[:40]]) - 1
    scale = min(max(min(_ROOT_AREA / root_area, 1), _THICKNESS / thickness), 2)
    return 1.0 if 0.8 < scale < 1.5 else float(scale)


def _scenes(
    images: Iterable[ArrayLike], examples: Sequence[Instances], classes: Sequence[Any], scale: float
) -> tuple[list[Scene], np.ndarray]:
    """The parts of the examples that have the most objects, in two folds, and their gauges."""
    # Each image is read twice, so that only one need be in memory.
    first = [_first_look(image, index) for index, image in enumerate(images)]
    channels = max(len(planes) for planes in first)
    gauges, ranked = typical_gauges(first), []
    for image, example in zip(map(as_image, images), examples, strict=True):
        unknown = hidden_pixels(image)
        planes = prepare(complete(image, unknown, channels), gauges, scale)
        size = planes.shape[1:]
        labels = resize_labels(example.labels, size).astype(np.int32)
        kinds = np.array([0, *map(classes.index, example.classes)])
        whole = Scene(planes, labels, kinds, resize(unknown, size) > 0, np.zeros(size, np.int8))
        parts = sorted(map(whole.cut, tiles(size, _TILE)), key=lambda part: -part.count)
        ranked += [(rank, part) for rank, part in enumerate(parts[:_MOST_SCENES]) if part.count]
    scenes = [part for _, part in sorted(ranked, key=lambda pair: pair[0])][:_MOST_SCENES]
    if not scenes:
        raise ValueError("the outlined objects are too small to learn from; outline larger ones.")
    enough = np.searchsorted(np.cumsum([scene.count for scene in scenes]), _ENOUGH_OBJECTS)
    scenes = scenes[: max(int(enough) + 1, min(len(examples), 4))]
    for index, scene in enumerate(scenes):
        scene.folds[:] = index % 2
    if len(scenes) == 1:
        scenes[0].folds[:, int(np.median(np.nonzero(scenes[0].labels)[1])) :] = 1
    return scenes, gauges


def _first_look(image: ArrayLike, index: int) -> np.ndarray:
    """A checked example's planes, thinned to a megapixel or so."""
    pixels = as_image(image, f"image {index}")
    step = max(round(np.sqrt(pixels.shape[0] * pixels.shape[1]) / 1000), 1)
    pixels = pixels[::step, ::step].copy()
    planes = complete(pixels, hidden_pixels(pixels), np.atleast_3d(pixels).shape[2])
    if planes.min() == planes.max():
        raise ValueError(f"image {index} is constant; leave it out of the examples.")
    return unframed(planes)


def _shares(scenes: Sequence[Scene], total: int) -> np.ndarray:
    """How many pixels to draw from each scene: more, but not in step, from those with more."""
    weights = np.sqrt([scene.count + 1 for scene in scenes])
    return (total * weights / weights.sum()).astype(int)


@dataclass(frozen=True, eq=False)
class _Case:
    """A scene's candidates from maps that were learnt without it, and the truth about each."""

    scene: Scene
    candidates: Candidates
    truth: sets.Regions
    matches: np.ndarray
    overlaps: np.ndarray

    @classmethod
    def of(
        cls, scene: Scene, trials: Sequence[Network], tint: np.ndarray, templates: Templates
    ) -> "_Case":
        maps = np.zeros((2, *scene.labels.shape), np.float32)
        for fold in np.unique(scene.folds):
            maps = np.where(scene.folds == fold, score(trials[fold], scene.planes, tint), maps)
        found, truth = propose(maps, scene.planes, templates), sets.from_labels(scene.labels)
        doubtful = found.regions @ scene.unknown.ravel().astype(np.float32)
        kept = np.flatnonzero(doubtful < 0.3 * sets.areas(found.regions))
        found = replace(found, regions=found.regions[kept], descriptors=found.descriptors[kept])
        return cls(scene, found, truth, *sets.best_matches(found.regions, truth))


def _fit_classifier(cases: Sequence[_Case], count: int) -> Network | None:
    if count < 2:
        return None
    right = [(case, case.overlaps > 0.5) for case in cases]
    descriptors = np.vstack([case.candidates.descriptors[kept] for case, kept in right])
    kinds = np.concatenate([case.scene.classes[case.matches[kept] + 1] for case, kept in right])
    return fit_on_descriptors(descriptors, kinds[:, None] == np.arange(count))


def _check(cases: Sequence[_Case], rater: Rater) -> tuple[np.ndarray, np.ndarray, int]:
    """Each true object's IoU, the matched ones' errors over their doubt, and the count found."""
    overlaps, errors, count = [], [], 0
    for case in cases:
        regions, size = case.candidates.regions, case.scene.labels.shape
        confidences, presences = rater.rate(case.candidates.descriptors)
        chosen = choose(regions, confidences, presences)
        count += len(chosen)
        overlaps.append(
            sets.best_matches(case.truth, regions[chosen])[1][sets.areas(case.truth) > 0]
        )
        for k in chosen[case.overlaps[chosen] > 0.5]:
            pair = sets.pixels_of(regions, k), sets.pixels_of(case.truth, case.matches[k])
            box = grown(box_of(np.concatenate(pair), size[1]), 1, size)
            found, truth = (sets.mask_in(box, pixels, size[1]) for pixels in pair)
            errors.append(measurement_errors(found, truth) / (1 - confidences[k]))
    return np.concatenate(overlaps), np.reshape(errors, (-1, len(MEASUREMENTS))), count
