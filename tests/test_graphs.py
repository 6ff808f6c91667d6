"""Workflows as lists and graphs, embedded and through a daemon."""

import contextlib

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from stores import GET, PATHS, PUT, SHIPPED_PUT, add_plugin, add_workflow, configure, disk_use, graph, meetings
from workers import in_threads, wait_until

ROWS = np.arange(3)

STAGES = meetings(
    plain={},
    join={},
    strip={"removes": "attributes"},
    left={"awaits": "right.arrived"},
    right={"awaits": "left.arrived"},
    first={"awaits": "third.arrived"},
    second={"awaits": "third.arrived"},
    third={"awaits": "second.arrived"},
    held={"awaits": "released"},
    failing={"awaits": "plain.arrived", "fails": True},
)

# Section 4.5.2 of the thesis that describes SHORE.
THESIS = {
    "nodes": [
        {"plugin": "authentication", "id": 0},
        {"plugin": "message_corrector", "id": 1},
        {"plugin": "task_id_generator", "id": 2},
        {"plugin": "data_object_database", "id": 3},
        {"plugin": "message_network", "id": 4},
        {"plugin": "task_manager", "id": 5},
        {"plugin": "storage_backend", "id": 6},
        {"plugin": "profiler", "id": 7},
        {"plugin": "data_transport_network", "id": 8},
    ],
    "edges": [
        {"source": source, "target": target}
        for source, target in [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4), (3, 5), (5, 6), (6, 7), (6, 8)]
    ],
}
THESIS_STAGES = meetings(profiler={}) | {
    "message_corrector": {"plugin": "corrector"},
    "task_id_generator": {"plugin": "task_id"},
    "data_object_database": {"plugin": "catalog"},
    "message_network": {"plugin": "go_ahead"},
    "storage_backend": {"plugin": "storage"},
    "data_transport_network": {"plugin": "reply"},
}


@pytest.fixture
def site(prefix, store_path):
    """The store's directory, whatever its kind, with the test stages configured."""
    add_plugin(prefix, store_path, "stage_meeting")
    configure(store_path, **PATHS, stages=STAGES | THESIS_STAGES)
    return store_path


@pytest.fixture
def open_with(site, kind, request):
    """Adds the workflow `mine`, and only then starts the daemon, if there is one. The handle selects it."""
    with contextlib.ExitStack() as stack:

        def open_store(**operations):
            add_workflow(site, "mine", **operations)
            return stack.enter_context(shore.open(request.getfixturevalue("url"), workflow="mine"))

        yield open_store


def stages_run():
    return set(shore.last_reply()["profiling"])


def beside_storage(*branch):
    """A put with a branch that begins with the transfer, and which the commit waits for."""
    return graph(PUT, ["catalog", *branch, "commit"])


def test_each_operation_has_its_own_route_and_each_task_selects_a_workflow(open_with):
    store = open_with(put=[*PUT, "plain"], get=graph(GET, ["authentication", "join"]))

    store.put("table", "A", ROWS)
    assert stages_run() == {*PUT, "plain"}
    assert_same(store.get("table", "A"), ROWS)
    assert stages_run() == {*GET, "join"}
    store.put("table", "A", ROWS, workflow="default")
    assert stages_run() == set(SHIPPED_PUT)
    assert store.query("table", "A")["rows"] == 6
    assert stages_run() == {*SHIPPED_PUT[:5], "inspector"}, "the default serves what the workflow leaves out"


def test_an_unknown_workflow_is_named(store):
    with pytest.raises(shore.BadConfigError, match=r"unknown workflow.*absent"):
        store.put("table", "A", ROWS, workflow="absent")
    assert store.query()["objects"] == []


def test_the_graph_of_the_thesis_serves_a_get(open_with):
    cells = sample((40, 30_000))
    store = open_with(get=THESIS)
    store.put("table", "A", cells)
    assert_same(store.get("table", "A"), cells)
    assert {"message_corrector", "task_id_generator", "storage_backend"} <= stages_run()


