"""What is refused when a workflow is loaded, a daemon's reload, and the command `shore workflow`."""

import json
import re
import signal
import subprocess
import threading
from itertools import pairwise

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from stores import GET, PATHS, PUT, SHIPPED_PUT, add_plugin, add_workflow, configure, graph, meetings
from workers import DEADLINE_SECONDS, in_thread, wait_until

ROWS = np.arange(3)
NODES = graph(PUT)["nodes"]

FAULTY = {
    "cycle": (graph(PUT, ["storage", "catalog"]), 'cycle through the stage "(catalog|task_manager|storage)"'),
    "loop": (graph(PUT, ["commit", "commit"]), 'cycle through the stage "commit"'),
    "unknown": (graph(PUT, ["catalog", "absent"]), r"unknown stage plugin.*stage_absent\.so"),
    "uncommitted": (graph(PUT[:-1]), "acknowledged but not done"),
    "reply_first": ([*PUT[:-1], "reply", "commit"], "acknowledged before it is done"),
    "reply_beside": (graph(PUT, ["storage", "reply"]), "acknowledged before it is done"),
    "commit_beside": (graph(PUT[:-1], ["task_manager", "commit"]), '"commit" needs an earlier stage'),
    "two_commits": ([*PUT, "again"], '"commit" and "again" both give the result'),
    "two_guards": (graph(PUT, ["guard", "corrector"]), '"authentication" and "guard" both give the rights'),
    "unauthenticated": (graph(PUT, ["old", "commit"]), '"old" must come after authentication'),
    "misconfigured": ([*PUT, "meeting"], '"name" is needed'),
    "empty": ([], "no stage gives the result"),
    "no_edges": ({"nodes": NODES}, '"nodes" and "edges"'),
    "no_id": ({"nodes": [{"plugin": "commit"}], "edges": []}, 'node 1 must have a "plugin" and an "id"'),
    "same_id": ({"nodes": [*NODES, NODES[0]], "edges": []}, "node 8 has the id of an earlier one"),
    "stray_edge": ({"nodes": NODES, "edges": [{"source": "commit", "target": 9}]}, '"target" of edge 1 must be'),
    "odd_edge": ({"nodes": NODES, "edges": [["storage", "commit"]]}, 'edge 1 must have a "source"'),
}


@pytest.fixture(autouse=True)
def site(prefix, store_path):
    add_plugin(prefix, store_path, "stage_meeting")
    stages = meetings(old={}, new={}, held={"awaits": "released"})
    stages |= {"again": {"plugin": "commit"}, "guard": {"plugin": "authentication"}}
    configure(store_path, **PATHS, stages=stages)
    return store_path


def add_faulty(site):
    for name, (put, _) in FAULTY.items():
        add_workflow(site, name, get=GET, put=put)


def assert_each_fault_is_named(reasons):
    assert reasons.keys() == FAULTY.keys()
    for name, (_, cause) in FAULTY.items():
        assert re.search(rf'workflows/{name}\.json: "operations\.put": .*{cause}', reasons[name]), reasons[name]


def marks(store, **options):
    """Which of the marking stages a put passes."""
    store.put("table", "A", ROWS, **options)
    return shore.last_reply().keys() & {"old", "new"}


def test_an_embedded_store_refuses_faulty_workflows(site):
    add_faulty(site)
    reasons = {}
    with shore.open(site) as store:
        for name in FAULTY:
            with pytest.raises(shore.BadConfigError) as caught:
                store.put("table", "A", ROWS, workflow=name)
            reasons[name] = str(caught.value)
        assert store.query()["objects"] == []
    assert_each_fault_is_named(reasons)


def test_a_daemon_refuses_faulty_workflows_and_serves_the_others(site, daemon):
    add_faulty(site)
    with shore.open(daemon.start().url) as store:
        assert_each_fault_is_named(dict(re.findall(r'the workflow "(\w+)" is refused: (.*)', daemon.log())))
        assert_each_fault_is_named(store.reload()["refused"])
        with pytest.raises(shore.BadConfigError, match=r'"cycle".* refused'):
            store.put("table", "A", ROWS, workflow="cycle")
        assert store.put("table", "A", ROWS, workflow="graph") == 0


def test_a_daemon_does_not_start_if_its_configured_workflow_is_refused(site, daemon):
    add_faulty(site)
    daemon.configure(workflow="cycle")
    assert re.search(r'daemon\.json.*cycle\.json: "operations\.put"', daemon.refusal())


