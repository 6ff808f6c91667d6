"""Removing rows from an object, compared with deleting them from NumPy arrays."""

import os

import numpy as np
import pytest

import shore
from arrays import KIB
from workers import DEADLINE_SECONDS, Child, in_thread

pytestmark = [pytest.mark.one_kind, pytest.mark.catalog]

GAP = -1


def rows_in(ranges, limit):
    return [row for first, rows in ranges for row in range(first, min(first + rows, limit))]


def without(cells, ranges):
    """The rows that stay, through the last that is written."""
    kept = np.delete(cells, rows_in(ranges, len(cells)), axis=0)
    return kept[: np.flatnonzero((kept != GAP).any(axis=1)).max(initial=-1) + 1]


def assert_holds(store, doid, model, **options):
    for column, cells in model.items():
        found = store.get(doid, column, fill="-1" if column == "TEXT" else GAP, **options)
        assert [list(map(int, cell)) for cell in found] == cells.tolist(), column


def put_somewhere(store, model, random):
    column = str(random.choice(list(model)))
    row, rows, start = random.integers([0, 1, 0], [80, 30, 3]).tolist()
    cells = random.integers(0, 1000, (rows, 3 - start))
    stored = cells.astype(str) if column == "TEXT" else cells
    store.put("table", column, stored, row, slice=np.s_[start:3], cell_shape=[3], ack="buffered")

    missing = max(row + rows - len(model[column]), 0)
    model[column] = np.concatenate([model[column], np.full((missing, 3), GAP)])
    model[column][row : row + rows, start:] = cells


@pytest.fixture
def lists_of_pairs(monkeypatch):
    """Ranges reach the library as JSON lists, as from C, where Python would make one string of them."""
    monkeypatch.setattr("shore._store.pack_ranges", lambda ranges: ranges)


@pytest.mark.usefixtures("lists_of_pairs")
@pytest.mark.parametrize("seed", range(3))
def test_removals_among_puts_snapshots_and_compactions_match_the_model(store, seed):
    random = np.random.default_rng(seed)
    model = {column: np.empty((0, 3), int) for column in ("A", "B", "TEXT")}
    for column, cells in model.items():
        store.put("table", column, cells.astype(str) if column == "TEXT" else cells)
    store.put("table/sub", "A", [1, 2, 3])

    for step in range(12):
        for _ in range(6):
            put_somewhere(store, model, random)
        before, state = dict(model), {"draft": step % 2 == 0}
        store.snapshot(f"before {step}", "table", **state)
        store.copy("table", "copy", overwrite=True)

        edges = np.sort(random.integers(0, 120, 2 * random.integers(8))).reshape(-1, 2)
        ranges = [[first, end - first] for first, end in edges.tolist()]
        store.remove_rows("table", ranges)
        model = {column: without(cells, ranges) for column, cells in model.items()}
        if step % 4 == 3:
            store.gc()

        assert_holds(store, "table", model)
        assert_holds(store, "table", before, as_of=f"before {step}", **state)
        assert_holds(store, "copy", before)
        store.drop_snapshot(f"before {step}", **state)

    assert store.get("table/sub", "A").tolist() == [1, 2, 3]
    assert store.check()["damaged"] == []


def test_lengths_and_reservations_shrink_and_appends_follow_them(store):
    store.put("table", "A", [0, 1, 2], ack="buffered")
    store.put("table", "A", [9], 9, ack="buffered")
    store.put("table", "EMPTY", np.zeros((10, 0)))
    store.reserve("table", 20, 0)
    store.remove_rows("table", [[1, 1], [9, 2], [11, 1], [18, 100]])

    report = store.query("table")
    assert (report["rows"], report["columns"]["A"]["rows"], report["columns"]["EMPTY"]["rows"]) == (14, 2, 8)
    assert store.put("table", "A", [7]) == 14


def test_the_space_of_removed_rows_is_freed(store):
    store.put("table", "A", np.ones((64, 16 * KIB), "u1"))
    store.remove_rows("table", [[0, 48]])
    store.gc()
    assert store.check()["checked_bytes"] == 16 * 16 * KIB

    store.remove_rows("table", [[0, 16]], ack="durable")
    assert store.check()["checked_bytes"] == 0


