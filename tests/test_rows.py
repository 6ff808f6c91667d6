"""Where a put's rows go, and what a get makes of rows that were never written."""

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from workers import in_children

pytestmark = pytest.mark.catalog

ROW_LIMIT = 2**62


def test_appends_follow_each_other(store):
    cells = sample((9, 2))

    assert [store.put("table", "A", part) for part in (cells[:2], cells[2:3], cells[3:])] == [0, 2, 3]
    assert_same(store.get("table", "A"), cells)


def test_each_column_appends_after_its_own_last_row(store):
    assert store.put("table", "A", [1, 2], 10) == 10
    assert store.put("table", "B", [1]) == 0
    assert store.put("table", "A", [3]) == 12


def test_the_last_put_wins_where_rows_overlap(store):
    expected = np.zeros(10, "int64")
    for value, (start, stop) in enumerate([(0, 10), (2, 8), (4, 5), (7, 10), (0, 3)], 1):
        expected[start:stop] = value
        store.put("table", "A", expected[start:stop], start)

    assert_same(store.get("table", "A"), expected)


def test_any_run_of_rows_can_be_read(store):
    cells = sample((8, 3))
    for start in (6, 0, 4, 2):
        store.put("table", "A", cells[start : start + 2], start)

    for start in range(9):
        assert_same(store.get("table", "A", start), cells[start:])
        for rows in range(9 - start):
            assert_same(store.get("table", "A", start, rows), cells[start : start + rows])


def test_a_put_of_no_rows_only_creates_the_column(store):
    store.put("table", "A", np.zeros((0, 5), "int16"), 7)

    assert store.query("table", "A")["rows"] == 0
    assert_same(store.get("table", "A", 0, 0), np.zeros((0, 5), "int16"))


def test_a_reservation_follows_every_column_and_every_reservation(store):
    assert store.reserve("table", 2) == 0
    store.put("table", "A", np.arange(3), 0)
    store.put("table", "B", np.arange(5), 0)

    assert store.reserve("table", 4) == 5
    assert store.reserve("table", 0) == 9
    assert store.reserve("table", 1) == 9
    assert store.query("table")["rows"] == 10
    assert store.query("table", "A")["rows"] == 3


def test_an_append_never_takes_reserved_rows(store):
    store.put("table", "A", [1])
    store.reserve("table", 5)

    assert store.put("table", "A", [2]) == 6
    assert store.put("table", "B", [2]) == 6


@pytest.mark.parametrize(("row", "rows", "first_missing"), [(0, None, 20), (15, 10, 20), (35, 10, 40), (77, 1, 77)])
def test_unwritten_rows_are_an_error_that_names_them(store, row, rows, first_missing):
    store.put("table", "A", np.arange(20))
    store.put("table", "A", np.arange(10), 30)

    with pytest.raises(shore.UnwrittenError, match=rf"table/A.*\b{first_missing}\b"):
        store.get("table", "A", row, rows)


@pytest.mark.one_kind
@pytest.mark.parametrize(
    ("dtype", "written", "fill"),
    [
        ("bool", False, True),
        ("bool", False, np.True_),
        ("int8", 1, -128),
        ("int64", 1, -(2**63)),
        ("uint16", 1, np.uint16(65535)),
        ("uint64", 1, 2**64 - 1),
        ("uint64", 1, np.uint64(2**63)),
        ("float32", 1, np.nan),
        ("float32", 1, np.float32(0.1)),
        ("float32", 1, np.finfo("float32").max),
        ("float32", 1, 0),
        ("float64", 1, -np.inf),
        ("float64", 1, -0.0),
        ("complex64", 1, complex(np.nan, -2)),
        ("complex64", 1, 0),
        ("complex128", 1, np.nan),
        ("complex128", 1, np.complex128(1j)),
        (object, "a", "naïve"),
        (object, "a", ""),
        (object, b"a", b"\xff\0"),
    ],
)
def test_fill_stands_in_for_unwritten_rows(store, dtype, written, fill):
    expected = np.array([[fill] * 2, [written] * 2, [fill] * 2], dtype)
    store.put("table", "A", expected[1:2], 1)

    assert_same(store.get("table", "A", 0, 3, fill=fill), expected)


