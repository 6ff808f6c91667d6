"""Arrays of every type and layout come back as NumPy had them, or are refused."""

import gc
import tracemalloc

import numpy as np
import pytest

import shore
from arrays import DATATYPES, MIB, WORDS, assert_same, sample

pytestmark = pytest.mark.one_kind

GRID = np.arange(12.0).reshape(3, 4)


@pytest.mark.parametrize("datatype", DATATYPES)
def test_every_datatype_comes_back_bit_for_bit(store, datatype):
    for shape in [(1,), (7,), (5, 3), (4, 3, 2), (3000, 13), (2, *[1] * 14, 2, 3)]:
        cells = sample(shape, datatype)
        store.put("table", str(shape), cells)

        assert_same(store.get("table", str(shape)), cells)
        column = store.query("table", str(shape))
        assert (column["datatype"], column["rows"], *column["shape"]) == (datatype, *shape)


def test_cells_outlast_the_handle_that_wrote_them(url):
    columns = {datatype: sample((50, 3), datatype) for datatype in DATATYPES}
    with shore.open(url) as store:
        for name, cells in columns.items():
            store.put("table", name, cells)

    with shore.open(url) as store:
        for name, cells in columns.items():
            assert_same(store.get("table", name), cells)


@pytest.mark.parametrize(
    "view",
    [
        pytest.param(GRID[:, 1], id="column"),
        pytest.param(GRID[:, 1:3], id="columns"),
        pytest.param(GRID.T, id="transposed"),
        pytest.param(GRID[::-1, ::-1], id="reversed"),
        pytest.param(GRID[::2, ::2], id="strided"),
        pytest.param(np.asfortranarray(GRID), id="fortran"),
        pytest.param(np.broadcast_to(GRID[0], (3, 4)), id="broadcast"),
        pytest.param(GRID.astype(">f8"), id="big-endian"),
        pytest.param((GRID + 1j).astype(">c8").T, id="big-endian complex transposed"),
        pytest.param(np.frombuffer(b"x" + GRID.tobytes(), offset=1), id="unaligned and read-only"),
        pytest.param(GRID.astype(np.longlong), id="another name for int64"),
        pytest.param(np.ma.array(GRID, mask=False), id="nothing masked"),
        pytest.param(memoryview(GRID), id="buffer"),
    ],
)
def test_any_layout_keeps_each_element_in_place(store, view):
    expected = np.array(view)
    store.put("table", "A", view)

    assert_same(store.get("table", "A"), expected.astype(expected.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([[1, 2], [3, 4]], np.array([[1, 2], [3, 4]])),
        ((1, 2.5), np.array([1, 2.5])),
        ([True, False], np.array([True, False])),
        (range(3), np.arange(3)),
        ([1, 2**64 - 1], np.array([1, 2**64 - 1], "uint64")),
        ([np.float32(1), np.float32(2)], np.array([1, 2], "float32")),
        (WORDS, np.array(WORDS, object)),
        ([b"\0", b"\xff\0"], np.array([b"\0", b"\xff\0"], object)),
        (np.array([["a", "星"], ["", "dd"]]).T, np.array([["a", ""], ["星", "dd"]], object)),
        (np.array(["a", "星"], ">U1"), np.array(["a", "星"], object)),
        (np.array([b"a\0b", b""]), np.array([b"a\0b", b""], object)),
        (["", ""], np.array(["", ""], object)),
    ],
)
def test_lists_and_text_arrays_lose_nothing(store, given, expected):
    store.put("table", "A", given)

    assert_same(store.get("table", "A"), expected)


def test_an_element_of_many_megabytes_comes_back(store):
    elements = [b"small", sample((20 * MIB,), "uint8").tobytes(), b""]
    store.put("table", "A", elements)

    assert store.get("table", "A").tolist() == elements
    assert store.get("table", "A", 2).tolist() == [b""]


@pytest.mark.parametrize(
    ("given", "error", "named"),
    [
        (np.zeros(2, "float16"), shore.UnsupportedError, "float16"),
        (np.zeros(2, "longdouble"), shore.UnsupportedError, "float128"),
        (np.zeros(2, "datetime64[s]"), shore.UnsupportedError, "datetime64"),
        (np.zeros(2, "timedelta64[s]"), shore.UnsupportedError, "timedelta64"),
        (np.zeros(2, [("member", "f4")]), shore.UnsupportedError, "member"),
        (np.ma.array([1, 2], mask=[0, 1]), shore.UnsupportedError, "masked"),
        ([np.ma.array([1, 2], mask=[0, 1])], shore.UnsupportedError, "masked"),
        (["a", 1], shore.UnsupportedError, "int"),
        ([1, "a"], shore.UnsupportedError, "int"),
        (["a", b"b"], shore.UnsupportedError, "bytes"),
        (["a", None], shore.UnsupportedError, "NoneType"),
        ([2**64], shore.UnsupportedError, "int"),
        ([-1, 2**63], shore.InvalidError, "no integer type"),
        ([[1], [2, 3]], shore.InvalidError, "do not form an array"),
        (["\ud800"], shore.InvalidError, "Unicode"),
        (np.float32(1), shore.InvalidError, "scalar"),
        ("text", shore.InvalidError, "scalar"),
    ],
)
def test_what_cannot_be_kept_exactly_is_refused_by_name(store, given, error, named):
    with pytest.raises(error, match=named):
        store.put("table", "A", given)

    assert store.query()["objects"] == []


