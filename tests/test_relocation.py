"""Copy and move take cells to another backend, while readers and writers go on."""

import itertools
import os
import threading

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from stores import PATHS, add_plugin, add_workflow, configure, segments
from workers import DEADLINE_SECONDS, Child, in_thread, wait_until

pytestmark = [pytest.mark.one_kind, pytest.mark.catalog]

CELLS = sample((60, 40, 50))


def backends(store, doid, column):
    return set(store.query(doid, column)["backends"])


@pytest.mark.parametrize("operation", ["copy", "move"])
def test_an_object_goes_whole_with_its_gaps_and_later_puts_follow_it(store, operation):
    store.put("o", "C", CELLS, attributes={"unit": "Jy"})
    store.put("o", "C", CELLS[:2, :3, ::2], 70, slice=np.s_[:3, ::2])
    store.put("o/sub", "S", ["a", "b"])
    store.snapshot("before")
    before = store.query("o", digest=True)

    getattr(store, operation)("o", "p", backend="hdf5")
    after = store.query("p", digest=True)
    assert (after["digest"], after["columns"]["C"]["attributes"]) == (before["digest"], {"unit": "Jy"})
    assert store.query()["objects"] == (["o", "p"] if operation == "copy" else ["p"])
    assert store.query("o", "C", as_of="before")["backends"].keys() == {"native"}

    store.put("p/sub", "S", ["c"])
    assert backends(store, "p", "C") == backends(store, "p/sub", "S") == {"hdf5"}
    assert operation == "move" or backends(store, "o", "C") == {"native"}


def test_a_move_in_place_frees_the_old_backend(store, run_shore):
    store.put("o", "C", CELLS)
    run_shore("mv", "o", "C", "o", "--backend", "hdf5")
    store.gc()

    assert_same(store.get("o", "C"), CELLS)
    assert store.check()["files"]["native"] == 0
    with pytest.raises(shore.InvalidError, match="the same"):
        store.move("o", "o", "C")


@pytest.mark.parametrize("operation", ["copy", "move"])
def test_a_target_that_exists_is_refused_before_any_cell_moves_and_a_repeat_succeeds(store, operation):
    store.put("o", "C", CELLS)
    store.put("p", "C", [1])
    with pytest.raises(shore.ExistsError):
        getattr(store, operation)("o", "p", backend="hdf5")
    assert store.check()["files"]["hdf5"] == 0

    for _ in range(2):
        getattr(store, operation)("o", "q", backend="hdf5", request_id="once")
    assert backends(store, "q", "C") == {"hdf5"}


@pytest.mark.heavy
def test_a_live_column_moves_through_every_backend(daemon, backend_settings):
    plugins = ["hdf5", "adios2", "mongodb", "gridfs", "rados", "memory", "opencl", "native"]
    daemon.configure(backends={plugin: backend_settings(plugin) for plugin in plugins})
    model = np.zeros((200, 4000), "int32")
    stop, progress = threading.Event(), itertools.count()

    def write(store):
        for version in itertools.takewhile(lambda _: not stop.wait(0.002), itertools.count(1)):
            row = version * 7 % len(model)
            model[row] = version
            store.put("o", "C", model[row : row + 1], row)
            next(progress)

    def read(store):
        while not stop.is_set():
            least = store.get("o", "C", slice=[(0, 1)])
            cells = store.get("o", "C")
            assert (cells == cells[:, :1]).all()
            assert (cells[:, :1] >= least).all()

    with shore.open(daemon.start().url) as store:
        store.put("o", "C", model)
        traffic = [in_thread(write, store), in_thread(read, store)]
        try:
            for plugin in plugins:
                store.move("o", "o", "C", backend=plugin)
                assert store.query("o", "C")["backends"][plugin] >= model.nbytes * 0.9
        finally:
            stop.set()
        for thread in traffic:
            thread.result(DEADLINE_SECONDS)

        assert next(progress) > len(plugins)
        assert_same(store.get("o", "C"), model)


