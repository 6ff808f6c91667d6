"""Copies are independent of their source, moves are renames, and neither replaces anything unasked."""

import numpy as np
import pytest

import shore
from arrays import assert_same, sample

pytestmark = [pytest.mark.one_kind, pytest.mark.catalog]

CELLS = sample((10, 3))

either = pytest.mark.parametrize("operation", ["copy", "move"])


@pytest.fixture
def store(store):
    store.put("source", "A", CELLS, attributes={"fill": np.int32(-1)}, dimensions=["time", "x"])
    store.put("source", "B", ["b"])
    store.put("source", attributes={"telescope": "MWA"})
    store.put("source/sub", "C", [3], attributes={"c": 1})
    return store


def without_provenance(column):
    return {key: value for key, value in column.items() if key != "provenance"}


def describe_tree(store, doid):
    description = store.query(doid)
    description["columns"] = {name: without_provenance(column) for name, column in description["columns"].items()}
    return description, [describe_tree(store, f"{doid}/{name}") for name in description["objects"]]


@either
def test_an_object_goes_with_its_columns_attributes_reservations_and_sub_objects(store, operation):
    store.reserve("source", 5)
    before = describe_tree(store, "source")
    getattr(store, operation)("source", "new/place")

    assert describe_tree(store, "new/place") == before
    assert_same(store.get("new/place", "A"), CELLS)
    assert store.get("new/place/sub", "C").tolist() == [3]
    assert store.query()["objects"] == (["new", "source"] if operation == "copy" else ["new"])


@either
@pytest.mark.parametrize(("to", "to_column"), [("target", None), ("target", "Z"), ("source", "Z")])
def test_a_column_goes_with_its_attributes_and_dimensions(store, operation, to, to_column):
    before = without_provenance(store.query("source", "A"))
    getattr(store, operation)("source", to, "A", to_column)

    assert without_provenance(store.query(to, to_column or "A")) == before
    assert_same(store.get(to, to_column or "A"), CELLS)
    assert ("A" in store.query("source")["columns"]) == (operation == "copy")
    assert store.reserve(to, 1) == len(CELLS)


def test_a_copy_and_its_source_change_independently(store):
    store.copy("source", "copy")
    store.put("source", "A", CELLS[:1], 9, attributes={"fill": 0})
    store.put("copy", "A", CELLS[9:], 0)
    assert_same(store.get("source", "A"), CELLS[[*range(9), 0]])

    store.delete("source")
    store.gc()
    assert_same(store.get("copy", "A"), CELLS[[9, *range(1, 10)]])
    assert store.query("copy", "A")["attributes"] == {"fill": -1}


@either
@pytest.mark.parametrize("column", [None, "A"])
def test_a_target_that_exists_is_replaced_only_on_request(store, operation, column):
    store.put("target", "A", np.arange(20.0), attributes={"old": 1})
    store.put("target/old", "A", [1])
    before = describe_tree(store, "source"), describe_tree(store, "target")

    with pytest.raises(shore.ExistsError, match="target"):
        getattr(store, operation)("source", "target", column)
    assert (describe_tree(store, "source"), describe_tree(store, "target")) == before

    getattr(store, operation)("source", "target", column, overwrite=True)
    assert_same(store.get("target", "A"), CELLS)
    assert store.query("target", "A")["attributes"] == {"fill": -1}
    assert store.query("target")["objects"] == (["old"] if column else ["sub"])


@either
@pytest.mark.parametrize(("to", "column"), [("source", None), ("source", "A")])
def test_overwriting_something_with_itself_loses_nothing(store, operation, to, column):
    before = describe_tree(store, "source")

    with pytest.raises(shore.InvalidError):
        getattr(store, operation)("source", to, column, overwrite=True)

    assert describe_tree(store, "source") == before


def test_an_object_cannot_be_moved_into_itself(store):
    before = describe_tree(store, "source")

    with pytest.raises(shore.InvalidError):
        store.move("source", "source/sub/inner")

    assert describe_tree(store, "source") == before


def test_copying_an_object_ignores_row_and_rows(store):
    store.copy("source", "target", row=2, rows=1, to_row=5)

    assert_same(store.get("target", "A"), CELLS)


def test_copied_rows_cover_only_their_place_in_the_target(store):
    expected = sample((10, 3), seed=1)
    store.put("target", "A", expected)
    store.copy("source", "target", "A", row=2, rows=3, to_row=6)
    expected[6:9] = CELLS[2:5]

    assert_same(store.get("target", "A"), expected)


def test_copied_rows_can_be_appended(store):
    store.copy("source", "target", "A", row=8, to_row=None)
    store.copy("source", "target", "A", to_row=None)

    assert_same(store.get("target", "A"), np.concatenate([CELLS[8:], CELLS]))


@pytest.mark.parametrize(("row", "to_row"), [(0, 2), (2, 0)])
def test_rows_copied_over_themselves_are_read_before_they_are_written(store, row, to_row):
    store.copy("source", "source", "A", row=row, rows=8, to_row=to_row)
    expected = CELLS.copy()
    expected[to_row : to_row + 8] = CELLS[row : row + 8]

    assert_same(store.get("source", "A"), expected)


def test_unwritten_rows_stay_unwritten_in_a_copy(store):
    store.put("gaps", "A", [1], 2**40)
    store.copy("gaps", "target")

    assert store.get("target", "A", 2**40 - 1, fill=0).tolist() == [0, 1]
    with pytest.raises(shore.UnwrittenError):
        store.get("target", "A", 0, 1)


def test_the_target_keeps_what_it_had_where_the_source_has_a_gap(store):
    store.put("target", "A", [[1, 2]] * 3)
    store.put("gaps", "A", [[7]], 0, slice=[[1, 2]], cell_shape=[2])
    store.put("gaps", "A", [[8, 9]], 2)
    store.copy("gaps", "target", "A", rows=3)

    assert store.get("target", "A").tolist() == [[1, 7], [1, 2], [8, 9]]


def test_a_sliced_copy_of_scattered_and_overwritten_rows_keeps_every_gap(store):
    cells = sample((3000, 4))
    expected = np.zeros_like(cells)
    expected[1000:2000] = 1
    store.put("scattered", "A", expected[1000:2000], 1000)
    for row in range(0, len(cells), 3):
        store.put("scattered", "A", cells[row : row + 2], row, ack="buffered")
        expected[row : row + 2] = cells[row : row + 2]
    store.copy("scattered", "copy", "A", slice=[[1, 3]])

    assert_same(store.get("copy", "A", fill=0), expected[:-1, 1:3])


def test_rows_are_not_copied_into_a_column_of_another_type(store):
    with pytest.raises(shore.MismatchError):
        store.copy("source", "source", "A", "B", rows=1)

    assert store.get("source", "B").tolist() == ["b"]
