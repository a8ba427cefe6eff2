"""GeoJSON as QuPath writes it, in the image's pixels."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...geometry.outlines import signed_area
from ..regions import Annotation, Region, from_corners, to_corners


def decode_geojson(content: Any, name: str) -> Annotation:
    """The features that have an area. Points and lines are passed over."""
    features = content if isinstance(content, list) else content.get("features", [content])
    regions = []
    for feature in features:
        geometry = feature.get("geometry", feature) or {}
        if outlines := _outlines(geometry):
            properties = feature.get("properties") or {}
            kind = properties.get("classification")
            if isinstance(kind, dict):
                kind = kind.get("name") or ": ".join(kind.get("names", []))
            names = [str(properties[key]) for key in ("name", "objectType") if properties.get(key)]
            plane = geometry.get("plane", {})
            if plane.get("z") and plane.get("t"):
                raise ValueError(f"{name} has objects across both z and t; export one of them.")
            frame = int(plane.get("z") or plane.get("t") or 0)
            regions.append(Region(outlines, str(kind) if kind else None, tuple(names), frame))
    if features and not regions:
        raise ValueError(f"{name} holds only points and lines; outline the object instead.")
    return Annotation(regions)


def encode_geojson(regions: Iterable[Region]) -> bytes:
    """Objects as annotations that QuPath imports, with their classes."""
    features = []
    for region in regions:
        polygons = _polygons(region.outlines)
        geometry: dict[str, Any] = {"type": "MultiPolygon", "coordinates": polygons}
        if len(polygons) == 1:
            geometry = {"type": "Polygon", "coordinates": polygons[0]}
        if region.frame:
            geometry["plane"] = {"c": -1, "z": region.frame, "t": 0}
        properties: dict[str, Any] = {"objectType": "annotation"}
        if region.names:
            properties["name"] = region.names[0]
        if region.label is not None:
            properties["classification"] = {"name": region.label}
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def _outlines(geometry: dict[str, Any]) -> list[np.ndarray]:
    match geometry.get("type"):
        case "Polygon":
            return [
                from_corners(ring)[:-1] if ring[0] == ring[-1] else from_corners(ring)
                for ring in geometry["coordinates"]
            ]
        case "MultiPolygon":
            parts = [{"type": "Polygon", "coordinates": part} for part in geometry["coordinates"]]
        case _:
            parts = geometry.get("geometries", [])
    return [outline for part in parts for outline in _outlines(part)]


def _polygons(outlines: Sequence[np.ndarray]) -> list[list[Any]]:
    """Closed rings, with each outer one followed by its holes."""
    from skimage.measure import points_in_poly

    polygons: list[list[np.ndarray]] = []
    for outline in sorted(outlines, key=lambda outline: -abs(signed_area(outline))):
        around = [p for p in polygons if sum(points_in_poly(outline[:1], o)[0] for o in p) == 1]
        if around:
            around[-1].append(outline)
        else:
            polygons.append([outline])
    return [
        [to_corners(np.vstack([ring, ring[:1]])).round(4).tolist() for ring in polygon]
        for polygon in polygons
    ]
