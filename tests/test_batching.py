"""Write batching and read-ahead change when work is done, and never what a get returns."""

import contextlib

import numpy as np
import pytest

import shore
from arrays import KIB, assert_same, sample
from workers import Child, wait_until

ROWS = 400


@pytest.fixture
def other(url):
    with shore.open(url) as handle:
        yield handle


def committed(store):
    with contextlib.suppress(shore.NotFoundError):
        return store.get("table", "A").tolist()
    return []


def append_buffered(store, count):
    for value in range(count):
        store.put("table", "A", [value], ack="buffered")


@pytest.mark.parametrize("ack", ["committed", "durable"])
def test_an_acknowledged_put_is_seen_at_once_with_the_buffered_ones_before_it(store, other, ack):
    append_buffered(store, 3)

    assert store.put("table", "A", [3], ack=ack) == 3
    assert committed(other) == [0, 1, 2, 3]


@pytest.mark.parametrize("finish", [shore.Store.flush, shore.Store.close, lambda store: store.flush(ack="durable")])
def test_flush_and_close_commit_buffered_puts(store, other, finish):
    append_buffered(store, 1000)
    finish(store)

    assert committed(other) == list(range(1000))


def test_buffered_puts_are_committed_without_any_further_call(store, other):
    append_buffered(store, 10)

    wait_until(lambda: len(committed(other)) == 10)
    assert committed(other) == list(range(10))


def test_a_buffered_append_reports_no_row_and_runs_no_task(store):
    append_buffered(store, 2)

    assert store.put("table", "A", [2], ack="buffered") is None
    assert shore.last_reply() == {"buffered": True}


@pytest.mark.parametrize("datatype", ["complex64", "string"])
def test_the_callers_array_is_free_again_after_a_buffered_put(store, datatype):
    cells = sample((ROWS, 16), datatype)
    reused = cells[:1].copy()
    for row in range(ROWS):
        reused[:] = cells[row]
        store.put("table", "A", reused, row, ack="buffered")

    assert_same(store.get("table", "A"), cells)


def test_buffered_puts_to_many_columns_keep_their_order(store):
    cells = sample((100, 30, 2 * KIB))
    for row in range(100):
        for column in range(30):
            store.put("table", str(column), cells[row : row + 1, column], ack="buffered")

    for column in range(30):
        assert_same(store.get("table", str(column)), cells[:, column])


def test_a_later_put_wins_whichever_of_the_two_was_buffered(store):
    acks = ["buffered", "buffered", "committed", "buffered", "durable", "buffered", "buffered"]
    for value, ack in enumerate(acks):
        store.put("table", "A", [value] * (len(acks) - value), value, ack=ack)

    assert committed(store) == list(range(len(acks)))


def test_every_call_sees_the_handles_buffered_puts(store):
    append_buffered(store, 2)
    assert store.query("table", "A")["rows"] == 2
    append_buffered(store, 2)
    store.copy("table", "copy")
    append_buffered(store, 2)
    store.move("table", "moved")
    append_buffered(store, 2)
    assert store.reserve("table", 1) == 2
    append_buffered(store, 2)
    store.delete("table")
    store.flush()

    assert store.query()["objects"] == ["copy", "moved"]
    assert (len(store.get("copy", "A")), len(store.get("moved", "A"))) == (4, 6)


def test_buffered_puts_are_committed_in_far_fewer_extents_than_calls(store):
    append_buffered(store, 10000)
    store.flush()

    assert store.query("table", "A")["extents"] < 100


def read_until_ahead(store, kind):
    """Reads in order until a row comes from read-ahead, and returns the next row. Over TCP that takes `max_age`."""
    trust = {"max_age": 1000} if kind == "tcp" else {}
    for row in range(ROWS // 2):
        assert store.get("table", "A", row, 1, **trust)[0] == row
        if shore.last_reply() == {"buffered": True}:
            return row + 1
    raise AssertionError("reading in order never started read-ahead")


def replace_by_move(store):
    store.put("new", "A", -np.arange(ROWS))
    store.move("new", "table", overwrite=True)


def replace_by_copy(store):
    store.put("new", "A", -np.arange(ROWS))
    store.copy("new", "table", "A", rows=ROWS)


def replace_after_delete(store):
    store.delete("table")
    store.put("table", "A", -np.arange(ROWS))


def overwrite(store):
    store.put("table", "A", -np.arange(ROWS), 0)


def overwrite_buffered(store):
    for row in range(ROWS):
        store.put("table", "A", [-row], row, ack="buffered")


@pytest.mark.parametrize("writer", ["same handle", "other process"])
@pytest.mark.parametrize(
    "negate", [overwrite, overwrite_buffered, replace_by_move, replace_by_copy, replace_after_delete]
)
def test_read_ahead_never_serves_rows_that_have_changed(store, url, kind, negate, writer):
    def negate_from_outside():
        with shore.open(url) as outside:
            negate(outside)

    store.put("table", "A", np.arange(ROWS))
    start = read_until_ahead(store, kind)
    if writer == "same handle":
        negate(store)
    else:
        Child(negate_from_outside).result()

    assert [-store.get("table", "A", row, 1)[0] for row in range(start, ROWS)] == list(range(start, ROWS))


def test_read_ahead_does_not_outlive_its_column(store, other, kind):
    store.put("table", "A", np.arange(ROWS))
    row = read_until_ahead(store, kind)
    other.delete("table", "A")

    with pytest.raises(shore.NotFoundError):
        store.get("table", "A", row, 1)


def test_read_ahead_keeps_apart_gets_with_different_options(store):
    cells = sample((ROWS, 4))
    store.put("table", "A", -cells)
    store.snapshot("negated")
    store.put("table", "A", cells, 0)

    for row in range(ROWS):
        assert_same(store.get("table", "A", row, 1)[0], cells[row])
        if row % 50 > 40:
            assert_same(store.get("table", "A", row, 1, slice=[[1, 3]])[0], cells[row, 1:3])
            assert_same(store.get("table", "A", row, 1, as_of="negated")[0], -cells[row])


def test_reading_in_order_stops_exactly_at_a_gap_and_at_the_end(store):
    store.put("table", "A", np.arange(100))
    store.put("table", "A", np.arange(101, 200), 101)

    for row in range(201):
        if row in (100, 200):
            with pytest.raises(shore.UnwrittenError):
                store.get("table", "A", row, 1)
        else:
            assert store.get("table", "A", row, 1)[0] == row
