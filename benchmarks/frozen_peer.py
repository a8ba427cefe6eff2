"""The recipe of Convpaint and its kin: frozen networks and filters under a logistic regression."""

import functools
from collections.abc import Callable

import numpy as np
from scipy import ndimage

from shapewidgets.geometry.masks import signed_distance
from shapewidgets.geometry.resizing import resize

_PIXELS = 1000


def fit_peer(images: np.ndarray, masks: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function from an image to its log-odds. Half the training pixels are near the boundary."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    rng, rows, labels = np.random.default_rng(0), [], []
    for image, mask in zip(images, masks, strict=True):
        near = np.flatnonzero(np.abs(signed_distance(mask)) < np.sqrt(mask.sum()) / 8)
        drawn = np.append(rng.choice(near, _PIXELS // 2), rng.choice(mask.size, _PIXELS // 2))
        rows.append(np.hstack([_at(maps, drawn, mask.shape) for maps in _features(image)]))
        labels.append(mask.ravel()[drawn])
    scaler = StandardScaler().fit(np.vstack(rows))
    head = LogisticRegression(C=0.01, max_iter=300)
    head.fit(scaler.transform(np.vstack(rows)), np.concatenate(labels))
    weights = head.coef_[0] / scaler.scale_

    def log_odds(image: np.ndarray) -> np.ndarray:
        groups = _features(image)
        parts = np.split(weights, np.cumsum([len(maps) for maps in groups])[:-1])
        scores = (np.tensordot(part, maps, 1) for part, maps in zip(parts, groups, strict=True))
        total = sum(resize(score, image.shape[:2]) for score in scores)
        return total + head.intercept_[0] - weights @ scaler.mean_

    return log_odds


def _at(maps: np.ndarray, pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The features of some pixels, interpolated linearly."""
    import torch

    where = (np.array(np.unravel_index(pixels, shape)).T + 0.5) / shape * 2 - 1
    grid = torch.tensor(where[None, None, :, ::-1].copy(), dtype=torch.float32)
    options = {"padding_mode": "border", "align_corners": False}
    return torch.nn.functional.grid_sample(torch.tensor(maps[None]), grid, **options)[0, :, 0].T


def _features(image: np.ndarray) -> list[np.ndarray]:
    """Groups of (features, h, w) maps: DINOv2's, ResNet-18's and the filters'."""
    import torch

    colour = np.broadcast_to(np.moveaxis(np.atleast_3d(image), 2, 0) / 255, (3, *image.shape[:2]))
    normal = ((colour.T - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).T

    def sized(side: int, step: int) -> torch.Tensor:
        shape = np.rint(np.array(image.shape[:2]) * side / max(image.shape[:2]) / step) * step
        return torch.tensor(resize(normal, shape.astype(int))[None])

    with torch.no_grad():
        picture, dino = sized(224, 14), _dino()
        states = dino(picture, output_hidden_states=True).hidden_states
        tokens = torch.cat([dino.layernorm(states[k])[0, 1:] for k in (3, 6, 9, 12)], 1)
        groups = [tokens.T.reshape(-1, picture.shape[2] // 14, picture.shape[3] // 14)]
        groups += _resnet(sized(256, 16))
    filters = []
    for plane in colour[: 3 if image.ndim == 3 else 1]:
        for width in (1, 2, 4, 8):
            blurred = ndimage.gaussian_filter(plane, width)
            spread = np.sqrt((ndimage.gaussian_filter(plane**2, width) - blurred**2).clip(0))
            filters += [blurred, np.hypot(*np.gradient(blurred)), spread]
    return [*(group.numpy() for group in groups), np.array(filters, np.float32)]


@functools.cache
def _dino():
    from transformers import AutoModel

    return AutoModel.from_pretrained("facebook/dinov2-small").eval()


@functools.cache
def _resnet_weights():
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    return load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))


def _resnet(picture):
    """The outputs of ResNet-18's stem and of its first three layers."""
    from torch.nn import functional

    weights = _resnet_weights()

    def unit(x, convolution: str, norm: str, stride: int = 1):
        kernel = weights[f"{convolution}.weight"]
        x = functional.conv2d(x, kernel, None, stride, kernel.shape[2] // 2)
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts))

    outputs = [unit(picture, "conv1", "bn1", 2).relu()]
    x = functional.max_pool2d(outputs[0], 3, 2, 1)
    for layer in (1, 2, 3):
        for block in (0, 1):
            name, stride = f"layer{layer}.{block}", 2 if layer > 1 and not block else 1
            y = unit(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
            if stride == 2:
                x = unit(x, f"{name}.downsample.0", f"{name}.downsample.1", 2)
            x = (x + unit(y, f"{name}.conv2", f"{name}.bn2")).relu()
        outputs.append(x)
    return [output[0] for output in outputs]
