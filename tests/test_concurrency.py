"""Processes and threads that use one table at once lose nothing, and never see part of a put."""

import contextlib
import itertools
import threading

import numpy as np
import pytest

import shore
from arrays import KIB, MIB, assert_same, sample
from workers import DEADLINE_SECONDS, FORK, Child, in_children, in_thread, in_threads, wait_until

pytestmark = pytest.mark.catalog

WRITERS = 8

each_ack = pytest.mark.parametrize("ack", ["buffered", "committed"])


@pytest.fixture(params=["processes", "forks sharing a handle", "threads sharing a handle"])
def together(request, url):
    """Runs function(store, number) in several workers at once, and returns their results."""

    def with_own_handle(function, number):
        with shore.open(url) as store:
            return function(store, number)

    def run(count, function):
        if request.param == "processes":
            return in_children(count, lambda number: with_own_handle(function, number))
        with shore.open(url) as store:
            store.query()
            in_workers = in_threads if request.param.startswith("threads") else in_children
            return in_workers(count, lambda number: function(store, number))

    return run


def read(url, column="A"):
    with shore.open(url) as store:
        return store.get("table", column)


@each_ack
@pytest.mark.one_kind
def test_interleaved_rows_from_many_writers_are_all_there(together, url, ack):
    cells = sample((800, 64))

    def write(store, number):
        for row in range(number, len(cells), WRITERS):
            store.put("table", "A", cells[row : row + 1], row, ack=ack)

    together(WRITERS, write)
    assert_same(read(url), cells)


@each_ack
@pytest.mark.one_kind
def test_appends_from_many_writers_are_there_once_and_in_each_writers_order(together, url, ack):
    puts = 1000 if ack == "buffered" else 250

    def append(store, number):
        return [store.put("table", "A", [[number, count]], ack=ack) for count in range(puts)]

    reported = together(WRITERS, append)
    cells = read(url)

    assert len(cells) == WRITERS * puts
    for number in range(WRITERS):
        rows = np.flatnonzero(cells[:, 0] == number)
        assert cells[rows, 1].tolist() == list(range(puts))
        assert reported[number] == ([None] * puts if ack == "buffered" else rows.tolist())


@each_ack
@pytest.mark.one_kind
def test_slices_of_the_same_rows_from_many_writers_are_all_there(together, url, ack):
    cells = sample((40, 256, 4), "complex64")

    def write(store, number):
        channels = slice(number, None, WRITERS)
        for row in range(len(cells)):
            store.put("table", "A", cells[row : row + 1, channels], row, slice=channels, cell_shape=(256, 4), ack=ack)

    together(WRITERS, write)
    assert_same(read(url), cells)


@pytest.mark.one_kind
def test_reservations_keep_the_columns_of_many_writers_aligned(together, url):
    def write(store, number):
        for count in range(20):
            tags = [1000 * number + count] * (1 + count % 3)
            first = store.reserve("table", len(tags))
            store.put("table", "A", tags, first)
            store.put("table", "B", list(map(str, tags)), first, ack="buffered")

    together(WRITERS, write)
    tags = read(url).tolist()

    assert read(url, "B").tolist() == list(map(str, tags))
    assert sorted(tags) == [
        1000 * n + count for n in range(WRITERS) for count in range(20) for _ in range(1 + count % 3)
    ]


def test_of_writers_that_create_a_column_with_different_types_one_wins(together, url):
    def create(store, number):
        with contextlib.suppress(shore.MismatchError):
            store.put("table", "A", np.full((1, number + 1), number))
            return number
        return None

    winners = [number for number in together(WRITERS, create) if number is not None]

    assert [read(url).tolist()] == [[[winner] * (winner + 1)] for winner in winners]


@pytest.mark.one_kind
def test_attributes_merged_by_many_writers_are_all_there(together, url):
    def merge(store, number):
        for count in range(20):
            store.put("table", attributes={f"{number}.{count}": count})

    together(WRITERS, merge)
    with shore.open(url) as store:
        assert store.query("table")["attributes"] == {f"{n}.{c}": c for n in range(WRITERS) for c in range(20)}


