"""`shore import` gives the values that NumPy and h5py see, and all of an object or none."""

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
    assert_imported,
    assert_same_values,
    members,
    pattern,
    records,
    values_of,
    walk,
    write_varied_hdf5,
)
from stores import configure, wait_until_nothing_is_stored


def assert_attributes(description, item):
    for name in set(item.attrs) - REFERENCE_ATTRIBUTES - {"DIMENSION_LABELS"}:
        expected, value = item.attrs[name], description["attributes"][name]
        if isinstance(expected, h5py.Empty):
            assert value is None
            continue

        assert_same_values(
            np.array(value, object) if isinstance(value, bytes) else value, expected, f"{item.name} {name}"
        )


def assert_file_imported(store, doid, path):
    with h5py.File(path) as file:
        for location, item in walk(file):
            if isinstance(item, h5py.Group):
                assert_attributes(store.query(doid + location), item)
                continue
            parent, _, name = (doid + location).rpartition("/")
            assert_imported(store, parent, name, values_of(item))
            for column, _ in members(name, values_of(item)):
                assert_attributes(store.query(parent, column), item)


@pytest.mark.one_kind
@pytest.mark.parametrize("name", HDF5_FILES)
def test_real_hdf5_file_has_the_values_and_attributes_that_h5py_sees(run_shore, store, data_dir, name):
    run_shore("import", "--format=hdf5", data_dir / "files" / name, "in")
    assert_file_imported(store, "in", data_dir / "files" / name)


@pytest.mark.parametrize("name", NPY_FILES)
def test_real_npy_file_has_the_values_that_numpy_sees(run_shore, store, data_dir, name):
    assert run_shore("import", data_dir / "files" / name, "in").stderr == ""
    assert_imported(store, "in", "data", np.load(data_dir / "files" / name))


def test_every_hdf5_datatype_and_dataspace_has_its_values(run_shore, store, tmp_path):
    write_varied_hdf5(tmp_path / "varied.h5")
    assert run_shore("import", tmp_path / "varied.h5", "in").stderr == ""
    assert_file_imported(store, "in", tmp_path / "varied.h5")
    assert store.query("in", "lzf")["dimensions"] == [None, "channel"]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "array",
    [
        pattern((3, 4, 5), ">i2"),
        pattern((70, 90), "f2"),
        pattern((4, 0, 2)),
        np.zeros(0, "?"),
        np.array(2.5 + 1j),
        np.array([["", "Montréal"], ["🔭", "a\0b"]], ">U9"),
        np.array([b"\xff\0x", b""]),
        records((3, 2)),
        np.array([(1, 2, 3)], [("it's", "i1"), ('é "\\\x01', "i1"), (("title", "named"), "i1")]),
    ],
    ids=lambda array: f"{array.dtype.str}{list(array.shape)}",
)
@pytest.mark.one_kind
def test_npy_array_has_its_values_in_either_order(run_shore, store, tmp_path, array, order):
    np.save(tmp_path / "array.npy", array.copy(order))
    run_shore("import", tmp_path / "array.npy", "in")
    assert_imported(store, "in", "data", array)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_npy_versions_are_read(run_shore, store, tmp_path, version):
    with (tmp_path / "array.npy").open("wb") as file:
        np.lib.format.write_array(file, records((3,)), version)
    run_shore("import", tmp_path / "array.npy", "in")
    assert_imported(store, "in", "data", records((3,)))


@pytest.mark.parametrize("shape", [(3, 1500, 1100), (1100, 4500), (5_000_000, 1), (2, 4_500_000)])
@pytest.mark.one_kind
def test_fortran_array_of_many_boxes_keeps_every_element_in_place(run_shore, store, tmp_path, shape):
    np.save(tmp_path / "array.npy", np.asfortranarray(pattern(shape, "f4")))
    run_shore("import", tmp_path / "array.npy", "in")
    assert np.array_equal(store.get("in", "data"), pattern(shape, "f4"))


