"""The store records what its tasks did and took, keeps that within bounds, and never fails a task for it."""

import contextlib
import os
import random
import sqlite3

import pytest

import shore
from arrays import KIB, assert_same, sample
from stores import configure
from workers import FORK, Child, in_children, in_new_interpreter, wait_until

ROW = sample((1, KIB), "float32")


def rows_of(store_path, query):
    with contextlib.closing(sqlite3.connect(store_path / "profile.db", isolation_level=None)) as profile:
        return profile.execute(query).fetchall()


def total(report, operation, backend="native"):
    (entry,) = (each for each in report["totals"] if (each["operation"], each["backend"]) == (operation, backend))
    return entry


def put_rows(path, count=1):
    with shore.open(path) as store:
        for _ in range(count):
            row = store.put("o", "C", ROW)
        assert_same(store.get("o", "C", row, 1), ROW)


@pytest.mark.catalog
def test_the_report_adds_up_to_what_the_replies_said(store):
    replies = []
    for ack in ("committed", "committed", "durable"):
        store.put("o", "C", ROW, ack=ack)
        replies.append(shore.last_reply()["profiling"])
    store.get("o", "C")
    with pytest.raises(shore.NotFoundError):
        store.get("o", "absent")

    report = store.profile()
    stages = {each["stage"]: each["seconds"] for each in report["stages"] if each["operation"] == "put"}
    assert stages == pytest.approx({stage: sum(reply[stage] for reply in replies) for stage in replies[0]}, rel=0.01)
    assert (total(report, "put")["tasks"], total(report, "put")["bytes"]) == (3, 3 * ROW.nbytes)
    assert total(report, "get", None)["failures"] == 1

    figures = {(each["operation"], each["ack"], each["size"]): each for each in report["figures"]}
    assert set(figures) == {("put", "committed", 4096), ("put", "durable", 4096), ("get", "committed", 8192)}
    durable = figures["put", "durable", 4096]
    assert durable["latency"] == pytest.approx(sum(replies[2].values()), rel=0.01)
    assert durable["throughput"] == pytest.approx(ROW.nbytes / durable["latency"], rel=0.01)


def test_a_sample_has_all_its_facts_and_outlasts_the_daemon(daemon, store_path, monkeypatch):
    daemon.start()
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "48")
    with shore.open(daemon.url) as store:
        store.put("o", "C", ROW, ack="durable")
    monkeypatch.delenv("OMPI_COMM_WORLD_SIZE")
    daemon.restart()

    facts = "operation, backend, durable, bytes, datatype, writers, mpi_size, stages ->> 'storage' > 0"
    assert rows_of(store_path, f"SELECT {facts} FROM samples") == [("put", "native", 1, 4096, "float32", 1, 48, 1)]
    with shore.open(daemon.url) as store:
        assert total(store.profile(), "put")["tasks"] == 1


def test_processes_add_to_one_profile(store_path):
    put_rows(store_path)
    in_children(3, lambda _: put_rows(store_path, 5))

    with shore.open(store_path) as store:
        assert total(store.profile(), "put")["tasks"] == 16


def test_writers_in_other_processes_are_counted(store_path):
    stop = FORK.Event()

    def write_until_stopped():
        with shore.open(store_path) as store:
            while not stop.wait(0.02):
                store.put("o", "other", ROW[:, :1])

    def sees_the_other(store):
        store.put("o", "C", ROW)
        return any(figure["writers"] == 2 and figure["size"] == ROW.nbytes for figure in store.profile()["figures"])

    child = Child(write_until_stopped)
    with shore.open(store_path) as store:
        wait_until(lambda: sees_the_other(store))
    stop.set()
    child.result()


def test_the_database_keeps_only_the_latest_samples_of_each_kind(store_path):
    for _ in range(3):
        put_rows(store_path, 40)

    assert rows_of(store_path, "SELECT count(*), count(DISTINCT origin) FROM samples WHERE operation = 'put'") == [
        (16, 1)
    ]


