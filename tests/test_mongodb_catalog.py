"""A catalogue in MongoDB has one owner at a time, and the next finds all that was acknowledged.

The tests marked `catalog` run on it too.
"""

import itertools
import os
import random
import shutil
import signal

import numpy as np
import pytest

import daemons
import shore
from arrays import MIB, assert_same, sample
from stores import configure
from workers import DEADLINE_SECONDS, Child, in_thread, wait_until

CELLS = sample((10, 3000))


@pytest.fixture
def settings(mongodb_catalog, backend_settings):
    return {
        "catalog": mongodb_catalog | {"lease": 1},
        "backends": {"far": backend_settings("mongodb")},
        "backend": "far",
    }


@pytest.fixture
def new_store(settings, new_directory):
    """Opens a directory that has only the configuration, as on another host."""

    def new_store(**options):
        directory = new_directory("store")
        configure(directory, **settings)
        return shore.open(directory, **options)

    return new_store


@pytest.fixture
def new_daemon(prefix, settings, new_directory):
    made = []

    def new_daemon():
        directory = new_directory("daemon")
        made.append(daemons.Daemon(prefix, directory / "store", directory))
        made[-1].configure(**settings)
        return made[-1]

    yield new_daemon
    for daemon in made:
        daemon.stop()


def describe(store, doid=None):
    description = store.query(doid, **({"digest": True} if doid else {}))
    del description["location"]
    below = [describe(store, f"{doid}/{name}" if doid else name) for name in description["objects"]]
    return repr(description), below