@pytest.mark.parametrize("chunks", [(1, 1, 700), (3, 333, 7), (3, 2000, 900)])
@pytest.mark.one_kind
def test_chunked_dataset_of_many_boxes_keeps_every_element_in_place(run_shore, store, tmp_path, chunks):
    array = pattern((3, 2100, 1000), "f4")
    with h5py.File(tmp_path / "chunked.h5", "w") as file:
        file.create_dataset("cube", data=array, chunks=chunks, compression="lzf")
    run_shore("import", tmp_path / "chunked.h5", "in")
    assert np.array_equal(store.get("in", "cube"), array)


def test_format_is_told_by_content_even_from_a_pipe(run_shore, store, tmp_path):
    write_varied_hdf5(tmp_path / "misnamed.npy")
    result = run_shore("--json", "import", "-", "in", input=(tmp_path / "misnamed.npy").read_bytes(), text=False)
    assert json.loads(result.stdout)["format"] == "hdf5"
    assert_file_imported(store, "in", tmp_path / "misnamed.npy")


def test_links_that_lead_nowhere_are_named(run_shore, store, data_dir):
    warnings = run_shore("import", data_dir / "files" / "test_file.hdf5", "in").stderr
    for name in ["broken_soft_link", "missing_dataset", "external_link ", "test_file_ext.hdf5", "missing_file.hdf5"]:
        assert name in warnings
    assert list(store.query("in/links_group")["columns"]) == ["hard_link_to_int8", "soft_link_to_int8"]


def test_link_cycles_are_cut_and_named(run_shore, store, tmp_path):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["far"] = [3]
        file["back"] = h5py.ExternalLink("cycles.h5", "/")
    with h5py.File(tmp_path / "cycles.h5", "w") as file:
        file["a/b/x"] = [1]
        file["a/b/hard"] = file["a"]
        file["a/soft"] = h5py.SoftLink("/")
        file["itself"] = h5py.SoftLink("/itself")
        file["out"] = h5py.ExternalLink("other.h5", "/")

    warnings = run_shore("import", tmp_path / "cycles.h5", "in").stderr
    assert all(f"left out the link {name}" in warnings for name in ["/a/b/hard", "/a/soft", "/itself", "/out/back"])
    assert run_shore("ls", "--recursive", "in").stdout.count("\n") == 5
    assert store.get("in/out", "far") == [3]


@pytest.mark.one_kind
def test_links_that_multiply_the_paths_are_cut_off(run_shore, store, tmp_path):
    with h5py.File(tmp_path / "doubling.h5", "w") as file:
        group = file
        for _ in range(12):
            parent, group = group, group.create_group("a")
            parent["b"] = group
        group["x"] = [1]
    assert "too many other names" in run_shore("import", tmp_path / "doubling.h5", "in").stderr
    assert store.get("in" + "/a" * 12, "x") == [1]


def test_what_has_no_place_is_named_and_the_rest_arrives(run_shore, store, tmp_path):
    with h5py.File(tmp_path / "odd.h5", "w") as file:
        file["kept"] = [1, 2]
        file["named_type"] = np.dtype("f4")
        file["pointers"] = np.array([file.ref], h5py.ref_dtype)
        file["many_axes"] = np.zeros((1,) * 18)
        file["precise"] = np.array([1.5], np.longdouble)
        file[b"bad\xff"] = [1]
        file.create_dataset("ragged", (1,), h5py.vlen_dtype("f4"))
        file["mixed"] = np.array([(file.ref, 7)], [("where", h5py.ref_dtype), ("count", "i4")])
        file.attrs["pair"] = np.array((1, 2), "i4,i4")

    result = run_shore("--json", "import", tmp_path / "odd.h5", "in", errors="replace")
    names = ["named_type", "pointers", "many_axes", "precise", "bad?", "ragged", "mixed.where", "pair"]
    warnings = json.loads(result.stdout)["warnings"]
    assert [sum(name in warning for warning in warnings) for name in names] == [1] * len(warnings)
    assert {name: store.get("in", name).tolist() for name in store.query("in")["columns"]} == {
        "kept": [1, 2],
        "mixed.count": [7],
        "precise": [1.5],
    }


