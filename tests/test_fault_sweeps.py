"""The Nth allocation, write, sync or send fails, for every N, in each call and in compaction.

The call then succeeds or gives a clean error, the store holds what it did before or after it, and nothing leaks.
"""

import collections
import contextlib
import itertools
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import sample
from faults import Control, launcher
from steps import compress
from stores import configure, disk_use
from workers import DEADLINE_SECONDS, in_new_interpreter

# The allocator is replaced, which a sanitizer does too.
pytestmark = pytest.mark.heavy

Fault = collections.namedtuple("Fault", ["kind", "lasting", "stride", "remote"])

CELLS, OTHER, LARGE = sample((6, 40)), sample((6, 40), seed=1), sample((8, 40_000))
WORDS = sample((5,), "string")
START = {("a", "C"): CELLS, ("a", "WORDS"): WORDS}
DURABLE = {"ack": "durable"}

# An error of any other kind would mislead.
ERRORS = {
    "allocation": shore.NoMemoryError,
    "write": (shore.IoError, shore.NoSpaceError),
    "sync": shore.IoError,
    "send": shore.TimedOutError,
}


def put_slowly(store):
    """Leaves hidden cells, and small extents to be merged."""
    store.gc()
    for row in range(3):
        store.put("a", "C", CELLS[row : row + 1], row)


def put_buffered(store):
    for row in range(3):
        store.put("b", "C", CELLS[row : row + 1], row, ack="buffered")
    store.flush(**DURABLE)


def query(store):
    found = store.query("a")["columns"]
    assert (found["C"]["rows"], found["C"]["attributes"], found["WORDS"]["datatype"]) == (6, {"k": 1}, "string")


def get(store):
    assert np.array_equal(store.get("a", "C", 1, 4, slice=np.s_[::3]), CELLS[1:5, ::3])
    assert np.array_equal(store.get("a", "WORDS"), WORDS)


def get_large(store):
    assert np.array_equal(store.get("a", "LARGE"), LARGE)


def renamed(state, doid):
    return {(doid, column): cells for (_, column), cells in state.items()}


WITH_LARGE = START | {("a", "LARGE"): LARGE}

# Each has the state that it starts from, the call, and the state after that.
CASES = {
    "put": (
        START,
        lambda store: store.put("a", "C", OTHER, 0, attributes={"k": 1}, **DURABLE),
        START | {("a", "C"): OTHER},
    ),
    "put new": (
        START,
        lambda store: store.put("b", "WORDS", WORDS, process=[compress()]),
        START | {("b", "WORDS"): WORDS},
    ),
    "put large": (START, lambda store: store.put("a", "LARGE", LARGE, **DURABLE), WITH_LARGE),
    "put buffered": (START, put_buffered, START | {("b", "C"): CELLS[:3]}),
    "get": (START, get, START),
    "get large": (WITH_LARGE, get_large, WITH_LARGE),
    "query": (START, query, START),
    "delete": (START, lambda store: store.delete("a", **DURABLE), {}),
    "copy": (START, lambda store: store.copy("a", "b", **DURABLE), START | renamed(START, "b")),
    "copy anew": (
        START,
        lambda store: store.copy("a", "b", "C", slice=np.s_[:9], **DURABLE),
        START | {("b", "C"): CELLS[:, :9]},
    ),
    "move": (START, lambda store: store.move("a", "b", **DURABLE), renamed(START, "b")),
    "compaction": (START, lambda store: store.gc(), START),
}


def content(store):
    doids = store.query()["objects"]
    return {
        (doid, name): store.get(doid, name) for doid in doids for name in store.query(doid, omit="storage")["columns"]
    }


def is_same(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[key], other[key]) for key in one)


def reset(store, state):
    for doid in store.query()["objects"]:
        store.delete(doid)
    for (doid, column), cells in state.items():
        store.put(doid, column, cells, attributes={"k": 1})


def attempt(store, observer, control, fault, name, number):
    """Returns what the store then holds."""
    before, call, after = CASES[name]
    failure = None
    with control.failing(fault.kind, number, fault.lasting):
        try:
            call(store)
        except shore.Error as error:
            failure = error
    lost_piece = fault.remote and "a piece of the cells was lost" in str(failure)
    where = f"{name}, with {fault.kind} {number} failing: {failure!r}"
    is_apt = lost_piece or (isinstance(failure, ERRORS[fault.kind]) and str(failure))
    assert failure is None or (control.failures > 0 and is_apt), where

    possible = [before if failure else after]
    if failure and name == "put buffered":
        commit_or_lose_buffered(store)
        possible += [before | {("b", "C"): CELLS[:rows]} for rows in (1, 2, 3)]
    if isinstance(failure, shore.IoError | shore.TimedOutError) or (failure and fault.remote):
        possible.append(after)

    found = content(observer)
    assert any(is_same(found, state) for state in possible), where
    return found


def commit_or_lose_buffered(store):
    with contextlib.suppress(shore.NoMemoryError, shore.IoError, shore.NoSpaceError, shore.TimedOutError):
        store.flush()