@pytest.mark.heavy
def test_a_daemon_on_rados_keeps_nothing_on_its_disk_and_another_takes_its_place(
    settings, backend_settings, new_daemon
):
    settings["backends"] = {"far": backend_settings("rados")}
    first = new_daemon().start()
    acknowledged = []

    def write(store):
        for number in itertools.count():
            acknowledged.append(store.put("o", "C", CELLS + number, timeout=0.5))

    with shore.open(first.url) as store:
        writer = in_thread(write, store)
        wait_until(lambda: len(acknowledged) > 40)
        first.kill()
        assert isinstance(writer.exception(DEADLINE_SECONDS), shore.TimedOutError)
    assert [path.name for path in first.store_path.iterdir()] == ["store.json"]

    with shore.open(new_daemon().start().url) as store:
        store.gc()
        found = store.get("o", "C")
        assert len(found) // len(CELLS) - len(acknowledged) in (0, 1)
        assert_same(found, np.concatenate([CELLS + number for number in range(len(found) // len(CELLS))]))
        assert store.check()["files"]["far"] == store.query("o", "C")["extents"]


def test_a_second_daemon_is_refused_while_the_first_lives(new_daemon):
    first = new_daemon().start()

    assert f"is in use by {os.uname().nodename}:{first.store_path}" in new_daemon().refusal()
    with shore.open(first.url) as store:
        store.put("o", "C", CELLS)


def test_a_daemon_that_was_replaced_while_frozen_does_nothing_more(new_daemon):
    first = new_daemon().start()
    with shore.open(first.url) as stale:
        stale.put("o", "C", CELLS)
        for row in range(4):
            stale.get("o", "C", row, 1)
        first.signal(signal.SIGSTOP)
        first.await_halt()

        with shore.open(new_daemon().start().url) as store:
            store.put("o", "C", CELLS + 1, 0)
            first.signal(signal.SIGCONT)
            calls = [lambda: stale.get("o", "C", 4, 1), lambda: stale.put("o", "C", CELLS), stale.gc, stale.query]
            for call in calls:
                with pytest.raises(shore.BusyError, match="another host has taken over"):
                    call()
            assert_same(store.get("o", "C"), CELLS + 1)


@pytest.mark.parametrize("call", ["put", "gc"])
def test_an_owner_whose_clock_has_not_told_it_is_fenced_by_the_server(settings, new_store, mongod, database, call):
    """As after a virtual machine was paused. Its collector would take the new owner's cells for orphans."""
    settings["catalog"]["lease"] = 1000
    settings["maintenance"] = False
    with new_store() as stale:
        stale.put("o", "C", CELLS)
        with mongod.client() as client:
            client[database]["shore.catalog"].update_one({}, {"$set": {"lease": 0}})

        with new_store() as store:
            store.put("o", "C", CELLS + 1, 0)
            with pytest.raises((shore.BusyError, shore.IoError), match="another host has taken over"):
                stale.gc() if call == "gc" else stale.put("o", "C", CELLS, 0)
            assert_same(store.get("o", "C"), CELLS + 1)

    with new_store() as store:
        assert_same(store.get("o", "C"), CELLS + 1)


def test_of_many_that_start_at_once_one_owns_it(new_store):
    attempts = [in_thread(new_store) for _ in range(4)]
    refused = [attempt for attempt in attempts if isinstance(attempt.exception(DEADLINE_SECONDS), shore.BusyError)]

    (owner,) = (attempt.result() for attempt in attempts if attempt not in refused)
    owner.close()


def test_every_kind_of_change_reaches_the_next_owner(new_store):
    changes = [
        lambda store: [store.put("o", "C", CELLS[row : row + 1, :5]) for row in range(10) for _ in range(7)],
        lambda store: store.put("o/sub", "S", ["a"], attributes={"z": 1, "a": np.float32("nan")}, dimensions=["x"]),
        lambda store: store.put("o", attributes={"large": "x" * 9 * MIB}),
        lambda store: [store.snapshot("s"), store.copy("o", "p"), store.remove_rows("o", [(3, 20)])],
        lambda store: [store.move("o", "p", overwrite=True), store.reserve("p", 5, request_id="once")],
        lambda store: [store.drop_snapshot("s"), store.gc(), store.put("p", remove_attributes=["large"])],
    ]
    expected = None
    for change in [*changes, lambda store: store.reserve("p", 5, request_id="once")]:
        with new_store() as store:
            assert expected in (None, describe(store))
            change(store)
            reply = shore.last_reply()
            store.gc()
            expected = describe(store)
            assert store.check()["damaged"] == []
    assert reply["repeated"]


@pytest.mark.heavy
def test_the_journal_does_not_grow_with_the_number_of_changes(new_store, mongod, database):
    with new_store() as store:
        for number in range(40):
            store.put("o", attributes={"note": str(number) * (MIB // 4)})

    with mongod.client() as client:
        assert sum(len(entry["data"]) for entry in client[database]["shore.journal"].find()) < 6 * MIB
    with new_store() as store:
        assert store.query("o")["attributes"]["note"] == "39" * (MIB // 4)


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_commit_that_meets_a_fault_of_the_server_is_whole_or_absent(settings, store_path, mongod, fault):
    configure(store_path, catalog=settings["catalog"] | {"lease": 20})
    with shore.open(store_path) as store:
        store.put("o", "C", [0])
        getattr(mongod, fault)()
        with pytest.raises(shore.IoError, match="MongoDB at"):
            store.put("o", "C", [1], timeout=0.5)
        assert store.get("o", "C").tolist() == [0]

        mongod.revive()
        store.put("o", "C", [2])
        store.gc()
        assert store.get("o", "C").tolist() == [0, 2]

    with shore.open(store_path) as store:
        assert store.get("o", "C").tolist() == [0, 2]


def test_processes_that_are_killed_at_random_leave_it_in_step_with_mongodb(settings, store_path):
    configure(store_path, catalog=settings["catalog"] | {"lease": 1000})

    def write():
        store = shore.open(store_path)
        while True:
            store.put("o", "C", [1], attributes={"pad": os.urandom(random.choice([5, 20_000])).hex()})

    with shore.open(store_path) as store:
        store.put("o", "C", [1])
        for goal in range(10, 100, 10):
            children = [Child(write) for _ in range(2)]
            store.query("o", "C", 0, store.query("o", "C")["rows"] + goal // 5, wait=DEADLINE_SECONDS)
            for child in children:
                child.kill()
        store.put("o", "C", [1])
        expected = store.query("o", "C", omit="storage", digest=True)

    with shore.open(store_path) as store:
        assert store.query("o", "C", omit="storage", digest=True) == expected


def test_a_host_need_not_wait_for_its_own_dead_process(settings, store_path):
    configure(store_path, catalog=settings["catalog"] | {"lease": 1000})
    Child(lambda: shore.open(store_path).put("o", "C", CELLS) or os._exit(0)).process.join(DEADLINE_SECONDS)

    with in_thread(shore.open, store_path).result(DEADLINE_SECONDS) as store:
        assert_same(store.get("o", "C"), CELLS)


@pytest.mark.parametrize(
    ("collection", "update", "error", "message"),
    [
        ("catalog", {"$set": {"format": 2}}, shore.TooNewError, "format 2"),
        ("catalog", {"$set": {"recent.c0.data": b"flipped"}}, shore.DamagedError, "checksum"),
        ("catalog", None, shore.DamagedError, "is not a new store, but there is no catalogue"),
        ("journal", {"$set": {"kind": 3}}, shore.DamagedError, "checksum"),
        ("journal", None, shore.DamagedError, "is missing"),
    ],
)
def test_a_catalogue_that_is_damaged_or_too_new_is_refused(
    settings, store_path, mongod, database, collection, update, error, message
):
    configure(store_path, **settings)
    with shore.open(store_path) as store:
        store.put("o", "C", CELLS)
    with mongod.client() as client:
        documents = client[database][f"shore.{collection}"]
        documents.update_many({}, update) if update else documents.delete_many({})

    with pytest.raises(error, match=message):
        shore.open(store_path)


@pytest.mark.parametrize("own", ["sqlite", "mongodb"])
def test_a_store_is_refused_another_stores_catalogue(settings, new_store, store_path, mongod, database, own):
    """Its collector would remove the store's files."""
    new_store().close()
    catalog = {"plugin": "sqlite"} if own == "sqlite" else settings["catalog"] | {"url": mongod.url(f"{database}-own")}
    configure(store_path, catalog=catalog)
    with shore.open(store_path) as store:
        store.put("o", "C", CELLS)

    configure(store_path, catalog=settings["catalog"])
    with pytest.raises(shore.BadConfigError, match=r"has a catalogue already|is another store's"):
        shore.open(store_path)


def test_local_cells_of_another_owner_are_away_and_not_damaged(settings, new_store, store_path):
    configure(store_path, catalog=settings["catalog"])
    shore.open(store_path).close()
    with new_store() as store:
        store.put("o", "C", CELLS, backend="native")

    with shore.open(store_path) as store, pytest.raises(shore.IoError, match="where an earlier owner put them"):
        store.get("o", "C")


def test_an_owner_that_loses_its_working_copy_makes_way(new_store, ram):
    with new_store() as uprooted:
        uprooted.put("o", "C", CELLS)
        shutil.rmtree(next(ram.iterdir()))
        wait_until(lambda: in_thread(uprooted.query).exception(DEADLINE_SECONDS))

        with pytest.raises(shore.BusyError, match=r"working copy .* was removed"):
            uprooted.put("o", "C", CELLS)
        with new_store() as store:
            assert_same(store.get("o", "C"), CELLS)