@pytest.mark.parametrize("shape", [(1, 64), (3, 100 * KIB), (10, MIB)])
@pytest.mark.one_kind
def test_contested_cells_are_always_wholly_one_writers(together, url, shape):
    with shore.open(url) as store:
        store.put("table", "A", np.zeros(shape, "uint8"))
    finished = FORK.Value("i", 0)

    def overwrite(store, number):
        try:
            for count in range(20):
                store.put("table", "A", np.full(shape, 2 * count + number, "uint8"), 0)
        finally:
            with finished.get_lock():
                finished.value += 1

    def watch(store, number):
        while finished.value < 2:
            if number == 2:
                store.gc()
            cells = store.get("table", "A")
            assert cells.min() == cells.max()

    together(4, lambda store, number: (overwrite if number < 2 else watch)(store, number))
    assert np.unique(read(url)).tolist() in ([38], [39])


@pytest.mark.one_kind
def test_a_get_is_never_older_than_a_put_acknowledged_before_it(together, url):
    rows, last = 64, 100
    with shore.open(url) as store:
        store.put("table", "A", np.zeros((rows, 100), int))
    acknowledged = FORK.RawValue("i", 0)

    def write(store):
        for version in range(1, last + 1):
            store.put("table", "A", np.full((rows, 100), version), 0)
            acknowledged.value = version

    def follow(store):
        for row in itertools.cycle(range(rows)):
            version = acknowledged.value
            assert store.get("table", "A", row, 1).min() >= version
            if version == last:
                return

    together(3, lambda store, number: (follow if number else write)(store))
    assert read(url).min() == last


def test_each_thread_gets_its_own_error(store):
    def fail(number):
        for _ in range(200):
            with pytest.raises(shore.NotFoundError, match=f"absent {number}"):
                store.get(f"absent {number}", "A")

    in_threads(WRITERS, fail)


def test_children_and_parent_all_use_a_handle_that_was_open_at_the_fork(store):
    cells = sample((6, 10, 64 * KIB), "uint8")
    store.put("table", "A", cells[0])

    def put_and_get(number):
        assert_same(store.get("table", "A"), cells[0])
        store.put("table", f"child {number}", cells[number + 1])
        return store.get("table", f"child {number}")

    assert_same(np.array(in_children(4, put_and_get)), cells[1:5])
    store.put("table", "A", cells[5])
    assert_same(store.get("table", "A"), np.concatenate(cells[[0, 5]]))
    assert store.check()["damaged"] == []


def test_buffered_puts_from_before_a_fork_are_committed_by_the_parent_alone(store):
    for value in range(10):
        store.put("table", "A", [value], ack="buffered")
    in_children(4, lambda _: store.close())

    assert store.get("table", "A").tolist() == list(range(10))


def test_a_child_goes_on_after_its_parent_has_closed(store, url):
    cells = sample((2, 10, 64 * KIB), "uint8")
    store.put("table", "A", cells[0])
    closed = FORK.Event()

    def put_later():
        assert closed.wait(DEADLINE_SECONDS)
        store.put("table", "A", cells[1], ack="buffered")
        store.gc()

    child = Child(put_later)
    store.close()
    closed.set()
    child.result()

    assert_same(read(url), np.concatenate(cells))


def test_a_childs_buffered_put_is_committed_without_any_further_call(store, url):
    store.put("table", "A", [0], ack="buffered")
    store.flush()

    def put_and_wait():
        store.put("table", "A", [1], ack="buffered")
        wait_until(lambda: len(read(url)) == 2)

    Child(put_and_wait).result()
    assert read(url).tolist() == [0, 1]


# AddressSanitizer's own allocator can be left locked in the child of a busy process.
@pytest.mark.heavy
@pytest.mark.one_kind
def test_a_fork_while_other_threads_are_busy_leaves_both_sides_working(store):
    cells = sample((4, 8 * KIB))
    stop = threading.Event()

    def keep_busy(number):
        count = 0
        while not stop.is_set():
            count += 1
            store.put("busy", str(number), cells, 0, ack=("buffered", "committed")[number % 2])
            store.put("count", str(number), [count], ack="buffered")
            if number == 0:
                store.gc()
            if number > 1:
                assert_same(store.get("busy", str(number)), cells)
        return count

    def in_child(number):
        store.put("table", "A", cells + number, ack="buffered")
        return store.get("table", "A", len(cells) * number)

    busy = in_thread(in_threads, 4, keep_busy)
    try:
        for number in range(40):
            assert_same(Child(in_child, number).result(), cells + number)
    finally:
        stop.set()

    for number, count in enumerate(busy.result(DEADLINE_SECONDS)):
        assert store.get("count", str(number)).tolist() == list(range(1, count + 1))
    assert store.check()["damaged"] == []
