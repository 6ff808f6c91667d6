"""Steps, `where` and levels in the command, against NumPy."""

import io
import json

import h5py
import numpy as np
import pytest

from arrays import assert_same
from steps import compress, compute, reduce

pytestmark = pytest.mark.one_kind

ZSTD = compress()
DOUBLED = compute("value * 2")
HALVED = compute("value / 2", datatype="float64")

TIME = np.arange(40)
DATA = np.arange(40 * 6 * 4, dtype="int32").reshape(40, 6, 4)
NAMES = np.array([["é" * (row % 5), f"row {row}"] for row in TIME], object)
WHERE, CHOSEN = "TIME == 3 || TIME >= 37", (TIME == 3) | (TIME >= 37)


@pytest.fixture
def run(run_shore):
    """Lists and dicts are given as JSON."""
    return lambda *words, **keywords: run_shore(
        *(json.dumps(word) if isinstance(word, list | dict) else word for word in words), **keywords
    )


@pytest.fixture
def observation(store):
    store.put("obs", "TIME", TIME)
    store.put("obs", "NAME", NAMES)
    store.put("obs", "DATA", DATA, on_put=[ZSTD], on_get=[HALVED])


def piped(run, *arguments):
    return np.load(io.BytesIO(run("get", *arguments, text=False).stdout))


def steps_of(store, doid, column):
    return [encoding["steps"] for encoding in store.query(doid, column).get("encodings", [])]


@pytest.mark.usefixtures("observation")
def test_get_gives_what_is_chosen_and_computed_to_every_output(run, tmp_path):
    assert_same(piped(run, "obs", "DATA"), DATA / 2)
    assert_same(piped(run, "obs", "DATA", "--verbatim", "--process", DOUBLED), DATA * 2)
    assert_same(piped(run, "obs", "DATA", "--level", 1, "--row", 3, "--slice", "1:"), DATA[4::2, 2::2, ::2] / 2)
    assert_same(piped(run, "obs", "NAME", "--where", WHERE, "--row-numbers"), TIME[CHOSEN])
    assert piped(run, "obs", "DATA", "--where", "TIME < 0").shape == (0, 6, 4)

    run("get", "obs", "NAME", tmp_path / "names.h5", "--where", WHERE)
    with h5py.File(tmp_path / "names.h5") as file:
        assert file["NAME"].asstr()[...].tolist() == NAMES[CHOSEN].tolist()

    report = json.loads(run("get", "obs", "DATA", "--json", "--where", WHERE, "--row", 4, "--slice", "::5").stdout)
    assert (report["rows"], report["datatype"], report["shape"]) == (3, "float64", [2, 4])
    assert report["values"] == (DATA[37:, ::5] / 2).tolist()

    lines = run("get", "obs", "TIME", "--text", "--where", WHERE, "--process", DOUBLED).stdout.splitlines()
    assert lines == [f"{row}: {2 * row}" for row in TIME[CHOSEN]]
    lines = run("get", "obs", "TIME", "--text", "--level", 3, "--row", 1).stdout.splitlines()
    assert lines == [f"{row}: {row}" for row in TIME[8::8]]


def test_more_than_a_box_goes_through_the_steps_of_its_column(run, store, tmp_path):
    cells = (np.arange(2 * 3 * 800_000) % 1000).astype("float32").reshape(2, 3, -1)
    cells[1, 2, 5] = -7.7
    np.save(tmp_path / "cells.npy", cells)
    steps = [compute("value + 1"), ZSTD]
    store.put("big", "C", cells[:0], on_put=steps)

    run("put", "big", "C", tmp_path / "cells.npy", "--process", DOUBLED, "--on-get", HALVED)
    assert steps_of(store, "big", "C") == [[ZSTD]]
    assert_same(piped(run, "big", "C"), ((cells * 2 + 1) / 2).astype("float64"))


