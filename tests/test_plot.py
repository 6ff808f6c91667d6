"""`shore plot` puts each value where its axes say, as Pillow reads the picture."""

import json

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.one_kind

MISSING = (200, 200, 200)
CURVE = (0x1F, 0x4E, 0x9C)


@pytest.fixture
def plot(run_shore, tmp_path):
    """Gives the report, and the pixels within the frame."""

    def plot(column, *flags):
        report = json.loads(run_shore("plot", "a", column, tmp_path / "a.png", "--json", "--overwrite", *flags).stdout)
        left, top, width, height = report["frame"]
        with Image.open(tmp_path / "a.png") as image:
            return report, np.asarray(image.convert("RGB"))[top : top + height, left : left + width]

    return plot


def assert_shows(pixels, values):
    """The brightness in the middle of each element's patch ranks as its value does."""
    lines, columns = (
        (np.arange(count) + 0.5) * side // count for count, side in zip(values.shape, pixels.shape, strict=False)
    )
    brightness = pixels[np.ix_(lines.astype(int), columns.astype(int))] @ [0.3, 0.59, 0.11]
    assert np.argsort(brightness, None).tolist() == np.argsort(values, None).tolist()


def test_plane_has_its_origin_at_the_bottom_unless_the_coordinates_fall(plot, store):
    cube = np.random.default_rng(1).permutation(12).reshape(3, 4) + np.array([5.0, -5.0])[:, None, None]
    store.put("a", "cube", cube, dimensions=["time", "lat", "lon"])
    report, pixels = plot("cube")
    assert (report["kind"], report["min"], report["max"]) == ("plane", 0, 11)
    assert pixels.shape[1] / pixels.shape[0] == pytest.approx(4 / 3, 0.01)
    assert_shows(pixels, cube.mean(0)[::-1])

    store.put("a", "lat", [60, 50, 40])
    report, pixels = plot("cube", "--row=1", "--slice=:,1:")
    assert report["max"] == cube[1, :, 1:].max()
    assert_shows(pixels, cube[1, :, 1:])


@pytest.mark.parametrize(("part", "function"), [("abs", np.abs), ("phase", np.angle), ("imag", np.imag)])
def test_waterfall_runs_down(plot, store, part, function):
    chance = np.random.default_rng(2)
    cells = (1 + chance.permutation(6)) * np.exp(0.25j * chance.permutation(6))
    store.put("a", "DATA", np.stack([cells, 0 * cells], 1).reshape(3, 2, 2).astype("c8"))
    report, pixels = plot("DATA", "--slice=:,0", "--part", part)
    assert (report["kind"], report["max"]) == ("waterfall", pytest.approx(function(cells).max()))
    assert_shows(pixels, function(cells).reshape(3, 2))


def test_packed_values_are_unpacked_and_missing_ones_are_grey(plot, store):
    attributes = {"scale_factor": 0.5, "add_offset": 100, "_FillValue": np.int16(-9)}
    store.put("a", "packed", np.array([[0, -9], [2, 4]], "i2"), attributes=attributes)
    report, pixels = plot("packed")
    assert (report["min"], report["max"], tuple(pixels[-1, -1])) == (100, 102, MISSING)


def test_series_of_many_boxes_follows_its_values_and_keeps_a_spike_in_range(plot, store):
    values = np.sin(np.linspace(0, 2 * np.pi, 2_000_000, dtype="f4"))
    values[1_900_000] = 3
    store.put("a", "wave", values)
    report, pixels = plot("wave", "--width=200", "--height=100")
    assert (report["kind"], 3 < report["max"] < 3.5) == ("series", True)

    heights = 1 - ((pixels == CURVE).all(2).argmax(0) + 0.5) / 100
    drawn = report["min"] + heights * (report["max"] - report["min"])
    np.testing.assert_allclose(drawn, values.reshape(200, -1).mean(1), atol=0.1)


def test_what_cannot_be_drawn_is_refused_and_leaves_no_file(run_shore, store, tmp_path):
    for name, values in {"text": ["a"], "none": np.zeros(0), "missing": [np.nan], "line": [1, 2]}.items():
        store.put("a", name, values)
    for column, flag, cause in [
        ("text", "--row=0", "no numbers"),
        ("none", "--row=0", "no numbers"),
        ("missing", "--row=0", "are missing"),
        ("line", "--kind=plane", "needs two axes"),
        ("line", "--min=9", "nothing can be drawn"),
    ]:
        assert cause in run_shore("plot", "a", column, tmp_path / "a.png", flag, check=False).stderr
    assert not list(tmp_path.glob("*.png"))
