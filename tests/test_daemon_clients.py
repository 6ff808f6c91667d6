"""Clients that are many, slow or dead stall nobody, and hold no more of the daemon than is theirs."""

import contextlib
import os
import resource
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import KIB, MIB, assert_same, sample
from daemons import SANITIZED, assert_serves
from stores import wait_until_nothing_is_stored
from workers import DEADLINE_SECONDS, FORK, Child, in_children, in_thread, in_threads, wait_until

LARGE = (3000, 1000)
CLIENTS = 256
PROCESSES = 8


def holdings(daemon, store):
    status = store.status()
    tasks = status["tasks"]
    return {
        "sessions": status["sessions"],
        "tasks": tasks["transferring"] + tasks["queued"] + tasks["waiting"],
        "memory": status["memory"]["tasks"] + status["memory"]["shared"],
        "mappings": daemon.shared_mappings(),
        "sockets": daemon.sockets(),
    }


def assert_nobody_is_stalled(url):
    assert_serves(url, [(1,), (64, KIB), LARGE], timeout=20)


def transfer_for_ever(url, rounds):
    with shore.open(url) as store:
        threading.Thread(target=lambda: store.get("obs", "NEVER", wait=1000), daemon=True).start()
        cells = sample(LARGE)
        while True:
            store.put("mine", "A", cells, 0, draft=True)
            store.get("mine", "A", draft=True)
            rounds.value += 1


def start_transfers(url, count):
    rounds = [FORK.RawValue("q", 0) for _ in range(count)]
    children = [Child(transfer_for_ever, url, counter) for counter in rounds]
    wait_until(lambda: all(counter.value for counter in rounds))
    return children


def test_dead_clients_leave_nothing_behind(served):
    with shore.open(served.url) as store:
        # A request holds its memory until just after its reply, so one look may still count the hello.
        before = min((holdings(served, store) for _ in range(20)), key=lambda held: held["memory"])
        children = start_transfers(served.url, 3)
        assert holdings(served, store)["sessions"] == before["sessions"] + 3
        for child in children:
            child.kill()

        wait_until(lambda: holdings(served, store) == before)
        wait_until_nothing_is_stored(store)


def test_frozen_clients_stall_nobody(served):
    served.restart(workers=1)
    children = start_transfers(served.url, 3)
    try:
        for child in children:
            os.kill(child.process.pid, signal.SIGSTOP)
        assert_nobody_is_stalled(served.url)
    finally:
        for child in children:
            child.kill()


@pytest.mark.parametrize(("operation", "shared"), [("put", False), ("get", False), ("put", True)])
def test_a_hundred_stalled_transfers_stall_nobody(daemon, connect, operation, shared):
    with shore.open(daemon.start().url) as store:
        store.put("obs", "A", sample(LARGE))
        layout = {"rows": LARGE[0], "datatype": "int32", "shape": LARGE[1:]}
        for _ in range(100):
            client = connect(daemon.url, rcvhwm=1)
            if shared:
                client.share_memory(area_size=4 * MIB)
            if operation == "put":
                client.request(
                    {"type": "task", "size": 12 * 10**6}, {"operation": "put", "doid": "obs", "column": "A"} | layout
                )
            else:
                client.begin_get("obs", "A")
            assert client.receive().type != "busy"

        assert_nobody_is_stalled(daemon.url)
        assert connect(daemon.url).put("obs", "B", sample(LARGE)).result == {"row": 0}
        assert store.status()["tasks"]["transferring"] == 100


def stall_in_the_largest_string(url, connect):
    """For a daemon of 64 MiB. Returns the client, whose put now holds all the memory that it may."""
    client = connect(url)
    put = {"operation": "put", "doid": "obs", "column": "S", "rows": 1, "datatype": "string", "shape": []}
    for size in range(12 * MIB, MIB, -16 * KIB):
        client.stream = np.array([0, size], "<u8").tobytes()
        client.request({"type": "task", "size": size}, put)
        client.supply(client.receive())
        if client.receive().type == "want":
            return client
    pytest.fail("no string is small enough")


def test_a_stalled_put_that_holds_all_it_may_stalls_no_ordinary_task(tcp_daemon, connect):
    tcp_daemon.reconfigure(memory=64)
    stall_in_the_largest_string(tcp_daemon.start().url, connect)
    assert_nobody_is_stalled(tcp_daemon.url)


@pytest.mark.usefixtures("unsliced_waits")
def test_a_wait_that_has_outlasted_the_timeout_outlasts_a_shortage_of_memory(tcp_daemon, connect, store_path):
    tcp_daemon.reconfigure(memory=64)
    with shore.open(tcp_daemon.start().url, timeout=1) as store, shore.open(store_path) as direct:
        reading = in_thread(lambda: store.get("obs", "A", 0, 1, wait=60))
        time.sleep(1.5)
        stalled = stall_in_the_largest_string(tcp_daemon.url, connect)
        served_before = store.status(timeout=60)["tasks"]["served"]
        direct.put("obs", "A", ["x" * 3 * MIB])
        time.sleep(0.5)
        assert store.status(timeout=60)["tasks"]["served"] > served_before + 2, "the get is being turned away"
        stalled.send({"type": "cancel"})
        assert len(reading.result(DEADLINE_SECONDS)[0]) == 3 * MIB


