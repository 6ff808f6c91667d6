"""Dead space is given back, by itself and on request, and never while something needs it."""

import os
import signal
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import KIB, MIB, assert_same, sample
from stores import configure, disk_use, segments
from workers import FORK, Child, in_children, wait_until

pytestmark = pytest.mark.one_kind

ROWS, ROW_SIZE = 64, 32 * KIB
SIZE = ROWS * ROW_SIZE
PREALLOCATED = 32 * MIB  # at most, in a segment that is still being written


def version(number):
    return sample((ROWS, ROW_SIZE), "uint8", seed=number)


def rewrite_whole(store, expected, turn):
    expected[:] = version(turn)
    store.put("table", "A", expected, row=0)


def rewrite_fewer_rows(store, expected, turn):
    first = turn % ROWS
    expected[first:] = version(turn)[first:]
    store.put("table", "A", expected[first:], row=first)


def rewrite_fewer_channels(store, expected, turn):
    expected[:, turn:] = version(turn)[:, turn:]
    store.put("table", "A", expected[:, turn:], row=0, slice=[[turn, ROW_SIZE]])


def rewrite_in_buffered_rows(store, expected, turn):
    expected[:] = version(turn)
    for row in range(ROWS):
        store.put("table", "A", expected[row : row + 1], row=row, ack="buffered")


@pytest.mark.parametrize(
    "rewrite", [rewrite_whole, rewrite_fewer_rows, rewrite_fewer_channels, rewrite_in_buffered_rows]
)
def test_a_column_rewritten_a_hundred_times_shrinks_by_itself_while_open(store, store_path, rewrite):
    expected = version(0)
    store.put("table", "A", expected)
    for turn in range(100):
        rewrite(store, expected, turn)
    store.flush()

    wait_until(lambda: store.query("table", "A")["stored_bytes"] <= 3 * SIZE)
    wait_until(lambda: disk_use(store_path) <= 5 * SIZE + PREALLOCATED * len(segments(store_path)))
    assert_same(store.get("table", "A"), expected)
    assert store.check()["damaged"] == []
    store.close()
    assert disk_use(store_path) <= 5 * SIZE


def test_short_lived_processes_leave_neither_copies_nor_files(store_path):
    for turn in range(100):
        with shore.open(store_path) as store:
            store.put("table", "A", version(turn), row=0)
    assert disk_use(store_path) <= 2 * SIZE
    assert len(segments(store_path)) <= 8


@pytest.mark.parametrize("datatype", ["int64", "string"])
def test_single_row_commits_are_merged(store_path, datatype):
    cells = sample((3000,), datatype)
    with shore.open(store_path) as store:
        for row in range(len(cells)):
            store.put("table", "A", cells[row : row + 1])
    with shore.open(store_path) as store:
        assert store.query("table", "A")["extents"] < 300
        assert_same(store.get("table", "A"), cells)


@pytest.mark.parametrize("datatype", ["int64", "string"])
def test_small_slices_are_merged_in_the_rows_that_they_cover(store_path, datatype):
    configure(store_path, maintenance=False)
    cells = sample((6, 300), datatype)
    with shore.open(store_path) as store:
        for channel in range(300):
            rows = 4 if channel == 7 else 6
            part = np.s_[channel : channel + 1]
            store.put("table", "A", cells[:rows, part], 0, slice=part, cell_shape=[300])
        store.gc()
        with pytest.raises(shore.UnwrittenError):
            store.get("table", "A", 4, 1)

        store.put("table", "A", cells[4:, 7:8], 4, slice=np.s_[7:8])
        store.gc()
        assert store.query("table", "A")["extents"] <= 2
        assert_same(store.get("table", "A"), cells)


def test_a_few_small_slices_do_not_have_a_large_one_beside_them_rewritten(store_path):
    configure(store_path, maintenance=False)
    cells = version(0)
    with shore.open(store_path) as store:
        store.put("table", "A", cells[:, 20:], 0, slice=np.s_[20:ROW_SIZE], cell_shape=[ROW_SIZE])
        for channel in range(20):
            store.put("table", "A", cells[:, channel : channel + 1], 0, slice=np.s_[channel : channel + 1])
        assert store.gc()["rewritten_bytes"] == 0


def test_gc_goes_through_a_column_of_more_placements_than_it_holds_at_once(store_path):
    configure(store_path, maintenance=False)
    order = np.random.default_rng(1).permutation(10_000)
    with shore.open(store_path, ack="buffered") as store:
        store.put("table", "A", np.full(10_000, -1), row=0)
        for row in order:
            store.put("table", "A", np.array([row]), row=row)
        assert store.gc()["dropped_extents"] > 9_000
        assert store.query("table", "A")["stored_bytes"] < 1.1 * order.nbytes
        assert_same(store.get("table", "A"), np.arange(10_000))