def sweep_case(store, observer, control, fault, name):
    """Returns about how many Ns there are."""
    before, found, number = CASES[name][0], None, len(name) % fault.stride + 1
    while True:
        if found is None or not is_same(found, before):
            reset(observer, before)
        if name == "compaction":
            put_slowly(observer)
        found = attempt(store, observer, control, fault, name, number)
        if control.failures == 0:
            return number - 1
        number += fault.stride


def sweep(url, observer_url, control, fault):
    with shore.open(url, timeout=5) as store, shore.open(observer_url) as observer:
        counts = {name: sweep_case(store, observer, control, fault, name) for name in CASES}
        assert observer.check()["damaged"] == []
        reset(observer, {})
    assert min(counts[name] for name in ("put", "put large", "delete", "copy", "move", "compaction")) > 0


def warm_up(url):
    """Allocates what lasts as long as the process."""
    with shore.open(url) as store:
        for before, call, _ in CASES.values():
            reset(store, before)
            call(store)


def count_descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def sweep_in_this_process(url, observer_url, control_path, fault):
    control = Control.at(control_path)
    warm_up(url)
    descriptors = count_descriptors()

    sweep(url, observer_url, control, Fault(*fault))
    assert (control.unfreed, count_descriptors()) == (0, descriptors)


def assert_all_can_be_freed(store_path):
    with shore.open(store_path) as store:
        store.gc()
    assert disk_use(store_path) == 0


@pytest.fixture(autouse=True)
def _without_background_work(store_path):
    configure(store_path, maintenance=False, backend="native")


@pytest.fixture
def faults(thorough):
    """Of a kind. Without --thorough, only a sample of the thousands of allocations fail."""

    def faults(kind, remote):
        stride = (97 if remote else 23) if kind == "allocation" and not thorough else 1
        manners = [False] if remote else [False, True]  # or each call would wait for its timeout
        return [(kind, lasting, stride, remote) for lasting in manners]

    return faults


@pytest.mark.parametrize("failing", ["allocation", "write", "sync"])
def test_in_an_embedded_store(prefix, store_path, tmp_path, faults, failing):
    command, control = launcher(prefix, tmp_path)

    for fault in faults(failing, remote=False):
        in_new_interpreter(sweep_in_this_process, str(store_path), str(store_path), control, fault, launcher=command)
    assert_all_can_be_freed(store_path)


@pytest.mark.parametrize("failing", ["allocation", "send"])
def test_in_a_client(prefix, store_path, daemon, tmp_path, faults, failing):
    command, control = launcher(prefix, tmp_path)
    daemon.start()

    for fault in faults(failing, remote=True):
        arguments = daemon.url, str(store_path), control, fault
        in_new_interpreter(sweep_in_this_process, *arguments, launcher=command, seconds=10 * DEADLINE_SECONDS)
    daemon.stop()
    assert_all_can_be_freed(store_path)


@pytest.mark.parametrize("failing", ["allocation", "send"])
def test_in_a_daemon(prefix, store_path, daemon, tmp_path, faults, failing):
    daemon.launcher, control_path = launcher(prefix, tmp_path)
    control = Control.at(control_path)
    warm_up(daemon.start().url)

    for fault in faults(failing, remote=True):
        sweep(daemon.url, store_path, control, Fault(*fault))
    daemon.stop()
    assert control.unfreed == 0
    assert_all_can_be_freed(store_path)


def labels_of(store, doid):
    column = store.query(doid, "C")
    made = column["provenance"][-1]
    return column.get("dimensions"), made.get("source"), made.get("steps")


def sweep_labels(url, control_path, stride):
    control = Control.at(control_path)
    steps = [{"op": "reduce", "fn": "sum", "dim": "y"}]
    expected = ["x"], {"doid": "a", "column": "C"}, [{"op": "slice", "slice": [[0, 9, 1]]}, *steps]

    with shore.open(url) as store:
        store.put("a", "C", CELLS, dimensions=["x", "y"])
        store.copy("a", "warm", "C", process=steps)
        for number in itertools.count(1, stride):
            with contextlib.suppress(shore.NoMemoryError):
                with control.failing("allocation", number, lasting=False):
                    store.copy("a", f"b{number}", "C", slice=np.s_[0:9], process=steps)
                assert labels_of(store, f"b{number}") == expected, f"with allocation {number} failing"
            if control.failures == 0:
                return


def test_a_copy_that_succeeds_has_all_its_dimensions_and_provenance(prefix, store_path, tmp_path, thorough):
    command, control = launcher(prefix, tmp_path)
    in_new_interpreter(sweep_labels, str(store_path), control, 1 if thorough else 7, launcher=command)


def test_a_daemon_that_had_no_memory_to_admit_one_client_admits_the_next(prefix, daemon, tmp_path):
    daemon.launcher, control_path = launcher(prefix, tmp_path)
    control = Control.at(control_path)
    daemon.start()

    with control.failing("allocation", 1, lasting=False), contextlib.suppress(shore.Error):
        shore.open(daemon.url, timeout=0.2).close()
    assert control.failures == 1
    with shore.open(daemon.url, timeout=5) as store:
        assert store.put("a", "C", CELLS) == 0
