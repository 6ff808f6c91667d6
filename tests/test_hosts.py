"""Other hosts, and this one after a power loss. Each is a process that sees another boot id."""

import contextlib
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from stores import add_plugin, another_host, configure, segments
from workers import DEADLINE_SECONDS, in_new_interpreter

OLD, NEW = (sample((4, 3 * MIB), "uint8", seed) for seed in (1, 2))


def expect_refusal(store_path):
    with pytest.raises(shore.BusyError) as refusal:
        shore.open(store_path)
    print(refusal.value)


def append_a_row(store_path):
    with shore.open(store_path) as store:
        store.put("table", "A", np.array([2]))


def test_a_second_host_is_refused_until_the_first_has_closed(store_path, tmp_path):
    elsewhere = another_host(tmp_path)
    with shore.open(store_path) as store:
        store.put("table", "A", np.array([1]))
        message = in_new_interpreter(expect_refusal, str(store_path), launcher=elsewhere).stdout
        assert f'"{socket.gethostname()}"' in message
        assert "shored" in message

    in_new_interpreter(append_a_row, str(store_path), launcher=elsewhere)
    with shore.open(store_path) as store:
        assert_same(store.get("table", "A"), np.array([1, 2]))


def test_a_host_whose_locks_went_unseen_can_no_longer_commit(store, store_path, tmp_path):
    store.put("table", "A", np.array([1]))
    for name in ("lock", "shared"):
        (store_path / name).unlink()
    in_new_interpreter(append_a_row, str(store_path), launcher=another_host(tmp_path))

    with pytest.raises(shore.BusyError, match="taken the store over"):
        store.put("table", "A", np.array([3]))
    assert_same(store.get("table", "A"), np.array([1, 2]))


def unsynced(ledger):
    return [file for file in ledger.iterdir() if file.stat().st_mode & 0o200]


def open_and_close(store_path):
    shore.open(store_path).close()


@pytest.fixture
def reboot(prefix, tmp_path):
    """Opens a store once in another boot, and returns the log."""

    def reboot(store_path):
        command = [*another_host(tmp_path), prefix / "bin/shore", "--url", store_path, "ls"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False)
        assert result.returncode == 0, result.stderr
        return result.stderr

    return reboot


def test_a_put_that_partly_missed_the_disk_is_dropped_whole_and_hides_nothing(reboot, store_path, ledger):
    with shore.open(store_path) as store:
        store.put("table", "A", OLD, ack="durable")
        store.put("table", "A", NEW, row=2)
        assert len(unsynced(ledger)) > 1
        torn = unsynced(ledger)[0]
        store.put("table", "B", np.arange(5))
    os.truncate(torn, 1000)

    assert "table/A: the put with row" in reboot(store_path)
    with shore.open(store_path) as store:
        assert_same(store.get("table", "A"), OLD)
        assert_same(store.get("table", "B"), np.arange(5))
        assert [(entry["column"], entry["row"], entry["rows"]) for entry in store.check()["damaged"]] == [("A", 2, 4)]
        store.remove_rows("table", [[1, 2]])
        assert [(entry["row"], entry["rows"]) for entry in store.check()["damaged"]] == [(1, 3)]


def test_dropped_puts_are_reported_until_they_are_acknowledged(reboot, store_path, run_shore):
    with shore.open(store_path) as store:
        store.put("table", "A", np.full(3, 1.0), ack="durable")
    durable = segments(store_path)
    with shore.open(store_path) as store:
        store.put("table", "A", np.full(2, 2.0), row=1)
    (torn,) = set(segments(store_path)) - set(durable)
    os.truncate(torn, 0)
    reboot(store_path)
    run_shore("gc")

    for _ in range(2):
        result = run_shore("check", check=False)
        assert result.returncode == 1
        assert re.search("table/A rows 1-2: .*dropped.*--acknowledge", result.stdout)
    (entry,) = json.loads(run_shore("check", "--acknowledge", "--json").stdout)["acknowledged"]
    assert (entry["doid"], entry["column"], entry["row"], entry["rows"]) == ("table", "A", 1, 2)
    assert "all sound" in run_shore("check").stdout


def age_extents(store_path, seconds):
    with contextlib.closing(sqlite3.connect(store_path / "catalog.db")) as catalogue, catalogue:
        catalogue.execute("UPDATE extents SET written = written - ?", [seconds])
    with (store_path / "catalog.db").open("r+b") as file:
        for end in range(4096, file.seek(0, os.SEEK_END) + 1, 4096):
            file.seek(end - 8)
            file.write(bytes(8))  # A page with no checksum passes.


