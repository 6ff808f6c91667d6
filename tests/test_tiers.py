"""Cells fill the fastest tier, drain down, and come back up when they are hot. Rules pin them, or let them expire."""

import errno
import os
import random
import stat
import time

import h5py
import numpy as np
import pytest

import shore
from arrays import DATATYPES, MIB, assert_same, sample
from stores import another_host, disk_use, empty, ledgers, place, set_fault
from workers import Child, in_new_interpreter, wait_until

pytestmark = pytest.mark.one_kind

QUARTER = MIB // 4
ROWS = sample((64, QUARTER // 4))


def tiers(*entries):
    """Names, each but perhaps the last followed by a capacity."""
    pairs = zip(entries[::2], [*entries[1::2], None], strict=False)
    return [{"backend": name} | ({"capacity": capacity} if capacity else {}) for name, capacity in pairs]


def fill(store, count, doid="o", **options):
    """Returns where each row went."""
    landed = []
    for row in range(count):
        store.put(doid, "C", ROWS[row : row + 1], row, **options)
        landed.append(store.query(doid, "C")["last_put"]["backend"])
    return landed


def held(store, doid="o"):
    """In rows."""
    return {name: size // QUARTER for name, size in store.query(doid, "C")["backends"].items()}


def tier(store, index):
    return store.profile()["tiers"][index]


def heat(store, row, rows=1, doid="o"):
    for _ in range(3):
        assert_same(store.get(doid, "C", row, rows, fill=0), ROWS[row : row + rows])


@pytest.fixture
def two_disks(store_path):
    place(store_path, {}, maintenance=False, tiers=tiers("native", 2, "hdf5"))


@pytest.fixture
def in_memory(store_path, backend_settings):
    place(store_path, {"memory": backend_settings("memory")}, maintenance=False, tiers=tiers("memory", 4, "native"))


@pytest.mark.catalog
def test_a_full_tier_spills_and_then_drains_its_oldest_cells(two_disks, store):
    assert fill(store, 10) == ["native"] * 8 + ["hdf5"] * 2
    assert tier(store, 0) == {"backend": "native", "capacity": 2 * MIB, "bytes": 2 * MIB, "copied_bytes": 0}
    revision = store.query("o", revision=True)["revision"]

    store.gc()
    assert held(store) == {"native": 4, "hdf5": 6}
    assert (tier(store, 0)["bytes"], tier(store, 1)["bytes"]) == (4 * QUARTER, 6 * QUARTER)
    assert store.query("o", revision=True)["revision"] == revision
    store.copy("o", "newest", "C", row=4, rows=4)
    assert held(store, "newest") == {"native": 4}
    assert_same(store.get("o", "C"), ROWS[:10])
    assert store.check()["damaged"] == []

    store.delete("o")
    store.delete("newest")
    assert (tier(store, 0)["bytes"], tier(store, 1)["bytes"]) == (0, 0)


def test_cells_that_were_there_before_the_tiers_drain_too_and_their_space_is_freed(store_path):
    with shore.open(store_path) as store:
        fill(store, 32)
        store.snapshot("kept")
        store.delete("o")

    place(store_path, {}, tiers=tiers("native", 2, "hdf5"))
    with shore.open(store_path) as store:
        store.gc()
        assert store.query("o", "C", as_of="kept")["backends"] == {"native": MIB, "hdf5": 7 * MIB}
        assert_same(store.get("o", "C", as_of="kept"), ROWS[:32])
    assert disk_use(store_path) < 2 * MIB


def test_every_datatype_and_slice_drains_to_typed_arrays_and_to_servers(store_path, backend_settings):
    entries = {"memory": backend_settings("memory"), "far": backend_settings("mongodb")}
    columns = {name: sample((5, 4, 3), name) for name in DATATYPES}
    place(store_path, entries, maintenance=False, tiers=tiers("memory", 4, "hdf5", 1, "far"))
    with shore.open(store_path) as store:
        for name, cells in columns.items():
            store.put("o", name, cells[::-1], 0)
            store.put("o", name, cells[:, :1], 0, slice=np.s_[:1])
            store.put("o", name, cells[:, 1:], 0, slice=np.s_[1:])
        store.flush(ack="durable")

        with h5py.File(store.publish("o")["path"]) as file:
            assert_same(file["complex64"][:], columns["complex64"])
        store.unpublish("o")
        fill(store, 3, "later")
        store.gc()
        for name, cells in columns.items():
            assert list(store.query("o", name)["backends"]) == ["far"]
            assert_same(store.get("o", name), cells)


def test_draining_runs_in_the_background_and_keeps_to_its_rate(store_path, daemon):
    with shore.open(store_path) as store:
        fill(store, 64)
    place(store_path, {}, tiers=tiers("native", 1, "hdf5"), drain_rate=8)

    began = time.time()
    with shore.open(daemon.start().url) as store:

        def has_drained():
            drained = tier(store, 1)["bytes"]
            assert drained <= 8 * MIB * (time.time() - began + 1) + QUARTER
            return drained == 62 * QUARTER

        wait_until(has_drained)
        assert_same(store.get("o", "C"), ROWS)


@pytest.mark.parametrize("fault", [errno.ENOSPC, errno.EIO])
def test_a_tier_that_refuses_is_passed_over_by_puts_and_by_draining(prefix, store_path, fault):
    place(store_path, ledgers(prefix, store_path, "a"), maintenance=False, tiers=tiers("native", 1, "a", 8, "hdf5"))
    set_fault(store_path, "a", errno=fault)
    with shore.open(store_path) as store:
        assert fill(store, 6) == ["native"] * 4 + ["hdf5"] * 2
        assert "warning" not in store.gc()
        assert held(store) == {"native": 2, "hdf5": 4}


def test_cells_stay_where_they_are_while_no_lower_tier_takes_them(prefix, store_path):
    place(store_path, ledgers(prefix, store_path, "a"), maintenance=False, tiers=tiers("native", 1, "a", 1))
    with shore.open(store_path) as store:
        fill(store, 4)
        set_fault(store_path, "a", errno=errno.EIO)
        assert "a is out of order" in store.gc()["warning"]
        assert held(store) == {"native": 4}

        set_fault(store_path, "a")
        store.gc()
        assert [file.stat().st_mode & stat.S_IWUSR for file in (store_path / "a").iterdir()] == [0, 0], "synced"
        fill(store, 4, "p")
        with pytest.raises(shore.NoSpaceError, match="no tier has room"):
            fill(store, 1, "q")


def test_a_durable_put_passes_a_volatile_tier_and_a_durable_flush_empties_it(in_memory, store_path, ram):
    with shore.open(store_path) as store:
        assert fill(store, 1, "durable", ack="durable") == ["native"]
        assert fill(store, 3) == ["memory"] * 3
        store.flush(ack="durable")
        fill(store, 2, "moved")
        store.move("moved", "safe", ack="durable")
    empty(ram)

    with shore.open(store_path) as store:
        assert_same(store.get("o", "C"), ROWS[:3])
        assert_same(store.get("safe", "C"), ROWS[:2])


def test_cells_that_a_volatile_tier_has_lost_keep_no_others_from_draining(in_memory, store_path, ram):
    with shore.open(store_path) as store:
        fill(store, 2, "lost")
    empty(ram)

    with shore.open(store_path) as store:
        fill(store, 2)
        store.flush(ack="durable")
        assert held(store) == {"native": 2}
        assert "lost or damaged" in store.gc()["warning"]
        with pytest.raises(shore.DamagedError, match="lost"):
            store.get("lost", "C")


def test_a_durable_flush_fails_if_the_handles_own_cells_are_lost(in_memory, store_path, ram):
    with shore.open(store_path) as store:
        fill(store, 2)
        empty(ram)
        with pytest.raises(shore.DamagedError, match="has lost cells"):
            store.flush(ack="durable")

        fill(store, 2)
        store.gc()
        store.flush(ack="durable")


def test_durable_cells_are_never_hidden_or_held_back_by_a_volatile_tier(in_memory, store_path, ram):
    with shore.open(store_path) as store:
        fill(store, 3, ack="durable")
        store.put("o", "C", ROWS[10:11], 0)
        for row in (1, 1):
            store.put("o", "C", ROWS[11:12], row, ack="buffered")
        store.put("source", "C", ROWS[12:13])
        store.copy("source", "o", "C", rows=1, to_row=2)

        fill(store, 1, "shared")
        store.copy("shared", "cache", backend="memory")
        store.flush(ack="durable")
    empty(ram)

    with shore.open(store_path) as store:
        assert_same(store.get("o", "C"), ROWS[10:13])
        assert_same(store.get("shared", "C"), ROWS[:1])


def test_compaction_does_not_pull_spilled_cells_into_a_full_tier(store_path):
    place(store_path, {}, maintenance=False, tiers=tiers("native", 1, "hdf5"))
    with shore.open(store_path) as store:
        fill(store, 3, "filler", backend="native")
        for row in range(200):
            store.put("o", "C", ROWS[row % 64][None, :2048])

        assert store.gc()["rewritten_bytes"] > 0
        assert tier(store, 0)["bytes"] <= MIB


def check_after_reboot(path):
    with shore.open(path) as store:
        assert tier(store, 0)["bytes"] == 0
        assert_same(store.get("o", "C"), ROWS[:8])


def test_hot_cells_are_read_from_a_copy_whose_loss_costs_nothing(in_memory, store_path, ram, tmp_path):
    with shore.open(store_path) as store:
        fill(store, 8, ack="durable")
        store.get("o", "C")
        heat(store, 5, 2)
        store.gc()
        assert tier(store, 0)["copied_bytes"] == 2 * QUARTER
        assert held(store) == {"native": 8}

        (store_path / "native").rename(store_path / "away")
        with shore.open(store_path) as other:
            assert_same(other.get("o", "C", 5, 2), ROWS[5:7])
        (store_path / "away").rename(store_path / "native")

        for segment in ram.glob("*/*.seg"):
            with segment.open("r+b") as file:
                file.seek(100_000)
                file.write(b"flipped")
        assert_same(store.get("o", "C"), ROWS[:8])
        empty(ram)
        assert_same(store.get("o", "C"), ROWS[:8])
        assert store.check()["damaged"] == []

    in_new_interpreter(check_after_reboot, str(store_path), launcher=another_host(tmp_path))


@pytest.mark.catalog
def test_hotter_cells_take_the_place_of_copies_and_deleting_frees_those(two_disks, store):
    fill(store, 16)
    store.gc()
    heat(store, 8, 2)
    store.gc()
    assert tier(store, 0)["copied_bytes"] == 2 * QUARTER

    def read_from(row):
        before = {each["backend"]: each["tasks"] for each in store.profile()["totals"] if each["operation"] == "get"}
        store.get("o", "C", row, 1, fill=0)
        after = {each["backend"]: each["tasks"] for each in store.profile()["totals"] if each["operation"] == "get"}
        return [name for name in after if after[name] != before.get(name)]

    for _ in range(3):
        heat(store, 12, 2)
    store.gc()
    assert tier(store, 0)["copied_bytes"] == 2 * QUARTER
    assert (read_from(12), read_from(8)) == (["native"], ["hdf5"])

    store.delete("o")
    assert tier(store, 0)["bytes"] == tier(store, 0)["copied_bytes"] == 0
    assert store.check()["damaged"] == []


def test_readers_alone_make_cells_hot(store_path):
    place(store_path, {}, tiers=tiers("native", 4, "hdf5"))
    with shore.open(store_path) as store:
        fill(store, 12)
        store.gc()

    for _ in range(3):
        with shore.open(store_path) as store:
            store.get("o", "C", 0, 2)
    with shore.open(store_path) as store:
        assert tier(store, 0)["copied_bytes"] == 2 * QUARTER


def test_named_pinned_and_published_cells_do_not_drain(store_path):
    rules = [{"prefix": "cal", "pin": "hdf5"}]
    place(store_path, {}, maintenance=False, tiers=tiers("hdf5", 2, "native"), rules=rules)
    with shore.open(store_path) as store:
        fill(store, 2, "named", backend="hdf5")
        fill(store, 2, "cal/today")
        fill(store, 2, "published")
        fill(store, 2, "calibrated")
        path = store.publish("published")["path"]
        store.delete("published")

        store.gc()
        assert (held(store, "named"), held(store, "cal/today")) == ({"hdf5": 2}, {"hdf5": 2})
        assert held(store, "calibrated") == {"native": 2}
        with h5py.File(path) as file:
            assert_same(file["C"][:], ROWS[:2])


@pytest.mark.parametrize("placer", [{}, {"tiers": tiers("native", 8, "hdf5")}], ids=["measured", "tiered"])
def test_a_pin_takes_new_cells_and_fetches_those_that_are_elsewhere(store_path, placer):
    rules = [{"prefix": "archive/live"}, {"prefix": "archive*", "pin": "hdf5"}]
    place(store_path, {}, maintenance=False, rules=rules, **placer)
    with shore.open(store_path) as store:
        assert fill(store, 1, "archive2") == ["hdf5"]
        assert fill(store, 1, "archive/live") == ["native"]
        assert store.explain("archive2", "C")["next_put"]["reason"] == "pinned"
        fill(store, 2)
        store.move("o", "archive/o")

        store.gc()
        assert (held(store, "archive/o"), held(store, "archive/live")) == ({"hdf5": 2}, {"native": 1})
        assert_same(store.get("archive/o", "C"), ROWS[:2])


def test_an_object_expires_whole_when_nothing_in_it_has_been_written_for_long(store_path):
    rules = [{"prefix": "tmp/spared/part"}, {"prefix": "tmp/*", "expire": 2}]
    place(store_path, {}, maintenance=False, rules=rules)
    with shore.open(store_path) as store:
        for doid in ("tmp/old", "tmp/old/part", "tmp/used", "tmp/used/part", "tmp/spared/part", "tmp2", "elsewhere"):
            store.put(doid, "C", [1])
        store.reserve("tmp/reserved", 1)
        store.snapshot("before")
        store.gc()
        assert store.query("tmp")["objects"] == ["old", "reserved", "spared", "used"]

        time.sleep(3)
        store.put("tmp/used/part", "C", [2])
        store.reserve("tmp/reserved", 1)
        store.move("elsewhere", "tmp/arrived")
        store.gc()
        assert store.query("tmp")["objects"] == ["arrived", "reserved", "spared", "used"]
        assert (store.query()["objects"], store.query("tmp/used", "C")["rows"]) == (["tmp", "tmp2"], 1)
        assert store.get("tmp/old/part", "C", as_of="before") == [1]


def collect(path):
    with shore.open(path) as store:
        store.gc()


def test_a_kill_while_cells_are_being_carried_loses_nothing_and_leaks_nothing(prefix, store_path):
    place(store_path, ledgers(prefix, store_path, "a"), maintenance=False, tiers=tiers("native", 4, "a"))
    with shore.open(store_path) as store:
        fill(store, 16)
    set_fault(store_path, "a", 0.05)

    drainer = Child(collect, store_path)
    wait_until(lambda: len(list(store_path.glob("a/*"))) >= 3)
    drainer.kill()
    set_fault(store_path, "a")

    with shore.open(store_path) as store:
        assert_same(store.get("o", "C"), ROWS[:16])
        store.gc()
        assert held(store) == {"native": 8, "a": 8}
        assert len(list(store_path.glob("a/*"))) == 8
        assert_same(store.get("o", "C"), ROWS[:16])


def write_read_and_drain(path, acknowledged):
    with shore.open(path) as store:
        while True:
            row = store.query("o", "C")["rows"]
            store.put("o", "C", ROWS[row % 64][None, :8192], row)
            os.write(acknowledged, b".")
            for _ in range(3):
                assert_same(store.get("o", "C", row // 2, 1, fill=0)[0], ROWS[row // 2 % 64, :8192])
            if row % 8 == 0:
                store.gc()


@pytest.mark.heavy
def test_kills_at_any_moment_of_draining_and_copying_lose_nothing(store_path, tmp_path):
    entries = {"slow": {"plugin": "native"}}
    place(store_path, entries, tiers=tiers("native", 1, "hdf5", 2, "slow"))
    acknowledged = os.open(tmp_path / "acknowledged", os.O_CREAT | os.O_WRONLY | os.O_APPEND)
    generator = random.Random(6)
    with shore.open(store_path) as store:
        store.put("o", "C", ROWS[:0, :8192])

    for _ in range(30):
        wanted = os.fstat(acknowledged).st_size + 5
        writer = Child(write_read_and_drain, store_path, acknowledged)
        wait_until(lambda wanted=wanted: os.fstat(acknowledged).st_size >= wanted)
        time.sleep(generator.uniform(0, 0.04))
        writer.kill()

    with shore.open(store_path) as store:
        cells = store.get("o", "C")
        assert len(cells) >= os.fstat(acknowledged).st_size
        assert_same(cells, ROWS[np.arange(len(cells)) % 64, :8192])
        assert store.check()["damaged"] == []
        counted = {each["backend"]: each["bytes"] - each["copied_bytes"] for each in store.profile()["tiers"]}
        assert counted == store.query("o", "C")["backends"]
    os.close(acknowledged)
