"""The step `stencil` applies a user's function as NumPy would, and survives whatever that does."""

import contextlib
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from steps import compress, reduce, tile
from stores import configure
from workers import Child, wait_until

GHOST = (2, 1, 3)
OFFSETS = [(0, 0, 0), (-2, 1, 0), (2, -1, 3), (1, 0, -3), (-1, -1, -1)]
BOUNDARIES = ["edge", "reflect", "symmetric", "wrap", "constant"]
WEIGHTED = " + ".join(f"{3**number} * (int64_t)SHORE_AT(a, {str(at)[1:-1]})" for number, at in enumerate(OFFSETS))
READ_FAR, LOOK_FAR, CRASH, EXIT, HANG, SHRINK = range(1, 7)

FILES = {
    "weighted.c": f"SHORE_INPUT(int32_t, a, 2, 1, 3); SHORE_STENCIL(int64_t) {{ return {WEIGHTED}; }}",
    "summed.c": f"""
        SHORE_INPUT(int32_t, a, 2, 1, 3);
        SHORE_REDUCTION(SHORE_MEAN, 3) {{ SHORE_TOTAL(SHORE_INDEX(0) % 3) += {WEIGHTED}; }}""",
    "joined.c": """
        SHORE_INPUT(double, a); SHORE_INPUT(float, b, 1); SHORE_TABLE(int64_t, table, 2); SHORE_PARAMETER(factor);
        SHORE_STENCIL(double)
        {
            int64_t found = SHORE_LOOKUP(table, SHORE_INDEX(0) % SHORE_LENGTH(table, 0), SHORE_INDEX(-1));
            return SHORE_AT(a) * SHORE_GIVEN(factor) + SHORE_AT(b, 1) + found;
        }""",
    "counting.c": """
        #include <unistd.h>
        SHORE_INPUT(bool, a);
        static int64_t own, calls;
        SHORE_STENCIL(int64_t) { own = own ? own : getpid(); return own << 32 | calls++; }""",
    "naughty.c": f"""
        #include <fcntl.h>
        #include <unistd.h>
        SHORE_INPUT(int64_t, a, 1); SHORE_TABLE(int64_t, table, 1);
        SHORE_STENCIL(int64_t)
        {{
            int64_t deed = SHORE_AT(a);
            if (deed == {CRASH}) *(volatile int *)16 = 0;
            if (deed == {EXIT}) _exit(7);
            if (deed == {SHRINK}) return ftruncate(3, 0);
            while (deed == {HANG}) pause();
            return SHORE_AT(a, deed == {READ_FAR} ? 2 : 0) + SHORE_LOOKUP(table, deed == {LOOK_FAR} ? -1 : 0);
        }}""",
    "future.c": """
        SHORE_INPUT(float, a); SHORE_STENCIL(float) { return 0; }
        __attribute__((constructor)) static void age(void) { shore_stencil.signature.abi = 99; }""",
    "weighted_py.py": f"""
import numpy as np
DATATYPE, GHOST = "int64", {GHOST}
def apply(a):
    moved = [np.roll(a, np.negative(at), (0, 1, 2))[2:-2, 1:-1, 3:-3].astype("int64") for at in {OFFSETS}]
    return sum(3**number * each for number, each in enumerate(moved))""",
    "highest_py.py": """
REDUCE, TOTALS = "max", 2
def apply(a, b, table, factor, start):
    return (a * factor + b + table[start[0] : start[0] + len(a), None]).max(), start[0] + len(a)""",
    "naughty_py.py": f"""
import os
DATATYPE = "int64"
def apply(a, table):
    if {CRASH} in a: os.kill(os.getpid(), 11)
    if {HANG} in a: sum(range(2**62))
    if {LOOK_FAR} in a: return table[len(table)]
    return a[1:] if {READ_FAR} in a else a""",
    "same.c": "SHORE_INPUT(int16_t, I); SHORE_STENCIL(int16_t) { return SHORE_AT(I); }",
    "masked_py.py": """
import numpy as np
DATATYPE = "float32"
def apply(a): return np.ma.masked_greater(a, 100)""",
    "small_py.py": "DATATYPE = 'uint8'\ndef apply(a): return a",
    "untyped_py.py": "def apply(a): return a",
}


def build(prefix, *arguments, **keywords):
    command = [prefix / "bin/shore-stencil", *arguments]
    environment = os.environ | {"LD_PRELOAD": ""}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False, **keywords)