def test_the_graph_of_the_thesis_serves_a_put_once_it_has_a_commit(open_with):
    nodes = [*THESIS["nodes"], {"plugin": "commit", "id": 9}]
    edges = [*THESIS["edges"], {"source": 6, "target": 9}, {"source": 9, "target": 8}]
    cells = sample((40, 30_000))
    store = open_with(put={"nodes": nodes[::-1], "edges": edges})
    assert store.put("table", "A", cells) == 0
    assert_same(store.get("table", "A"), cells)


@pytest.mark.parametrize("party", [("left", "right"), ("first", "second", "third")], ids=len)
def test_branches_run_at_once_and_join(open_with, party):
    store = open_with(put=graph(PUT, *(["catalog", stage, "join", "commit"] for stage in party)))
    store.put("table", "A", ROWS)

    reply = shore.last_reply()
    assert reply["join"]["saw"].keys() == set(party)
    assert [reply[stage]["saw"] for stage in party] == [{}] * len(party)
    assert_same(store.get("table", "A"), ROWS)


def test_a_key_that_a_branch_removes_is_gone_after_the_join(open_with):
    store = open_with(put=graph(PUT, ["catalog", "strip", "commit"]))
    store.put("table", "A", ROWS, attributes={"secret": 1})
    assert store.query("table", "A")["attributes"] == {}


def test_the_stages_of_a_list_never_meet(open_with):
    store = open_with(put=[*PUT[:-1], "left", "right", "commit"])
    with pytest.raises(shore.TimedOutError, match="left met nobody"):
        store.put("table", "A", ROWS, timeout=0.1)


def test_a_branch_has_the_timeout_of_its_task(open_with):
    store = open_with(put=beside_storage("held"))
    with pytest.raises(shore.TimedOutError, match="held met nobody"):
        store.put("table", "A", ROWS, timeout=0.1)