def test_maintenance_can_be_left_to_gc(store_path):
    configure(store_path, maintenance=False)
    with shore.open(store_path) as store:
        for turn in range(10):
            store.put("table", "A", version(turn), row=0)
    assert disk_use(store_path) >= 10 * SIZE

    with shore.open(store_path) as store:
        assert store.gc()["freed_bytes"] == 9 * SIZE
    assert disk_use(store_path) < 1.1 * SIZE


def test_bytes_stay_until_their_last_copy_and_snapshot_are_gone(store, store_path):
    store.put("table", "A", version(0))
    store.snapshot("before")
    store.copy("table", "copy", "A", row=0, rows=1)
    store.delete("table")
    store.gc()
    assert_same(store.get("table", "A", as_of="before"), version(0))

    store.drop_snapshot("before")
    store.gc()
    assert_same(store.get("copy", "A"), version(0)[:1])
    assert disk_use(store_path) < 2 * ROW_SIZE, "one row does not keep all of its extent"

    store.delete("copy")
    store.gc()
    assert segments(store_path) == []


def write_and_wait(store_path, ready):
    store = shore.open(store_path)
    store.put("kept", "A", version(1))
    store.put("unpublished", "A", version(2), draft=True)
    ready.set()
    signal.pause()


def test_what_a_killed_writer_left_is_collected_but_not_before(store_path):
    ready = FORK.Event()
    writer = Child(write_and_wait, store_path, ready)
    assert ready.wait(60)
    with shore.open(store_path) as store:
        store.gc()
    assert disk_use(store_path) > 2 * SIZE

    writer.kill()
    with shore.open(store_path) as store:
        store.put("other", "A", np.arange(1))
        assert_same(store.get("kept", "A"), version(1))
    assert disk_use(store_path) < 1.1 * SIZE


def test_files_that_are_not_segments_are_left_alone(store, store_path):
    notes = store_path / "native" / "1234-notes.txt"
    notes.write_text("mine")
    store.gc()
    assert notes.read_text() == "mine"


def is_pinned(pid):
    """Whether the process holds a reader's lock: a shared one on a byte past the first few of the file `lock`."""
    for facts in Path(f"/proc/{pid}/fdinfo").iterdir():
        locks = [line.split() for line in facts.read_text().splitlines() if "OFDLCK" in line]
        if any(lock[4] == "READ" and int(lock[-1]) > 2 for lock in locks):
            return True
    return False


def read_until_gone(store_path, expected):
    with shore.open(store_path) as store:
        while True:
            try:
                assert_same(store.get("table", "A"), expected)
            except shore.NotFoundError:
                return


def stop_while_pinned(pid):
    os.kill(pid, signal.SIGSTOP)
    os.waitid(os.P_PID, pid, os.WSTOPPED)
    if is_pinned(pid):
        return True
    os.kill(pid, signal.SIGCONT)
    return False


def test_a_reader_in_flight_keeps_its_extents(store, store_path):
    cells = sample((32, MIB), "uint8")
    store.put("table", "A", cells)
    reader = Child(read_until_gone, store_path, cells)
    wait_until(lambda: stop_while_pinned(reader.process.pid))

    store.delete("table")
    assert store.gc()["freed_bytes"] == 0
    assert disk_use(store_path) >= cells.nbytes

    os.kill(reader.process.pid, signal.SIGCONT)
    reader.result()
    wait_until(lambda: disk_use(store_path) == 0)


def test_compaction_never_undoes_a_write_that_it_races_with(store_path):
    writers, turns = 3, 400
    done = FORK.Semaphore(0)

    def work(number):
        with shore.open(store_path) as store:
            if number == writers:
                for _ in range(writers):
                    while not done.acquire(block=False):
                        store.gc()
                return
            for turn in range(turns):
                row = turn % 20 * writers + number
                store.put("table", "A", np.array([turn]), row=row)
                assert store.get("table", "A", row, 1) == [turn]
            done.release()

    in_children(writers + 1, work)
    with shore.open(store_path) as store:
        assert_same(store.get("table", "A"), np.repeat(np.arange(turns - 20, turns), writers))


def test_a_look_with_the_sqlite_shell_does_no_harm(store_path):
    ready = FORK.Event()
    writer = Child(write_and_wait, store_path, ready)
    assert ready.wait(60)
    writer.kill()

    database = sqlite3.connect(store_path / "catalog.db")
    assert database.execute("SELECT count(*) FROM columns").fetchone() == (2,)
    database.close()
    with shore.open(store_path) as store:
        assert store.check()["damaged"] == []
        assert_same(store.get("kept", "A"), version(1))
