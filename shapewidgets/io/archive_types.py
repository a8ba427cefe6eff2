"""The only classes that a saved file may name, and the module of each.

The names and the fields of these dataclasses are part of the file format. A class may move to
another module, but changing its name or a field needs a new format version.
"""

import importlib

SAVED_TYPES = {
    "Appearance": "appearance.model",
    "Batch": "pipeline.batch",
    "CrossValidation": "evaluation.crossvalidation",
    "CrowdAppearance": "objects.appearance",
    "Dataset": "datasets.dataset",
    "Densities": "appearance.densities",
    "Diagnostics": "results.samples",
    "ElasticPrior": "priors.elastic.prior",
    "Energies": "core.steps",
    "Evidence": "appearance.evidence",
    "Familiarity": "appearance.familiarity",
    "KernelPrior": "priors.kernel.prior",
    "MapError": "appearance.error",
    "Marks": "geometry.marks",
    "MaskStack": "geometry.stack",
    "Model": "pipeline.model",
    "Network": "objects.network",
    "Object": "results.objects",
    "ObjectFinder": "objects.finder",
    "Objects": "results.objects",
    "Outcome": "pipeline.outcome",
    "Pretrained": "appearance.pretrained.scorer",
    "Rater": "objects.choice",
    "Reliability": "pipeline.reliability",
    "Samples": "results.samples",
    "Scale": "appearance.scale",
    "Segmentation": "results.segmentation",
    "Step": "core.steps",
    "Templates": "objects.templates",
    "Texture": "appearance.texture",
}


def saved_class(name: str) -> type:
    """The class that has this name in saved files."""
    if name not in SAVED_TYPES:
        raise ValueError(f"{name!r} is not a type that shapewidgets saves")
    return getattr(importlib.import_module(f"shapewidgets.{SAVED_TYPES[name]}"), name)
