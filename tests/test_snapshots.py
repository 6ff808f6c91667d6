"""A snapshot keeps a state whatever happens later, and space is kept exactly as long as something needs it."""

import contextlib
import sqlite3
import time

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample

pytestmark = [pytest.mark.one_kind, pytest.mark.catalog]


def disk_usage(store_path):
    return sum(file.stat().st_blocks * 512 for file in store_path.rglob("*"))


@pytest.mark.parametrize("scope", [None, "table"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda store: store.put("table", "A", sample((5, 100), seed=1), 2), id="overwrite"),
        pytest.param(lambda store: store.put("table", "A", sample((5, 100), seed=1)), id="append"),
        pytest.param(lambda store: store.put("table", "A", attributes={"unit": "m"}), id="attributes"),
        pytest.param(lambda store: store.put("table", "B", [1]), id="new column"),
        pytest.param(lambda store: store.delete("table", "A"), id="delete column"),
        pytest.param(lambda store: store.delete("table"), id="delete object"),
        pytest.param(lambda store: store.move("table", "elsewhere"), id="move"),
    ],
)
def test_a_snapshot_is_untouched_by_later_changes_and_by_gc(store, scope, change):
    cells = sample((10, 100))
    store.put("table", "A", cells, attributes={"unit": "s"})
    store.put("table/sub", "A", ["text"], ack="buffered")
    before = store.query("table")
    store.snapshot("before", scope)
    change(store)
    store.gc()

    assert_same(store.get("table", "A", as_of="before"), cells)
    assert store.get("table/sub", "A", as_of="before").tolist() == ["text"]
    assert store.query("table", as_of="before") == before


def test_a_snapshot_includes_the_handles_buffered_puts(store):
    for value in range(3):
        store.put("table", "A", [value], ack="buffered")
    store.snapshot("three")
    store.put("table", "A", [3], ack="buffered")

    assert store.get("table", "A", as_of="three").tolist() == [0, 1, 2]


def test_a_snapshot_of_one_object_holds_no_other(store):
    for doid in ("a/b", "a/c", "d"):
        store.put(doid, "A", [1])
    store.snapshot("part", "a/b")

    assert store.get("a/b", "A", as_of="part").tolist() == [1]
    for doid in ("a/c", "d"):
        with pytest.raises(shore.NotFoundError):
            store.get(doid, "A", as_of="part")


def test_snapshots_are_listed_until_they_are_dropped(store):
    store.put("table", "A", [1])
    start = int(time.time())
    store.snapshot("all")
    store.snapshot("one", "table")
    snapshots = store.query()["snapshots"]

    assert [(snapshot["name"], snapshot["doid"]) for snapshot in snapshots] == [("all", None), ("one", "table")]
    assert all(start - 1 <= snapshot["created"] <= time.time() + 1 for snapshot in snapshots)

    store.drop_snapshot("all")
    assert store.query()["snapshots"] == snapshots[1:]
    with pytest.raises(shore.NotFoundError, match="all"):
        store.get("table", "A", as_of="all")
    with pytest.raises(shore.NotFoundError, match="all"):
        store.drop_snapshot("all")


@pytest.mark.parametrize(
    ("name", "doid", "error"),
    [
        ("taken", None, shore.ExistsError),
        ("taken", "table", shore.ExistsError),
        ("new", "absent", shore.NotFoundError),
        ("", None, shore.InvalidError),
        ("a\0b", None, shore.InvalidError),
        (None, None, shore.InvalidError),
    ],
)
def test_a_snapshot_needs_a_new_name_and_something_to_keep(store, name, doid, error):
    store.put("table", "A", [1])
    store.snapshot("taken")

    with pytest.raises(error):
        store.snapshot(name, doid)

    assert [snapshot["name"] for snapshot in store.query()["snapshots"]] == ["taken"]


def test_a_copy_from_a_snapshot_restores_it(store):
    store.put("table", "A", [1, 2, 3])
    store.snapshot("good")
    store.put("table", "A", [0, 0, 0, 0], 0)

    store.copy("table", "table", "A", row=1, rows=1, to_row=1, as_of="good")
    assert store.get("table", "A").tolist() == [0, 2, 0, 0]

    store.copy("table", "table", as_of="good", overwrite=True)
    store.drop_snapshot("good")
    store.gc()
    assert store.get("table", "A").tolist() == [1, 2, 3]


