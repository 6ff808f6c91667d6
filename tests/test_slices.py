"""Puts, gets and copies of a part of each cell agree with NumPy's indexing."""

import numpy as np
import pytest

import shore
from arrays import assert_same, sample

pytestmark = [pytest.mark.one_kind, pytest.mark.catalog]

SHAPE = (5, 8, 6)
SELECTIONS = [
    ([[2, 5]], np.s_[:, 2:5]),
    ([None, [1, 2]], np.s_[:, :, 1:2]),
    ([[1, 8, 3], [0, 6, 2]], np.s_[:, 1:8:3, 0:6:2]),
    ([[7, 8, 100], None], np.s_[:, 7:8]),
    ([[3, 3]], np.s_[:, 3:3]),
    ([], np.s_[:]),
    (np.array([[2, 5]]), np.s_[:, 2:5]),
    (np.s_[2:5], np.s_[:, 2:5]),
    (np.s_[:, :4:3], np.s_[:, :, :4:3]),
    (np.s_[1::2, -2:], np.s_[:, 1::2, -2:]),
    (np.s_[-100:-1, 5:2], np.s_[:, -100:-1, 5:2]),
    ([slice(np.int8(1), None), (0, 2)], np.s_[:, 1:, 0:2]),
    (np.s_[..., :2], np.s_[..., :2]),
    (np.s_[1:3, ...], np.s_[:, 1:3]),
    (np.s_[0, :2], np.s_[:, 0:1, :2]),
    (np.s_[..., -1], np.s_[..., -1:]),
    (np.int64(7), np.s_[:, 7:8]),
]


@pytest.mark.parametrize("datatype", ["complex64", "string"])
@pytest.mark.parametrize(("selection", "index"), SELECTIONS)
def test_a_slice_selects_what_numpy_selects(store, datatype, selection, index):
    cells = sample(SHAPE, datatype)
    store.put("table", "A", cells)
    assert_same(store.get("table", "A", slice=selection), cells[index])

    store.copy("table", "part", "A", slice=selection)
    assert_same(store.get("part", "A"), cells[index])

    cells[index] = sample(cells[index].shape, datatype, seed=1)
    store.put("table", "A", cells[index], 0, slice=selection)
    assert_same(store.get("table", "A"), cells)


@pytest.mark.parametrize("ack", ["buffered", "committed"])
def test_slices_build_a_column_that_did_not_exist(store, ack):
    cells = sample(SHAPE)
    for start in (2, 0, 1):
        store.put("table", "A", cells[:, start::3], 0, slice=np.s_[start::3], cell_shape=SHAPE[1:], ack=ack)

    assert_same(store.get("table", "A"), cells)


def test_unwritten_elements_of_a_written_row_need_a_fill(store):
    store.put("table", "A", [[1, 2]], 0, slice=[[0, 4, 2]], cell_shape=[4])

    assert store.get("table", "A", slice=[[0, 4, 2]]).tolist() == [[1, 2]]
    assert store.get("table", "A", fill=-1).tolist() == [[1, -1, 2, -1]]
    with pytest.raises(shore.UnwrittenError):
        store.get("table", "A")


def test_compaction_leaves_unwritten_elements_unwritten(store):
    for value in range(20):
        store.put("table", "A", [[value, value]], 0, slice=[[0, 4, 2]], cell_shape=[4])
        store.put("table", "A", [[value]], 0, slice=[[1, 2]])
    store.gc()

    assert store.get("table", "A", fill=-1).tolist() == [[19, 19, 19, -1]]


def test_a_slice_can_be_appended(store):
    store.put("table", "A", [[1, 2, 3]])

    assert store.put("table", "A", [[9]], slice=[[1, 2]]) == 1
    assert store.get("table", "A", fill=0).tolist() == [[1, 2, 3], [0, 9, 0]]


def test_a_slice_of_a_new_column_needs_the_cell_shape(store):
    with pytest.raises(shore.Error, match="cell_shape"):
        store.put("table", "A", [[1, 2]], 0, slice=[[0, 2]])

    assert store.query()["objects"] == []


