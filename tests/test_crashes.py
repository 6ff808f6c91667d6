"""Writers killed at random moments leave every acknowledged put, and no part of any other."""

import itertools
import random
import time

import numpy as np
import pytest

import shore
from arrays import KIB, assert_same
from daemons import SANITIZED
from stores import wait_for_tasks_of_the_dead
from workers import FORK, Child, wait_until

WRITERS = 4
BAND_ROWS = 48
CELL = 8 * KIB
LOG_ROWS = 3


class Writer:
    """Overwrites its own band of rows in a shared column, and appends to a shared log, in turns.

    Put number n is a function of n alone, so the band can be worked out from the count of puts.
    """

    def __init__(self, url, number):
        self.url, self.number = url, number
        self.acknowledged = FORK.RawValue("q", 0)
        self.band = np.zeros((BAND_ROWS, CELL), "int64")
        self.applied = 0

    def region(self, put):
        choices = random.Random(put * WRITERS + self.number)
        rows = choices.choice([1, 1, 2, 5, BAND_ROWS])
        row = choices.randint(0, BAND_ROWS - rows)
        return slice(row, row + rows), choices.choice([slice(None), slice(None), slice(3, 4), slice(1, CELL, 7)])

    def put(self, store, put):
        ack = "durable" if put % 23 == 0 else "buffered" if put % 3 == 0 else "committed"
        if put % 2:
            store.put("table", "LOG", [[self.number, put]] * LOG_ROWS, ack=ack)
        else:
            rows, channels = self.region(put)
            cells = np.full_like(self.band[rows, channels], put)
            store.put("table", "DATA", cells, self.number * BAND_ROWS + rows.start, slice=channels, ack=ack)
        if ack == "buffered":
            store.flush()

    def run(self):
        with shore.open(self.url) as store:
            for put in itertools.count(self.applied + 1):
                self.put(store, put)
                self.acknowledged.value = put

    def verify(self, store):
        band = store.get("table", "DATA", self.number * BAND_ROWS, BAND_ROWS)
        log = store.get("table", "LOG")
        logged = log[log[:, 0] == self.number, 1]
        last = int(max(band.max(), logged.max(initial=0)))
        assert last - self.acknowledged.value in (0, 1)

        for put in range(self.applied + 1, last + 1):
            if put % 2 == 0:
                self.band[self.region(put)] = put
        self.applied = self.acknowledged.value = last
        assert_same(band, self.band)
        assert_same(logged, np.arange(1, last + 1, 2).repeat(LOG_ROWS))


def collect_for_ever(url):
    with shore.open(url) as store:
        while True:
            store.gc()


def kill_at_random_moments(writers, moments):
    collector = Child(collect_for_ever, writers[0].url)
    children = [collector, *(Child(writer.run) for writer in writers)]
    try:
        # Some rounds strike while the store is being opened; the others first prove that it took a put.
        if moments.random() < 0.8:
            wait_until(
                lambda: (
                    any(writer.acknowledged.value > writer.applied for writer in writers)
                    or any(child.pipe.poll() for child in children)
                )
            )
        for child in moments.sample(children, len(children)):
            time.sleep(moments.uniform(0, 0.03))
            child.kill()
    finally:
        for child in children:
            child.process.kill()


@pytest.mark.one_kind
def test_writers_killed_beside_compaction_lose_nothing_acknowledged_and_tear_nothing(url, kind, thorough):
    kills = 200 if thorough else 40 if SANITIZED else 60
    with shore.open(url) as store:
        store.put("table", "DATA", np.zeros((WRITERS * BAND_ROWS, CELL), "int64"))
        store.put("table", "LOG", np.zeros((0, 2), "int64"))
    writers = [Writer(url, number) for number in range(WRITERS)]
    moments = random.Random(0)

    for _ in range(kills // WRITERS):
        kill_at_random_moments(writers, moments)
        with shore.open(url) as store:
            wait_for_tasks_of_the_dead(store, kind)
            for writer in writers:
                writer.verify(store)

    with shore.open(url) as store:
        store.gc()
        assert store.check()["damaged"] == []
        for writer in writers:
            writer.verify(store)


@pytest.mark.heavy
def test_a_kill_during_a_very_large_put_leaves_it_whole_or_absent(store, url):
    versions = [np.full((96, 1024 * KIB), version, "uint8") for version in (1, 2)]
    store.put("table", "A", versions[0])
    started = FORK.RawValue("q", 0)

    def overwrite_for_ever():
        with shore.open(url) as own:
            for cells in itertools.cycle(reversed(versions)):
                started.value = 1
                own.put("table", "A", cells, 0)

    for delay in (0.002, 0.01, 0.02, 0.04, 0.08, 0.16):
        started.value = 0
        child = Child(overwrite_for_ever)
        wait_until(lambda: started.value)
        time.sleep(delay)
        child.kill()

        cells = store.get("table", "A")
        assert cells.min() == cells.max() != 0


def test_a_kill_during_moves_and_copies_leaves_each_whole_or_absent(store, url, kind):
    columns = [str(number) for number in range(30)]
    for column in columns:
        store.put("here/sub", column, [int(column)])
    moments = random.Random(0)

    def shuttle_for_ever(source, target):
        with shore.open(url) as own:
            while True:
                own.move(source, target)
                own.copy(target, "copy", overwrite=True)
                source, target = target, source

    places = ["here", "there"]
    for _ in range(20):
        child = Child(shuttle_for_ever, *places)
        time.sleep(moments.uniform(0.01, 0.06))
        child.kill()
        wait_for_tasks_of_the_dead(store, kind)

        objects = store.query()["objects"]
        assert [doid for doid in objects if doid != "copy"] in (["here"], ["there"])
        for doid in objects:
            assert [store.get(f"{doid}/sub", column)[0] for column in columns] == list(range(30))
        places.sort(key=lambda doid: doid not in objects)
