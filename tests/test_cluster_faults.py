"""Daemons on hosts of their own, which are network namespaces, are cut off, killed and started again."""

import collections
import contextlib
import itertools
import os
import random
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from clusters import OWN_NETWORK, Cluster, Lan
from workers import in_new_interpreter, in_thread, wait_until

TIMEOUT = 2

# A call is a few tasks, such as one at the home and one at the owner, and each has the time-out to itself.
LONGEST_CALL = 10 * TIMEOUT


def on_a_lan(scenario, prefix, keys, directory):
    os.environ.update(SHORE_KEY=f"{keys}/admin", SHORE_SERVER_KEY=f"{keys}/server.pub")
    with Cluster(Path(prefix), Path(keys), Path(directory)) as cluster:
        lan = Lan(3)
        lan.start_daemons(cluster)
        globals()[scenario](lan, cluster)


def an_owner_that_the_client_cannot_reach_is_proxied(lan, cluster):
    store, owner = cluster.open(cluster[0]), cluster.open(cluster[1])
    cells = sample((24, MIB // 8))
    owner.put("obs", "A", cells[:8])
    store.put("obs", "A", cells[8:16])

    with lan.cut(1, Lan.CLIENT):
        assert store.put("obs", "A", cells[16:]) == 16
        assert_same(store.get("obs", "A"), cells)

        newcomer = cluster.open(cluster[2])
        newcomer.put("table", "A", cells, partition={"rows": 3})
        assert_same(newcomer.get("table", "A"), cells)
        assert newcomer.query("obs")["location"] == cluster[1].url


def a_host_that_is_cut_off_is_reported_and_the_rest_goes_on(lan, cluster):
    stores = [cluster.open(daemon) for daemon in cluster]
    for number, store in enumerate(stores):
        store.put(f"obs{number}", "A", [number])

    with lan.cut(2, lan.address(0), lan.address(1)):
        for number, store in enumerate(stores):
            store.put(f"obs{number}", "A", [number])
        assert stores[0].get("obs1", "A").tolist() == [1, 1]
        for store, silent in [(stores[0], cluster[2].url), (stores[2], "tcp://10.7.0.[12]:")]:
            with pytest.raises(shore.UnreachableError, match=silent):
                store.put("contested", "A", [0], timeout=1)
        with pytest.raises(shore.UnreachableError, match=cluster[2].url):
            stores[1].get("obs2", "A", timeout=1)

    wait_until(lambda: all(peer["up"] for store in stores for peer in store.peers(timeout=1)))
    assert stores[1].get("obs2", "A").tolist() == [2, 2]
    assert stores[0].query()["objects"] == ["obs0", "obs1", "obs2"]


class Traffic:
    """Each daemon's client appends to the same few objects, reads them, moves them and creates new ones."""

    DOIDS = ("obs0", "obs1", "obs2")

    def __init__(self, cluster):
        self.urls = [daemon.url for daemon in cluster]
        self.stores = [cluster.open(daemon, timeout=TIMEOUT) for daemon in cluster]
        self.values = itertools.count()
        self.acknowledged = collections.defaultdict(dict)
        self.moves = 0
        self.done = threading.Event()
        for store, doid in zip(self.stores, self.DOIDS, strict=True):
            self.append(store, doid)

    def append(self, store, doid):
        value = next(self.values)
        row = store.put(doid, "A", [value])
        assert self.acknowledged[doid].setdefault(row, value) == value

    def read(self, store, doid):
        expected = dict(self.acknowledged[doid])
        assert store.get(doid, "A")[list(expected)].tolist() == list(expected.values())

    def move(self, store, doid):
        store.move(doid, doid, to_url=random.choice(self.urls))
        self.moves += 1

    def create(self, store, _):
        self.append(store, f"new{len(self.acknowledged) // 2}")

    def run(self, number):
        chance = random.Random(number)
        while not self.done.wait(0.01):
            call = chance.choice([self.append, self.append, self.read, self.move, self.create])
            began = time.monotonic()
            with contextlib.suppress(shore.TimedOutError, shore.ChangedError, shore.IoError, shore.BusyError):
                call(self.stores[number % 3], chance.choice(self.DOIDS))
            assert time.monotonic() - began < LONGEST_CALL, call


def nothing_is_lost_or_owned_twice_among_kills_and_cuts(lan, cluster):
    traffic = Traffic(cluster)
    clients = [in_thread(traffic.run, number) for number in range(6)]
    chance = random.Random(1)

    for fault in ["kill", "cut", "kill", "stop", "kill", "cut from peers", "kill", "kill"]:
        moves = traffic.moves
        wait_until(lambda moves=moves: traffic.moves > moves + 1 or any(client.done() for client in clients))
        host = chance.randrange(3)
        if fault.startswith("cut"):
            with lan.cut(host, *[lan.address(other) for other in lan.hosts if other != host and fault != "cut"]):
                time.sleep(1.5 * TIMEOUT)
        else:
            getattr(cluster[host], fault)()
            time.sleep(chance.random() / 4)
            cluster[host].start()
    traffic.done.set()
    for client in clients:
        client.result()

    store = cluster.open(cluster[0])
    doids = [doid for doid, rows in traffic.acknowledged.items() if rows]
    wait_until(lambda: set(store.query()["objects"]) >= set(doids))
    owned = collections.Counter(
        doid for each in traffic.stores for doid in each.query(local=True, timeout=60)["objects"]
    )
    assert set(owned.values()) == {1}
    for doid in doids:
        traffic.read(store, doid)
        values = store.get(doid, "A")
        assert len(np.unique(values)) == len(values)


@pytest.mark.parametrize(
    "scenario",
    [
        an_owner_that_the_client_cannot_reach_is_proxied,
        a_host_that_is_cut_off_is_reported_and_the_rest_goes_on,
        nothing_is_lost_or_owned_twice_among_kills_and_cuts,
    ],
)
def test_on_a_lan(prefix, keys, new_directory, scenario):
    paths = [str(path) for path in (prefix, keys, new_directory("lan"))]
    in_new_interpreter(on_a_lan, scenario.__name__, *paths, launcher=OWN_NETWORK)