@pytest.mark.parametrize(
    "options", [{"slice": [[0, 3]]}, {"slice": [[0, 2]], "cell_shape": [5]}, {"slice": [[0, 2]], "cell_shape": [4, 1]}]
)
def test_cells_that_do_not_fit_their_slice_are_refused(store, options):
    store.put("table", "A", [[1, 2, 3, 4]])

    with pytest.raises((shore.MismatchError, shore.InvalidError)):
        store.put("table", "A", [[8, 9]], 0, **options)

    assert store.get("table", "A").tolist() == [[1, 2, 3, 4]]


@pytest.mark.parametrize(
    "selection",
    [
        *([[0, 9]], [[5, 2]], [[-1, 2]], [[0, 4, 0]], [[0, 4, -1]], [[0]], [[0, 1, 1, 1]], [[0.5, 2]], [[0, 2**64]]),
        *([None, None, None], [3], "all", {}),
        *(np.s_[::-1], np.s_[::0], np.s_[0:9], np.s_[0.5:], np.s_[1:, 1:, 1:]),
        *(np.s_[..., 0, ...], np.s_[..., 0, 0, 0], np.s_[8], np.s_[-9], np.s_[0, 0, -1], True),
    ],
)
def test_a_slice_that_is_malformed_or_leaves_the_cell_is_refused(store, selection):
    store.put("table", "A", sample(SHAPE))

    with pytest.raises((shore.InvalidError, shore.MismatchError), match=r"slice|JSON"):
        store.get("table", "A", slice=selection)


def test_open_bounds_follow_the_shape_that_a_snapshot_has(store):
    store.put("table", "A", [[1, 2, 3]])
    store.snapshot("narrow")
    store.delete("table")
    store.put("table", "A", [[4, 5, 6, 7, 8]])

    assert store.get("table", "A", slice=np.s_[-1:], as_of="narrow").tolist() == [[3]]


def test_a_calls_slice_replaces_the_default_one(store, url):
    store.put("table", "A", [[1, 2, 3, 4]])

    with shore.open(url, slice=np.s_[:2]) as narrow:
        assert narrow.get("table", "A").tolist() == [[1, 2]]
        assert narrow.get("table", "A", slice=np.s_[1:]).tolist() == [[2, 3, 4]]


@pytest.mark.parametrize("index", [np.s_[:, 5:6], np.s_[:, ::7, 1:], np.s_[:, 40000:, :1]])
def test_slices_of_cells_that_span_many_blocks_are_exact(store, index):
    cells = sample((6, 70001, 3), "float64")
    store.put("table", "A", cells)

    assert_same(store.get("table", "A", slice=index[1:]), cells[index])


@pytest.mark.parametrize("dtype", ["int64", object])
def test_rows_scattered_over_several_windows_of_the_planner_read_exactly(store, dtype):
    count = 40_000
    values = np.arange(3 * count).reshape(-1, 1).repeat(2, axis=1)
    values = values if dtype == "int64" else values.astype(str).astype(object)
    fill = -1 if dtype == "int64" else "none"
    expected = np.full_like(values, fill)

    def put(rows, channels, **options):
        expected[rows, channels] = values[rows, channels]
        store.put("table", "A", values[rows, channels], rows.start, slice=channels, cell_shape=[2], **options)

    for row in range(0, 3 * count, 3):
        put(np.s_[row : row + 1], np.s_[0:2], ack="buffered")
    values = values[::-1]
    put(np.s_[1000 : 3 * count - 1000], np.s_[1:2])

    assert_same(store.get("table", "A", 0, 3 * count, fill=fill), expected)
    with pytest.raises(shore.UnwrittenError, match=rf"rows 1\D+2 .*and {count - 1} more runs"):
        store.get("table", "A", 0, 3 * count)


@pytest.mark.parametrize("datatype", ["int64", "string"])
def test_the_scattered_rows_of_a_batch_share_the_blocks_that_are_read(store, datatype):
    cells = sample((2000,), datatype)
    for row in range(len(cells)):
        store.put("table", "A", cells[row : row + 1], 2 * row, ack="buffered")
    stored = store.query("table", "A")["stored_bytes"]

    assert_same(store.get("table", "A", fill=cells[0])[::2], cells)
    assert shore.last_reply()["bytes_read"] <= 4 * stored
