"""`shore export` gives files that NumPy and h5py read equal to the original, whole or not at all."""

import json
import resource
import signal
import subprocess

import h5py
import numpy as np
import pytest

from arrays import MIB
from commands import peak_memory, start_shore, wait_until_it_wrote
from formats import (
    HDF5_FILES,
    NPY_FILES,
    REFERENCE_ATTRIBUTES,
    assert_same_arrays,
    assert_same_values,
    pattern,
    records,
    values_of,
    walk,
    write_varied_hdf5,
)

pytestmark = pytest.mark.one_kind


@pytest.fixture
def out(tmp_path):
    """A directory that holds nothing but what is exported."""
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def assert_same_attributes(actual, expected):
    assert set(actual.attrs) == set(expected.attrs) - REFERENCE_ATTRIBUTES
    for name, value in actual.attrs.items():
        if isinstance(expected.attrs[name], np.longdouble):
            continue
        assert type(value) is type(expected.attrs[name]), name
        if not isinstance(value, h5py.Empty):
            assert_same_values(value, expected.attrs[name], f"{actual.name} {name}")


def assert_same_files(actual_path, expected_path):
    with h5py.File(actual_path) as actual_file, h5py.File(expected_path) as expected_file:
        actual, expected = dict(walk(actual_file)), dict(walk(expected_file))
        assert set(actual) == set(expected)
        for path, item in expected.items():
            assert_same_attributes(actual[path], item)
            if isinstance(item, h5py.Dataset):
                assert (actual[path].shape, actual[path].dtype.kind) == (item.shape, item.dtype.kind), path
                assert actual[path].dtype.metadata == item.dtype.metadata, path
                assert_same_arrays(values_of(actual[path]), values_of(item), path)


@pytest.mark.parametrize("name", HDF5_FILES)
def test_real_hdf5_file_comes_back_equal(run_shore, data_dir, out, name):
    run_shore("import", "--format=hdf5", data_dir / "files" / name, "in")
    assert run_shore("export", "in", out / "back.h5").stderr == ""
    assert_same_files(out / "back.h5", data_dir / "files" / name)


def test_every_hdf5_datatype_and_dataspace_comes_back_equal(run_shore, tmp_path, out):
    write_varied_hdf5(tmp_path / "varied.h5")
    run_shore("import", tmp_path / "varied.h5", "in")
    run_shore("export", "in", out / "back.h5")
    assert_same_files(out / "back.h5", tmp_path / "varied.h5")


def test_a_fill_of_zero_suits_the_gaps_of_every_datatype(run_shore, store, out):
    for name, value in {"number": 2.5, "flag": True, "text": "a", "bytes": b"a"}.items():
        store.put("a", name, [value], 1)
    run_shore("export", "a", out / "a.h5", "--fill", "0")
    with h5py.File(out / "a.h5") as file:
        assert (file["number"][:].tolist(), file["flag"][:].tolist()) == ([0, 2.5], [False, True])
        assert [bytes(cell) for name in ("text", "bytes") for cell in file[name]] == [b"", b"a"] * 2


@pytest.mark.parametrize("name", NPY_FILES)
def test_real_npy_file_comes_back_equal_in_either_format(run_shore, data_dir, out, name):
    run_shore("import", data_dir / "files" / name, "in")
    run_shore("export", "in", out / "back.npy")
    run_shore("export", "in", out / "back.HDF5")
    assert_same_values(np.load(out / "back.npy"), np.load(data_dir / "files" / name), name)
    with h5py.File(out / "back.HDF5") as file:
        assert_same_values(file["data"], np.load(data_dir / "files" / name), name)


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
@pytest.mark.parametrize(
    "array",
    [
        np.array(2.5),
        np.zeros(0, "u2"),
        np.zeros((4, 0, 2), "c8"),
        np.array([["", "Montréal"], ["🔭", "a\0b"]], "U20"),
        np.array([b"\xff\0x", b""]),
        np.array([b"a\0", b"\0\0"], "V2"),
        np.array(["2024-02-29", "NaT"], "M8[ns]"),
        np.array([(1, 2)], [("λ", "i4"), ("a.b/'\"", "u1")]),
        records((3, 2)),
        records(()),
    ],
    ids=lambda array: f"{array.dtype.str}{list(array.shape)}",
)
def test_npy_array_comes_back_equal(run_shore, tmp_path, out, array):
    np.save(tmp_path / "array.npy", array)
    run_shore("import", tmp_path / "array.npy", "in")
    run_shore("export", "in", out / "back.npy")
    assert_same_arrays(np.load(out / "back.npy"), array, "data")
    assert array.dtype.names or np.load(out / "back.npy").dtype == array.dtype