@pytest.mark.one_kind
@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        ("uint8", 256),
        ("uint8", -1),
        ("int32", 1.5),
        ("int32", np.nan),
        ("int64", 2**63),
        ("float64", 1j),
        ("float64", "text"),
        ("uint64", b"\x12"),
        ("U1", 0),
        ("U1", np.nan),
        ("U1", b"a"),
    ],
)
def test_a_fill_that_the_column_cannot_hold_is_refused(store, dtype, fill):
    store.put("table", "A", np.zeros(1, dtype), 1)

    with pytest.raises((shore.InvalidError, shore.MismatchError), match="fill"):
        store.get("table", "A", fill=fill)


@pytest.mark.parametrize("row", [2**31, 2**32 + 5, 2**53 + 1, ROW_LIMIT - 3])
def test_large_row_numbers_do_not_wrap(store, row):
    store.put("table", "A", np.arange(10))
    store.put("table", "A", [77], np.uint64(row))

    assert store.put("table", "A", [78]) == row + 1
    assert store.query("table", "A")["rows"] == row + 2
    assert store.get("table", "A", row - 1, fill=-1).tolist() == [-1, 77, 78]
    assert_same(store.get("table", "A", 0, 10), np.arange(10))


@pytest.mark.one_kind
@pytest.mark.parametrize(
    ("number", "error"),
    [
        *[(number, shore.InvalidError) for number in (-1, -(2**64), np.int8(-1), 1.0, "0")],
        *[(number, shore.TooLargeError) for number in (ROW_LIMIT + 1, 2**63, 2**64 - 2, 2**64 - 1, 2**64, 2**200)],
    ],
)
def test_a_row_that_is_not_one_is_refused_by_every_call(store, number, error):
    store.put("table", "A", [1])
    calls = [
        lambda: store.put("table", "A", [2], number),
        lambda: store.put("table", "A", [2], number, ack="buffered"),
        lambda: store.get("table", "A", number, 1, fill=0),
        lambda: store.get("table", "A", 0, number, fill=0),
        lambda: store.reserve("table", number),
        lambda: store.copy("table", "table", "A", "A", 0, 1, number),
    ]
    for call in calls:
        with pytest.raises(error):
            call()

    assert store.get("table", "A").tolist() == [1]


def test_an_append_past_the_last_possible_row_is_refused(store):
    store.put("table", "A", [1], ROW_LIMIT - 2)

    with pytest.raises(shore.TooLargeError):
        store.put("table", "A", [2, 3])
    with pytest.raises(shore.TooLargeError):
        store.reserve("table", 2)


def test_a_result_whose_size_overflows_is_refused(store):
    store.put("table", "A", np.zeros((1, 1024)), 2**60)

    with pytest.raises(shore.TooLargeError):
        store.get("table", "A", fill=0)


@pytest.mark.parametrize("ack", ["buffered", "committed"])
def test_a_repeated_request_is_applied_once(store, ack):
    store.put("table", "A", [1])
    store.put("table", "A", [2], request_id="second", ack=ack)
    store.put("table", "A", [3], request_id="third", ack=ack)
    store.put("table", "A", [2], request_id="second", ack=ack)

    assert store.put("table", "A", [2], request_id="second") == 1
    assert store.get("table", "A").tolist() == [1, 2, 3]


def test_a_repeated_request_does_not_undo_a_later_put(store):
    store.put("table", "A", [1], 0, request_id="first")
    store.put("table", "A", [2], 0)
    store.put("table", "A", [1], 0, request_id="first")

    assert store.get("table", "A").tolist() == [2]


def test_a_request_sent_by_several_processes_is_applied_once(store):
    def append_and_reserve(_):
        return store.put("table", "A", [5], request_id="append"), store.reserve("table", 3, request_id="reserve")

    assert in_children(4, append_and_reserve) == [(0, 1)] * 4
    assert store.query("table")["rows"] == 4