def test_attributes_change_with_the_rows_or_nothing_does(store):
    store.put("table", "A", [0, 1, 2, 3, 4], draft=True)
    change = {"attributes": {"epoch": np.uint8(1)}, "expect": {"epoch": None}, "draft": True}
    for _ in range(2):
        store.remove_rows("table", [[0, 1]], request_id="once", **change)
    with pytest.raises(shore.ChangedError, match="epoch"):
        store.remove_rows("table", [[0, 2]], request_id="once", **change)

    assert store.get("table", "A", draft=True, expect={"epoch": 1}).tolist() == [1, 2, 3, 4]
    with pytest.raises(shore.NotFoundError):
        store.remove_rows("table", [[0, 1]])


def test_bad_ranges_are_refused_whole(store):
    store.put("table", "A", [0, 1, 2, 3])
    for ranges in ([[2, 1], [0, 1]], [[0, 2], [1, 1]]):
        with pytest.raises(shore.InvalidError, match="sorted and disjoint, but range 1 starts"):
            store.remove_rows("table", ranges)
    for ranges in (
        None,
        1,
        [0, 1],
        [[0]],
        [[0, 1, 2]],
        [[0, 1.0]],
        [[-1, 1]],
        np.array([[0, -1]]),
        "0",
        "0 1 2",
        "0 1\0",
    ):
        with pytest.raises(shore.InvalidError, match="ranges"):
            store.remove_rows("table", ranges)
    for ranges in ([[1, 2**62]], f"0 {2**70}"):
        with pytest.raises(shore.TooLargeError):
            store.remove_rows("table", ranges)

    assert store.get("table", "A").tolist() == [0, 1, 2, 3]


def test_rows_that_were_read_ahead_are_not_served_under_their_old_numbers(store, url):
    store.put("table", "A", np.arange(1000))
    assert [store.get("table", "A", row, 1)[0] for row in range(20)] == list(range(20))
    with shore.open(url) as other:
        other.remove_rows("table", [[0, 100]])

    assert store.get("table", "A", 20, 1).tolist() == [120]


def test_every_second_row_goes(store):
    rows = np.arange(40_000)
    store.put("table", "A", rows)
    store.remove_rows("table", np.column_stack([rows[::2], np.ones_like(rows[::2])]))

    assert np.array_equal(store.get("table", "A"), rows[1::2])


@pytest.mark.usefixtures("lists_of_pairs")
def test_a_small_daemon_takes_more_ranges_than_it_could_parse_as_lists(daemon):
    daemon.configure(daemon={"memory": 64})
    with shore.open(daemon.start().url) as store:
        store.put("table", "A", [0, 1, 2, 3])
        store.remove_rows("table", [[row, 1] for row in range(0, 120_000, 2)])

        assert store.get("table", "A").tolist() == [1, 3]


@pytest.mark.usefixtures("ledger")
def test_a_compaction_under_way_does_not_bring_back_the_old_numbers(store_path):
    with shore.open(store_path) as store:
        for row in range(20):
            store.put("table", "A", [row])
        os.mkfifo(store_path / "gate")

        compactor = Child(store.gc)
        with in_thread((store_path / "gate").open, "w").result(DEADLINE_SECONDS):
            store.remove_rows("table", [[0, 5]])
        assert compactor.result()["dropped_extents"] == 0

        assert store.get("table", "A", 0, 20, fill=GAP).tolist() == [*range(5, 20), *[GAP] * 5]
        assert store.gc()["dropped_extents"] == 15
        assert store.get("table", "A").tolist() == list(range(5, 20))
        assert store.check()["damaged"] == []


def test_rows_keep_their_numbers_until_lost_ones_are_reported(store):
    options = {"ack": "buffered", "expect": {"epoch": None}}
    store.put("table", "A", [0], **options)
    store.put("table", attributes={"epoch": 1})
    store.put("table", "A", [1], **options)

    with pytest.raises(shore.ChangedError, match="were lost"):
        store.remove_rows("table", [[0, 1]])
    with pytest.raises(shore.ChangedError, match="were lost"):
        store.flush()
    assert store.get("table", "A").tolist() == [0]
