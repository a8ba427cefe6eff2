"""Images paired with their true masks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, overload

import numpy as np

from ..core.checks import MAX_EXAMPLES, Seed, as_array, as_count, as_generator
from ..core.display import Displayable

Items: TypeAlias = np.ndarray | Sequence[Any]
Pair: TypeAlias = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Displayable):
    """Images paired with their true masks.

    ``data[3]`` is the pair ``(image, mask)``, and iterating gives such pairs. A slice, an array
    of indices or a Boolean array gives another `Dataset`.

    Parameters
    ----------
    images, masks : sequence of arrays
        One mask for each image, of that image's size. Images may differ in size. A sequence
        that reads its items on demand is left unread, by slicing too.
    labels : sequence, optional
        The class of each item.
    names : sequence of str, optional
        The name of each item, such as its file's.
    """

    images: Items
    masks: Items
    labels: Items | None = None
    names: Items | None = None

    def __post_init__(self) -> None:
        for field in ("images", "masks", "labels", "names"):
            items = getattr(self, field)
            if items is None and field in ("labels", "names"):
                continue
            if isinstance(items, str) or not hasattr(items, "__len__"):
                raise ValueError(f"{field} must be a list with one entry for each image.")
            if len(items) != len(self.images):
                raise ValueError(
                    f"There are {len(self.images)} images but {len(items)} {field}; "
                    "give one for each image."
                )
            if isinstance(items, list) or not isinstance(items, np.ndarray | Sequence):
                object.__setattr__(self, field, tuple(items))
        if _in_memory(self.images) and _in_memory(self.masks):
            self._check_sizes()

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
        return Dataset(
            _take(self.images, indices),
            _take(self.masks, indices),
            None if self.labels is None else _take(self.labels, indices),
            None if self.names is None else _take(self.names, indices),
        )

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
