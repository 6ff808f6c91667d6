"""store["obs"]["DATA"] is indexed as NumPy indexes the same values."""

import random

import numpy as np
import pytest

import shore
from formats import pattern

pytestmark = pytest.mark.one_kind

CELLS = pattern((9, 4, 3), "c8")


def random_item(chance, length):
    def bound():
        return chance.choice([None, chance.randint(-length - 2, length + 2)])

    return chance.choice(
        [
            lambda: chance.randint(-length - 1, length),
            lambda: slice(bound(), bound(), chance.choice([None, 1, 2, 5, -1, -3])),
            lambda: slice(None),
            lambda: [chance.randrange(-length, length) for _ in range(chance.choice([0, 1, 2, 2]))],
            lambda: np.array([[chance.randrange(length)], [0]], "u1"),
            lambda: np.array([chance.random() < 0.5 for _ in range(length)]),
            lambda: chance.choice([None, ..., ..., True]),
        ]
    )()


def outcome(array, key):
    try:
        result = array[key]
    except IndexError:
        return IndexError
    return type(result), result.dtype, result.shape, result.tolist()


@pytest.fixture
def column(store):
    store.put("obs", "DATA", CELLS, dimensions=["time", "channel", None], attributes={"units": "Jy"})
    return store["obs"]["DATA"]


def test_any_key_gives_what_numpy_gives(column):
    chance = random.Random(8)
    keys = [tuple(random_item(chance, length) for length in (9, 4, 3, 3)[: chance.randint(0, 4)]) for _ in range(400)]
    for key in [*keys, 3, np.int8(-1), np.s_[2:7, :, 0], CELLS.real[:, :, 0] > 50, 1.5, "DATA"]:
        expected = outcome(CELLS, key)
        # NumPy overlooks an index that is out of bounds if the result is empty anyway.
        allowed = [expected, IndexError] if expected is not IndexError and 0 in expected[2] else [expected]
        assert outcome(column, key) in allowed, key


def test_only_what_is_selected_is_read(store):
    store.put("obs", "A", np.ones((2, 1 << 14)), 0)
    store.put("obs", "A", np.ones((1, 1 << 14)), 1 << 40)
    store.put("obs", "small", [1], 0)
    store.put("obs", "small", [3], 2)
    assert store["obs"]["A"][[0, -1], 5].tolist() == [1, 1]
    assert store["obs"]["small"][::2].tolist() == [1, 3]
    with pytest.raises(shore.UnwrittenError):
        store["obs"]["small"][1:]


def test_assignment_changes_what_it_would_in_numpy(column):
    expected = CELLS.copy()
    for key, values in [
        (np.s_[2:4, :, 0], 1j),
        (-1, pattern((3,))),
        (np.s_[::-1, 1, ::2], pattern((9, 2))),
        (np.s_[:0], 5),
    ]:
        column[key] = expected[key] = values
    np.testing.assert_array_equal(column, expected)
    with pytest.raises(IndexError, match="adjacent rows"):
        column[::2] = 0


def test_objects_are_mappings_and_columns_follow_the_store(store, column):
    store.put("obs/ANTENNA", "NAME", ["a", "b"])
    store.put("obs", "DATA", CELLS[:1])

    assert (list(store), list(store["obs"]), "obs" in store, "other" in store) == (
        ["obs"],
        ["DATA", "ANTENNA"],
        True,
        False,
    )
    assert (column.shape, column.dtype, len(column), column.ndim, column.size) == ((10, 4, 3), "c8", 10, 3, 120)
    assert (column.dimensions, column.attributes) == (("time", "channel", None), {"units": "Jy"})
    assert (store["obs"]["ANTENNA"], store["obs/ANTENNA"]["NAME"][-1]) == (store["obs/ANTENNA"], "b")
    with pytest.raises(KeyError, match="no column and no sub-object 'FLAG'"):
        store["obs"]["FLAG"]


def test_reprs_tell_what_is_there_and_never_fail(store, url, column):
    store.put("obs/ANTENNA")
    table = store["obs"]
    assert repr(column) == "<shore.Column 'obs' 'DATA': complex64 (time: 9, channel: 4, 3) in Jy>"
    assert repr(table) == "<shore.Object 'obs'>\n  DATA  complex64 (time: 9, channel: 4, 3) in Jy\n  ANTENNA/"
    assert repr(store) == f"<shore.Store {url!r}>\n  obs/"
    store.close()
    assert all("closed" in repr(each) for each in (store, table, column))


def test_a_column_shows_what_is_stored_while_calls_run_its_steps(store, url):
    cells = np.arange(24).reshape(6, 4)
    doubled = {"op": "compute", "expression": "value * 2"}
    store.put("obs", "A", cells, on_put=[doubled], on_get=[doubled | {"datatype": "float32"}])
    assert store.get("obs", "A", level=1, slice=np.s_[-3:]).tolist() == (cells[::2, 2::2] * 4).tolist()

    with shore.open(url, process=[doubled], level=1) as coarse:
        assert coarse.get("obs", "A", slice=np.s_[-3:]).tolist() == (cells[::2, 2::2] * 8).tolist()
        column = coarse["obs"]["A"]
        column[:] += 1
        assert (column[:].dtype, column[:].tolist()) == (column.dtype, (cells * 2 + 1).tolist())

    out = np.empty((3, 2), "float32")
    assert store.get("obs", "A", level=1, out=out, wait=1).tolist() == (cells[::2, ::2] * 4 + 2).tolist()


def test_statistics_are_numbers_where_json_has_none(store):
    for name, values in {"wide": np.array([3, 2**64 - 1], "uint64"), "endless": np.array([-np.inf, 1])}.items():
        store.put("obs", name, values)
        statistics = store.query("obs", name, statistics=True)["statistics"]
        assert [statistics["min"], statistics["max"]] == values.tolist()


def test_none_names_no_object_and_no_column(store, column):
    for mapping in (store, store["obs"]):
        with pytest.raises(shore.InvalidError, match="must be a str"):
            mapping[None]


def test_an_assignment_ignores_the_stores_default_slice(store, url):
    store.put("obs", "A", np.zeros((2, 4)))
    with shore.open(url, slice=np.s_[:2]) as narrow:
        narrow["obs"]["A"][1] = 7

    assert store.get("obs", "A").tolist() == [[0] * 4, [7] * 4]
