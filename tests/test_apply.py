"""`shore apply` runs steps on every object that matches, and goes on after a failure."""

import json

import numpy as np
import pytest

from cubes import put_times

pytestmark = pytest.mark.embedded

SUM = '{"op": "reduce", "fn": "sum", "dim": "time"}'
DOIDS = ["runs/a", "runs/a/deep", "runs/b", "runs/é", "other"]


@pytest.fixture
def runs(store):
    for number, doid in enumerate(DOIDS):
        put_times(store, doid, np.arange(4.0))
        store.put(doid, "tas", np.arange(4.0) * number, dimensions=["time"])


@pytest.mark.usefixtures("runs")
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("runs/?", [0, 2, 3]), ("*", [4]), ("**", [4, 0, 1, 2, 3]), ("**/**/[ad]*", [0, 1]), ("runs/b/", [2])],
)
def test_a_pattern_matches_as_in_a_shell(run_shore, store, pattern, expected):
    report = json.loads(run_shore("apply", pattern, "tas", "out", "--process", SUM, "--dry-run", "--json").stdout)

    assert [result["to_doid"] for result in report["results"]] == [f"out/{DOIDS[number]}" for number in expected]
    assert "out" not in store


@pytest.mark.usefixtures("runs")
def test_each_result_is_stored_and_a_failure_stops_no_other(run_shore, store, tmp_path):
    store.put("runs/b", "tas", dimensions=["depth"])
    store.put("runs/bare")
    (tmp_path / "steps").write_text(f"[{SUM}]", "utf-8-sig")

    result = run_shore("apply", "runs/*", "tas", "{}-sum", "total", "--process", tmp_path / "steps", check=False)
    assert result.returncode == 1
    assert result.stdout.splitlines() == [f"[{n + 1}/3] runs/{name} -> runs/{name}-sum" for n, name in enumerate("abé")]
    skipped, failed, summary = result.stderr.splitlines()
    assert ("runs/bare" in skipped, "runs/b/tas" in failed) == (True, True)
    assert summary == 'shore: 1 of 3 failed: "runs/b"'
    assert [store.get(f"runs/{name}-sum", "total").tolist() for name in "aé"] == [[0], [18]]

    run_shore("apply", "other", "tas", "{}", "trend", "--recipe", "regression", "--parameter", "dim=0")
    assert store.get("other", "trend").tolist() == [4]


@pytest.mark.usefixtures("runs")
@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["*", "tas", "out"], 2, "needs --process or --recipe"),
        (["x*", "tas", "out", "--process", SUM], 1, 'no object matches "x*"'),
        (["*", "pr", "out", "--process", SUM], 1, 'has a column "pr"'),
        (["*", "tas", "out", "--recipe", "t90"], 1, '"t90p"'),
        (["*", "tas", "out", "--process", "absent.json"], 2, "or a file"),
    ],
)
def test_a_mistake_is_named(run_shore, arguments, status, message):
    result = run_shore("apply", *arguments, check=False)

    assert (result.returncode, message in result.stderr) == (status, True), result.stderr


@pytest.mark.usefixtures("runs")
def test_recipes_add_up_and_a_step_that_suits_no_column_is_a_mistake(run_shore, store, tmp_path):
    (tmp_path / "twice.json").write_text('{"process": [{"op": "compute", "expression": "value * 2"}]}')

    run_shore("cp", "runs/b", "out", "--recipe", tmp_path / "twice.json", "--recipe", "regression")
    assert store.get("out", "tas") == pytest.approx([4])
    assert (
        "suit no column" in run_shore("cp", "runs/b", "no", "--process", SUM.replace("time", "tme"), check=False).stderr
    )
    assert "no" not in store