def test_records_of_many_boxes_pass_through_both_formats(run_shore, tmp_path, out):
    array = np.zeros((3, 90_000), [("inner", records((1,)).dtype["inner"]), ("name", "U3")], order="F")
    array["inner"]["z"] = pattern(array.shape) * 1j
    array["inner"]["grid"] = pattern((*array.shape, 2, 3))
    array["name"] = (pattern(array.shape, "u4") % 997).astype("U3")
    np.save(tmp_path / "array.npy", array)

    run_shore("import", tmp_path / "array.npy", "first")
    run_shore("export", "first", out / "between.h5")
    run_shore("import", out / "between.h5", "second")
    run_shore("export", "second", out / "back.npy")
    assert np.array_equal(np.load(out / "back.npy"), array)


def test_columns_changed_since_import_are_exported_as_they_now_are(run_shore, store, tmp_path, out):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["scalar"] = 1.5
        file["short"] = np.array([b"ab"])
        file["table"] = np.array([(1, 2, 3, 4)], [(name, "i8") for name in "abcd"])
    run_shore("import", tmp_path / "in.h5", "in")
    store.put("in", "scalar", np.array([2.5]))
    store.put("in", "short", np.array(["much longer"]))
    store.put("in", "table.c", np.array([5]))
    store.move("in", "in", "table.d", "renamed")

    run_shore("export", "in", out / "back.h5")
    with h5py.File(out / "back.h5") as file:
        assert {name: file[name][...].tolist() for name in file} == {
            "scalar": [1.5, 2.5],
            "short": [b"ab", b"much longer"],
            "table": [(1, 2)],
            "table_": [(3,), (5,)],
            "renamed": [4],
        }


def test_awkward_names_round_trip(run_shore, store, out):
    names = ["u/v", "u", "u_v", "flux [W/m2]", "space ", ".", "..", "/", "../x", "both"]
    for index, name in enumerate(names):
        store.put("a", name, np.array([index]))
    for child in ["both", ".", ".."]:
        store.put(f"a/{child}", "name", np.array([child]))

    assert '"u/v"' in run_shore("export", "a", out / "names.h5").stderr
    run_shore("import", out / "names.h5", "b")
    assert [(store.get("b", name)[0], name) for name in store.query("b")["columns"]] == list(enumerate(names))
    assert [store.get(f"b/{child}", "name")[0] for child in store.query("b")["objects"]] == [".", "..", "both"]
    assert store.query("b", "u/v")["attributes"] == {}


def test_plain_json_attributes_become_arrays_or_text(run_shore, store, out):
    plain = {"yes": True, "count": 3, "mixed": [[1, 2.5]], "names": ["a", "é"], "text": "Jy", "empty": []}
    nested = {"tree": {"a": [1, None]}, "ragged": [[1], [2, 3]]}
    store.put("a", "x", np.array([b"", b"\0\xff\0"], object), attributes=plain | nested)

    warnings = run_shore("export", "a", out / "a.h5").stderr
    with h5py.File(out / "a.h5") as file:
        assert {name: np.asarray(file["x"].attrs[name]).tolist() for name in plain} == plain
        assert {name: json.loads(file["x"].attrs[name]) for name in nested} == nested
        assert [bytes(value) for value in file["x"]] == [b"", b"\0\xff\0"]
    assert all(name in warnings for name in nested)


