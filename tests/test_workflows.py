"""Workflow files, and plugins that are built outside the tree."""

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from stores import PATHS, PUT, SHIPPED_PUT, add_plugin, add_workflow, configure
from workers import in_threads


@pytest.fixture
def open_probed(prefix, store_path):
    """Opens a store whose workflow `probed` has this list for put."""

    def open_store(put=(*PUT, "probe"), flags=(), **settings):
        add_plugin(prefix, store_path, "stage_probe", *flags)
        add_workflow(store_path, "probed", put=put)
        configure(store_path, **PATHS, **settings)
        return shore.open(store_path)

    return open_store


def test_a_task_passes_through_the_stages_of_its_workflow_and_each_is_timed(open_probed):
    with open_probed() as store:
        store.put("table", "A", np.arange(3))
        assert list(shore.last_reply()["profiling"]) == SHIPPED_PUT

        store.put("table", "A", np.arange(3), workflow="probed")
        reply = shore.last_reply()
        assert list(reply["profiling"]) == [*PUT, "probe"]
        assert reply["profiling"]["probe"] >= 0.001, "the probe sleeps that long"
        assert reply["probe"]["task"] == "table"

        assert len(store.get("table", "A", workflow="probed")) == 6, "the default serves what it leaves out"


def test_batches_pass_through_the_configured_workflow_too(open_probed, store_path):
    with open_probed(workflow="probed", log={"level": "debug", "to": "log"}) as store:
        for row in range(100):
            store.put("table", "A", np.array([row]), ack="buffered")
    puts = [line for line in (store_path / "log").read_text().splitlines() if '"operation": "put"' in line]
    assert 2 <= len(puts) < 100
    assert all('"probe": ' in line for line in puts)


def test_a_stage_brings_its_own_options(open_probed):
    with open_probed(put=[*PUT[:-1], "probe", "commit"]) as store:
        with pytest.raises(shore.InvalidError, match='unknown option "refuse"'):
            store.put("table", "A", np.arange(3), refuse=True)
        with pytest.raises(shore.DeniedError, match="put table/A: the probe refuses"):
            store.put("table", "A", np.arange(3), workflow="probed", refuse=True)
        assert store.query()["objects"] == []


def test_a_failure_after_the_commit_leaves_the_put_whole(open_probed):
    cells = sample((10, 10_000))
    with open_probed() as store:
        with pytest.raises(shore.DeniedError):
            store.put("table", "A", cells, workflow="probed", refuse=True)
        store.gc()
        assert_same(store.get("table", "A"), cells)


def test_one_stage_plugin_can_be_configured_twice(open_probed):
    stages = {name: {"plugin": "probe", "label": name.upper()} for name in ("before", "after")}
    with open_probed(put=[PUT[0], "before", *PUT[1:], "after"], stages=stages) as store:
        store.put("table", "A", np.arange(3), workflow="probed")
        assert {"BEFORE", "AFTER"} <= shore.last_reply().keys()


@pytest.mark.parametrize(("model", "overlaps"), [("PARALLEL", True), ("INSTANCE", False), ("SERIALIZED", False)])
def test_the_core_keeps_a_plugins_thread_model(open_probed, model, overlaps):
    def put_often(_):
        for _ in range(50):
            store.put("table", "A", np.arange(1), workflow="probed")
            if shore.last_reply()["probe"]["overlapped"]:
                return True
        return False

    with open_probed(flags=[f"-DTHREADS=SHORE_THREADS_{model}"]) as store:
        assert any(in_threads(4, put_often)) == overlaps


def test_fields_past_an_older_plugins_size_are_not_used(open_probed):
    with open_probed(flags=["-DOLD"]) as store:
        assert store.put("table", "A", np.arange(3), workflow="probed") == 0


def test_a_plugin_for_a_later_abi_is_refused(open_probed):
    with open_probed(flags=["-DABI=2"]) as store, pytest.raises(shore.TooNewError, match=r"stage_probe\.so.*ABI 2"):
        store.put("table", "A", np.arange(3), workflow="probed")


@pytest.mark.parametrize(
    ("put", "named"),
    [
        (PUT[:-1], "acknowledged but not done"),
        ([*PUT[:-2], "commit", "storage"], '"commit" needs an earlier stage'),
        ([PUT[0], *PUT[2:]], '"catalog" needs an earlier stage'),
        (PUT[1:], "must come after authentication"),
        ([*PUT, "commit"], "listed twice"),
        ([*PUT, "absent"], r"stage_absent\.so"),
        ([*PUT, "doctor"], "no part in this operation"),
        ([*PUT, 7], "by its name"),
        ("commit", "must be a list"),
    ],
)
def test_a_list_that_could_not_work_is_refused_with_file_and_key(store_path, put, named):
    add_workflow(store_path, "faulty", put=put)
    configure(store_path, **PATHS)
    with shore.open(store_path) as store:
        with pytest.raises(shore.BadConfigError, match=rf'faulty\.json: "operations\.put": .*{named}'):
            store.put("table", "A", np.arange(3), workflow="faulty")
        assert [check["name"] for check in store.doctor()["checks"] if not check["ok"]] == ["workflow faulty"]


def test_a_workflows_name_cannot_lead_out_of_the_path(store_path):
    add_workflow(store_path, "fine", put=PUT)
    configure(store_path, **PATHS)
    with shore.open(store_path) as store, pytest.raises(shore.InvalidError, match="not a name"):
        store.put("table", "A", np.arange(3), workflow="../workflows/fine")


def test_a_backend_that_only_keeps_bytes_gets_slices_rewrites_and_collection(prefix, store_path):
    add_plugin(prefix, store_path, "backend_ledger")
    configure(store_path, **PATHS, backends={"ledger": {"plugin": "ledger"}}, backend="ledger")
    cells = sample((40, 30, 20), "complex64")
    with shore.open(store_path) as store:
        store.put("table", "A", np.zeros_like(cells), row=0)
        store.put("table", "A", cells[:, ::2], row=0, slice=[[0, 30, 2]])
        store.put("table", "A", cells[:, 1::2], row=0, slice=[[1, 30, 2]])
        store.gc()
        assert_same(store.get("table", "A", 3, 9, slice=[[5, 20, 3], [1, 2]]), cells[3:12, 5:20:3, 1:2])
    assert sum(file.stat().st_size for file in (store_path / "ledger").iterdir()) == cells.nbytes


def test_a_plugin_that_cannot_load_is_reported_and_left_out(store_path):
    configure(store_path, **PATHS, backends={"broken": {"plugin": "broken"}}, log={"level": "error"})
    (store_path / "plugins").mkdir()
    (store_path / "plugins" / "backend_broken.so").write_text("not a library")
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(3))
        with pytest.raises(shore.BadConfigError, match='cannot load the backend plugin "broken"'):
            store.put("table", "A", np.arange(3), backend="broken")
        failed = {check["name"] for check in store.doctor()["checks"] if not check["ok"]}
        assert failed == {"backend broken"}