@pytest.mark.parametrize("by_signal", [True, False], ids=["SIGHUP", "command"])
def test_a_reload_takes_up_good_workflows_and_keeps_the_old_form_of_others(prefix, site, daemon, by_signal):
    for name in ("changed", "spoilt", "garbled", "removed"):
        add_workflow(site, name, put=[*PUT, "old"])
    daemon.configure(log={"level": "info"})

    with shore.open(daemon.start().url) as store:
        add_workflow(site, "changed", put=[*PUT, "new"])
        add_workflow(site, "added", put=[*PUT, "new"])
        add_workflow(site, "spoilt", get=[*GET, "new"], put=graph([*PUT, "new", "catalog"]))
        (site / "workflows/garbled.json").write_text('{"operations": {"put": [')
        (site / "workflows/removed.json").unlink()
        assert marks(store, workflow="changed") == {"old"}
        with pytest.raises(shore.BadConfigError, match='no "added"'):
            marks(store, workflow="added")

        if by_signal:
            daemon.signal(signal.SIGHUP)
            wait_until(lambda: "reloaded the workflows" in daemon.log())
            told = daemon.log()
        else:
            command = [prefix / "bin/shore", "--url", daemon.url, "daemon", "reload"]
            result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False)
            assert result.returncode == 1
            told = result.stderr
        assert re.search(r'spoilt\.json: "operations\.put": the edges form a cycle', told)
        assert re.search(r"garbled\.json:1:\d+: ", told)

        found = {name: marks(store, workflow=name) for name in ("changed", "added", "spoilt", "garbled")}
        assert found == {"changed": {"new"}, "added": {"new"}, "spoilt": {"old"}, "garbled": {"old"}}
        store.get("table", "A", workflow="spoilt")
        assert "new" not in shore.last_reply(), "a file is taken whole or not at all"
        with pytest.raises(shore.BadConfigError, match='no "removed"'):
            marks(store, workflow="removed")


def test_a_task_under_way_ends_in_the_workflow_that_it_began_in(site, daemon):
    add_workflow(site, "mine", put=["authentication", "held", *PUT[1:], "old"])
    with shore.open(daemon.start().url, workflow="mine") as store:
        under_way = in_thread(marks, store)
        wait_until((site / "held.arrived").exists)

        add_workflow(site, "mine", put=[*PUT, "new"])
        assert store.reload()["refused"] == {}
        assert marks(store) == {"new"}

        (site / "released").touch()
        assert under_way.result(DEADLINE_SECONDS) == {"old"}


def test_reloads_under_traffic_lose_and_repeat_nothing(site, daemon):
    cells = sample((1, 80_000))
    done = threading.Event()

    def write(column):
        rows = 0
        while not done.is_set():
            assert store.put("table", column, cells + rows) == rows
            assert_same(store.get("table", column, rows, 1), cells + rows)
            rows += 1
        return rows

    forms = [
        ({"put": [*PUT, "old"]}, {"old"}),
        ({"put": graph(PUT, ["catalog", "new", "commit"], ["commit", "reply"]), "instances": "dynamic"}, {"new"}),
        ({"put": FAULTY["cycle"][0]}, {"new"}),
    ]
    add_workflow(site, "mine", put=PUT)
    with shore.open(daemon.start().url, workflow="mine") as store:
        writers = {column: in_thread(write, column) for column in "XYZ"}
        try:
            for form, expected in forms * 10:
                add_workflow(site, "mine", **form)
                daemon.signal(signal.SIGHUP)
                store.reload()
                assert marks(store) == expected
        finally:
            done.set()
        written = {column: writer.result(DEADLINE_SECONDS) for column, writer in writers.items()}
        assert written == {column: store.query("table", column)["rows"] for column in written}


def test_a_reload_brings_a_new_plugin_and_its_options_to_an_open_handle(prefix, site, daemon):
    with shore.open(daemon.start().url) as store:
        add_plugin(prefix, site, "stage_probe")
        add_workflow(site, "probed", put=[*PUT[:-1], "probe", "commit"])
        assert "probed" in store.reload()["workflows"]
        with pytest.raises(shore.DeniedError, match="the probe refuses"):
            store.put("table", "A", ROWS, workflow="probed", refuse=True)


