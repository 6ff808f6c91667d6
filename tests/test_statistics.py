"""A query gives a column's statistics, as NumPy computes them, mostly without reading it."""

import numpy as np
import pytest

from arrays import NUMERIC
from steps import STATISTICS, bytes_read, compress

pytestmark = pytest.mark.one_kind


def assert_describes(report, cells, fill=None):
    values = abs(cells.astype("complex128")) if cells.dtype.kind == "c" else cells
    present = values[(values == values) & (values != fill)]
    wide = present.astype(np.longdouble)
    found = report["statistics"]

    assert (found["count"], found["missing"]) == (present.size, cells.size - present.size)
    assert [found["min"], found["max"]] == pytest.approx([present.min().item(), present.max().item()], rel=1e-15)
    assert [found["mean"], found["std"]] == pytest.approx([float(wide.mean()), float(wide.std())], rel=1e-7)


def test_scalars_always_have_them_in_a_thousandth_of_their_size(store):
    for datatype in NUMERIC:
        cells = np.random.default_rng(1).integers(0, 100, 150_000).astype(datatype)
        store.put("o", datatype, cells)
        report = store.query("o", datatype, statistics=True)

        assert_describes(report, cells)
        assert bytes_read() == 0
        store.put("asked", datatype, cells, process=[STATISTICS])
        assert 0 < store.query("asked", datatype)["encodings"][0]["statistics_bytes"] < cells.nbytes / 1000


def test_arrays_have_them_on_request_and_are_read_otherwise(store):
    cells = np.random.default_rng(1).normal(1e9, 1, (3000, 16, 4))
    store.put("o", "asked", cells, on_put=[STATISTICS, compress()])
    store.put("o", "plain", cells)

    for column, cost in (("asked", 0), ("plain", cells.nbytes)):
        assert_describes(store.query("o", column, statistics=True), cells)
        assert bytes_read() == cost


@pytest.mark.catalog
def test_they_stay_right_through_changes(store):
    chance = np.random.default_rng(4)
    cells = chance.normal(5, 2, (40_000, 3))
    cells[::11] = np.nan
    cells[::13, 1] = -999
    cells[7, 0] = 1e6
    store.put("o", "C", cells, on_put=[STATISTICS], attributes={"_FillValue": -999.0})
    store.put("o", "N", np.arange(len(cells)))

    def overwrite(rows, *cut):
        cells[rows, *cut] = chance.normal(-3, 1, cells[rows, *cut].shape)
        store.put("o", "C", cells[rows, *cut], rows.start, slice=cut)

    for change in (
        lambda: overwrite(np.s_[7:8]),
        lambda: overwrite(np.s_[9000:31_000]),
        lambda: overwrite(np.s_[100:20_000], np.s_[1:2]),
        store.gc,
        lambda: store.move("o", "o", backend="memory"),
    ):
        change()
        assert_describes(store.query("o", "C", statistics=True), cells, -999)
        assert_describes(store.query("o", "C", 333, 30_000, statistics=True), cells[333:30_333], -999)
    assert_describes(store.query("o", "C", statistics=True, where="N % 3 == 1"), cells[1::3], -999)

    store.put("o", "C", attributes={"_FillValue": 0.0})
    assert_describes(store.query("o", "C", statistics=True), cells, 0)


def test_extremes_and_nothing(store):
    store.put("o", "U", np.array([2**64 - 1, 2**64 - 3], "uint64"))
    store.put("o", "F", [np.nan])

    found = store.query("o", "U", statistics=True)["statistics"]
    assert (int(found["min"]), int(found["max"])) == (2**64 - 3, 2**64 - 1)
    assert store.query("o", "F", statistics=True)["statistics"] == {"count": 0, "missing": 1} | dict.fromkeys(
        ["min", "max", "mean", "std"]
    )
