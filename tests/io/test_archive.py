import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapewidgets as sw
from shapewidgets.io import archive

PLAIN = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary())
NUMPY = st.sampled_from([np.int8(3), np.uint64(2**63), np.float32(0.1), np.True_, np.str_("é")])
LABELS = st.recursive(PLAIN | NUMPY, lambda inner: st.tuples(inner, inner), max_leaves=4)


def write_archive(path, content, arrays=(), version=1):
    with zipfile.ZipFile(path, "w") as file:
        manifest = {"format": "shapewidgets", "version": version, "content": content}
        file.writestr("shapewidgets.json", json.dumps(manifest))
        for position, array in enumerate(arrays):
            file.writestr(f"{position}.npy", array)
    return path


@given(LABELS)
def test_labels_keep_their_types(tmp_path_factory, label):
    path = tmp_path_factory.getbasetemp() / "labels.shapes"
    sw.save(sw.Dataset([np.eye(4)], [np.eye(4, dtype=bool)], [label]), path)
    assert repr(sw.load(path).labels) == repr((label,))


def test_a_data_set_of_mixed_sizes_comes_back_whole(grey, tmp_path):
    data = sw.Dataset(
        [grey, grey.T / 7], [grey > 200, grey.T > 99], np.array(["a", "b"]), ["x", "y"]
    )
    sw.save(data, tmp_path / "data")
    loaded = sw.load(tmp_path / "data")
    for field in ("images", "masks", "labels", "names"):
        for item, expected in zip(getattr(loaded, field), getattr(data, field), strict=True):
            np.testing.assert_array_equal(item, expected, strict=True)


def test_what_cannot_be_saved_leaves_the_earlier_file(tmp_path):
    sw.save("earlier", tmp_path / "a.shapes")
    with pytest.raises(ValueError, match="a set cannot be saved"):
        sw.save([np.eye(3), {1}], tmp_path / "a.shapes")
    assert sw.load(tmp_path / "a.shapes") == "earlier"
    assert [path.name for path in tmp_path.iterdir()] == ["a.shapes"]


HALTING_SAVE = """
import sys, numpy as np, shapewidgets as sw
write_array = np.lib.format.write_array
def write_and_halt(*arguments, **options):
    write_array(*arguments, **options)
    print("halfway", flush=True)
    sys.stdin.read()
np.lib.format.write_array = write_and_halt
sw.save([np.zeros(10**5), np.ones(10**5)], sys.argv[1])
"""


def test_a_save_killed_halfway_leaves_the_earlier_file_whole(tmp_path):
    path = tmp_path / "a.shapes"
    sw.save(np.arange(5), path)
    command = [sys.executable, "-c", HALTING_SAVE, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as saver:
        assert saver.stdout.readline().strip() == b"halfway"
        saver.kill()
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) > 10**5
    assert sw.load(path).tolist() == [0, 1, 2, 3, 4]


def test_a_damaged_file_loads_unchanged_or_is_named(grey, tmp_path):
    path = tmp_path / "a.shapes"
    sw.save({"values": grey[:2] / 3}, path)
    whole = path.read_bytes()
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place])
        with pytest.raises(ValueError, match=r"a\.shapes"):
            sw.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(sw.load(path)["values"], grey[:2] / 3)
        except ValueError as error:
            assert "a.shapes" in str(error)


def test_foreign_and_newer_files_are_explained(tmp_path):
    np.savez(tmp_path / "a.npz", a=np.eye(3))
    (tmp_path / "a.pickle").write_bytes(pickle.dumps([1, 2]))
    for name in ("a.npz", "a.pickle"):
        with pytest.raises(ValueError, match=f"{name} was not written by shapewidgets"):
            sw.load(tmp_path / name)
    with pytest.raises(ValueError, match=r"version 3.*install a newer"):
        sw.load(write_archive(tmp_path / "new.shapes", 1, version=3))


def test_a_file_can_name_only_our_types_and_plain_arrays(tmp_path):
    with pytest.raises(ValueError, match="'Path' is not a type"):
        sw.load(write_archive(tmp_path / "a", {"type": "Path", "fields": {}}))
    pickled = io.BytesIO()
    np.save(pickled, np.array([None]))
    with pytest.raises(ValueError, match="of object"):
        sw.load(write_archive(tmp_path / "a", {"array": 0}, [pickled.getvalue()]))


def test_sizes_are_checked_before_anything_is_allocated(tmp_path, monkeypatch):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)}
    np.lib.format.write_array_header_1_0(header, claim)
    with pytest.raises(ValueError, match="claims to be"):
        sw.load(write_archive(tmp_path / "a", {"array": 0}, [header.getvalue()]))
    sw.save(np.zeros(1000), tmp_path / "a")
    monkeypatch.setattr(archive, "MAX_BYTES", 5000)
    with pytest.raises(ValueError, match="past the limit"):
        sw.load(tmp_path / "a")
    with pytest.raises(ValueError, match="past the limit"):
        sw.save(np.zeros(1000), tmp_path / "a")