def test_a_client_that_never_reads_its_replies_stalls_nobody_and_costs_bounded_memory(served, connect):
    with shore.open(served.url) as store:
        store.put("obs", "A", sample((64, KIB)))
        before = served.memory()
        deaf = connect(served.url, rcvhwm=1, rcvbuf=4 * KIB)
        for _ in range(80):
            served_before = store.status()["tasks"]["served"]
            for _ in range(8):
                deaf.begin_get("obs", "A")
            wait_until(lambda start=served_before: store.status()["tasks"]["served"] > start + 8)

    assert SANITIZED or served.memory() - before < 40 * MIB  # of the 160 MiB that it asked for
    assert_nobody_is_stalled(served.url)


def test_few_sessions_may_have_huge_pages(daemon, connect):
    daemon.configure(daemon={"memory": 128})
    clients = [connect(daemon.start().url), connect(daemon.url), connect(daemon.url)]
    assert [client.ask({"type": "hello"}).text["huge_pages"] for client in clients] == [True, True, False]


def test_one_connection_cannot_use_up_the_sessions(daemon, connect):
    daemon.configure(daemon={"connections": 8})
    greedy = connect(daemon.start().url)
    assert {greedy.ask({"type": "hello"}).type for _ in range(100)} == {"reply"}
    assert greedy.task("status").result["sessions"] < 100


def test_handles_that_come_and_go_leave_no_descriptor_on_either_side(served):
    with shore.open(served.url) as store:
        store.put("obs", "A", sample((100, KIB)))
        before = holdings(served, store), len(list(Path("/proc/self/fd").iterdir()))
        for _ in range(30):
            with shore.open(served.url) as other:
                other.query("obs")
            with pytest.raises(shore.InvalidError):
                shore.open(served.url, novelty=1)
        wait_until(lambda: holdings(served, store)["sockets"] == before[0]["sockets"])
        assert len(list(Path("/proc/self/fd").iterdir())) <= before[1]


def test_a_client_that_runs_out_of_descriptors_gets_an_error(daemon):
    def open_too_many(spare):
        def open_for_ever():
            while True:
                handles.enter_context(shore.open(daemon.url))

        limit = max(int(path.name) for path in Path("/proc/self/fd").iterdir()) + 30 + spare
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
        with contextlib.ExitStack() as handles, pytest.raises(shore.IoError, match="Too many open files"):
            open_for_ever()

    daemon.start()
    in_children(10, open_too_many)


def test_a_client_on_the_daemons_host_shares_memory_unasked(served):
    served.restart(networks={})
    with shore.open(served.url) as store:
        assert served.shared_mappings() == 1
        store.put("obs", "A", sample((MIB,)))
        assert store.status()["memory"]["shared"] == 4 * MIB
        wait_until(lambda: store.status()["memory"]["shared"] == 0)
        assert_same(store.get("obs", "A"), sample((MIB,)))


def work_as_clients(url, barrier, process):
    """Each has a handle of its own, and none begins or leaves until all are there."""

    def work(thread):
        number = process * (CLIENTS // PROCESSES) + thread
        large = np.full((40 if number % 8 == 0 else 6, 16 * KIB), number)
        with shore.open(url) as store:
            barrier.wait(DEADLINE_SECONDS)
            store.put("obs", "SMALL", np.full((1, 4 * KIB), number), number)
            store.put("obs", "LARGE", large, 40 * number)
            for row in range(4):
                store.put("obs", "BUFFERED", [number], 4 * number + row, ack="buffered")
            store.flush()
            assert_same(store.get("obs", "LARGE", 40 * number, len(large)), large)
            barrier.wait(DEADLINE_SECONDS)

    def work_or_release_the_rest(thread):
        try:
            work(thread)
        except threading.BrokenBarrierError:
            return
        except BaseException:
            barrier.abort()
            raise

    in_threads(CLIENTS // PROCESSES, work_or_release_the_rest)


@pytest.mark.heavy
@pytest.mark.parametrize(("served", "mebibytes"), [("ipc", None), ("ipc", 128), ("tcp", 128)], indirect=["served"])
def test_256_clients_at_once_are_served_within_the_memory_budget(served, mebibytes):
    if mebibytes:
        served.restart(memory=mebibytes)
    barrier = FORK.Barrier(CLIENTS)
    in_children(PROCESSES, lambda process: work_as_clients(served.url, barrier, process))

    with shore.open(served.url) as store:
        assert_same(store.get("obs", "SMALL", slice=np.s_[:1])[:, 0], np.arange(CLIENTS))
        assert_same(store.get("obs", "BUFFERED"), np.arange(CLIENTS).repeat(4))
        assert served.memory() <= store.status()["memory"]["budget"] == (mebibytes or 512) * MIB


def test_the_smallest_daemon_can_transform_a_full_batch(daemon):
    daemon.reconfigure(memory=64)
    cells = sample((40, 64 * KIB), "float64")
    negate = [{"op": "compute", "expression": "-value"}]
    with shore.open(daemon.start().url) as first, shore.open(daemon.url) as second:
        for doid, store in {"first": first, "second": second}.items():
            for row in cells:
                store.put(doid, "A", row[None], ack="buffered", process=negate)
            store.flush()
            assert_same(store.get(doid, "A"), -cells)