def test_strings_that_turn_out_not_to_be_utf8_become_bytes(run_shore, store, tmp_path):
    texts = np.full(600_000, b"ok")
    texts[-1] = b"\xb0C"
    with h5py.File(tmp_path / "latin.h5", "w") as file:
        file["units"] = texts
    assert "in/units holds bytes" in run_shore("import", tmp_path / "latin.h5", "in").stderr
    assert store.get("in", "units").tolist() == texts.tolist()


def test_string_longer_than_a_box_arrives_whole(run_shore, store, tmp_path):
    texts = ["before", "z" * 17 * MIB, "after"]
    with h5py.File(tmp_path / "long.h5", "w") as file:
        file["texts"] = np.array(texts, h5py.string_dtype())
    run_shore("import", tmp_path / "long.h5", "in")
    assert store.get("in", "texts").tolist() == texts


def test_member_and_dataset_of_the_same_name_stay_apart(run_shore, store, tmp_path):
    with h5py.File(tmp_path / "clash.h5", "w") as file:
        file["a"] = np.array([(1,)], [("b", "i4")])
        file["a.b"] = np.array([2], "i4")
    assert "a.b_" in run_shore("import", tmp_path / "clash.h5", "in").stderr
    assert (store.get("in", "a.b"), store.get("in", "a.b_")) == ([1], [2])


@pytest.mark.parametrize("order", [1, -1], ids=["compound first", "compound last"])
def test_names_that_collided_are_restored_by_export(run_shore, tmp_path, order):
    datasets = {"c": np.array([(1, 2)], [("a", "i4"), ("b", "i4")]), "c.a": np.array([3]), "c.a_": np.array([4])}
    with h5py.File(tmp_path / "clash.h5", "w", track_order=True) as file:
        for name in list(datasets)[::order]:
            file[name] = datasets[name]
    run_shore("import", tmp_path / "clash.h5", "in")
    run_shore("export", "in", tmp_path / "out.h5")

    with h5py.File(tmp_path / "out.h5") as file:
        assert file["c"].dtype.names == ("a", "b")
        assert {name: file[name][:].tolist() for name in file} == {
            name: cells.tolist() for name, cells in datasets.items()
        }