@pytest.mark.parametrize("ack", ["buffered", "committed"])
@pytest.mark.parametrize(
    ("wrong", "named"), [(np.ones((2, 4), "int64"), r"int64\[4\]"), (np.ones((2, 2, 2)), r"float64\[2,2\]")]
)
def test_a_wrong_type_or_shape_is_refused_and_loses_nothing(store, ack, wrong, named):
    store.put("table", "A", GRID, ack=ack)

    with pytest.raises(shore.MismatchError, match=rf"put table/A: .*{named}.*float64\[4\]"):
        store.put("table", "A", wrong, 0, ack=ack)

    store.flush()
    assert_same(store.get("table", "A"), GRID)


@pytest.mark.parametrize("ack", ["buffered", "committed"])
@pytest.mark.parametrize("datatype", ["float32", "string"])
@pytest.mark.parametrize("shape", [(0,), (0, 3), (4, 0, 2), (1, 0)])
def test_an_array_with_no_elements_keeps_its_type_and_shape(store, shape, datatype, ack):
    cells = sample(shape, datatype)
    store.put("table", "A", cells, ack=ack)
    store.copy("table", "copy")
    store.gc()

    for doid in ("table", "copy"):
        assert_same(store.get(doid, "A"), cells)
        column = store.query(doid, "A")
        assert (column["datatype"], column["rows"], *column["shape"]) == (datatype, *shape)
    assert store.check()["damaged"] == []


def test_an_empty_column_of_bytes_can_be_put_again(store):
    store.put("table", "A", np.array([], "S1"))
    store.put("table", "B", store.get("table", "A"))

    assert store.query("table", "B")["datatype"] == "bytes"


def test_get_fills_the_callers_array_and_nothing_around_it(store):
    store.put("table", "A", GRID)
    memory = np.full((4, 4), -1.0)
    out = memory[1:3]

    assert store.get("table", "A", 1, 2, out=out) is out
    assert memory.tolist() == [[-1] * 4, *GRID[1:].tolist(), [-1] * 4]


@pytest.mark.parametrize(
    ("out", "error"),
    [
        (np.zeros((2, 4)), shore.TooSmallError),
        (np.zeros((0, 4)), shore.TooSmallError),
        (np.zeros((4, 3)), shore.MismatchError),
        (np.zeros((4, 4)), shore.MismatchError),
        (np.zeros((3, 4), "int64"), shore.MismatchError),
        (np.zeros((3, 4), ">f8"), shore.InvalidError),
        (np.zeros((3, 4), object), shore.InvalidError),
        (np.zeros((3, 4), order="F"), shore.InvalidError),
        (np.frombuffer(bytes(96)).reshape(3, 4), shore.InvalidError),
        (bytearray(96), shore.InvalidError),
    ],
)
def test_get_refuses_an_array_that_does_not_fit(store, out, error):
    store.put("table", "A", GRID)

    with pytest.raises(error):
        store.get("table", "A", out=out)


def test_text_is_not_read_into_an_array_of_numbers(store):
    store.put("table", "A", ["a", "b"])

    with pytest.raises(shore.MismatchError, match="string"):
        store.get("table", "A", out=np.zeros(2, "uint8"))


def test_a_view_of_a_result_outlives_the_result_and_the_store(store):
    cells = sample((64, 4096))
    store.put("table", "A", cells)
    view = store.get("table", "A")[3:5]
    store.close()
    gc.collect()

    assert_same(view, cells[3:5])
    assert view.flags.writeable
    assert view.flags.aligned


def test_changing_a_result_changes_nothing_stored(store):
    store.put("table", "A", np.arange(100))
    for _ in range(2):
        for row in range(100):
            result = store.get("table", "A", row, 1)
            assert result[0] == row
            result[0] = -1


def test_python_copies_neither_what_is_put_nor_what_is_got(store):
    cells = sample((8, MIB), "uint8")
    tracemalloc.start()
    try:
        store.put("table", "A", cells)
        result = store.get("table", "A")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < MIB
    assert_same(result, cells)