@pytest.fixture(scope="module")
def functions(prefix, tmp_path_factory):
    """The configuration of a store that has them. The examples test the vector code, and these the portable."""
    directory = tmp_path_factory.mktemp("my $functions")
    for name, text in FILES.items():
        (directory / name).write_text("#include <shore/stencil.h>\n" * name.endswith(".c") + text)
    flags = ["-O1", "-Wextra", "-Werror", "-DSHORE_STENCIL_PORTABLE"]
    result = build(prefix, *directory.glob("*.c"), "--into", directory, "--", *flags)
    assert (result.returncode, result.stderr) == (0, "")
    return {"processors": {"stencil": {"path": [str(directory)], "python": sys.executable}}, "threads": 2}


@pytest.fixture(autouse=True)
def _configured(functions, store_path):
    configure(store_path, **functions)


def stencil(function, **keys):
    return {"op": "stencil", "function": function} | keys


def weighted(cube, boundaries=("edge",) * 3, constant=0):
    padded = cube.astype("int64")
    for axis, mode in enumerate(boundaries):
        widths = [(width * (other == axis),) * 2 for other, width in enumerate(GHOST)]
        padded = np.pad(padded, widths, mode, **{"constant_values": constant} if mode == "constant" else {})
    boxes = [tuple(map(slice, np.add(GHOST, at), np.add(GHOST, at) + cube.shape)) for at in OFFSETS]
    return sum(3**number * padded[box] for number, box in enumerate(boxes))


def summed(cube, *arguments):
    return [[weighted(cube, *arguments)[first::3].sum() / cube.size for first in range(3)]]


def workers_of(parent):
    """The ids of its children that run functions."""
    found = []
    for path in Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += [int(child) for child in path.read_text().split()]
    return [child for child in found if is_worker(child)]


def is_worker(process):
    with contextlib.suppress(OSError):
        return re.search("stencil.worker", Path(f"/proc/{process}/cmdline").read_text())


def do(store, function, deed, **options):
    store.put("o", "DEEDS", np.array([0, deed, 0]), 0)
    return store.get("o", "DEEDS", process=[stencil(function, preload={"table": "DEEDS"})], **options)


@pytest.mark.embedded
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 2), (9, 5, 8), (3000, 4, 30), (7, 250, 700), (2, 2, 200_000)])
def test_ghost_zones_reach_across_extents_and_beyond_each_end(store, shape):
    """The large cubes are cut on the first, the second and the last axis."""
    cube = sample(shape)
    for rows in np.array_split(cube, min(3, len(cube))):
        store.put("o", "C", rows)

    every = itertools.product(BOUNDARIES, repeat=3)
    for boundaries in list(every)[::7] if cube.size < 1000 else [["wrap"] * 3, ["reflect", "constant", "symmetric"]]:
        step = stencil("weighted", boundary=boundaries, **{"constant": -7} if "constant" in boundaries else {})
        assert_same(store.get("o", "C", process=[step]), weighted(cube, boundaries, -7))


@pytest.mark.one_kind
@pytest.mark.parametrize("function", ["weighted", "weighted_py"])
def test_a_function_nests_with_other_steps_and_its_result_can_be_stored(store, function):
    cube = sample((60, 40, 90), "int16")
    store.put("o", "C", cube, on_put=[tile(8, 16, 32), compress()], dimensions=["t", "y", "x"])
    subset = {"op": "subset", "slice": [[1, 60, 29], [0, 40, 3], [5, 50]]}
    step = stencil(function, boundary="reflect", units="K")

    assert_same(store.get("o", "C", process=[step, subset]), weighted(cube, ["reflect"] * 3)[1::29, ::3, 5:50])
    store.copy("o", "result", "C", "C", process=[subset, step])
    assert_same(store.get("result", "C"), weighted(cube[1::29, ::3, 5:50], ["reflect"] * 3))
    described = store.query("result", "C")
    assert (described["dimensions"], described["attributes"]) == (["t", "y", "x"], {"units": "K"})


@pytest.mark.embedded
@pytest.mark.heavy
def test_a_result_that_is_larger_than_the_caches(store):
    cube = sample((17, 501, 501))
    store.put("o", "C", cube)

    assert_same(store.get("o", "C", process=[stencil("weighted")]), weighted(cube))


def test_columns_tables_and_parameters_are_one_input(store):
    a, b, table = sample((5000, 30), "int16"), np.arange(30.0), sample((7, 30), "int32")
    store.put("o", "A", a, attributes={"scale_factor": 0.5, "_FillValue": int(a[9, 9])})
    store.put("other", "B", b)
    store.put("other", "TABLE", table)
    operands = {"with": {"b": {"doid": "other", "column": "B"}}, "parameters": {"factor": 3}}
    step = stencil("joined", preload={"table": {"doid": "other", "column": "TABLE"}}, boundary="wrap", **operands)

    expected = np.where(a == a[9, 9], np.nan, a * 1.5) + np.roll(b, -1) + np.resize(table, a.shape)
    np.testing.assert_array_equal(store.get("o", "A", process=[step]), expected)
    assert store.get("o", "A", rows=0, process=[step]).shape == (0, 30)


