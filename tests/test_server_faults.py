"""A server that is killed or frozen in the middle of a put costs that put, and nothing else."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from stores import configure, segments
from workers import DEADLINE_SECONDS, in_thread, wait_until

TIMEOUT = 1

# A call that ignored its timeout would wait for the default of a minute. This only tells those two apart.
GENEROUS = 20

CELLS = sample((3, 100_000))


@pytest.fixture
def server(plugin, request):
    server = request.getfixturevalue("ceph").osd if plugin == "rados" else request.getfixturevalue("mongod")
    yield server
    server.revive()


def files_on_server(plugin, request):
    """Counted by the server's own tools."""
    if plugin == "rados":
        return sum(name != "shore-format" for name in request.getfixturevalue("ceph").object_names())
    with request.getfixturevalue("mongod").client() as client:
        database = client[request.getfixturevalue("database")]
        names = set(database.list_collection_names()) - {"shore.backends"}
        return sum(database[name].count_documents({}) for name in names)


def put_until_failure(store, acknowledged):
    while True:
        number = len(acknowledged)
        began = time.monotonic()
        try:
            store.put("o", "far", CELLS + number, backend="far", timeout=TIMEOUT)
        except (shore.IoError, shore.TimedOutError) as error:
            return str(error), time.monotonic() - began
        acknowledged.append(number)


@pytest.mark.parametrize("fault", ["kill", "freeze"])
@pytest.mark.parametrize("plugin", ["mongodb", "gridfs", pytest.param("rados", marks=pytest.mark.heavy)])
def test_a_put_fails_in_time_and_service_resumes(store_path, backend_settings, server, request, plugin, fault):
    configure(store_path, backends={"far": backend_settings(plugin)})
    files_before = files_on_server(plugin, request)
    acknowledged = []

    with shore.open(store_path) as store:
        store.put("o", "far", CELLS[:0], backend="far")
        writer = in_thread(put_until_failure, store, acknowledged)
        wait_until(lambda: len(acknowledged) >= 3)
        getattr(server, fault)()
        message, seconds = writer.result(DEADLINE_SECONDS)
        assert 'the backend "far"' in message
        assert seconds < GENEROUS

        with shore.open(store_path) as other:
            other.put("o", "near", CELLS, ack="durable")
            assert_same(other.get("o", "near"), CELLS)
        with pytest.raises((shore.IoError, shore.TimedOutError), match="unreadable"):
            store.get("o", "far", timeout=TIMEOUT)

        server.revive()
        store.put("o", "far", CELLS - 1)
        assert_same(store.get("o", "far"), np.concatenate([CELLS + number for number in [*acknowledged, -1]]))

        store.delete("o")
        store.gc()
    assert files_on_server(plugin, request) == files_before


@pytest.mark.parametrize("plugin", ["mongodb"])
def test_a_daemon_serves_other_backends_while_its_workers_wait_for_a_server(daemon, backend_settings, server, plugin):
    daemon.configure(backends={"far": backend_settings(plugin)}, daemon={"workers": 2})
    with shore.open(daemon.start().url) as store:
        store.put("o", "far", CELLS, backend="far")
        server.freeze()
        stuck = [in_thread(store.put, "o", "far", CELLS[:1, :]) for _ in range(4)]
        stuck += [in_thread(store.get, "o", "far", 0, 1) for _ in range(4)]
        wait_until(lambda: store.status()["tasks"]["transferring"] >= len(stuck))

        store.put("o", "near", CELLS)
        assert_same(store.get("o", "near"), CELLS)
        assert not any(call.done() for call in stuck)

        server.revive()
        for call in stuck:
            call.result(DEADLINE_SECONDS)


