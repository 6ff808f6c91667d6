"""A large batch is written while the one before it is under way, and is still committed after it."""

import contextlib
import os
import time

import numpy as np
import pytest

import shore
from arrays import KIB, assert_same
from stores import PATHS, PUT, add_plugin, add_workflow, configure
from workers import DEADLINE_SECONDS, in_thread, wait_until

ROW = 512 * KIB


def rows(values):
    return np.repeat(np.array(values, "uint8")[:, None], ROW, 1)


def put_each(store, values, numbered=False, **options):
    """Each goes to the row of its value, or is appended."""
    for value in values:
        store.put("table", "A", rows([value]), value if numbered else None, ack="buffered", **options)


def marks(store):
    return store.get("table", "A", slice=[[0, 1]]).ravel().tolist()


class Gate:
    """Stops one put of the workflow `gated`, between its write and its commit."""

    def __init__(self, prefix, store_path):
        add_plugin(prefix, store_path, "stage_gate")
        add_workflow(store_path, "gated", put=[*PUT[:-1], "gate", "commit"])
        configure(store_path, **PATHS, log={"level": "debug", "to": "log"})
        self.fifo, self.log = store_path / "gate", store_path / "log"

    @contextlib.contextmanager
    def closed(self):
        os.mkfifo(self.fifo)
        with self.fifo.open("r+b", buffering=0) as gate:
            yield
            gate.write(b"go")

    def await_arrival(self):
        wait_until(lambda: not self.fifo.exists())

    def has_seen_a_failure(self):
        """As of a batch that has given up waiting for its turn."""
        return '"error": ' in self.log.read_text()

    @contextlib.contextmanager
    def holding_back(self, store, first, second, **options):
        """Begins once the second batch has given way to the first, and ends with a flush."""
        with self.closed():
            put_each(store, first, workflow="gated", **options)
            self.await_arrival()
            put_each(store, second, workflow="gated", **options)
            flush = in_thread(store.flush)
            wait_until(self.has_seen_a_failure)
            yield
        flush.result(DEADLINE_SECONDS)


@pytest.fixture
def gate(prefix, store_path):
    """It must come before any other of a test's arguments that opens the store."""
    return Gate(prefix, store_path)


@pytest.mark.parametrize("numbered", [False, True])
def test_a_batch_is_committed_once_and_after_the_one_before_it(gate, store, url, numbered):
    put_each(store, [0], numbered, workflow="gated")
    with shore.open(url) as other:
        with gate.holding_back(store, [1, 2], [3, 4, 5], numbered=numbered):
            assert marks(other) == [0]

        assert_same(other.get("table", "A"), rows(range(6)))


def test_each_of_two_batches_that_fail_is_reported(gate, store, url):
    options = {"expect": {"open": True}}
    store.put("table", attributes={"open": True})
    put_each(store, [0], workflow="gated", **options)

    with (
        shore.open(url) as other,
        pytest.raises(shore.ChangedError, match=r"5 buffered rows were lost \(2 appended .*, 3 appended "),
        gate.holding_back(store, [1, 2], [3, 4, 5], **options),
    ):
        other.put("table", attributes={"open": False})
    assert marks(store) == [0]


def test_a_batch_that_overwrites_the_one_before_it_is_not_written_ahead_of_it(gate, store):
    put_each(store, [0], workflow="gated")
    with gate.closed():
        put_each(store, [1, 2], numbered=True, workflow="gated")
        gate.await_arrival()
        store.put("table", "A", rows([7, 8]), 2, ack="buffered", workflow="gated")
        flush = in_thread(store.flush)
        time.sleep(1)
        assert not gate.has_seen_a_failure()
    flush.result(DEADLINE_SECONDS)

    assert marks(store) == [0, 1, 7, 8]


def test_a_reader_never_sees_a_gap_in_a_stream_of_batches(store, url):
    def write():
        put_each(store, range(1, 200), numbered=True)
        store.flush()

    put_each(store, [0])
    writing = in_thread(write)
    with shore.open(url) as other:
        while not writing.done():
            assert len(other.query("table", "A", written=True)["ranges"]) == 1
        writing.result()
        assert marks(other) == list(range(200))
