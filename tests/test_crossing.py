"""Copy and move go to another store with `to_url`, and lose nothing on the way."""

import os
import resource
import threading

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from steps import compress, compute, stored
from stores import PATHS, add_plugin, add_workflow, configure
from workers import DEADLINE_SECONDS, Child, in_new_interpreter, in_thread, wait_until

pytestmark = pytest.mark.one_kind

CELLS = sample((10, 6, 4))

either = pytest.mark.parametrize("operation", ["copy", "move"])


@pytest.fixture
def far_path(tmp_path):
    return tmp_path / "far"


@pytest.fixture
def far(far_path):
    with shore.open(far_path) as store:
        yield store


def fill(store):
    store.put("o", "C", CELLS, attributes={"nan": np.float32("nan"), "unit": "Jy"}, dimensions=["time", None, "pol"])
    store.put("o", "C", CELLS[:2, 1:4, ::3], 2**40, slice=np.s_[1:4, ::3])
    store.put("o", "text", sample((3, 2), "string"), 4)
    store.put("o", "none", np.zeros((3, 0)))
    store.put("o", "empty", np.zeros((0, 2)))
    store.put("o/sub/deep", "B", [b"", b"\0"])
    store.put("o/bare", attributes={"big": np.uint64(2**64 - 1)})
    store.reserve("o/bare", 7)


def describe(store, doid):
    description = store.query(doid, omit="storage", digest=True)
    del description["location"]
    return repr(description), [describe(store, f"{doid}/{name}") for name in description["objects"]]


@either
@pytest.mark.parametrize("direction", ["out", "in"])
def test_an_object_crosses_with_all_that_it_has_and_all_that_it_lacks(store, url, far, far_path, operation, direction):
    source, target, to_url = (store, far, far_path) if direction == "out" else (far, store, url)
    fill(source)
    before = describe(source, "o")
    getattr(source, operation)("o", "new/place", to_url=to_url)

    assert describe(target, "new/place") == before
    assert_same(target.get("new/place", "C", 0, 10), CELLS)
    with pytest.raises(shore.UnwrittenError):
        target.get("new/place", "C", 2**40, 1)
    assert source.query()["objects"] == (["o"] if operation == "copy" else [])
    assert source.query()["snapshots"] == []


@pytest.mark.embedded
def test_rows_slices_and_snapshots_cross_as_they_are_copied_within_a_store(store, far, far_path):
    store.put("o", "C", CELLS[:4])
    store.put("o", "C", CELLS[6:], 6)
    store.snapshot("then")
    store.put("o", "C", CELLS[:1], 3)
    for target in (store, far):
        target.put("p", "over", CELLS[::-1])
    cases = [
        {"to_column": "over", "row": 2, "rows": 6, "to_row": 1},
        {"to_column": "over", "row": 7, "to_row": None},
        {"to_column": "sliced", "slice": np.s_[1:5:2]},
        {"to_column": "then", "as_of": "then", "backend": "hdf5"},
    ]

    for case in cases:
        store.copy("o", "p", "C", **case)
        store.copy("o", "p", "C", to_url=far_path, **case)
    assert describe(far, "p") == describe(store, "p")
    assert far.query("p", "then")["backends"].keys() == {"hdf5"}
    with pytest.raises(shore.UnwrittenError, match="rows 10 to 11 are never written"):
        store.copy("o", "p", "C", row=8, rows=4, to_url=far_path)


@either
@pytest.mark.embedded
def test_a_target_is_replaced_only_when_asked(store, far, far_path, run_shore, operation):
    store.put("o", "C", CELLS, ack="buffered")
    far.put("o", "C", [1])
    with pytest.raises(shore.ExistsError):
        getattr(store, operation)("o", "o", "C", to_url=far_path)
    assert far.get("o", "C").tolist() == [1]

    run_shore({"copy": "cp", "move": "mv"}[operation], "o", "C", "o", "--to-url", far_path, "--overwrite")
    assert_same(far.get("o", "C"), CELLS)
    assert list(store.query("o")["columns"]) == (["C"] if operation == "copy" else [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to_url": 5}, "URL of a store"),
        ({"draft": True}, '"draft" does not apply'),
        ({"ack": "soon"}, '"ack"'),
        ({"overwrite": 1}, "true or false"),
        ({"slice": [[0, 1]]}, "whole object"),
    ],
)
def test_wrong_options_create_no_store(store, store_path, far_path, options, message):
    store.put("o", "C", CELLS)

    with pytest.raises(shore.InvalidError, match=message):
        store.copy("o", "p", **{"to_url": far_path} | options)
    assert not far_path.exists()


