"""Copies and moves go from daemon to daemon, and a move leaves exactly one owner whatever is killed."""

import contextlib
import itertools
import os
import threading

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from stores import GET, PATHS, add_plugin, add_workflow, built_plugin, configure, graph, meetings
from workers import DEADLINE_SECONDS, in_thread, wait_until

ROWS = np.arange(5)


def fill(store, doid):
    store.put(doid, "A", sample((4, MIB // 8)), attributes={"unit": "Jy"})
    store.put(doid, "GAPS", ROWS, 10)
    store.put(f"{doid}/sub", "S", ["a", "", "ccc"])
    store.put(doid, attributes={"name": doid})
    return store.query(doid, digest=True)["digest"]


def stored_bytes(store):
    store.gc()
    return store.check()["checked_bytes"]


def test_an_object_moves_to_a_peer_and_every_cache_heals(cluster):
    source, target, third = cluster.handles_on(3)
    digest = fill(source, "obs")
    third.query("obs")

    for to in (1, 2, 0, 1):
        mover = cluster.open(cluster[to - 1])
        mover.move("obs", "obs", to_url=cluster[to].url)
        for store in (source, target, third):
            report = store.query("obs", digest=True)
            assert (report["location"], report["digest"]) == (cluster[to].url, digest)
    assert (report["attributes"], report["columns"]["A"]["attributes"]) == ({"name": "obs"}, {"unit": "Jy"})
    assert cluster.holders("obs") == [cluster[1]]
    wait_until(lambda: stored_bytes(source) + stored_bytes(third) == 0)

    third.delete("obs")
    source.put("obs", "A", ROWS)
    assert cluster.holders("obs") == cluster[:1]


def test_a_handle_follows_an_object_whose_old_owner_is_dead(cluster):
    store, source, _ = cluster.handles_on(3)
    source.put("obs", "A", ROWS)
    store.get("obs", "A")
    source.move("obs", "obs", to_url=cluster[2].urls[1])
    cluster[1].kill()

    assert store.put("obs", "A", ROWS) == 5
    assert cluster.holders("obs") == [cluster[2]]


def test_copies_and_moves_to_an_object_of_another_daemon_bypass_the_client(cluster):
    source, target, store = cluster.handles_on(3)
    digest = fill(source, "obs")
    target.put("archive", "A", ROWS)

    store.copy("obs", "archive/whole")
    assert target.query("archive/whole", "A")["provenance"][0]["program"] == "shored"
    store.copy("obs", "archive", "GAPS", "A", row=11, rows=2, to_row=None)
    store.copy("obs", "apart", to_url=cluster[2].url)
    store.move("obs", "archive/moved")
    with pytest.raises(shore.ExistsError):
        store.copy("apart", "archive/moved")
    with pytest.raises(shore.ExistsError, match=f'"archive" is at {cluster[1].url}'):
        store.copy("apart", "archive/astray", to_url=cluster[0].url)

    assert {store.query(doid, digest=True)["digest"] for doid in ("archive/whole", "archive/moved", "apart")} == {
        digest
    }
    assert store.get("archive", "A").tolist() == [*ROWS, 1, 2]
    assert [each.query(local=True)["objects"] for each in (source, target, store)] == [[], ["archive"], ["apart"]]


def test_a_repeated_copy_to_another_daemon_is_made_once(cluster):
    source, target = cluster.handles_on(2)
    source.put("obs", "A", ROWS)
    target.put("archive")
    for _ in range(2):
        source.copy("obs", "archive", "A", to_row=None, request_id="once")
    assert_same(target.get("archive", "A"), ROWS)


def test_writers_and_readers_go_on_while_their_object_moves_about(cluster):
    stores = cluster.handles_on(3)
    stores[0].put("obs", "A", [-1])
    done = threading.Event()

    def write(number):
        rows = {}
        for value in itertools.takewhile(lambda _: not done.is_set(), itertools.count(number, 3)):
            row = stores[number].put("obs", "A", [value])
            assert stores[number - 1].get("obs", "A", row, 1) == value
            rows[row] = value
        return rows

    writers = [in_thread(write, number) for number in range(3)]
    try:
        for move in range(1, 7):
            stores[0].move("obs", "obs", to_url=cluster[move % 3].url)
    finally:
        done.set()
    written = {row: value for writer in writers for row, value in writer.result().items()}
    assert stores[0].get("obs", "A").tolist() == [-1, *(written[row] for row in range(1, len(written) + 1))]


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_get_finds_its_object_though_that_leaves_just_before_it_is_read(cluster, prefix, comes_back):
    """The get stops at `gate`, after the router has seen the object. `held` then keeps its failure from the router."""
    for _ in range(2):
        site = cluster.new(*[first.url for first in cluster[:1]]).store_path
        add_plugin(prefix, site, "stage_gate")
        add_plugin(prefix, site, "stage_meeting")
        add_workflow(site, "halting", get=graph([GET[0], "gate", *GET[1:]], [GET[0], "held"]))
        configure(site, **PATHS, stages=meetings(held={"awaits": "released"}))
        cluster[-1].start()
    source, target = cluster
    store = cluster.open(source)
    store.put("obs", "A", ROWS)
    os.mkfifo(source.store_path / "gate")

    reading = in_thread(lambda: cluster.open(source).get("obs", "A", workflow="halting"))
    with in_thread((source.store_path / "gate").open, "w").result(DEADLINE_SECONDS):
        wait_until((source.store_path / "held.arrived").exists)
        store.move("obs", "obs", to_url=target.url)
    if comes_back:
        store.move("obs", "obs", to_url=source.url)
    for daemon in cluster:
        (daemon.store_path / "released").touch()

    assert_same(reading.result(DEADLINE_SECONDS), ROWS)


def add_fuse(daemon, prefix):
    library, fuse = daemon.config_path.with_name("fuse.so"), daemon.config_path.with_name("fuse")
    library.write_bytes(built_plugin(prefix, "fuse"))
    daemon.launcher = ["env", f"LD_PRELOAD={os.environ.get('LD_PRELOAD', '')} {library}", f"SHORE_FUSE={fuse}"]
    return fuse


def answers(cluster, daemon):
    """A backup also waits for one that is under way."""
    try:
        return cluster.open(daemon, timeout=1).backup() is None
    except shore.Error:
        return False


def move_until_killed(cluster, store, victim, fuse, syncs, to_url):
    """Starts a move, and gives its future if the daemon dies in it."""
    fuse.write_text(str(syncs))
    moving = in_thread(lambda: store.move("obs", "obs", to_url=to_url, timeout=1))
    wait_until(lambda: victim.process.poll() is not None or moving.done())
    fuse.unlink()

    # A sync in the background may be the one, just as the move ends.
    wait_until(lambda: victim.process.poll() is not None or answers(cluster, victim))
    if victim.process.poll() is None:
        return None
    victim.kill()
    return moving


def is_available(store):
    with contextlib.suppress(shore.UnreachableError):
        return store.query("obs", timeout=1)


@pytest.mark.heavy
@pytest.mark.parametrize("killed", ["source", "target"])
def test_a_kill_at_any_sync_of_a_move_leaves_one_owner_with_everything(cluster, prefix, killed):
    (other,) = cluster.grow()
    victim = cluster.new(other.url, permanent=True)
    fuse = add_fuse(victim, prefix)
    source, target = (victim.start(), other) if killed == "source" else (other, victim.start())
    store = cluster.open(other)
    digest = fill(cluster.open(source), "obs")

    for syncs in itertools.count(1):
        store.move("obs", "obs", to_url=source.url)
        moving = move_until_killed(cluster, store, victim, fuse, syncs, target.url)
        if not moving:
            break
        victim.start()
        assert moving.exception() is None or isinstance(moving.exception(), shore.Error)
        wait_until(lambda: is_available(store))
        assert store.query("obs", digest=True)["digest"] == digest
        assert len(cluster.holders("obs")) == 1

    assert syncs > 3
    store.delete("obs")
    stores = [cluster.open(daemon) for daemon in cluster]
    wait_until(lambda: sum(map(stored_bytes, stores)) == 0)


@pytest.mark.heavy
@pytest.mark.parametrize("forgotten", ["source", "target"])
def test_an_object_outlives_the_loss_of_either_end_of_its_move(cluster, prefix, forgotten):
    (target,) = cluster.grow(patience=2)
    source = cluster.new(target.url, patience=2)
    fuse = add_fuse(source, prefix)
    cluster.open(source.start()).put("obs", "A", ROWS)

    # Until a kill comes after the commit, so that the source does not take the object back when it starts again.
    # The number of syncs before that varies, so a kill may also come when the object has arrived, or not at all.
    syncs = 1
    while True:
        moving = move_until_killed(cluster, cluster.open(target), source, fuse, syncs, target.url)
        if not moving:
            cluster.open(target).move("obs", "obs", to_url=source.url)
            syncs -= 1
            continue
        assert moving.exception() is None or isinstance(moving.exception(), shore.UnreachableError)
        target.kill()
        stays = cluster.open(source.start()).query(local=True)["objects"]
        with shore.open(target.store_path) as own:
            arrived = own.query()["objects"]
        if not stays and not arrived:
            break
        target.start()
        if arrived:
            cluster.open(target).move("obs", "obs", to_url=source.url)
        syncs += -1 if arrived else 1

    lost, left = (source, target) if forgotten == "source" else (target, source)
    if lost is source:
        source.kill()
        target.start()
    store = cluster.open(left)
    assert store.query(local=True)["objects"] == []
    store.forget(lost.url)

    wait_until(lambda: store.query(local=True)["objects"] == ["obs"])
    assert_same(store.get("obs", "A"), ROWS)
