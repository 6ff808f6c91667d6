"""Changes and reads that depend on what is there: `expect`, `written`, `only_gaps`, and reserving numbered rows."""

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same

pytestmark = [pytest.mark.one_kind, pytest.mark.catalog]

CALLS = {
    "put": lambda store, **options: store.put("table", "A", [2], **options),
    "put-attributes": lambda store, **options: store.put("table", attributes={"new": 1}, **options),
    "reserve": lambda store, **options: store.reserve("table", 3, **options),
    "get": lambda store, **options: store.get("table", "A", **options),
    "move": lambda store, **options: store.move("table", "moved", **options),
    "move-column": lambda store, **options: store.move("table", "table", "A", "B", **options),
    "delete": lambda store, **options: store.delete("table", **options),
    "delete-column": lambda store, **options: store.delete("table", "A", **options),
}


def ranges_of(mask, first=0):
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [[first + start, stop - start] for start, stop in edges.tolist()]


@pytest.mark.parametrize("call", CALLS)
def test_a_call_happens_only_if_the_object_is_as_expected(store, call):
    with pytest.raises(shore.ChangedError, match=r'"epoch".*no such object'):
        CALLS[call](store, expect={"epoch": "a"})
    assert store.query()["objects"] == []

    store.put("table", attributes={"epoch": "a", "nested": {"x": [1], "y": 2}})
    store.put("table", "A", [1], attributes={"epoch": "of the column", "unit": "m"})
    before = store.query(), store.query("table")
    for key, value in [("epoch", "of the column"), ("epoch", None), ("unit", "m"), ("nested", {"x": [1]})]:
        with pytest.raises(shore.ChangedError, match=f'"{key}"'):
            CALLS[call](store, expect={"epoch": "a"} | {key: value})
    with pytest.raises(shore.InvalidError, match="expect"):
        CALLS[call](store, expect=["epoch"])
    assert (store.query(), store.query("table")) == before

    CALLS[call](store, expect={"epoch": "a", "nested": {"y": 2, "x": [1]}, "unit": None})


def test_expect_looks_at_the_state_that_is_addressed(store):
    store.put("table", attributes={"epoch": 1}, expect={"epoch": None})
    store.put("table", "A", [1])
    store.snapshot("old")
    store.put("table", attributes={"epoch": 2}, expect={"epoch": 1})
    store.put("table", "A", [5], draft=True, expect={"epoch": None})

    assert store.get("table", "A", as_of="old", expect={"epoch": 1}).tolist() == [1]
    for state in ({"as_of": "old"}, {"draft": True}):
        with pytest.raises(shore.ChangedError):
            store.get("table", "A", expect={"epoch": 2}, **state)


def test_a_failed_expectation_comes_before_a_misfit_and_after_a_repeat(store):
    once = {"expect": {"epoch": None}, "request_id": "once"}
    store.put("table", "A", [1], **once)
    store.put("table", attributes={"epoch": 1})

    assert store.put("table", "A", [1], **once) == 0
    with pytest.raises(shore.ChangedError):
        store.put("table", "A", ["text"], expect={"epoch": 0})
    with pytest.raises(shore.MismatchError, match="cells are string"):
        store.put("table", "A", ["text"], expect={"epoch": 1})


def test_a_batch_that_finds_the_object_changed_is_reported_as_lost(store, url):
    options = {"ack": "buffered", "expect": {"epoch": None}}
    store.put("table", "A", [1], 0, **options)
    with shore.open(url) as other:
        other.put("table", attributes={"epoch": 1})
    store.put("table", "A", [2, 3], 1, **options)

    with pytest.raises(shore.ChangedError, match=r'rows 1 to 2 of table/A.*"epoch"'):
        store.flush()
    assert store.get("table", "A").tolist() == [1]


def test_written_lists_the_rows_with_any_element(store):
    random = np.random.default_rng(1)
    written = np.zeros(400, bool)
    for row, rows, axis in random.integers(0, [380, 12, 2], (30, 3)).tolist():
        store.put("table", "A", np.ones((rows, 1)), row, slice=np.s_[axis : axis + 1], cell_shape=[2])
        written[row : row + rows] = True
    store.snapshot("private", draft=True)
    store.put("table", "A", np.ones((400, 2)), 0)

    for row, rows in [(0, None), (7, 0), (500, 5), *random.integers(0, 300, (10, 2)).tolist()]:
        report = store.query("table", "A", row, rows, written=True, as_of="private", draft=True)
        assert report["ranges"] == ranges_of(written[row:][:rows], row)
    assert (report["rows"], report["datatype"], report["shape"]) == (np.flatnonzero(written)[-1] + 1, "float64", [2])
    assert store.query("table", "A", written=True)["ranges"] == [[0, 400]]
    with pytest.raises(shore.InvalidError, match="written"):
        store.query("table", written=True)


def test_a_query_omits_only_what_it_is_told_to(store):
    store.put("table", "A", np.ones((4, 2)), attributes={"unit": "Jy"})
    store.put("table/below", "B", np.ones(3))
    report = store.query("table")

    for key in ("stored_bytes", "backends", "extents", "provenance", "last_put"):
        del report["columns"]["A"][key]
    assert store.query("table", omit="storage") == report
    assert store.query("table", "A", omit="storage") == report.pop("columns")["A"]
    assert store.query("table", omit="columns") == report


@pytest.mark.parametrize("ack", ["buffered", "committed", "durable"])
@pytest.mark.parametrize("dtype", [int, str])
def test_only_gaps_leaves_written_rows_as_they_are(store, dtype, ack):
    random = np.random.default_rng(2)
    model = np.full((120, 2), -1)
    store.put("table", "A", np.array([[7]]).astype(dtype), 50, slice=np.s_[1:2], cell_shape=[2])
    model[50, 1] = 7

    for row, rows in [*random.integers(0, [110, 10], (15, 2)).tolist(), (20, 100)]:
        cells = random.integers(0, 1000, (rows, 2))
        store.put("table", "A", cells.astype(dtype), row, only_gaps=True, ack=ack, workflow="graph")
        np.copyto(model[row : row + rows], cells, where=(model[row : row + rows] < 0).all(axis=1, keepdims=True))

    for _ in range(2):
        assert store.get("table", "A", fill=dtype(-1)).tolist() == model.astype(dtype).tolist()
        assert store.check()["damaged"] == []
        store.gc()


def test_only_gaps_places_all_parts_of_a_large_cell_and_frees_those_that_it_leaves_out(store):
    first, second = np.arange(18 * MIB // 8).reshape(2, 1, 3, -1)
    store.put("table", "A", first, 0, only_gaps=True)
    store.put("table", "A", second, 0, only_gaps=True)

    assert_same(store.get("table", "A"), first)
    assert store.check()["checked_bytes"] == first.nbytes
    store.gc()
    assert_same(store.get("table", "A"), first)


@pytest.mark.parametrize("where", [{}, {"row": 0, "slice": np.s_[:1], "cell_shape": [2]}], ids=["append", "slice"])
def test_only_gaps_needs_whole_cells_at_a_numbered_row(store, where):
    with pytest.raises(shore.InvalidError, match="only_gaps"):
        store.put("table", "A", [[1]], only_gaps=True, **where)


def test_numbered_rows_are_reserved_and_never_given_back(store):
    assert store.reserve("table", 5, 10) == 10
    store.reserve("table", 3, 0)
    store.reserve("table", 0, 99)

    assert store.query("table")["rows"] == 15
    assert store.put("table", "A", [1]) == 15