def test_a_move_onto_itself_keeps_the_object(store, store_path):
    fill(store)
    before = describe(store, "o")
    store.move("o", "o", to_url=store_path, overwrite=True)

    assert describe(store, "o") == before
    assert store.query()["objects"] == ["o"]


@pytest.mark.parametrize("column", [None, "C"])
def test_every_put_beside_a_move_is_at_the_target_or_in_a_new_source(store, store_path, far, far_path, column):
    store.put("o", "C", np.arange(-100_000, 0))
    stop = threading.Event()

    def write():
        puts = 0
        while not stop.wait(0.0005):
            store.put("o", "C", [puts])
            puts += 1
        return puts - 1

    writer = in_thread(write)
    wait_until(lambda: store.query("o", "C")["rows"] > 100_000)
    store.move("o", "o", column, to_url=far_path)
    stop.set()
    last = writer.result(DEADLINE_SECONDS)

    store.put("o", "C", [last + 1])
    assert np.concatenate([far.get("o", "C"), store.get("o", "C")]).tolist() == list(range(-100_000, last + 2))
    assert (store.query()["objects"], list(store.query("o")["columns"])) == (["o"], ["C"])


def test_a_put_at_the_target_of_a_live_move_stays(store, store_path, far, far_path):
    store.put("o", "C", np.arange(200_000))
    stop = threading.Event()

    def write():
        while not stop.is_set():
            store.put("o", "C", [0])

    def follow():
        far.query("o", wait=DEADLINE_SECONDS)
        far.put("o", "late", [1])

    threads = [in_thread(write), in_thread(follow)]
    try:
        store.move("o", "o", to_url=far_path)
    finally:
        stop.set()
    for thread in threads:
        thread.result(DEADLINE_SECONDS)
    assert far.get("o", "late").tolist() == [1]


@pytest.mark.parametrize("at_both", [False, True])
def test_puts_just_after_the_target_appears_are_kept(prefix, store, store_path, far_path, at_both):
    """A stage holds up the deletion of the source."""
    add_plugin(prefix, store_path, "stage_gate")
    configure(store_path, **PATHS)
    add_workflow(store_path, "gated", delete=["authentication", "gate", "corrector", "commit"])
    os.mkfifo(store_path / "gate")
    store.put("o", "C", [1])

    with shore.open(store_path, workflow="gated") as gated, shore.open(far_path) as far:
        move = in_thread(lambda: gated.move("o", "o", to_url=far_path))
        with (store_path / "gate").open("w"):
            store.put("o", "C", [2])
            if at_both:
                far.put("o", "C", [3])
        failure = move.exception(DEADLINE_SECONDS)

        assert far.get("o", "C").tolist() == [1, 3 if at_both else 2]
        assert isinstance(failure, shore.ChangedError) if at_both else failure is None
    assert store.query()["objects"] == ["o"] * at_both
    assert not at_both or store.get("o", "C").tolist() == [1, 2]


def add_ledger(prefix, path, *flags):
    add_plugin(prefix, path, "backend_ledger", *flags)
    configure(path, plugin_path=["plugins"], backends={"ledger": {"plugin": "ledger"}}, backend="ledger")


def test_a_move_syncs_its_target(prefix, store, store_path, far_path):
    add_ledger(prefix, far_path)
    store.put("o", "C", CELLS)
    store.move("o", "o", to_url=far_path)

    assert {path.stat().st_mode & 0o222 for path in (far_path / "ledger").iterdir()} == {0}


def test_the_source_stays_if_the_target_does_not_read_back(prefix, store, store_path, far_path):
    add_ledger(prefix, far_path, "-DIGNORE_OFFSET")
    store.put("o", "C", sample((1, 900_000)))

    with pytest.raises(shore.DamagedError):
        store.move("o", "o", to_url=far_path)
    with shore.open(far_path) as far:
        assert (store.query()["objects"], far.query()["objects"]) == (["o"], [])


