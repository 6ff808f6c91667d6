"""Backends in memory have a cap, never claim to be durable, and report what they have lost."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from stores import another_host, configure, empty
from workers import in_children, in_new_interpreter

CELLS = sample((8, 1000))


@pytest.fixture
def store(store_path, backend_settings):
    configure(store_path, backends={"memory": backend_settings("memory")}, maintenance=False)
    with shore.open(store_path) as store:
        yield store


def test_memory_needs_no_configuration_and_is_as_private_as_the_store(store_path):
    store_path.mkdir(0o700)
    with shore.open(store_path) as store:
        store.put("o", "C", CELLS, backend="memory")
        (detail,) = (check["detail"] for check in store.doctor()["checks"] if check["name"] == "backend memory")
    directory = Path(re.search(r"/dev/shm/shore-\w+", detail)[0])

    try:
        assert directory.stat().st_mode & 0o777 == 0o700
        assert [path.read_bytes()[: CELLS.nbytes] for path in directory.iterdir()] == [CELLS.tobytes()]
    finally:
        shutil.rmtree(directory)


def put_rows(url, backend):
    with shore.open(url) as store:
        store.put("o", "C", CELLS[:4], backend=backend)


def test_all_processes_of_a_host_see_memory(store, store_path):
    in_new_interpreter(put_rows, str(store_path), "memory")
    store.put("o", "C", CELLS[4:])

    assert_same(store.get("o", "C"), CELLS)
    assert store.query("o", "C")["backends"].keys() == {"memory"}


def read_after_reboot(path):
    with shore.open(path) as store:
        store.gc()
        with pytest.raises(shore.DamagedError, match="rows 2 to 5 are lost"):
            store.get("o", "C", fill=0)
        assert_same(store.get("o", "C", 6), CELLS[6:])
        assert [(entry["row"], entry["rows"]) for entry in store.check()["damaged"]] == [(2, 4)]

        store.put("o", "C", CELLS[2:6], 2)
        assert_same(store.get("o", "C"), CELLS)


def test_after_a_reboot_rows_are_lost_and_neither_zeros_nor_older_cells(store, store_path, ram, tmp_path):
    store.put("o", "C", CELLS, ack="durable")
    store.put("o", "C", CELLS[:4], 2, backend="memory")
    store.close()
    empty(ram)

    in_new_interpreter(read_after_reboot, str(store_path), launcher=another_host(tmp_path))


def test_memory_that_is_emptied_under_an_open_store_can_be_used_again(store, store_path, ram):
    store.put("o", "old", CELLS, backend="memory")
    empty(ram)
    store.put("o", "new", CELLS, backend="memory")

    with shore.open(store_path) as other:
        assert_same(other.get("o", "new"), CELLS)
        with pytest.raises(shore.DamagedError, match="lost"):
            other.get("o", "old")


def fill_and_free(path):
    cells = sample((1, MIB // 4))
    with shore.open(path) as store:
        with pytest.raises(shore.NoSpaceError, match=r'"capacity".* 8 MiB'):  # noqa: PT012 - one of them must fail
            for _ in range(9):
                store.put("o", "C", cells)
        rows = store.query("o", "C")["rows"]
        assert rows >= 6
        assert_same(store.get("o", "C"), np.repeat(cells, rows, 0))

        store.delete("o")
        store.gc()
        store.put("o", "C", np.repeat(cells, 6, 0))


@pytest.mark.parametrize("plugin", ["memory", "opencl"])
def test_a_full_backend_refuses_puts_until_room_is_made(store_path, backend_settings, plugin):
    configure(store_path, backends={"b": backend_settings(plugin) | {"capacity": 8}}, backend="b")
    in_new_interpreter(fill_and_free, str(store_path))


def test_the_cap_holds_for_all_processes_together(store_path, backend_settings, ram):
    configure(store_path, backends={"b": backend_settings("memory") | {"capacity": 8}}, backend="b")

    def fill(_):
        with shore.open(store_path) as store, pytest.raises(shore.NoSpaceError):  # noqa: PT012 - one must fail
            for _ in range(100):
                store.put("o", "C", sample((1, 25_000)))

    in_children(4, fill)
    assert 6 * MIB < sum(path.stat().st_blocks * 512 for path in ram.glob("*/*")) <= 8 * MIB


def test_a_durable_flush_is_refused_once_and_only_to_the_handle_that_needs_it(daemon, backend_settings):
    daemon.configure(backends={"memory": backend_settings("memory")})
    with shore.open(daemon.start().url) as store, shore.open(daemon.url) as other:
        store.put("o", "C", CELLS, backend="memory", ack="buffered")
        other.put("o", "D", CELLS)
        other.flush(ack="durable")

        with pytest.raises(shore.UnsupportedError, match="volatile"):
            store.flush(ack="durable")
        store.flush(ack="durable")


def test_compaction_takes_no_lasting_cell_to_a_volatile_backend(store):
    cells = sample((40, 3))
    for row in range(39):
        store.put("o", "C", cells[row : row + 1])
    store.put("o", "C", cells[39:], backend="memory")
    store.gc()

    assert store.query("o", "C")["backends"] == {"native": cells[:39].nbytes, "memory": cells[39:].nbytes}


def test_a_file_is_imported_into_memory(store, run_shore, tmp_path):
    np.save(tmp_path / "cells.npy", CELLS)
    run_shore("import", tmp_path / "cells.npy", "o", "--backend", "memory")

    assert json.loads(run_shore("query", "o", "data").stdout)["backends"] == {"memory": CELLS.nbytes}
    assert "volatile" in run_shore("cp", "o", "p", "--ack", "durable", check=False).stderr


def test_cells_on_a_device_end_with_their_process(store_path, backend_settings):
    configure(store_path, backends={"device": backend_settings("opencl")})
    in_new_interpreter(put_rows, str(store_path), "device")

    in_new_interpreter(read_what_a_device_lost, str(store_path))


def read_what_a_device_lost(path):
    with shore.open(path) as store, pytest.raises(shore.DamagedError, match=r"rows 0 to 3 are lost: .* process"):
        store.get("o", "C", fill=0)


def test_a_daemon_holds_cells_on_a_device_for_its_clients(daemon, backend_settings):
    daemon.configure(backends={"device": backend_settings("opencl")})
    put_rows(daemon.start().url, "device")

    with shore.open(daemon.url) as store:
        assert_same(store.get("o", "C"), CELLS[:4])
        daemon.restart()
        with pytest.raises(shore.DamagedError, match="lost"):
            store.get("o", "C")
