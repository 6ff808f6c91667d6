"""Other hosts, and this one after a power loss. Each is a process that sees another boot id."""

import os
import re
import socket

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from stores import add_plugin, another_host, configure, segments
from workers import in_new_interpreter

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


@pytest.fixture
def ledger(prefix, store_path):
    """The store keeps its cells in a backend that shows which extents were synced."""
    add_plugin(prefix, store_path, "backend_ledger")
    backends = {"ledger": {"plugin": "ledger"}}
    configure(store_path, plugin_path=["plugins"], backends=backends, backend="ledger", maintenance=False)
    return store_path / "ledger"


def unsynced(ledger):
    return [file for file in ledger.iterdir() if file.stat().st_mode & 0o200]


def open_and_close(store_path):
    shore.open(store_path).close()


def reboot(store_path):
    """Opens the store once in another boot, and returns the log."""
    return in_new_interpreter(open_and_close, str(store_path), launcher=another_host(store_path.parent)).stderr


def test_a_put_that_partly_missed_the_disk_is_dropped_whole_and_hides_nothing(store_path, ledger):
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
        assert store.check()["damaged"] == []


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


@pytest.mark.parametrize("step", [flush_durably, compact, copy_durably, snapshot_durably, replace_something])
def test_committed_rows_are_synced_before_anything_durable_depends_on_them(store_path, ledger, step):
    with shore.open(store_path) as store:
        store.put("table", "A", OLD, ack="durable")
        store.put("table", "A", NEW, row=0)
        assert unsynced(ledger)
        step(store)
        assert unsynced(ledger) == []


@pytest.mark.parametrize("ack", ["durable", "committed"])
def test_damage_to_what_was_synced_is_reported_after_a_reboot_and_not_dropped(store_path, ack):
    with shore.open(store_path) as store:
        store.put("table", "A", OLD, ack=ack)
        if ack == "committed":
            store.flush(ack="durable")
    os.truncate(segments(store_path)[0], 1000)

    assert reboot(store_path) == ""
    with shore.open(store_path) as store, pytest.raises(shore.DamagedError):
        store.get("table", "A")


def test_unsynced_puts_that_did_reach_the_disk_are_kept(store_path):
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