def test_the_source_stays_if_the_target_does_not_read_back(prefix, store_path):
    add_plugin(prefix, store_path, "backend_ledger", "-DIGNORE_OFFSET")
    configure(store_path, plugin_path=["plugins"], backends={"faulty": {"plugin": "ledger"}})
    cells = sample((1, 900_000))

    with shore.open(store_path) as store:
        store.put("o", "C", cells)
        with pytest.raises(shore.DamagedError, match="do not read back, so the old ones stay"):
            store.move("o", "p", backend="faulty")
        store.gc()

        store.put("o", "C", cells)
        assert_same(store.get("o", "C"), np.repeat(cells, 2, 0))
        assert backends(store, "o", "C") == {"native"}
        assert list((store_path / "faulty").iterdir()) == []


def test_moved_cells_are_synced_before_their_source_goes(ledger, store_path):
    with shore.open(store_path) as store:
        store.put("o", "C", CELLS, backend="native")
        store.move("o", "o", backend="ledger")

    assert {path.stat().st_mode & 0o222 for path in ledger.iterdir()} == {0}


def test_a_damaged_source_fails_the_move(store, store_path):
    store.put("o", "C", CELLS)
    with segments(store_path)[0].open("r+b") as segment:
        segment.write(b"damage")

    with pytest.raises(shore.DamagedError, match='the column "C"'):
        store.move("o", "p", backend="hdf5")
    assert store.query()["objects"] == ["o"]


@pytest.mark.parametrize("operation", ["copy", "move"])
def test_a_kill_halfway_leaves_the_source_whole_and_no_target(ledger, store_path, operation):
    with shore.open(store_path, backend="native") as store:
        store.put("o", "A", CELLS, backend="ledger")
        store.put("o", "B", CELLS)
    os.mkfifo(store_path / "gate")

    child = Child(lambda: getattr(shore.open(store_path), operation)("o", "p", backend="ledger"))
    with (store_path / "gate").open("w"):
        wait_until(lambda: not (store_path / "gate").exists())
        child.kill()

    with shore.open(store_path) as store:
        store.gc()
        assert store.query()["objects"] == ["o"]
        assert_same(store.get("o", "B"), CELLS)
        assert store.check()["checked_bytes"] == 2 * CELLS.nbytes


def test_a_volatile_target_must_be_named_and_cannot_be_durable(store_path, backend_settings):
    configure(store_path, backends={"memory": backend_settings("memory")})
    with shore.open(store_path) as store:
        store.put("o", "C", CELLS)
        for column in ("C", None):
            for call in (store.copy, store.move):
                with pytest.raises(shore.UnsupportedError, match="volatile"):
                    call("o", "p", column, backend="memory", ack="durable")
        assert backends(store, "o", "C") == {"native"}

        store.move("o", "p", backend="memory")
        store.move("p", "q", backend="native", ack="durable")
        assert_same(store.get("q", "C"), CELLS)


def test_a_handles_default_backend_does_not_make_a_renaming_move_cells(store, store_path):
    store.put("o", "C", CELLS)
    with shore.open(store_path, backend="hdf5") as other:
        other.move("o", "p")

    assert backends(store, "p", "C") == {"native"}


@pytest.mark.parametrize("was_there", [True, False])
def test_a_put_elsewhere_just_before_the_commit_of_a_move_is_no_fault_of_the_workflow(prefix, store_path, was_there):
    add_plugin(prefix, store_path, "stage_gate")
    configure(store_path, **PATHS)
    add_workflow(store_path, "gated", move=["authentication", "corrector", "relocator", "gate", "commit"])
    os.mkfifo(store_path / "gate")

    with shore.open(store_path) as store:
        store.put("o", "C" if was_there else "other", [1], 0, backend="hdf5")
        move = in_thread(lambda: store.move("o", "o", "C", backend="hdf5", workflow="gated"))
        with (store_path / "gate").open("w"):
            store.put("o", "C", [2], 1, backend="native")
        failure = move.exception(DEADLINE_SECONDS)

        assert failure is None if was_there else isinstance(failure, shore.ChangedError)
        assert store.get("o", "C", fill=1).tolist() == [1, 2]
