"""The option `max_age`: without shared memory, read-ahead is as stale as a get allows, and no more."""

import time

import numpy as np
import pytest

import shore

ROWS = 1000
LONG = 3600


@pytest.fixture
def writer(tcp_daemon):
    with shore.open(tcp_daemon.start().url) as store:
        store.put("obs", "TIME", np.zeros(ROWS))
        yield store


@pytest.fixture
def reader(tcp_daemon, writer):
    with shore.open(tcp_daemon.url) as store:
        yield store


def read_in_order(store, **options):
    """Returns a function that reads the row which comes next. Any read-ahead holds that row by now."""
    rows = iter(range(ROWS))

    def read():
        return store.get("obs", "TIME", next(rows), 1, **options).item()

    assert [read() for _ in range(30)] == [0] * 30
    return read


def test_within_max_age_a_get_does_not_ask_again(reader, writer):
    read = read_in_order(reader, max_age=LONG)
    writer.put("obs", "TIME", np.ones(ROWS), 0)
    assert read() == 0
    assert shore.last_reply() == {"buffered": True}
    assert reader.get("obs", "TIME", 31, 1).item() == 1, "a get without it is fresh"


def test_past_max_age_a_get_is_fresh(reader, writer):
    read = read_in_order(reader, max_age=0.2)
    writer.put("obs", "TIME", np.ones(ROWS), 0)
    time.sleep(0.2)
    assert [read() for _ in range(200)] == [1] * 200


@pytest.mark.parametrize("options", [{}, {"max_age": 0}])
def test_without_max_age_every_get_is_fresh(reader, writer, options):
    read = read_in_order(reader, **options)
    writer.put("obs", "TIME", np.ones(ROWS), 0)
    assert read() == 1


@pytest.mark.parametrize("change", ["committed", "buffered", "copy", "move"])
def test_a_handle_sees_its_own_changes_whatever_max_age(reader, change):
    reader.put("staged", "TIME", np.ones(ROWS))
    read = read_in_order(reader, max_age=LONG)
    if change in {"copy", "move"}:
        getattr(reader, change)("staged", "obs", overwrite=True)
    else:
        reader.put("obs", "TIME", [1.0], 0, ack=change)
        reader.put("obs", "TIME", np.ones(ROWS), 0, ack=change)
    assert [read() for _ in range(200)] == [1] * 200


def test_max_age_hides_no_new_rows(reader, writer):
    assert [reader.get("obs", "TIME", row, 10, max_age=LONG).sum() for row in range(0, ROWS, 10)] == [0] * 100
    writer.put("obs", "TIME", np.ones(10))
    assert reader.get("obs", "TIME", ROWS, 10, max_age=LONG).sum() == 10


@pytest.mark.parametrize("served", [False, True], ids=["directory", "ipc"])
def test_with_shared_memory_a_get_is_fresh_whatever_max_age(store_path, daemon, served):
    url = daemon.start().url if served else store_path
    with shore.open(url) as writer, shore.open(url, max_age=LONG) as reader:
        writer.put("obs", "TIME", np.zeros(ROWS))
        read = read_in_order(reader)
        writer.put("obs", "TIME", np.ones(ROWS), 0)
        assert read() == 1