def test_a_failing_branch_fails_the_task_and_leaves_nothing(open_with, site):
    store = open_with(put=graph([*PUT[:-1], "plain", "commit"], ["catalog", "failing", "join", "commit"]))
    cells = sample((12, MIB // 4))

    with pytest.raises(shore.DeniedError, match="put table/A: failing fails"):
        store.put("table", "A", cells)
    assert not (site / "join.arrived").exists()
    assert store.query()["objects"] == []
    store.gc()
    assert disk_use(site) < MIB

    store.put("table", "A", cells, workflow="default")
    assert_same(store.get("table", "A", workflow="default"), cells)


def test_a_failing_branch_of_a_get_releases_what_the_other_has_pinned(open_with, site):
    store = open_with(get=graph([*GET, "plain"], ["authentication", "failing"]))
    store.put("table", "A", sample((12, MIB // 4)))

    with pytest.raises(shore.DeniedError, match="get table/A: failing fails"):
        store.get("table", "A")
    store.delete("table")
    store.gc()
    assert disk_use(site) < MIB


@pytest.mark.parametrize("put", [[*PUT, "plain"], beside_storage("plain")], ids=["list", "graph"])
@pytest.mark.parametrize(("instances", "runs", "alive"), [("static", [1, 2, 3], 1), ("dynamic", [1, 1, 1], 2)])
def test_tasks_share_static_instances_and_have_their_own_dynamic_ones(open_with, put, instances, runs, alive):
    store = open_with(instances=instances, put=put)
    for expected in runs:
        store.put("table", "A", ROWS)
        answer = shore.last_reply()["plain"]
        assert (answer["runs"], answer["instances"]) == (expected, alive)
    assert_same(store.get("table", "A"), np.tile(ROWS, 3))


def test_tasks_that_run_at_once_never_meet_in_a_dynamic_instance(open_with, prefix, site):
    def put_often(number):
        for _ in range(20):
            store.put("table", f"C{number}", ROWS)
            assert not shore.last_reply()["probe"]["overlapped"]

    add_plugin(prefix, site, "stage_probe", "-DTHREADS=SHORE_THREADS_PARALLEL")
    store = open_with(instances="dynamic", put=beside_storage("probe"))
    in_threads(4, put_often)


def test_a_go_ahead_is_no_acknowledgement(open_with):
    store = open_with(put=[*PUT[:4], "go_ahead", "plain", *PUT[4:-1], "failing", "commit"])
    with pytest.raises(shore.DeniedError, match="failing fails"):
        store.put("table", "A", ROWS)
    assert store.query()["objects"] == []


def test_a_reply_spares_a_daemons_client_the_stages_after_it(site, daemon):
    add_workflow(site, "mine", put=[*PUT, "reply", "held", "plain", "failing"])
    with shore.open(daemon.start().url) as store:
        assert store.put("table", "A", ROWS, workflow="mine") == 0
        assert not (site / "plain.arrived").exists()
        assert_same(store.get("table", "A"), ROWS)

        (site / "released").touch()
        wait_until(lambda: "a task failed after its reply: failing fails" in daemon.log())


@pytest.mark.parametrize(
    ("shape", "datatype"),
    [((0, 4), "int32"), ((5,), "float64"), ((9, 7, 5), "complex64"), ((80, 512, 128), "int32"), ((9000, 9), "string")],
)
def test_the_shipped_graph_gives_what_the_default_gives(store, shape, datatype):
    cells = sample(shape, datatype)
    for workflow in ("default", "graph"):
        assert store.put(workflow, "A", cells, workflow=workflow) == 0
        assert store.put(workflow, "A", cells[:2], workflow=workflow, ack="durable") == len(cells)

    whole = np.concatenate([cells, cells[:2]])
    for doid, workflow in [("default", "graph"), ("graph", "graph"), ("graph", "default")]:
        assert_same(store.get(doid, "A", workflow=workflow), whole)
    if len(shape) > 1:
        assert_same(store.get("graph", "A", slice=np.s_[1:4:2], workflow="graph"), whole[:, 1:4:2])


def test_the_shipped_graph_fails_as_the_default_does(store):
    def failure(workflow, call, *arguments):
        with pytest.raises(shore.Error) as caught:
            call(*arguments, workflow=workflow)
        return repr(caught.value)

    store.put("table", "A", ROWS, row=5)
    for call in [
        (store.put, "table", "A", np.ones(2)),
        (store.put, "table//", "A", ROWS),
        (store.get, "table", "A"),
        (store.get, "table", "B"),
    ]:
        assert failure("graph", *call) == failure("default", *call)


def test_the_shipped_graph_carries_batches_and_read_ahead_of_many_threads(url):
    cells = sample((4, 300, 1000))

    def write_and_read(number):
        for row in cells[number]:
            store.put("table", f"C{number}", row[None], ack="buffered")
        return np.concatenate([store.get("table", f"C{number}", row, 1) for row in range(300)])

    with shore.open(url, workflow="graph") as store:
        assert_same(np.array(in_threads(4, write_and_read)), cells)


def test_a_branch_that_waits_for_another_task_leaves_it_the_only_worker(site, daemon):
    """The task's own thread stays in `left`, and a partitioned operand is opened through tasks of its own."""
    add_workflow(site, "mine", get=graph(["authentication", "left"], [*GET, "right"]))
    daemon.reconfigure(workers=1)
    step = {"op": "compute", "expression": "value + other", "with": {"other": {"doid": "parts"}}}
    with shore.open(daemon.start().url) as store:
        store.put("table", "A", ROWS)
        store.put("parts", "A", 10 * ROWS, partition={"rows": 2})
        assert store.get("table", "A", process=[step], workflow="mine", timeout=5).tolist() == [0, 11, 22]