def npy_with_header(header):
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + bytes(64)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no known format"),
        (b"time,flux\n1,2\n", "no known format"),
        (b"\x93NUMPY\1", "truncated"),
        (b"\x93NUMPY\x09\0" + bytes(64), "version 9"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff", "header"),
        (npy_with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (9,)}"), "truncated"),
        (npy_with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({2**62}, 4)}}"), "truncated"),
        (npy_with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}"), "header is damaged"),
        (npy_with_header("{'descr': '<f8', 'shape': (1,"), "header is damaged"),
        (npy_with_header("{'descr': '|O', 'fortran_order': False, 'shape': (1,)}"), "pickled"),
        (npy_with_header("{'descr': '<f16', 'fortran_order': False, 'shape': (1,)}"), "<f16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.one_kind
def test_bad_file_is_refused_by_name_and_cause(run_shore, store, tmp_path, content, cause):
    (tmp_path / "bad.npy").write_bytes(content)
    result = run_shore("import", tmp_path / "bad.npy", "in", check=False)
    assert result.returncode == 1
    assert "bad.npy" in result.stderr
    assert cause in result.stderr
    assert store.query()["objects"] == []


@pytest.mark.parametrize("damage", ["truncated", "last chunk", "unknown filter"])
def test_hdf5_file_that_cannot_be_read_leaves_the_old_object(run_shore, store, tmp_path, damage):
    path = tmp_path / "bad.h5"
    with h5py.File(path, "w") as file:
        file["first"] = [1]
        compression = 32123 if damage == "unknown filter" else "gzip"
        last = file.create_dataset("last", (99,), "f8", compression=compression, allow_unknown_filter=True)
        last.id.write_direct_chunk((0,), b"not compressed data")
    if damage == "truncated":
        path.write_bytes(path.read_bytes()[:-10])

    store.put("in", "old", np.arange(3))
    result = run_shore("import", "--overwrite", path, "in", check=False)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "bad.h5" in result.stderr
    assert {"truncated": "truncated", "last chunk": "/last", "unknown filter": "filter"}[damage] in result.stderr
    assert list(store.query("in")["columns"]) == ["old"]


def test_object_is_replaced_only_with_overwrite(run_shore, store, tmp_path):
    np.save(tmp_path / "new.npy", [1])
    store.put("a/b", "old", np.arange(3))
    assert "--overwrite" in run_shore("import", tmp_path / "new.npy", "a/b", check=False).stderr
    assert list(store.query("a/b")["columns"]) == ["old"]
    run_shore("import", tmp_path / "new.npy", "a/b", "--overwrite")
    assert list(store.query("a/b")["columns"]) == ["data"]


def sparse_npy(path, shape, **keywords):
    np.lib.format.open_memmap(path, "w+", "f8", shape, **keywords)[-1, -1] = 7
    return path


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_interrupted_import_leaves_no_object(prefix, url, kind, request, store, tmp_path, number):
    with start_shore(prefix, url, "import", sparse_npy(tmp_path / "big.npy", (4096, MIB // 8)), "in") as process:
        wait_until_it_wrote(process if kind == "directory" else request.getfixturevalue("daemon").process, 40 * MIB)
        process.send_signal(number)
    assert process.returncode == -number
    assert store.query()["objects"] == []
    wait_until_nothing_is_stored(store)


@pytest.mark.embedded
def test_full_disk_fails_the_import_and_leaves_no_object(run_shore, store, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8 * MIB, 8 * MIB))

    result = run_shore("import", sparse_npy(tmp_path / "big.npy", (64, MIB // 8)), "in", check=False, preexec_fn=limit)
    assert result.returncode == 1
    assert "File too large" in result.stderr
    assert store.query()["objects"] == []


@pytest.mark.heavy
def test_import_that_is_synced_on_its_way_may_go_to_a_volatile_backend(
    run_shore, store_path, backend_settings, tmp_path
):
    configure(store_path, backends={"fast": backend_settings("memory")})
    np.save(tmp_path / "a.npy", np.ones((64, MIB), "u1"))
    run_shore("import", "--backend=fast", tmp_path / "a.npy", "a")
    assert json.loads(run_shore("query", "a", "data").stdout)["backends"] == {"fast": 64 * MIB}


def test_many_datasets_need_few_descriptors(run_shore, store, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["x"] = [1]
    with h5py.File(tmp_path / "many.h5", "w") as file:
        for index in range(100):
            file[f"{index}/linked"] = h5py.ExternalLink("other.h5", "/x")
            file[f"{index}/dangling"] = h5py.ExternalLink("other.h5", "/y")
    run_shore("import", tmp_path / "many.h5", "in", preexec_fn=limit, stderr=subprocess.DEVNULL)
    assert all(store.get(f"in/{index}", "linked") == [1] for index in range(100))


@pytest.mark.heavy
@pytest.mark.parametrize("fortran_order", [False, True])
@pytest.mark.one_kind
def test_rows_larger_than_the_memory_bound_are_streamed(prefix, url, store, tmp_path, fortran_order):
    path = sparse_npy(tmp_path / "big.npy", (2, 20 * MIB), fortran_order=fortran_order)
    assert peak_memory(prefix, url, "import", path, "in") < 128 * MIB
    assert store.get("in", "data", slice=[[20 * MIB - 1, 20 * MIB]]).tolist() == [[0], [7]]


@pytest.mark.heavy
@pytest.mark.one_kind
def test_long_strings_and_tiny_chunks_stay_within_the_memory_bound(prefix, url, store, tmp_path):
    texts = [str(index) * 100_000 for index in range(100, 700)]
    with h5py.File(tmp_path / "big.h5", "w") as file:
        file["texts"] = np.array(texts, h5py.string_dtype())
        file.create_dataset("tiny", (100_000,), "u1", chunks=(1,))[-1] = 7
    assert peak_memory(prefix, url, "import", tmp_path / "big.h5", "in") < 128 * MIB
    assert store.get("in", "texts").tolist() == texts
    assert store.get("in", "tiny", 99_998).tolist() == [0, 7]
