"""What the Python package adds to the library: exceptions, closing, and finding its library."""

import contextlib
import gc
import importlib
import multiprocessing
import os
import pickle
import re
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import shore
from workers import DEADLINE_SECONDS, Child, in_new_interpreter, in_thread, in_threads, wait_until

pytestmark = pytest.mark.one_kind

ERRORS = [getattr(shore, name) for name in shore.__all__ if name.endswith("Error")]


@pytest.mark.parametrize("exception", ERRORS)
def test_an_exception_survives_pickling(exception):
    error = pickle.loads(pickle.dumps(exception("what, and where")))

    assert isinstance(error, shore.Error)
    assert (type(error), str(error), type(error).__module__) == (exception, "what, and where", "shore")


def test_each_status_of_the_header_has_its_own_exception(prefix):
    header = (prefix / "include/shore/types.h").read_text()
    statuses = re.findall(r"SHORE_(\w+) = ([1-9]\d*),", header.partition("} shore_status;")[0])
    expected = {int(number): name.replace("TIMEOUT", "TIMED_OUT").title().replace("_", "") for name, number in statuses}

    assert {status: kind.__name__.removesuffix("Error") for status, kind in shore._errors.BY_STATUS.items()} == expected


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parent.parent / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)

    assert names["store"].closed


def test_a_moved_installation_loads_its_own_library(prefix, tmp_path, url):
    moved = tmp_path / "moved"
    shutil.copytree(prefix, moved, symlinks=True)
    packages = moved / Path(shore.__file__).parent.parent.relative_to(prefix)
    program = f"import shore; store = shore.open({url!r}); print(open('/proc/self/maps').read())"
    environment = os.environ | {"PYTHONPATH": str(packages)}
    maps = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)

    assert f"{moved}/lib" in maps
    assert f" {prefix}/" not in maps


def test_every_call_on_a_closed_store_raises(store):
    store.put("table", "A", [1])
    assert not store.closed
    store.close()
    store.close()

    assert store.closed
    for call in (store.flush, store.query, store.check, lambda: store.get("table", "A"), lambda: store.reserve("a", 1)):
        with pytest.raises(shore.ClosedError):
            call()


def test_close_beside_other_threads_keeps_each_put_that_returned(url):
    def race(doid):
        store = shore.open(url)
        returned = []

        def put_until_closed(number):
            with contextlib.suppress(shore.ClosedError):
                while True:
                    store.put(doid, "A", [number], ack=("buffered", "committed")[number % 2])
                    returned.append(number)

        writers = in_thread(in_threads, 4, put_until_closed)
        wait_until(lambda: len(returned) > 50 or writers.done())
        in_threads(2, lambda _: store.close())
        writers.result(DEADLINE_SECONDS)
        return sorted(returned)

    for doid in map(str, range(20)):
        returned = race(doid)
        with shore.open(url) as store:
            assert sorted(store.get(doid, "A").tolist()) == returned


def test_other_threads_run_while_a_call_waits(store, store_path):
    store.put("table", "A", [1])
    with contextlib.closing(sqlite3.connect(store_path / "catalog.db")) as catalogue:
        catalogue.execute("BEGIN IMMEDIATE")
        # Were the GIL held, this thread could not release the lock, and the put would time out.
        put = in_thread(lambda: store.put("table", "A", [2], timeout=20))
        time.sleep(0.2)
        assert not put.done()

    assert put.result(DEADLINE_SECONDS) == 1


def leave_open(url):
    store = shore.open(url, ack="buffered")
    store.cycle = store  # Only the garbage collector can free it now.
    for value in range(3):
        store.put("table", "A", [value])
    return store


def drop(url):
    leave_open(url)
    gc.collect()
    os._exit(0)


def keep(url, kept=[]):  # noqa: B006 - the default outlives the call on purpose
    kept.append(leave_open(url))


@pytest.mark.parametrize("ending", [drop, keep])
def test_a_store_left_open_is_flushed_when_it_is_collected_or_python_exits(store, url, ending):
    process = in_new_interpreter(ending, url)

    assert (store.get("table", "A").tolist(), process.stderr) == ([0, 1, 2], "")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_store_left_open_is_flushed_when_a_child_of_multiprocessing_ends(store, url, method):
    child = multiprocessing.get_context(method).Process(target=keep, args=(url,), daemon=True)
    child.start()
    child.join(DEADLINE_SECONDS)

    assert (child.exitcode, store.get("table", "A").tolist()) == (0, [0, 1, 2])


def lose_a_buffered_put(url, at_exit):
    store = shore.open(url, ack="buffered")
    store.put("table", "A", np.zeros((1, 4096)))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, 1))
    store.put("table", "A", np.ones((1, 4096)))
    return store if at_exit else None


@pytest.mark.parametrize("at_exit", [False, True])
def test_a_failure_to_flush_a_store_left_open_is_printed(store_path, at_exit):
    process = in_new_interpreter(lose_a_buffered_put, str(store_path), at_exit)

    assert re.search(r"shore\.NoSpaceError: .*table/A", process.stderr)


def test_a_childs_close_leaves_the_parents_store_open(store):
    Child(store.close).result()

    assert store.put("table", "A", [1]) == 0


@pytest.mark.parametrize(
    "value", [2**70, -(2**63) - 1, [1, 2**64], 10**5000], ids=["high", "low", "list", "unprintable"]
)
def test_an_integer_beyond_64_bits_is_refused_as_such(store, value):
    with pytest.raises(shore.Error, match="fits neither int64 nor uint64"):
        store.put("table", "A", [1], attributes={"x": value})


def test_an_empty_result_whose_shape_numpy_refuses_is_an_error_of_shore(store):
    store.put("table", "A", np.empty((1, 0, 1000)), 2**61)

    with pytest.raises(shore.TooLargeError, match="fewer rows"):
        store.get("table", "A")


@pytest.mark.parametrize("name", ["shore", "shore.conformance", "shore.dask", "shore.stare", "shore.xarray"])
def test_a_module_shows_only_the_names_that_it_offers(name):
    module = importlib.import_module(name)
    shown = {key for key in vars(module) if not key.startswith("_") and f"{name}.{key}" not in sys.modules}

    assert shown == set(module.__all__)