def test_a_default_with_which_the_store_could_not_open_again_is_refused(prefix, site, daemon):
    shipped = json.loads((prefix / "lib/shore/workflows/default.json").read_text())["operations"]
    with shore.open(daemon.start().url) as store:
        add_workflow(site, "default", put=[*PUT, "new"])
        assert re.search(r'default\.json: "operations\.\w+" is missing', store.reload()["refused"]["default"])
        assert marks(store) == set()

        add_workflow(site, "default", **shipped | {"put": [*PUT, "new"]})
        assert store.reload()["refused"] == {}
        assert marks(store) == {"new"}


@pytest.mark.embedded
def test_check_tells_which_workflows_would_be_refused(site, run_shore):
    shipped = [["ok", name, "loads"] for name in ("compressed", "default", "graph")]
    assert [line.split() for line in run_shore("workflow", "check").stdout.splitlines()] == shipped

    add_faulty(site)
    result = run_shore("--json", "workflow", "check", check=False)
    assert result.returncode == 1
    assert f"{len(FAULTY)} of {len(FAULTY) + len(shipped)} workflows would be refused" in result.stderr
    checks = json.loads(result.stdout)["checks"]
    assert_each_fault_is_named({check["name"]: check["detail"] for check in checks if not check["ok"]})
    assert not (site / "store.json").exists(), "it opens no store"


@pytest.mark.embedded
def test_check_takes_names_and_files(site, run_shore, tmp_path):
    add_workflow(site, "mine", put=[*PUT, "old"]).rename(tmp_path / "my draft.json")
    add_workflow(site, "partial", put=PUT).rename(tmp_path / "default.json")
    run_shore("workflow", "check", "graph", "my draft.json", cwd=tmp_path)

    result = run_shore("workflow", "check", "absent", "absent.json", ".", "default.json", check=False, cwd=tmp_path)
    assert result.returncode == 1
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["FAILED"] * 4


@pytest.mark.embedded
def test_check_says_why_a_file_on_the_path_cannot_be_selected(site, run_shore):
    add_workflow(site, "mine", put=PUT).rename(site / "workflows/mine.old.json")
    assert '"mine.old" is not a name' in run_shore("workflow", "check", check=False).stdout


def read_dot(text):
    """The edges of each cluster, by its label, as pairs of the nodes' labels."""
    clusters = {}
    for cluster in text.split("subgraph")[1:]:
        labels = dict(re.findall(r'(\w+) \[label="(.*)"\];', cluster))
        edges = {(labels[source], labels[target]) for source, target in re.findall(r"(\w+) -> (\w+);", cluster)}
        clusters[re.search('label="(.*)";', cluster)[1]] = edges
    return clusters


@pytest.mark.embedded
def test_draw_prints_the_edges_of_the_file(prefix, run_shore):
    expected = {}
    for operation, route in json.loads((prefix / "lib/shore/workflows/graph.json").read_text())["operations"].items():
        names = {node["id"]: node["plugin"] for node in route["nodes"]}
        expected[operation] = {(names[edge["source"]], names[edge["target"]]) for edge in route["edges"]}

    assert read_dot(run_shore("workflow", "draw", "graph").stdout) == expected
    assert read_dot(run_shore("workflow", "draw", "graph", "get").stdout) == {"get": expected["get"]}
    assert read_dot(run_shore("workflow", "draw", "default").stdout)["put"] == set(pairwise(SHIPPED_PUT))


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("operands", "cause"),
    [
        (["draw", "cycle"], "form a cycle"),
        (["draw", "graph", "copy"], 'leaves the operation "copy" out'),
        (["draw"], "workflow takes check"),
        (["paint", "graph"], "workflow takes check"),
    ],
)
def test_draw_prints_nothing_if_it_fails(site, run_shore, operands, cause):
    add_faulty(site)
    result = run_shore("workflow", *operands, check=False)
    assert (result.returncode, result.stdout) == (2 if "takes" in cause else 1, "")
    assert cause in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_workflow_saved_by_a_windows_editor_runs(store_path, encoding):
    path = add_workflow(store_path, "saved", put=PUT)
    text = "\ufeff" + json.dumps(json.loads(path.read_text()), indent=2).replace("\n", "\r\n")
    path.write_bytes(text.encode(encoding))
    with shore.open(store_path) as store:
        store.put("table", "A", ROWS, workflow="saved")
        assert_same(store.get("table", "A"), ROWS)