@pytest.mark.embedded
def test_a_reduction_in_python_combines_its_blocks(store):
    a, b, table = sample((3000, 50), "int16"), sample((3000, 50), "int64", 1) >> 48, np.arange(3000.0)
    for column, cells in {"A": a, "B": b, "TABLE": table}.items():
        store.put("o", column, cells)
    step = stencil("highest_py", preload={"table": "TABLE"}, parameters={"factor": 0.5}, **{"with": {"b": "B"}})

    assert store.get("o", "A", process=[step]).tolist() == [[(a * 0.5 + b + table[:, None]).max(), 3000]]


@pytest.mark.embedded
def test_no_result_is_silently_changed(store):
    store.put("o", "PACKED", np.array([4, -1, 6], "int16"), attributes={"scale_factor": 0.5, "_FillValue": -1})
    store.put("o", "C", np.array([1, 200, 300]))

    assert store.get("o", "PACKED", process=[stencil("same"), reduce("mean", 0)]) == [2.5]
    np.testing.assert_array_equal(store.get("o", "C", process=[stencil("masked_py")]), [1, np.nan, np.nan])
    assert store.get("o", "C", 0, 2, process=[stencil("small_py")]).tolist() == [1, 200]
    with pytest.raises(shore.InvalidError, match="apply returned 300, which is no uint8"):
        store.get("o", "C", process=[stencil("small_py")])


@pytest.mark.embedded
def test_each_thread_has_one_worker_whose_state_lasts_for_the_step(store):
    store.put("o", "C", np.zeros(1_500_000, bool))

    for _ in range(2):
        workers, calls = np.divmod(store.get("o", "C", process=[stencil("counting")]), 2**32)
        ids = np.flatnonzero(np.bincount(workers))
        assert len(ids) <= 2
        for worker in ids:
            assert np.all(np.bincount(calls[workers == worker]) == 1)
    assert workers_of(os.getpid()) == []


@pytest.mark.one_kind
def test_a_function_with_no_ghost_zone_may_be_a_step_of_a_put(store, functions):
    Path(functions["processors"]["stencil"]["path"][0], "twice.py").write_text(
        "DATATYPE = 'int32'\napply = lambda a: 2 * a"
    )
    cells = sample((3000, 1000))

    store.put("o", "C", cells, process=[stencil("twice")])
    assert_same(store.get("o", "C"), 2 * cells)


def test_on_a_partitioned_object_only_ghost_rows_and_totals_cross_the_network(cluster, functions):
    for _ in range(3):
        daemon = cluster.new(*[last.url for last in cluster[-1:]])
        configure(daemon.store_path, **functions)
        daemon.start()
    store = cluster.open(cluster[0])
    cube = sample((170, 6, 20)) >> 8
    store.put("o", "C", cube, 0, partition={"rows": 40})
    ghost_bytes = 5 * 2 * GHOST[0] * cube[0].nbytes

    for boundary in ("wrap", "reflect"):
        found = store.get("o", "C", process=[stencil("summed", boundary=boundary)])
        np.testing.assert_allclose(found, summed(cube, [boundary] * 3), rtol=1e-12)
        assert 0 < shore.last_reply()["bytes_moved"] <= ghost_bytes + 3 * found.nbytes

    found = store.get("o", "C", process=[stencil("weighted", boundary="wrap")])
    assert_same(found, weighted(cube, ["wrap"] * 3))
    assert shore.last_reply()["bytes_moved"] < ghost_bytes + found.nbytes
    found = store.get("o", "C", 30, 60, slice=np.s_[1:], process=[stencil("summed")])
    np.testing.assert_allclose(found, summed(cube[30:90, 1:]), rtol=1e-12)


@pytest.mark.parametrize(
    ("function", "deed", "error", "message"),
    [
        ("naughty", READ_FAR, shore.InvalidError, 'it read "a" beyond its ghost zone'),
        ("naughty", LOOK_FAR, shore.InvalidError, 'it looked outside the table "table"'),
        ("naughty", CRASH, shore.IoError, "its process has ended: Segmentation fault"),
        ("naughty", EXIT, shore.IoError, "its process has ended with status 7"),
        ("naughty_py", READ_FAR, shore.InvalidError, r"apply must return an array of the shape \(3,\), not \(2,\)"),
        ("naughty_py", LOOK_FAR, shore.InvalidError, "line 7: IndexError"),
        ("naughty_py", CRASH, shore.IoError, "its process has ended: Segmentation fault"),
    ],
)
@pytest.mark.one_kind
def test_a_function_that_goes_wrong_fails_only_its_task(store, function, deed, error, message):
    with pytest.raises(error, match=f'the function "{function}": {message}'):
        do(store, function, deed)
    assert do(store, "naughty", SHRINK).tolist() == [0, -1, 0]