def test_a_later_open_syncs_what_a_short_job_left_so_that_damage_to_it_is_not_dropped(reboot, store_path, ledger):
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(5))
    open_and_close(store_path)
    (file,) = unsynced(ledger)

    age_extents(store_path, 60)
    open_and_close(store_path)
    assert unsynced(ledger) == []

    file.unlink()
    assert reboot(store_path) == ""
    with shore.open(store_path) as store, pytest.raises(shore.DamagedError):
        store.get("table", "A")


@pytest.mark.parametrize("mount_point", [True, False])
@pytest.mark.parametrize("place", ["store/nvme", "nvme"])
def test_a_directory_that_is_away_after_a_reboot_loses_nothing(reboot, store_path, tmp_path, place, mount_point):
    directory, disk = tmp_path / place, tmp_path / "disk"
    configure(store_path, backends={"fast": {"plugin": "native", "path": str(directory)}})
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(5), backend="fast")
        store.put("table", "B", np.arange(6))
    directory.rename(disk)
    if mount_point:
        directory.mkdir()

    assert f"the store has cells in {directory}" in reboot(store_path)
    with shore.open(store_path) as store:
        assert_same(store.get("table", "B"), np.arange(6))
        with pytest.raises(shore.Error, match="mount or copy it"):
            store.get("table", "A")
        with pytest.raises(shore.Error, match="mount or copy it"):
            store.put("table", "A", np.arange(5))
        store.gc()

    disk.rename(directory)
    with shore.open(store_path) as store:
        store.gc()
        assert_same(store.get("table", "A"), np.arange(5))
        assert store.check()["damaged"] == []


@pytest.mark.parametrize("early", [["catalog.db"], ["catalog.db", "store.json"]])
def test_a_copy_that_is_opened_before_its_segments_arrive_loses_nothing(store_path, tmp_path, early):
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(5))
    copy = tmp_path / "copy"
    copy.mkdir()
    for name in early:
        shutil.copy(store_path / name, copy)
    # The command would not take a directory without store.json for a store.
    in_new_interpreter(open_and_close, str(copy), launcher=another_host(tmp_path))

    shutil.copytree(store_path / "native", copy / "native", dirs_exist_ok=True)
    with shore.open(copy) as store:
        assert_same(store.get("table", "A"), np.arange(5))


def test_a_directory_that_is_gone_for_good_is_given_up_as_the_error_says(reboot, store_path):
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(5))
    shutil.rmtree(store_path / "native")

    subprocess.run(re.search("run `(.*)`", reboot(store_path))[1], shell=True, check=True)
    with shore.open(store_path) as store:
        assert [entry["dropped"] for entry in store.check()["damaged"]] == [True]
        assert store.put("table", "A", np.arange(2)) == 0


def test_a_directory_that_was_made_in_a_store_serves_elsewhere_only_once_it_is_linked(store_path, tmp_path):
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(5))
    (store_path / "native").rename(tmp_path / "nvme")
    (store_path / "native").symlink_to(tmp_path / "nvme")

    with pytest.raises(shore.BadConfigError, match="belongs to the store") as refusal:
        shore.open(store_path)
    subprocess.run(re.search("run `(.*)`", str(refusal.value))[1], shell=True, check=True)
    with shore.open(store_path) as store:
        assert_same(store.get("table", "A"), np.arange(5))


@pytest.fixture
def private(prefix, store_path):
    """A configuration with a backend that others do not know. Its unsynced put hides OLD in table/A."""
    add_plugin(prefix, store_path, "backend_ledger")
    configure(store_path, plugin_path=["plugins"], maintenance=False)
    config = store_path / "private.json"
    config.write_text(json.dumps({"backends": {"ledger": {"plugin": "ledger"}}}))
    with shore.open(store_path, config=str(config)) as store:
        store.put("table", "A", OLD, ack="durable")
        store.put("table", "A", NEW, row=0, backend="ledger")
        store.put("garbage", "A", np.arange(5), backend="ledger")
        store.delete("garbage")
    return str(config)


def test_an_unknown_backend_holds_up_only_its_own_cells(store_path, private):
    with shore.open(store_path) as store:
        for cells in (OLD, NEW):
            store.put("other", "A", cells, row=0)
        store.flush(ack="durable")
        assert store.gc()["freed_bytes"] == OLD.nbytes
        for _ in range(2):
            store.copy("other", "copy", overwrite=True)

        with pytest.raises(shore.BadConfigError, match='"ledger"'):
            store.copy("table", "copy", overwrite=True)
        with pytest.raises(shore.BadConfigError, match='"ledger"'):
            store.copy("table", "part", "A", row=1, ack="durable")
        assert_same(store.get("copy", "A"), NEW)

    with shore.open(store_path, config=private) as store:
        store.gc()
        assert unsynced(store_path / "ledger") == []
        assert_same(store.get("table", "A"), NEW)


def use_without_the_backend(store_path):
    with shore.open(store_path) as store:
        store.put("other", "A", np.arange(3))
        store.flush(ack="durable")
        store.gc()


