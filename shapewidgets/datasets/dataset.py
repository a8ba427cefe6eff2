"""Images paired with their true masks."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, overload

import numpy as np

from ..core.checks import MAX_EXAMPLES, Seed, as_array, as_count, as_generator
from ..core.display import Displayable
from ..geometry.conventions import as_meant

Items: TypeAlias = np.ndarray | Sequence[Any]
Pair: TypeAlias = tuple[np.ndarray, np.ndarray]

_COLUMNS = ("images", "masks", "labels", "names", "pixel_sizes")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Displayable):
    """Images paired with their true masks.

    ``data[3]`` is the pair ``(image, mask)``, and iterating gives such pairs. A slice, an array
    of indices or a Boolean array gives another `Dataset`.

    Parameters
    ----------
    images, masks : sequence of arrays
        One mask for each image, of that image's size. Images may differ in size, and have
        any number of channels. A mask may be a label image, with a whole number for each
        object. Masks that mark the background are turned over, and thin closed lines are
        filled. A sequence that reads its items on demand is left unread, by slicing too.
    labels : sequence, optional
        The class of each item.
    names : sequence of str, optional
        The name of each item, such as its file's.
    pixel_sizes : sequence, optional
        For each image, ``(height, width, unit)`` as `read_pixel_size` gives it, or None.
    metadata : dict of sequences, optional
        Anything else that is known, with one entry for each image under each key.
    """

    images: Items
    masks: Items
    labels: Items | None = None
    names: Items | None = None
    pixel_sizes: Items | None = None
    metadata: Mapping[str, Items] | None = None

    def __post_init__(self) -> None:
        for field in _COLUMNS:
            if field in ("images", "masks") or getattr(self, field) is not None:
                object.__setattr__(self, field, self._column(getattr(self, field), field))
        if self.metadata is not None:
            if not isinstance(self.metadata, Mapping):
                raise ValueError("metadata must be a dict of lists, with an entry for each image.")
            columns = {key: self._column(items, key) for key, items in self.metadata.items()}
            object.__setattr__(self, "metadata", columns)
        if _in_memory(self.images) and _in_memory(self.masks):
            self._check_sizes()
        if _in_memory(self.masks):
            given = list(self.masks)
            meant = as_meant(given, self.names)
            if any(new is not old for new, old in zip(meant, given, strict=True)):
                stacked = isinstance(self.masks, np.ndarray) and self.masks.ndim == 3
                object.__setattr__(self, "masks", np.stack(meant) if stacked else tuple(meant))

    def _column(self, items: Any, name: str) -> Items:
        """Checked items, one for each image, which the caller can no longer add to."""
        if isinstance(items, str) or not hasattr(items, "__len__"):
            raise ValueError(f"{name} must be a list with one entry for each image.")
        if len(items) != len(self.images):
            raise ValueError(
                f"There are {len(self.images)} images but {len(items)} {name}; "
                "give one for each image."
            )
        is_kept = isinstance(items, np.ndarray | Sequence) and not isinstance(items, list)
        return items if is_kept else tuple(items)

    def _check_sizes(self) -> None:
        for index, (image, mask) in enumerate(self):
            name = index if self.names is None else self.names[index]
            image, mask = as_array(image, f"Image {name}"), as_array(mask, f"The mask of {name}")
            if image.ndim < 2:
                raise ValueError(
                    f"Image {name} is not a 2-D array; pass a list of images, even for one."
                )
            if image.shape[:2] != mask.shape[:2]:
                raise ValueError(
                    f"Image {name} has size {image.shape[:2]} but its mask has size "
                    f"{mask.shape[:2]}; give each image a mask of its own size."
                )

    def __len__(self) -> int:
        return len(self.images)

    def __iter__(self) -> Iterator[Pair]:
        return zip(self.images, self.masks, strict=True)

    @overload
    def __getitem__(self, key: int) -> Pair: ...
    @overload
    def __getitem__(self, key: slice | Items) -> "Dataset": ...
    def __getitem__(self, key: int | slice | Items) -> "Pair | Dataset":
        if isinstance(key, int | np.integer):
            return self.images[key], self.masks[key]
        indices = np.arange(len(self))[list(key) if isinstance(key, tuple) else key]
        part = copy.copy(self)  # The masks were judged as a whole set, and are not judged again.
        for field in _COLUMNS:
            if (items := getattr(self, field)) is not None:
                object.__setattr__(part, field, _take(items, indices))
        if self.metadata is not None:
            columns = {name: _take(items, indices) for name, items in self.metadata.items()}
            object.__setattr__(part, "metadata", columns)
        return part

    def __repr__(self) -> str:
        text = f"{len(self)} image{'' if len(self) == 1 else 's'}"
        if isinstance(self.images, np.ndarray) and len(self):
            text += f" of {self.images.shape[1]}×{self.images.shape[2]}"
        if self.labels is not None:
            classes = len(set(self.labels))
            text += f", {classes} class{'' if classes == 1 else 'es'}"
        return f"Dataset({text})"


def simulate(make_pair: Callable[[np.random.Generator], Pair], n: int, rng: Seed) -> Dataset:
    """Stack ``n`` pairs, drawn one after another from a single stream of random numbers."""
    generator = as_generator(rng)
    pairs = [make_pair(generator) for _ in range(as_count(n, "n", MAX_EXAMPLES))]
    images, masks = zip(*pairs, strict=True)
    return Dataset(np.stack(images), np.stack(masks))


@dataclass(frozen=True, eq=False)
class _Selection(Sequence):
    """Some items of a sequence that reads on demand, still unread."""

    source: Items
    indices: np.ndarray

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, key: Any) -> Any:
        chosen = self.indices[key]
        return _Selection(self.source, chosen) if chosen.ndim else self.source[int(chosen)]


def _in_memory(items: Items) -> bool:
    return isinstance(items, np.ndarray | tuple)


def _take(items: Items, indices: np.ndarray) -> Items:
    if isinstance(items, np.ndarray):
        return items[indices]
    selection = _Selection(items, indices)
    return tuple(selection) if _in_memory(items) else selection
