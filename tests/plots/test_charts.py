import numpy as np
import pytest

import shapewidgets as sw
from shapewidgets import plots
from shapewidgets.plots.figures import as_png


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_energies_are_changes_since_the_start(data):
    result = sw.segment(data.images[0], sw.ElasticPrior.fit(data.masks[:3]))
    ax = plots.energies(result, step=3)
    *terms, total, cursor = (line.get_xydata() for line in ax.lines)
    changes = result.energy_terms - result.energy_terms[0]
    assert np.allclose(np.transpose([term[:, 1] for term in terms]), changes)
    assert np.allclose(total[:, 1], changes.sum(axis=1))
    assert cursor[0, 0] == 3
    assert legend(ax) == ["image", "smooth", "shape", "placement", "total"]
    assert "placement" not in legend(plots.energies(sw.segment(result.image)))


def test_energies_of_a_search_that_found_nothing(prior):
    ax = plots.energies(sw.segment(np.zeros((30, 30)), prior))
    assert as_png(ax) and not len(ax.lines[0].get_xdata())


def test_bars_are_the_probabilities_under_plain_labels(samples):
    ax = plots.class_probabilities(samples)
    assert as_png(ax)
    names = [text.get_text() for text in ax.get_xticklabels()]
    heights = [bar.get_height() for bar in ax.patches]
    assert dict(zip(names, heights, strict=True)) == samples.class_probabilities


def test_runs_stand_side_by_side(samples):
    ax = plots.class_probabilities({"$a": samples, "_b": samples})
    assert as_png(ax) and len(ax.patches) == 6 and legend(ax) == ["$a", "_b"]


def test_each_class_has_its_line_likeliest_first(samples):
    ax = plots.energy_by_class(samples)
    assert as_png(ax) and legend(ax) == samples.ranking()
    assert np.array_equal(ax.lines[0].get_ydata(), samples.energy_by_class[samples.label])


def test_precision_rises_and_recall_runs_across(samples, result, data):
    ax = plots.precision_recall(samples, data.masks[0], result)
    dots, star = (np.asarray(marks.get_offsets()) for marks in ax.collections)
    assert np.allclose(dots.T[::-1], samples.precision_recall(data.masks[0]))
    assert np.allclose(star[0, ::-1], sw.overlap_scores(result.mask, data.masks[0])[:2])
    assert dots.min() >= ax.get_xlim()[0]
    assert ax.lines
    for line, label in zip(ax.lines, ax.texts, strict=True):
        f = 2 / (1 / line.get_xydata()).sum(axis=1)
        assert f == pytest.approx(float(label.get_text()[2:]))