@pytest.mark.parametrize(
    ("columns", "file", "cause"),
    [
        ({"a": [1], "b": [2]}, "two.npy", "holds one array"),
        ({"a": [1]}, "unknown.txt", ".npy"),
        ({"a": [1]}, "missing/a.h5", "No such file"),
        ({"a": ["x\0y"]}, "cut.h5", "zero byte"),
        ({"a": [b"x\0"]}, "cut.npy", "zero byte"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_leaves_no_file(run_shore, store, out, columns, file, cause):
    for name, values in columns.items():
        store.put("obs", name, np.array(values, None if isinstance(values[0], int) else object))
    result = run_shore("export", "obs", out / file, check=False)
    assert result.returncode == 1
    assert file in result.stderr
    assert cause in result.stderr
    assert list(out.iterdir()) == []
    assert store.query()["snapshots"] == []


def test_holes_need_a_fill_value(run_shore, store, out):
    store.put("a", "holed", np.array([5.0]), row=2)
    store.put("a", "text", np.array(["whole"]))
    assert "--fill" in run_shore("export", "a", out / "a.h5", check=False).stderr
    run_shore("export", "a", out / "a.h5", "--fill", "-1")
    with h5py.File(out / "a.h5") as file:
        assert file["holed"][...].tolist() == [-1, -1, 5]


def test_file_is_replaced_only_with_overwrite(run_shore, store, out):
    store.put("a", "x", np.arange(3))
    (out / "a.npy").write_text("precious")
    assert "--overwrite" in run_shore("export", "a", out / "a.npy", check=False).stderr
    assert (out / "a.npy").read_text() == "precious"
    run_shore("export", "a", out / "a.npy", "--overwrite")
    assert np.load(out / "a.npy").tolist() == [0, 1, 2]
    assert [path.name for path in out.iterdir()] == ["a.npy"]


def test_export_shows_one_state_while_a_writer_goes_on(prefix, url, store):
    before = pattern((40, MIB // 8))
    store.put("a", "x", before)
    with start_shore(prefix, url, "export", "a", "-", stdout=subprocess.PIPE) as process:
        process.stdout.read(MIB)
        store.put("a", "x", -before, row=0)
        assert process.stdout.read()[-before[-1].nbytes :] == before[-1].tobytes()
    assert process.returncode == 0
    assert store.query()["snapshots"] == []


@pytest.mark.parametrize("suffix", [".h5", ".npy"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_interrupted_export_leaves_nothing(prefix, url, store, out, number, suffix):
    store.put("a", "x", np.zeros((1, MIB // 8)), row=4096)
    with start_shore(prefix, url, "export", "a", out / f"a{suffix}", "--fill", "1") as process:
        wait_until_it_wrote(process, 20 * MIB)
        process.send_signal(number)
    assert process.returncode == -number
    assert list(out.iterdir()) == []
    assert store.query()["snapshots"] == []


@pytest.mark.parametrize(("suffix", "columns"), [(".npy", 1), (".h5", 1), (".h5", 200), (".nc", 2), (".fits", 2)])
def test_full_disk_fails_the_export_and_keeps_the_old_file(run_shore, store, out, suffix, columns):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB))

    for index in range(columns):
        store.put("a", str(index), pattern((MIB // 4 // columns,)))
    (out / f"a{suffix}").write_text("old")
    result = run_shore("export", "a", out / f"a{suffix}", "--overwrite", "--live", check=False, preexec_fn=limit)
    assert result.returncode == 1
    assert "File too large" in result.stderr
    assert [path.read_text() for path in out.iterdir()] == ["old"]


@pytest.mark.heavy
def test_large_rows_and_long_strings_stay_within_the_memory_bound(prefix, url, store, out):
    row = pattern((1, 4, 10 * MIB), "f4")
    texts = [str(index) * 100_000 for index in range(100, 700)]
    store.put("a", "row", row)
    store.put("b", "texts", np.array(texts, object))

    for doid, file in [("a", "a.npy"), ("a", "a.h5"), ("b", "b.h5")]:
        assert peak_memory(prefix, url, "export", doid, out / file) < 128 * MIB
    with h5py.File(out / "a.h5") as first, h5py.File(out / "b.h5") as second:
        assert np.array_equal(first["row"], row)
        assert second["texts"].asstr()[...].tolist() == texts
    assert np.array_equal(np.load(out / "a.npy"), row)