def assert_old(store_path, config):
    with shore.open(store_path, config=config) as store:
        assert_same(store.get("table", "A"), OLD)
        assert_same(store.get("other", "A"), np.arange(3))


def test_puts_on_an_unknown_backend_are_verified_once_it_is_back(store_path, tmp_path, private):
    for file in unsynced(store_path / "ledger"):
        os.truncate(file, 0)

    later = another_host(tmp_path)
    in_new_interpreter(use_without_the_backend, str(store_path), launcher=later)
    in_new_interpreter(assert_old, str(store_path), private, launcher=later)


def flush_durably(store):
    store.flush(ack="durable")


def compact(store):
    assert store.gc()["freed_bytes"] == OLD.nbytes


def copy_durably(store):
    store.copy("table", "copy", ack="durable")


def snapshot_durably(store):
    store.snapshot("kept", ack="durable")


def replace_something(store):
    store.put("other", "A", np.arange(3), ack="durable")
    store.copy("table", "other", overwrite=True)


def fill_gaps_durably(store):
    store.put("table", "A", NEW, row=0, only_gaps=True, ack="durable")


@pytest.mark.parametrize(
    "step", [flush_durably, compact, copy_durably, snapshot_durably, replace_something, fill_gaps_durably]
)
def test_committed_rows_are_synced_before_anything_durable_depends_on_them(store_path, ledger, step):
    with shore.open(store_path) as store:
        store.put("table", "A", OLD, ack="durable")
        store.put("table", "A", NEW, row=0)
        assert unsynced(ledger)
        step(store)
        assert unsynced(ledger) == []


@pytest.mark.parametrize("ack", ["durable", "committed"])
def test_damage_to_what_was_synced_is_reported_after_a_reboot_and_not_dropped(reboot, store_path, ack):
    with shore.open(store_path) as store:
        store.put("table", "A", OLD, ack=ack)
        if ack == "committed":
            store.flush(ack="durable")
    os.truncate(segments(store_path)[0], 1000)

    assert reboot(store_path) == ""
    with shore.open(store_path) as store, pytest.raises(shore.DamagedError):
        store.get("table", "A")


def test_unsynced_puts_that_did_reach_the_disk_are_kept(reboot, store_path):
    with shore.open(store_path) as store:
        store.put("table", "A", NEW)
    orphan = store_path / "native" / "7000000000000000-0.seg"
    orphan.write_bytes(b"of a lease whose record was lost")

    assert reboot(store_path) == ""
    assert not orphan.exists()
    with shore.open(store_path) as store:
        assert_same(store.get("table", "A"), NEW)


def put_between_marks(store_path, ack, flush):
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(1))
        os.access("/begin", os.F_OK)
        store.put("table", "A", np.arange(100_000), ack=ack)
        store.flush(ack=flush)
        os.access("/end", os.F_OK)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("ack", "flush", "expected"),
    [
        ("committed", "committed", "write data, write log"),
        ("durable", "committed", "write data, sync data, sync directory, write log, sync log"),
        ("committed", "durable", "write data, write log, sync data, sync directory, write log, sync log"),
    ],
)
def test_cells_reach_the_disk_before_the_record_that_calls_them_durable(store_path, tmp_path, ack, flush, expected):
    trace = tmp_path / "trace"
    strace = ["strace", "-fy", "-o", trace, "-e", "trace=access,pwrite64,fsync,fdatasync"]
    in_new_interpreter(put_between_marks, str(store_path), ack, flush, launcher=strace)

    events = []
    for call, file in re.findall(r"(\w+)\(\d+<([^>]+)>", re.search(r"/begin(.*)/end", trace.read_text(), re.S)[1]):
        subject = {".seg": "data", "-wal": "log"}.get(file[-4:], "directory")
        event = f"{'write' if call == 'pwrite64' else 'sync'} {subject}"
        if events[-1:] != [event]:
            events.append(event)
    assert ", ".join(events) == expected


@pytest.mark.parametrize("ack", ["committed", "durable"])
def test_a_backend_that_is_loaded_at_its_first_use_is_verified_after_a_reboot(reboot, store_path, ack):
    with shore.open(store_path, backend="hdf5") as store:
        store.put("table", "A", OLD[:, :100], ack="durable")
        store.put("table", "A", NEW[:, :100], 0, ack=ack)
    with next((store_path / "hdf5").glob("*.h5")).open("r+b") as segment:
        segment.seek(4096 + OLD[:, :100].nbytes)
        segment.write(bytes(100))
    reboot(store_path)

    with shore.open(store_path) as store:
        assert [entry.get("dropped", False) for entry in store.check()["damaged"]] == [ack == "committed"]
        if ack == "committed":
            assert_same(store.get("table", "A"), OLD[:, :100])