def test_a_kill_halfway_leaves_the_source_and_no_target(prefix, store, store_path, far_path):
    add_ledger(prefix, far_path)
    fill(store)
    before = describe(store, "o")
    os.mkfifo(far_path / "gate")

    child = Child(lambda: store.move("o", "o", to_url=far_path))
    with (far_path / "gate").open("w"):
        child.kill()

    assert describe(store, "o") == before
    with shore.open(far_path) as far:
        far.gc()
        assert (far.query()["objects"], far.check()["checked_bytes"]) == ([], 0)


def test_a_move_goes_to_a_volatile_backend_only_by_name(store, store_path, far_path, backend_settings):
    configure(far_path, backends={"memory": backend_settings("memory")}, backend="memory")
    store.put("o", "C", CELLS)

    for options in ({}, {"backend": "auto"}, {"backend": "memory", "ack": "durable"}):
        with pytest.raises(shore.UnsupportedError, match="volatile"):
            store.move("o", "o", to_url=far_path, **options)
    store.move("o", "o", to_url=far_path, backend="memory")
    with shore.open(far_path) as far:
        assert_same(far.get("o", "C"), CELLS)


def move_and_print_growth(path, far_path):
    with shore.open(path) as store:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        store.move("o", "o", backend="hdf5")
        store.move("o", "o", to_url=far_path)
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024)


@pytest.mark.heavy
def test_moves_are_streamed(store, store_path, far, far_path):
    block = sample((1, 4, MIB))
    for _ in range(12):
        store.put("o", "numbers", block)
        store.put("o", "bytes", [block[0, 0].tobytes()] * 4)
    store.put("o", "bytes", [block.tobytes() + b"more"])
    before = describe(store, "o")

    growth = int(in_new_interpreter(move_and_print_growth, str(store_path), str(far_path)).stdout)
    assert describe(far, "o") == before
    assert growth < 128 * MIB


@pytest.mark.catalog
def test_a_delete_at_a_revision_fails_after_any_change(store):
    fill(store)
    changes = [
        lambda: store.put("o", "C", CELLS[:1], 0),
        lambda: store.put("o/sub/deep", "B", attributes={"a": 1}),
        lambda: store.put("o/sub/deep", "B", attributes={"a": 2}),
        lambda: store.move("o", "o", "text", "words"),
        lambda: store.remove_rows("o", [(1, 1)]),
        lambda: store.reserve("o/bare", 1),
        lambda: store.delete("o/bare"),
    ]
    for change in changes:
        revision = store.query("o", revision=True)["revision"]
        change()
        with pytest.raises(shore.ChangedError, match=revision):
            store.delete("o", if_revision=revision)

    revision = store.query("o", revision=True)["revision"]
    store.put("other", "C", [1])
    store.delete("o", if_revision=revision)
    assert store.query()["objects"] == ["other"]


def test_steps_go_along_and_are_not_run_again(store, far, far_path):
    cells = np.linspace(1, 2, 40_000).reshape(-1, 4)
    store.put(
        "o", "C", cells, on_put=[compute("value + 1"), compress("zfp", tolerance=0.01)], on_get=[compute("-value")]
    )
    store.put("o", "N", np.arange(10_000) % 5, process=[compress()])
    before = store.get("o", "C")
    store.move("o", "o", to_url=str(far_path))

    assert_same(far.get("o", "C"), before)
    assert stored(far, "o", "N") < 8000
    far.put("o", "C", cells[:1], 0)
    assert far.get("o", "C", 0, 1) == pytest.approx(-cells[:1] - 1, abs=0.01)


def test_a_copy_chooses_and_processes(store, far, far_path):
    store.put("o", "N", np.arange(10))
    store.put("o", "C", CELLS[:4])
    store.put("o", "C", CELLS[6:], 6)
    store.put("o/sub", "N", [0, 1])
    across = {"to_url": str(far_path)}

    store.copy("o", "odd", where="N % 2 == 1", **across)
    assert far.get("odd", "N").tolist() == [1, 3, 5, 7, 9]
    assert far.query("odd", "C", written=True)["ranges"] == [[0, 2], [3, 2]]
    assert_same(far.get("odd", "C", 3), CELLS[7::2])
    assert far.get("odd/sub", "N").tolist() == [0, 1]

    store.copy("o", "odd", "N", row=2, rows=6, to_row=None, where="N > 4", process=[compute("value * 10")], **across)
    assert far.get("odd", "N", 5).tolist() == [50, 60, 70]
    store.copy("o", "coarse", "C", rows=4, level=1, **across)
    assert_same(far.get("coarse", "C"), CELLS[:4:2, ::2, ::2])