def test_a_function_that_hangs_is_killed_and_the_daemon_lives(daemon):
    with shore.open(daemon.start().url) as store:
        with pytest.raises(shore.TimedOutError):
            do(store, "naughty", HANG, timeout=0.3)
        wait_until(lambda: not workers_of(daemon.process.pid))
        assert do(store, "naughty", 0).tolist() == [0, 0, 0]


@pytest.mark.parametrize("function", ["naughty", "naughty_py"])
def test_no_worker_outlives_a_parent_that_is_killed(store_path, function):
    def is_at_work(worker):
        return "memfd:shore-tables" in Path(f"/proc/{worker}/maps").read_text()

    parent = Child(lambda: do(shore.open(store_path), function, HANG))
    try:
        wait_until(lambda: any(map(is_at_work, workers_of(parent.process.pid))))
        [worker] = workers_of(parent.process.pid)
    finally:
        parent.kill()
    wait_until(lambda: not is_worker(worker))


def test_code_comes_only_from_the_configured_directories(daemon, functions, store_path):
    built = Path(functions["processors"]["stencil"]["path"][0], "weighted.so")
    (store_path / "allowed").mkdir()
    (store_path / "allowed/inside.so").write_bytes(built.read_bytes())
    (store_path / "outside.so").write_bytes(built.read_bytes())
    configure(store_path, processors={"stencil": {"path": ["allowed"]}})
    cube = sample((2, 2, 2))

    with shore.open(daemon.start().url) as store:
        store.put("o", "C", cube)
        assert_same(store.get("o", "C", process=[stencil("inside")]), weighted(cube))
        for name in ("../outside", str(store_path / "outside"), "outside", "weighted"):
            with pytest.raises(shore.Error, match="with no directory" if "/" in name else f"has {name}.so or"):
                store.get("o", "C", process=[stencil(name)])

    configure(store_path)
    with shore.open(daemon.restart().url) as store, pytest.raises(shore.UnsupportedError, match="runs no functions"):
        store.get("o", "C", process=[stencil("inside")])


@pytest.mark.embedded
def test_a_step_that_does_not_suit_its_function_is_refused_with_the_cause(store):
    for column, cells in {"C": sample((2, 2, 2)), "FLAT": [1], "TEXT": ["a"], "REAL": np.ones((2, 2, 2))}.items():
        store.put("o", column, np.asarray(cells, "int32") if column == "FLAT" else cells)
    joined = stencil("joined", preload={"table": "C"}, **{"with": {"b": "C"}})

    for column, step, message in [
        ("C", {"op": "stencil"}, 'it needs a "function"'),
        ("C", stencil("future"), "built for ABI 99, but this is 1"),
        ("C", stencil("untyped_py"), "it must set DATATYPE"),
        ("C", stencil("weighted", boundary="mirror"), '"boundary" must be "edge"'),
        ("C", stencil("weighted", boundary=["edge"] * 4), "is for 4 axes"),
        ("C", stencil("weighted", boundary="constant", constant=0.5), '"constant": '),
        ("C", stencil("weighted", constant=1), '"constant" needs the "boundary"'),
        ("C", stencil("weighted", parameters={"x": 1}), 'takes no "x" from "parameters"'),
        ("C", stencil("weighted", preload=["C"]), '"preload" must be an object'),
        ("C", stencil("weighted", device=0), "build it with `shore-stencil --opencl`"),
        ("C", stencil("summed", fragment=0), "in a partitioned object"),
        ("C", stencil("joined"), '"b" of the function "joined": the step must give it in "with"'),
        ("C", joined, "it must have 2 axes with its rows, not 3"),
        ("FLAT", stencil("weighted"), "its ghost zone has 3 axes, but the cells have 1"),
        ("TEXT", stencil("weighted"), "must be numbers or bools"),
        ("REAL", stencil("weighted"), "declared as int32, which cannot hold the column's float64"),
    ]:
        with pytest.raises(shore.Error, match=re.escape(message)):
            store.get("o", column, process=[step])
    assert workers_of(os.getpid()) == []


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return SHORE_AT(a, 1);", "a takes one offset for each axis of its ghost zone"),
        ("return abs(SHORE_AT(a));", "implicit"),
        ("if (SHORE_AT(a) > 0) return 1;", "return-type"),
    ],
)
def test_a_mistake_that_would_give_garbage_does_not_build(prefix, tmp_path, body, message):
    text = f"#include <shore/stencil.h>\nSHORE_INPUT(float, a, 1, 1); SHORE_STENCIL(float) {{ {body} }}"
    (tmp_path / "wrong.c").write_text(text)

    result = build(prefix, "wrong.c", cwd=tmp_path)
    assert result.returncode != 0
    assert message in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["store", "wrong.c"]
