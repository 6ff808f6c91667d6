"""A published object is one HDF5 file that h5py and h5dump read, with no cell copied."""

import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

import shore
from arrays import MIB, NUMERIC, assert_same, sample
from storage_servers import ENVIRONMENT

CELLS = sample((300, 100, 4), "complex64")


def read(path, name):
    with h5py.File(path) as file:
        return file[name][...]


def test_each_column_of_numbers_is_a_dataset_and_the_rest_are_named(store, run_shore):
    shown = {name: sample((3, 2), name) for name in NUMERIC} | {"星 %b": sample((4,)), "empty": sample((0, 2))}
    for name, cells in shown.items():
        store.put("obs/1", name, cells, backend="hdf5")
    store.put("obs/1/sub", "DATA", CELLS, backend="hdf5")
    left_out = {"text": ["a"], "a/b": [1], ".": [1], "sub": [1]}
    for name, cells in left_out.items():
        store.put("obs/1", name, cells, backend="hdf5")
    store.put("obs/1", "elsewhere", [1])

    result = run_shore("publish", "obs/1")
    (path,) = result.stdout.splitlines()
    for name, cells in (shown | {"sub/DATA": CELLS}).items():
        assert_same(read(path, name), cells)
    with h5py.File(path) as file:
        assert file.keys() == {*shown, "sub"}
    assert all(f"the column {name} is left out" in result.stderr for name in [*left_out, "elsewhere"])
    assert Path(path).stat().st_size < CELLS.nbytes / 20


def test_h5dump_reads_it_from_anywhere_after_the_store_has_moved(store, store_path, tmp_path):
    h5dump = shutil.which("h5dump") or pytest.skip("h5dump is missing; install hdf5-tools")
    cells = sample((3 * MIB // 400, 100))
    store.put("o", "C", cells, backend="hdf5")
    name = Path(store.publish("o")["path"]).name
    store.close()
    moved = shutil.move(store_path, tmp_path / "moved")

    command = [h5dump, "-d", "C", "-b", "LE", "-o", tmp_path / "dump", moved / "hdf5" / name]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd="/", env=ENVIRONMENT)
    assert (tmp_path / "dump").read_bytes() == cells.tobytes()


@pytest.mark.parametrize("seed", range(6))
def test_overwritten_and_strided_slices_are_resolved(store, store_path, seed):
    generator = np.random.default_rng(seed)
    model = np.zeros((12, 9, 5), "int32")

    def choose(length):
        start = int(generator.integers(length))
        return slice(start, int(generator.integers(start, length)) + 1, int(generator.integers(1, 4)))

    for _ in range(4 + 8 * seed):
        row, box = int(generator.integers(12)), (choose(9), choose(5))
        part = model[row : row + int(generator.integers(1, 9)), box[0], box[1]]
        part[...] = sample(part.shape, seed=generator)
        store.put("o", "C", part, row, slice=box, cell_shape=[9, 5], backend="hdf5")
    report = store.publish("o")

    assert_same(read(report["path"], "C"), model[: store.query("o", "C")["rows"]])
    assert report["incomplete"] == ["C"]


def test_many_small_puts_are_few_mappings(store, store_path):
    for row in range(200):
        store.put("o", "C", CELLS[row : row + 1], backend="hdf5")
    report = store.publish("o")

    with h5py.File(report["path"]) as file:
        assert len(file["C"].virtual_sources()) <= 3
        assert_same(file["C"][...], CELLS[:200])
    assert report["incomplete"] == []


def test_what_it_points_at_is_kept_until_it_is_withdrawn(store, store_path, run_shore):
    for row in range(20):
        store.put("o", "tiny", CELLS[row : row + 1, 0], backend="hdf5")
    store.put("o", "C", CELLS, backend="hdf5")
    store.put("o", "elsewhere", CELLS)
    path = store.publish("o")["path"]

    store.put("o", "C", CELLS[::-1], 0)
    store.gc()
    store.delete("o")
    store.gc()
    assert_same(read(path, "C"), CELLS)
    assert_same(read(path, "tiny"), CELLS[:20, 0])
    assert store.check()["files"]["native"] == 0
    with pytest.raises(shore.InvalidError, match="--withdraw"):
        store.drop_snapshot(store.query()["snapshots"][0]["name"])

    run_shore("publish", "--withdraw", "o")
    store.gc()
    assert [entry.name for entry in (store_path / "hdf5").iterdir()] == ["owner"]
    assert "not published" in run_shore("publish", "--withdraw", "o", check=False).stderr


def test_publishing_again_replaces_the_file_and_frees_the_old_cells(store):
    store.put("o", "C", CELLS, backend="hdf5")
    store.put("o_", "C", CELLS[:1], backend="hdf5")
    path = store.publish("o")["path"]
    store.put("o", "C", CELLS[::-1], 0)
    store.gc()

    assert store.publish("o")["path"] == path != store.publish("o_")["path"]
    store.gc()
    assert_same(read(path, "C"), CELLS[::-1])
    assert store.check()["checked_bytes"] == CELLS.nbytes + CELLS[:1].nbytes


def test_an_object_with_nothing_in_hdf5_is_refused_with_advice(store):
    store.put("o", "C", CELLS)

    with pytest.raises(shore.UnsupportedError, match=r'on the backend "native".*--backend hdf5'):
        store.publish("o")
    with pytest.raises(shore.NotFoundError):
        store.publish("absent")
    assert store.query()["snapshots"] == []

    store.move("o", "o", backend="hdf5")
    assert_same(read(store.publish("o")["path"], "C"), CELLS)


def test_cells_that_hdf5_cannot_reach_are_not_numbers(store, store_path, tmp_path):
    for _ in range(3):
        with shore.open(store_path) as writer:
            writer.put("o", "C", CELLS[:20], backend="hdf5")
    report = store.publish("o")

    assert report["sources"] == 3
    assert np.isnan(read(shutil.copy(report["path"], tmp_path), "C")).all()