def test_a_handle_that_defaults_to_a_snapshot_reads_it(store, url):
    store.put("table", "A", np.arange(100))
    store.snapshot("old")
    store.put("table", "A", -np.arange(100), 0)

    with shore.open(url, as_of="old") as past:
        assert [past.get("table", "A", row, 1)[0] for row in range(100)] == list(range(100))


def test_copies_and_snapshots_cost_only_metadata(store, store_path):
    cells = sample((32, MIB), "uint8")
    store.put("table", "A", cells)
    before = disk_usage(store_path)
    for number in range(10):
        store.copy("table", f"whole {number}")
        store.copy("table", f"rows {number}", "A", row=number + 1)
        store.snapshot(f"snapshot {number}")
    store.gc()

    assert disk_usage(store_path) < before + 8 * MIB
    assert_same(store.get("rows 9", "A"), cells[10:])


def test_gc_frees_cells_once_the_last_thing_that_needs_them_is_gone(url, store_path):
    cells = sample((32, MIB), "uint8")
    with shore.open(url) as store:
        store.put("table", "A", cells)
        store.copy("table", "copy")
        store.snapshot("kept", "copy")
        store.delete("table")
        store.delete("copy")
        store.gc()
        assert_same(store.get("copy", "A", as_of="kept"), cells)

        store.drop_snapshot("kept")
        store.gc()
        assert store.check()["checked_bytes"] == 0

    assert disk_usage(store_path) < 8 * MIB


def test_gc_reports_what_it_did_and_then_has_nothing_to_do(store):
    for seed in range(3):
        cells = sample((4, MIB), "uint8", seed)
        store.put("table", "A", cells, 0)
    first, second = store.gc(), store.gc()

    assert first.keys() == {"freed_bytes", "rewritten_bytes", "dropped_extents"}
    assert second == dict.fromkeys(first, 0)
    assert store.query("table", "A")["stored_bytes"] < 1.1 * cells.nbytes
    assert_same(store.get("table", "A"), cells)


def test_a_column_rewritten_a_hundred_times_does_not_keep_a_hundred_copies(url, store_path):
    cells = sample((8, MIB), "uint8")
    with shore.open(url) as store:
        for _ in range(100):
            cells += 1
            store.put("table", "A", cells, 0)
        assert_same(store.get("table", "A"), cells)

    assert disk_usage(store_path) < 20 * cells.nbytes


def test_a_private_snapshot_adds_nothing_for_each_placement_to_the_catalogue(store, store_path):
    def count_placements():
        with contextlib.closing(sqlite3.connect(store_path / "catalog.db")) as catalog:
            return catalog.execute("SELECT count(*) FROM placements").fetchone()[0]

    for row in range(0, 200, 2):
        store.put("table", "A", [row], row, ack="buffered")
    store.flush()
    store.snapshot("private", "table", draft=True)

    assert count_placements() == 100


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda store: None, id="overwrite"),
        pytest.param(lambda store: store.gc(), id="compact"),
        pytest.param(lambda store: store.delete("table"), id="delete"),
        pytest.param(lambda store: store.move("table", "moved"), id="move"),
        pytest.param(lambda store: store.copy("other", "table", overwrite=True), id="replace"),
    ],
)
def test_a_private_snapshot_keeps_its_state_and_can_be_copied_whatever_happens_to_its_source(store, change):
    cells = sample((5, 100))
    private = {"as_of": "private", "draft": True}
    store.put("other", "A", [1])
    store.put("table", "A", cells)
    store.snapshot("private", "table", draft=True)
    store.put("table", "A", sample((5, 100), seed=1), 0)
    change(store)

    assert_same(store.get("table", "A", **private), cells)
    assert store.query("table", "A", **private)["stored_bytes"] == cells.nbytes
    store.copy("table", "copy", **private)
    store.drop_snapshot("private", draft=True)
    store.gc()
    assert_same(store.get("copy", "A"), cells)
    assert store.check()["damaged"] == []