@pytest.mark.usefixtures("observation")
def test_query_counts_rows_and_tells_statistics_and_ratios(run):
    report = json.loads(run("query", "obs", "--where", WHERE, "--count").stdout)
    assert (report["count"], "ranges" in report) == (4, False)

    report = json.loads(run("query", "obs", "DATA").stdout)
    text = run("query", "obs", "DATA", "--where", WHERE, "--statistics", "--text").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    chosen = DATA[CHOSEN]
    assert {"count 4", "rows 3", "37 to 39", f"max {chosen.max()}", f"mean {chosen.mean():g}"} <= set(lines)
    assert f"on_get {json.dumps(report['on_get'])}" in lines
    assert f"ratio {DATA.nbytes / report['stored_bytes']:.2f}" in text


@pytest.mark.usefixtures("observation")
def test_copies_exports_and_plots_start_from_the_stored_cells(run, store, tmp_path):
    run("cp", "obs", "DATA", "coarse", "--level", 1, "--process", DOUBLED, "--on-get", [])
    assert_same(store.get("coarse", "DATA"), DATA[::2, ::2, ::2] * 2)
    run("cp", "obs", "few", "--where", WHERE)
    assert_same(store.get("few", "NAME"), NAMES[CHOSEN])

    run("export", "obs", tmp_path / "all.h5")
    run("export", "obs", tmp_path / "few.h5", "--where", WHERE)
    with h5py.File(tmp_path / "all.h5") as whole, h5py.File(tmp_path / "few.h5") as few:
        assert_same(whole["DATA"][...], DATA)
        assert_same(few["DATA"][...], DATA[CHOSEN])

    plot = run("plot", "obs", "DATA", tmp_path / "series.png", "--slice", "0,0", "--json")
    assert json.loads(plot.stdout)["max"] >= DATA[-1, 0, 0]


def test_import_runs_steps_on_the_columns_that_they_suit(run, store, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["DATA"], file["NAME"] = DATA, NAMES.astype(h5py.string_dtype())
    tile = {"op": "tile", "shape": [8, 2]}

    run("import", tmp_path / "in.h5", "obs", "--process", tile, "--on-put", DOUBLED, "--on-put", ZSTD)
    assert steps_of(store, "obs", "DATA") == [[tile, ZSTD]]
    run("import", "--append", tmp_path / "in.h5", "obs")
    assert_same(store.get("obs", "DATA"), np.concatenate([DATA, DATA]) * 2)
    assert_same(store.get("obs", "NAME"), np.concatenate([NAMES, NAMES]))

    run("import", "--append", tmp_path / "in.h5", tmp_path / "in.h5", "new", "--process", DOUBLED, "--on-get", HALVED)
    assert_same(store.get("new", "DATA"), np.concatenate([DATA, DATA]).astype("float64"))


@pytest.mark.usefixtures("observation")
def test_bad_steps_and_expressions_are_named(run):
    for arguments, cause in [
        (["get", "obs", "DATA", "--process", "zstd"], '--process: "zstd" is not a step'),
        (["get", "obs", "DATA", "--where", "TIMES > 3"], "TIMES"),
        (["get", "obs", "DATA", "--level", 99], '"level" must be'),
        (["put", "obs", "DATA", "--on-put", {"op": "compress"}], 'needs a "codec"'),
        (["put", "obs", "DATA", "--on-put", [], "--process", ZSTD], "need a FILE"),
        (["query", "obs", "--count"], "--count needs --where"),
    ]:
        result = run(*arguments, check=False)
        assert (result.returncode > 0, result.stdout) == (True, "")
        assert cause in result.stderr


def test_get_prints_what_steps_make_of_a_partitioned_object(cluster):
    store = cluster.handles_on(1)[0]
    cells = np.arange(24).reshape(6, 4)
    store.put("o", "N", np.arange(6), partition={"rows": 2, "fragments": 2})
    store.put("o", "C", cells, dimensions=["time", "x"])

    step = json.dumps(reduce("sum"))
    result = cluster.shore(cluster[0], "get", "o", "C", "--where", "N > 2", "--process", step, "--text")
    assert [float(line.split()[-1]) for line in result.stdout.splitlines()] == cells[3:].sum(axis=0).tolist()
