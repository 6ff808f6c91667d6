"""Attributes and dimension names keep their values and their types."""

import json

import numpy as np
import pytest

import shore
from arrays import NUMERIC, assert_same

pytestmark = [pytest.mark.one_kind, pytest.mark.catalog]

PLAIN = {
    "text": '星 " \\ \n \0',
    "spelled like a number": "NaN",
    "integers": [0, -(2**63), 2**63 - 1],
    "reals": [1.0, 0.1, -0.0, 5e-324, 1.7976931348623157e308],
    "flag": True,
    "nothing": None,
    "nested": {"a": [{"b": []}, {}]},
    "a/b": 1,
    "": 2,
}


@pytest.fixture(params=["A", None], ids=["column", "object"])
def column(request, store):
    store.put("table", "A", [1])
    return request.param


def stored(store, value):
    store.put("table", attributes={"key": value})
    return store.query("table")["attributes"]["key"]


def test_plain_attributes_come_back_equal_and_of_the_same_types(store, column):
    store.put("table", column, attributes=PLAIN)
    description = store.query("table", column)

    assert description["attributes"] == PLAIN
    assert json.dumps(description["attributes"], sort_keys=True) == json.dumps(PLAIN, sort_keys=True)
    assert description["attribute_types"] == {}


def test_attributes_merge_by_their_top_level_key(store, column):
    store.put("table", column, attributes={"kept": 1, "replaced": {"a": 1}, "removed": np.int8(3)})
    store.put("table", column, attributes={"replaced": {"b": 2}}, remove_attributes=["removed", "never set"])
    description = store.query("table", column)

    assert description["attributes"] == {"kept": 1, "replaced": {"b": 2}}
    assert description["attribute_types"] == {}


@pytest.mark.parametrize("ack", ["buffered", "committed"])
def test_attributes_put_with_cells_belong_to_the_column(store, ack):
    store.put("table", "A", [1], attributes={"unit": "s"}, ack=ack)
    store.put("table", "A", [2], attributes={"scale": 2}, ack=ack)
    table = store.query("table")

    assert table["columns"]["A"]["attributes"] == {"unit": "s", "scale": 2}
    assert table["attributes"] == {}


def test_attributes_create_an_object_but_not_a_column(store):
    store.put("table", attributes={"a": 1})

    with pytest.raises(shore.NotFoundError):
        store.put("table", "A", attributes={"a": 1})

    table = store.query("table")
    assert (table["columns"], table["rows"], table["attributes"]) == ({}, 0, {"a": 1})


def test_a_refused_put_sets_no_attributes(store):
    store.put("table", "A", [1])

    with pytest.raises(shore.MismatchError):
        store.put("table", "A", [1.5], attributes={"a": 1})

    assert store.query("table", "A")["attributes"] == {}


def extremes(datatype):
    kind = np.dtype(datatype).kind
    if kind in "iu":
        return [np.iinfo(datatype).min, np.iinfo(datatype).max]
    reals = [np.nan, np.inf, -np.inf, -0.0, 0.1]
    return {"b": [True, False], "f": reals, "c": [complex(real, 2.5) for real in reals]}[kind]


@pytest.mark.parametrize("datatype", NUMERIC)
def test_numpy_attributes_keep_type_shape_and_bits(store, datatype):
    values = np.array(extremes(datatype), datatype)
    for value in [*values, values, values.reshape(1, -1, 1), values[:0], values[:0].reshape(2, 0, 3)]:
        result = stored(store, value)

        assert type(result) is type(value)
        assert_same(result, value)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (float("nan"), np.float64("nan")),
        (-float("inf"), np.float64("-inf")),
        (2**64 - 1, np.uint64(2**64 - 1)),
        (1 - 2j, np.complex128(1 - 2j)),
        ([1.5, float("inf")], np.array([1.5, np.inf])),
        ([0, 2**63], np.array([0, 2**63], "uint64")),
        (np.array([1, 2], ">i2"), np.array([1, 2], "int16")),
        (np.array(["a", "NaN"]), np.array(["a", "NaN"], object)),
        ([b"\0", b""], np.array([b"\0", b""], object)),
    ],
)
def test_values_that_json_lacks_become_typed(store, value, expected):
    assert_same(stored(store, value), expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(b"\xff\0", b"\xff\0"), (np.str_("a"), "a"), ((1, np.int8(2)), [1, 2]), ({"a": np.arange(2)}, {"a": [0, 1]})],
)
def test_bytes_and_nested_numpy_values_come_back_as_pythons_own(store, value, expected):
    assert repr(stored(store, value)) == repr(expected)


def test_a_given_type_applies_to_a_value_in_its_json_spelling(store, column):
    types = {"_FillValue": {"datatype": "float32", "shape": []}}
    store.put("table", column, attributes={"_FillValue": "NaN"}, attribute_types=types)
    table = store.query("table")
    description = table["columns"][column] if column else table

    assert description["attribute_types"] == types
    assert_same(description["attributes"]["_FillValue"], np.float32("nan"))


def test_setting_an_attribute_without_a_type_removes_its_type(store):
    stored(store, np.float32("nan"))

    assert stored(store, "NaN") == "NaN"
    assert store.query("table")["attribute_types"] == {}


@pytest.mark.parametrize(
    ("value", "entry"),
    [
        (300, {"datatype": "uint8", "shape": []}),
        ("text", {"datatype": "float32", "shape": []}),
        ([1, 2], {"datatype": "int8", "shape": [3]}),
        ("xyz", {"datatype": "bytes", "shape": []}),
        (1, {"datatype": "float16", "shape": []}),
        (1, "int8"),
    ],
)
def test_a_type_that_does_not_describe_its_value_is_refused(store, value, entry):
    with pytest.raises(shore.InvalidError, match="key"):
        store.put("table", attributes={"key": value}, attribute_types={"key": entry})

    assert store.query()["objects"] == []


def contains_itself():
    cycle = []
    cycle.append(cycle)
    return cycle


@pytest.mark.parametrize(
    "attributes",
    [
        *({"a": value} for value in (object(), {1, 2}, 2**64, {"b": np.nan}, ["b", np.nan], {1: 2}, "\ud800")),
        *({"a": value} for value in (np.float16(1), np.datetime64("2020"), np.ma.masked, contains_itself())),
        {1: "key"},
        ["not a dict"],
    ],
)
def test_an_attribute_that_would_change_is_refused(store, attributes):
    with pytest.raises((shore.InvalidError, shore.UnsupportedError)):
        store.put("table", attributes=attributes)

    assert store.query()["objects"] == []


def test_dimension_names_are_kept_until_they_are_set_again(store):
    store.put("table", "A", np.zeros((1, 2, 3)))
    assert "dimensions" not in store.query("table", "A")

    store.put("table", "A", dimensions=("time", None, "polarisation"))
    store.put("table", "A", np.zeros((1, 2, 3)))
    assert store.query("table", "A")["dimensions"] == ["time", None, "polarisation"]


@pytest.mark.parametrize("dimensions", [["time"], ["time", "x", "y"], ["time", 1], "time"])
def test_dimensions_must_name_each_axis(store, dimensions):
    with pytest.raises((shore.InvalidError, shore.MismatchError), match="dimensions"):
        store.put("table", "A", np.zeros((1, 2)), dimensions=dimensions)
