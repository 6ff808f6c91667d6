"""Stores pickle, and Dask reads and writes partitioned objects where their fragments are."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import shore
from arrays import assert_same, sample

CELLS = sample((60, 4, 1024))
CHUNK_ROWS = 5


def test_a_pickled_store_opens_the_same_one_in_another_directory_and_environment(url, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHORE_URL", "store" if kind == "directory" else url)
    with shore.open(ack="buffered", fill=-1) as store:
        for row in (0, 2):
            store.put("obs", "A", [row], row)
        pickled = pickle.dumps(store)

        for name in ("SHORE_URL", "SHORE_KEY", "SHORE_SERVER_KEY"):
            monkeypatch.delenv(name, raising=False)
        program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).get('obs', 'A').tolist())"
        assert subprocess.check_output([sys.executable, "-c", program], input=pickled, cwd="/") == b"[0, -1, 2]\n"


@pytest.fixture
def shore_dask():
    pytest.importorskip("distributed")
    yield pytest.importorskip("shore.dask")
    shore._dask._opened.cache_clear()


@pytest.mark.embedded
def test_a_column_is_a_lazy_array_without_a_cluster_too(store, shore_dask):
    shore_dask.write(store, "obs", "A", CELLS, attributes={"unit": "Jy"})
    store.snapshot("before")
    store.put("obs", "NONE", CELLS[:0])
    shore_dask.write(store, "obs", "A", shore_dask.read(store, "obs", "A", as_of="before") * 2, row=60)

    assert_same(
        shore_dask.read(store, "obs", "A", slice=np.s_[1:3]).compute(), np.concatenate([CELLS, CELLS * 2])[:, 1:3]
    )
    assert_same(shore_dask.read(store, "obs", "NONE").compute(), CELLS[:0])
    assert store.query("obs", "A")["attributes"] == {"unit": "Jy"}


@pytest.mark.heavy
@pytest.mark.embedded
def test_every_block_is_put_with_the_options(store, shore_dask):
    store.put("obs", "A", [7, 7])
    shore_dask.write(store, "obs", "A", np.arange(4), only_gaps=True)
    assert store.get("obs", "A").tolist() == [7, 7, 2, 3]
    with pytest.raises(shore.InvalidError, match="draft"):
        shore_dask.write(store, "obs", "A", np.arange(4), draft=True)


@pytest.mark.heavy
def test_each_task_runs_at_the_daemon_that_holds_its_fragment(cluster, shore_dask, tmp_path):
    import dask.array
    import distributed

    store = cluster.handles_on(3)[0]
    local = {"host": "127.0.0.1", "dashboard_address": None}
    options = {"nthreads": 1, "local_directory": str(tmp_path), "dashboard": False, **local}
    workers = {
        daemon.url: {"cls": distributed.Nanny, "options": options | {"env": {"SHORE_URL": daemon.url}}}
        for daemon in cluster
    }
    scheduler = {
        "cls": distributed.Scheduler,
        "options": local | {"dashboard_address": "127.0.0.1:0", "dashboard": False},
    }

    with distributed.SpecCluster(workers, scheduler) as running, distributed.Client(running) as client:
        client.wait_for_workers(3)
        names = {address: worker["name"] for address, worker in client.scheduler_info()["workers"].items()}

        def places(prefix, compute):
            """The daemon of the worker that ran each such task, in order of block, and the result."""
            result = compute()
            tasks = [task for task in client.get_task_stream() if task["key"].startswith(f"('{prefix}")]
            family = tasks[-1]["key"].split(",")[0]
            ran = {
                int(task["key"].split(",")[1].strip(" )")): names[task["worker"]]
                for task in tasks
                if task["key"].startswith(family)
            }
            return [ran[number] for number in sorted(ran)], result

        client.get_task_stream()
        array = dask.array.from_array(CELLS, chunks=(7, 2, 1024))
        in_turn = [cluster[number % 3].url for number in range(len(CELLS) // CHUNK_ROWS)]
        assert (
            places("shore-write", lambda: shore_dask.write(store, "table", "A", array, partition={"rows": CHUNK_ROWS}))[
                0
            ]
            == in_turn
        )
        assert_same(store.get("table", "A"), CELLS)

        ran, maxima = places("shore-read", (shore_dask.read(store, "table", "A") + 1).max(axis=0).compute)
        assert ran == in_turn
        assert_same(maxima, (CELLS + 1).max(axis=0))

        store.put("keyed", "BAND", np.repeat([2, 0, 1], 20), partition={"key": "BAND"})
        by_key = [cluster[number].url for number in (2, 0, 1)]
        assert places("shore-write", lambda: shore_dask.write(store, "keyed", "A", array))[0] == by_key
        ran, cells = places("shore-read", shore_dask.read(store, "keyed", "A").compute)
        assert ran == by_key
        assert_same(cells, CELLS)
        assert client.submit(lambda copy: copy.query("keyed")["rows"], store).result() == len(CELLS)
