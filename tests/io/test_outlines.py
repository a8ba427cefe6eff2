import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from roifile import ROI_TYPE, ImagejRoi

import shapewidgets as sw
from shapewidgets.geometry.masks import rasterize

POINTS = [[2, 1.5], [2.5, 30], [20, 12]]
TABLES = {
    "plain": "x,y\n1.5,2\n30,2.5\n12,20\n",
    "rows first": "ROW,Col\r\n2,1.5\r\n2.5,30\r\n20,12",
    "semicolons": "\ufeffX;Y\n1,5;2\n30;2,5\n12;20\n;\n",
    "quoted commas": 'x,y\n"1,5",2\n30,"2,5"\n12,20\n',
    "tabs and units": "Y (px)\tX (px)\n2\t1.5\n2.5\t30\n20\t12\n",
    "title": "sep=;\nTank 3, côté;\n\nx;y\n1.5;2\n\n30;2.5\n12;20\n",
    "index and notes": ",x,y,note\n0,1.5,2,a\n1,30,2.5,\n2,12,20,b\nTotal,43.5,24.5,\n",
    "savetxt": "# row col\n2e0 1.5e+00\n2.5 30\n20 12\n",
    "napari": "index,shape-type,axis-0,axis-1\n0,polygon,2,1.5\n0,,2.5,30\n0,,20,12\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", TABLES)
def test_tables_as_people_save_them(form, encoding, tmp_path):
    text = TABLES[form] if encoding == "utf-8" else TABLES[form].lstrip("\ufeff")
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert sw.read_outline(tmp_path / "a.csv").tolist() == POINTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.5,2\n30,2.5\n12,20\n", "no header.*columns='x,y'"),
        ("a,b\n1,2\n", "no columns headed x and y"),
        ("x,y\n1,2\n3,n/a\n5,9\n7,1\n", "line 3: y is 'n/a'"),
        ("x,y\n#DIV/0!,2\n3,4\n5,9\n7,1\n", "line 2: x is '#DIV/0!'"),
        ("x,y\n1,2\n3,\n5,9\n7,1\n", "line 3: y is ''"),
        ("x,y\n1,5,2\n30,2,5\n12,20\n", "line 2 has more cells"),
        ("x;y\n1.024;200\n900;310\n950;20\n", "line 2: 1.024 may have a thousands separator"),
        ("x (µm),y (µm)\n1,2\n30,2\n12,20\n", "convert it to pixels"),
        ("x,y\nmm,mm\n1,2\n30,2\n12,20\n", "convert it to pixels"),
        ("1,n/a\n30,2\n12,20\n5,5\n", "no columns headed"),
        ("", "is empty"),
        ("shape-type,axis-0,axis-1\nstar,1,2\n", "unknown shape-type"),
        ("x,y,x,y\n1,2,3,4\n", "several columns"),
        ("x,y\n1,1\n2,2\n3,3\n", "encloses no area"),
        ("x,y\n", "holds no outlines"),
        ("outline,x,y\na,0,0\na,0,5\na,5,0\nb,9,9\nb,9,5\nb,5,9\n", "2 outlines.*index=0 to 1"),
    ],
)
def test_doubtful_tables_are_explained(text, message, tmp_path):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=rf"a\.csv.*{message}"):
        sw.read_outline(tmp_path / "a.csv")


@pytest.mark.parametrize("number", ["1.040,5", "1,040.5", "1\xa0040,5"])
def test_thousands_separators_that_leave_no_doubt(number, tmp_path):
    (tmp_path / "a.csv").write_text(f"x;y\n{number};2\n900;310\n950;20\n", encoding="utf-8")
    assert sw.read_outline(tmp_path / "a.csv")[0].tolist() == [2, 1040.5]


def test_the_caller_names_columns_that_have_no_header(tmp_path):
    np.savetxt(tmp_path / "a.txt", POINTS)
    assert sw.read_outline(tmp_path / "a.txt", columns="row,col").tolist() == POINTS
    assert sw.read_outline(tmp_path / "a.txt", columns="x,y")[:, ::-1].tolist() == POINTS


def test_a_rectangle_from_imagej_covers_the_same_pixels(tmp_path):
    ImagejRoi(roitype=ROI_TYPE.RECT, left=10, right=20, top=3, bottom=7).tofile(tmp_path / "a.roi")
    expected = np.zeros((12, 30), bool)
    expected[3:7, 10:20] = True
    outline = sw.read_outline(tmp_path / "a.roi")
    np.testing.assert_array_equal(rasterize([outline], expected.shape), expected)


CELLS = st.sampled_from(["x", "y", "1", "7", "2.5", "3,5", "-4", "1e999", "", '"', "#", "é", "\0"])


@given(st.lists(st.lists(CELLS, max_size=3), max_size=8), st.sampled_from(",;\t "))
def test_any_table_gives_an_outline_or_a_named_error(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes("\n".join(map(delimiter.join, [["x", "y"], *rows])).encode())
    try:
        outline = sw.read_outline(path)
    except ValueError as error:
        assert "any.csv" in str(error)
    else:
        assert outline.shape[1] == 2 and np.isfinite(outline).all()


def test_damaged_rois_give_an_outline_or_a_named_error(tmp_path):
    whole = np.frombuffer(ImagejRoi.frompoints(POINTS, name="a").tobytes(), np.uint8)
    rng = np.random.default_rng(0)
    for _ in range(200):
        damaged = whole.copy()
        damaged[rng.integers(len(whole))] = rng.integers(256)
        (tmp_path / "a.roi").write_bytes(damaged[: rng.integers(4 * len(whole))].tobytes())
        try:
            assert np.isfinite(sw.read_outline(tmp_path / "a.roi")).all()
        except ValueError as error:
            assert "a.roi" in str(error)
