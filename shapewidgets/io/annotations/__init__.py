"""Annotation files: LabelMe, COCO and GeoJSON."""