@pytest.mark.parametrize("plugin", ["gridfs"])
def test_a_server_that_is_away_holds_up_neither_opening_nor_the_collection_of_others(
    store_path, backend_settings, server, plugin
):
    configure(store_path, backends={"far": backend_settings(plugin)}, maintenance=False)
    with shore.open(store_path) as store:
        for column in ("far", "native"):
            store.put("o", column, CELLS, backend=column)
        store.put("kept", "C", CELLS, backend="far")
        store.delete("o")
    server.freeze()

    with shore.open(store_path, timeout=0.3) as store:
        with pytest.raises(shore.TimedOutError, match='the backend "far"'):
            store.gc()
        report = store.check()
        assert report["files"] == {"native": 0}
        assert {(entry["doid"], entry["unreachable"]) for entry in report["damaged"]} == {("kept", True)}

        server.revive()
        assert store.gc(timeout=60)["freed_bytes"] == CELLS.nbytes
        assert_same(store.get("kept", "C", timeout=60), CELLS)


def test_a_worker_of_adios2_that_is_killed_costs_one_put(store_path, backend_settings):
    configure(store_path, backends={"b": backend_settings("adios2")}, backend="b", threads=1)
    with shore.open(store_path) as store:
        store.put("o", "C", CELLS)
        children = [
            int(word) for task in Path("/proc/self/task").iterdir() for word in (task / "children").read_text().split()
        ]
        (worker,) = (child for child in children if str(store_path) in Path(f"/proc/{child}/cmdline").read_text())
        os.kill(worker, signal.SIGKILL)

        with pytest.raises(shore.IoError, match="writes for ADIOS2 has ended: Killed"):
            store.put("o", "C", CELLS)
        store.put("o", "C", CELLS + 1)
        assert_same(store.get("o", "C"), np.concatenate([CELLS, CELLS + 1]))


@pytest.mark.heavy
def test_a_frozen_monitor_fails_the_first_use_in_time_and_not_the_next(store_path, backend_settings, ceph):
    configure(store_path, backends={"far": backend_settings("rados")}, backend="far")
    ceph.monitor.freeze()
    try:
        with shore.open(store_path) as store:
            message, seconds = put_until_failure(store, [])
            assert "cannot connect to Ceph" in message
            assert seconds < GENEROUS

            ceph.monitor.revive()
            store.put("o", "far", CELLS)
            assert_same(store.get("o", "far"), CELLS)
    finally:
        ceph.monitor.revive()


@pytest.mark.parametrize("plugin", ["mongodb"])
def test_a_collection_that_waits_for_a_server_keeps_no_other_work_out(store_path, backend_settings, server, plugin):
    configure(store_path, backends={"far": backend_settings(plugin)}, maintenance=False)
    with shore.open(store_path) as store:
        for backend in ("far", "native", "hdf5"):
            store.put(backend, "C", CELLS, backend=backend)
        for doid in ("far", "native"):
            store.delete(doid)
        server.freeze()
        collection = in_thread(store.gc)
        wait_until(lambda: not segments(store_path))

        store.publish("hdf5", timeout=GENEROUS)
        assert not collection.done()
        server.revive()
        collection.result(DEADLINE_SECONDS)


@pytest.mark.parametrize("options", ["", "?w=majority", "?w=0&journal=false"])
@pytest.mark.parametrize("part", ["backends", "catalog"])
def test_nothing_is_acknowledged_before_it_is_in_mongodbs_journal(store_path, mongod, mongodb_catalog, part, options):
    url = mongodb_catalog["url"] + options
    if part == "catalog":
        configure(store_path, catalog=mongodb_catalog | {"url": url})
    else:
        configure(store_path, backends={"far": {"plugin": "mongodb", "url": url}}, backend="far")

    with shore.open(store_path) as store, mongod.client() as client:
        store.put("o", "C", [1])
        client.admin.command("configureFailPoint", "pauseJournalFlusherBeforeFlush", mode="alwaysOn")
        try:
            with pytest.raises((shore.IoError, shore.TimedOutError), match="MongoDB at"):
                store.put("o", "C", [2], timeout=0.3)
        finally:
            client.admin.command("configureFailPoint", "pauseJournalFlusherBeforeFlush", mode="off")
