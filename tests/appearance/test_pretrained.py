import os
import shutil

import numpy as np
import pytest
from scipy.special import ndtr

import shapewidgets as sw
from shapewidgets.appearance.pretrained import network, views, weights
from shapewidgets.io.encoding import fingerprint


@pytest.fixture(scope="module")
def loaded():
    try:
        return weights.load_network()
    except weights.WeightsError:
        if os.environ.get("CI"):
            raise
        pytest.skip("the pretrained weights cannot be downloaded")


@pytest.fixture(scope="module")
def heads():
    return sw.datasets.ultrasound()


@pytest.fixture(scope="module")
def model(loaded, heads):
    return sw.Model.fit(heads[:6])


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """No weights on this machine, and a hub that does not answer."""

    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.delenv(weights.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", refuse)
    views.forget()


def iou(result, truth):
    return 1 - sw.region_distance(result.mask, truth)


def test_gelu_is_exact_to_rounding():
    values = np.linspace(-12, 12, 2001, dtype=np.float32)
    expected = values * ndtr(values)
    network._gelu(values)
    np.testing.assert_allclose(values, expected, atol=5e-6)


def test_the_features_are_those_of_the_reference_implementation(loaded):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    picture = np.random.default_rng(0).random((70, 98, 3), np.float32)
    reference = transformers.AutoModel.from_pretrained(weights.REPOSITORY).eval()
    normal = (picture - network._IMAGENET_MEAN) / network._IMAGENET_SD
    with torch.no_grad():
        states = reference(torch.tensor(normal).permute(2, 0, 1)[None], output_hidden_states=True)
        layers = [reference.layernorm(states.hidden_states[k])[0, 1:] for k in network.LAYERS]
    expected = torch.cat(layers, 1).numpy().reshape(5, 7, -1)
    np.testing.assert_allclose(loaded.features(picture), expected, atol=2e-3)


def test_real_heads_are_found_at_any_resolution_and_in_a_frame(model, heads):
    assert model.appearance.features == "pretrained"
    assert np.mean([iou(model.apply(image), truth) for image, truth in heads[6:10]]) > 0.8
    image, truth = heads[6]
    plain = iou(model.apply(image), truth)
    larger = model.apply(np.kron(image, np.ones((3, 3))))
    assert iou(larger, np.kron(truth, np.ones((3, 3)))) > plain - 0.03
    assert (
        iou(model.apply(np.pad(image, 12, constant_values=255)), np.pad(truth, 12)) > plain - 0.03
    )


def test_an_image_of_another_kind_gets_no_confidence(model, heads):
    from skimage import data

    batch = sw.segment_all({"head": heads.images[7], "cat": data.chelsea()}, model)
    assert batch["head"].status == "found" and batch["head"].confidence > 0.7
    assert batch["cat"].status != "found" and batch["cat"].confidence < 0.4


def test_a_saved_model_names_the_weights_and_needs_them(model, heads, tmp_path, offline):
    sw.save(model, tmp_path / "model.shapes")
    assert (tmp_path / "model.shapes").stat().st_size < 2e6
    again = sw.load(tmp_path / "model.shapes")
    assert fingerprint(again) == fingerprint(model)
    with pytest.raises(ValueError, match=weights.FOLDER_VARIABLE):
        again.apply(heads.images[6])


def test_with_no_network_auto_falls_back_and_pretrained_fails(heads, offline):
    with pytest.warns(UserWarning, match="built-in features.*huggingface.co"):
        assert sw.Appearance.fit(heads.images[:3], heads.masks[:3]).features == "texture"
    with pytest.raises(ValueError, match="could not be downloaded"):
        sw.Appearance.fit(heads.images[:3], heads.masks[:3], "pretrained")


@pytest.mark.filterwarnings("error")
def test_the_readme_example_asks_for_no_download(offline):
    data = sw.datasets.sonar(n=20)
    assert sw.Appearance.fit(data.images[:10], data.masks[:10]).features == "texture"


def test_a_folder_of_weights_is_used_and_checked(loaded, monkeypatch, tmp_path):
    source = weights._local_file()
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(ValueError, match="holds no model"):
        weights.load_network()
    (tmp_path / weights.FILE).write_bytes(b"cut short")
    with pytest.raises(ValueError, match="SHA-256"):
        weights.load_network()
    shutil.copy(source, tmp_path / weights.FILE)
    picture = np.ones((28, 28, 3), np.float32)
    np.testing.assert_array_equal(
        weights.load_network().features(picture), loaded.features(picture)
    )
