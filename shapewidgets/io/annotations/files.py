"""Which kind of annotation a file holds, and its objects."""

import json
from pathlib import Path

from ..access import reading
from ..points import decode_points
from ..regions import Annotation
from ..rois import decode_rois
from .coco import decode_coco
from .geojson import decode_geojson
from .labelme import decode_labelme

JSON_SUFFIXES = (".json", ".geojson")
ROI_SUFFIXES = (".roi", ".zip")
OUTLINE_SUFFIXES = (".csv", ".tsv", *ROI_SUFFIXES, *JSON_SUFFIXES)

MAX_JSON_BYTES = 256 * 2**20

_KEYS = {"labelme": (b'"shapes"',), "coco": (b'"annotations"', b'"images"')}
_KEYS |= {"geojson": (b'"coordinates"',), "empty geojson": (b'"FeatureCollection"',)}


def is_annotation(path: Path) -> bool:
    """Whether a file holds outlines. Other JSON files, such as a scan's settings, do not."""
    suffix = path.suffix.lower()
    return suffix in OUTLINE_SUFFIXES and (suffix != ".json" or _json_kind(path) is not None)


def is_coco(path: Path) -> bool:
    """Whether a file is COCO's, and so names its images itself."""
    return path.suffix.lower() == ".json" and _json_kind(path) == "coco"


def read_annotations(path: Path, columns: str | None = None) -> dict[str, Annotation]:
    """A COCO file's annotations by image, or any other file's one annotation by its own name."""
    suffix = path.suffix.lower()
    if suffix not in JSON_SUFFIXES:
        regions = decode_rois(path) if suffix in ROI_SUFFIXES else decode_points(path, columns)
        return {path.name: Annotation(regions)}
    with reading(path, "annotations") as file:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise ValueError(f"{path.name} is past the limit of 256 MB for annotations; split it.")
        match content := json.load(file):
            case {"shapes": list()}:
                return {path.name: decode_labelme(content, path.name)}
            case {"images": list(), "annotations": list()}:
                return decode_coco(content, path.name)
            case {"type": str()} | [{"type": str()}, *_] | []:
                return {path.name: decode_geojson(content, path.name)}
    raise ValueError(f"{path.name} is not LabelMe, COCO or GeoJSON; export it as one of these.")


def _json_kind(path: Path) -> str | None:
    """The format whose keys a file has, found without parsing it."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        content = file.read(MAX_JSON_BYTES)
    return next((kind for kind, keys in _KEYS.items() if all(k in content for k in keys)), None)