def scribble(seed):
    def damage(path):
        generator = random.Random(seed)
        content = bytearray(path.read_bytes())
        for _ in range(400):
            content[generator.randrange(100, len(content))] = generator.randrange(256)
        path.write_bytes(content)

    return damage


DAMAGE = {
    "text": lambda path: path.write_text("not a database\n" * 100),
    "truncated": lambda path: os.truncate(path, 5000),
    "emptied": lambda path: os.truncate(path, 0),
    "table dropped": lambda path: rows_of(path.parent, "DROP TABLE tallies"),
    "nonsense": lambda path: rows_of(path.parent, "UPDATE samples SET seconds = 9e999, bytes = -1, backend = NULL"),
    **{f"scribbled {seed}": scribble(seed) for seed in range(5)},
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_fails_nothing_and_measuring_goes_on(store_path, damage):
    configure(store_path, stages={"placer": {"backends": ["native"]}})
    put_rows(store_path, 20)
    DAMAGE[damage](store_path / "profile.db")

    put_rows(store_path, 3)
    put_rows(store_path, 3)
    with shore.open(store_path) as store:
        report = store.profile()
    assert report["database"]["error"] is None
    assert total(report, "put")["tasks"] >= 3


def test_a_database_of_a_later_version_is_left_alone_and_named(store_path, run_shore):
    put_rows(store_path)
    rows_of(store_path, "PRAGMA user_version = 2")
    before = (store_path / "profile.db").read_bytes()

    put_rows(store_path)
    assert "a later SHORE" in run_shore("profile").stderr
    assert (store_path / "profile.db").read_bytes() == before


def test_a_database_that_is_locked_holds_up_no_put(store_path):
    put_rows(store_path)
    with contextlib.closing(sqlite3.connect(store_path / "profile.db", isolation_level=None)) as profile:
        profile.execute("BEGIN EXCLUSIVE")
        in_new_interpreter(put_rows, str(store_path), 3)


def put_until_the_profile_has_trouble(path):
    with shore.open(path) as store:
        wait_until(lambda: store.put("o", "C", ROW[:, :1]) >= 0 and store.profile()["database"]["error"])
        assert "full" in store.profile()["database"]["error"]
        assert total(store.profile(), "put")["failures"] == 0


def test_a_database_on_a_full_disk_fails_no_put(store_path, tmp_path):
    (tmp_path / "small").mkdir()
    configure(store_path, stages={"recorder": {"path": str(tmp_path / "small" / "profile.db")}})
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=4k tmpfs "$0" && exec "$@"']

    in_new_interpreter(put_until_the_profile_has_trouble, str(store_path), launcher=[*mount, tmp_path / "small"])


def test_a_file_that_the_user_named_is_never_replaced(store_path, tmp_path):
    (tmp_path / "notes").write_text("my notes\n" * 100)
    configure(store_path, stages={"recorder": {"path": str(tmp_path / "notes")}})

    put_rows(store_path)
    assert (tmp_path / "notes").read_text() == "my notes\n" * 100


@pytest.mark.one_kind
def test_the_command_prints_the_tables(store, run_shore):
    store.put("obs", "TIME", [1.5, 2.5])
    store.put("obs", "NAME", ["é" * 100])
    store.put("obs", "DATA", [[[1 + 2j, 3], [4, 5], [6, 7]]], row=1)
    wait_until(lambda: "storage" in run_shore("profile").stdout)

    lines = [line.split() for line in run_shore("profile").stdout.splitlines()]
    assert ["put", "native", "3", "0", "312", "B"] in [line[:6] for line in lines]
    assert ["obs", "TIME", "float64", "2", "2.5"] in lines
    assert ["obs", "NAME", "string", "1", "é" * 30 + "…"] in lines
    assert ["obs", "DATA", "complex128[3,2]", "2", "1+2j", "3+0j", "4+0j", "5+0j"] in lines
