"""Sizes past 32 bits are exact, and neither memory nor descriptors grow with the store."""

import os
import re
import resource
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import KIB, MIB, assert_same, sample
from workers import in_new_interpreter

MEMORY_BUDGET = 128 * MIB


@pytest.mark.heavy
@pytest.mark.parametrize("shape", [(2**28 - 1,), (1, 2**28 + 512)], ids=["2^31-8 bytes", "one cell of 2^31+4096"])
@pytest.mark.one_kind
def test_a_transfer_around_two_gibibytes_is_exact_to_the_last_byte(store, shape):
    cells = np.arange(shape[-1], dtype="uint64").reshape(shape)
    store.put("table", "A", cells)
    result = store.get("table", "A")

    assert result.shape == shape
    result ^= cells
    assert not result.any()


@pytest.mark.heavy
@pytest.mark.one_kind
def test_more_than_2_to_the_32_elements_read_the_same_whole_and_by_row(store):
    count = 2**32 + 1000
    rows = [0, 1, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 1, 2**32, 2**32 + 1, count - 1]
    markers = list(range(1, len(rows) + 1))
    cells = np.zeros(count, "uint8")
    cells[rows] = markers
    store.put("table", "A", cells)
    del cells
    whole = store.get("table", "A")

    assert (len(whole), np.count_nonzero(whole)) == (count, len(rows))
    assert whole[rows].tolist() == [store.get("table", "A", row, 1)[0] for row in rows] == markers


def memory(field):
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * KIB


def stream_a_large_table(store, cells):
    rows = 4 * MEMORY_BUDGET // cells[0].nbytes
    for row in range(rows):
        store.put("table", "A", cells[row % len(cells), np.newaxis], ack="buffered")
    for row in range(0, rows, 2 * len(cells)):
        store.put("table", "A", cells[:, :100], row, slice=np.s_[:100])
    store.copy("table", "narrow", "A", slice=np.s_[1::2])
    store.gc()

    assert store.check()["damaged"] == []
    for row in range(rows):
        assert_same(store.get("table", "A", row, 1)[0], cells[row % len(cells)])
    assert_same(store.get("table", "A", slice=[[7, 8]]), np.tile(cells[:, 7:8], (rows // len(cells), 1)))


def write_and_read_many_columns(store, cells):
    for row in range(20):
        for column in range(400):
            store.put("table", str(column), cells[row : row + 1], ack="buffered")
    for row in range(20):
        for column in range(400):
            assert_same(store.get("table", str(column), row, 1)[0], cells[row])


def write_and_read_many_extents(store, _):
    for row in range(600_000):
        store.put("table", "A", np.array([row]), 2 * row, ack="buffered")

    assert_same(store.get("table", "A", fill=0)[::2], np.arange(600_000))
    assert store.check()["damaged"] == []


def get_and_drop_results(store, cells):
    store.put("table", "A", cells)
    store.put("table", "TEXT", [cells.tobytes()])
    for _ in range(100):
        assert store.get("table", "A")[1:].nbytes + cells[0].nbytes == len(store.get("table", "TEXT")[0])


def print_memory_growth(workload, url):
    cells = sample((128, 32 * KIB), "uint8")
    before = memory("VmRSS")
    with shore.open(url) as store:
        globals()[workload](store, cells)
    print(memory("VmHWM") - before)


@pytest.mark.heavy
@pytest.mark.parametrize(
    "workload", [stream_a_large_table, write_and_read_many_columns, write_and_read_many_extents, get_and_drop_results]
)
@pytest.mark.one_kind
def test_memory_stays_within_its_budget(url, workload):
    assert int(in_new_interpreter(print_memory_growth, workload.__name__, url).stdout) < MEMORY_BUDGET


def open_descriptors():
    return len(os.listdir("/proc/self/fd"))  # noqa: PTH208


def use_many_tables(url, not_a_store):
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    before = open_descriptors()
    cells = sample((2, 4 * KIB))

    # Each handle writes files of its own, so the last one has to read more files than it may keep open.
    for start in range(0, 5000, 16):
        with shore.open(url) as store:
            for table in range(start, min(start + 16, 5000)):
                store.put(str(table), "A", cells + table)
        with pytest.raises(shore.Error):
            shore.open(not_a_store)

    with shore.open(url) as store:
        for table in range(5000):
            assert_same(store.get(str(table), "A"), cells + table)
        assert open_descriptors() < 128
    assert open_descriptors() == before


@pytest.mark.embedded
@pytest.mark.heavy
def test_5000_tables_need_few_descriptors_and_give_them_all_back(url, tmp_path):
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / "catalog.db").write_bytes(b"not a catalogue" * 1000)

    in_new_interpreter(use_many_tables, url, str(tmp_path / "damaged"))
