"""netCDF files arrive with what netCDF4-python sees in them, and read equal in it after an export."""

import gzip
import json
import subprocess

import h5py
import netCDF4
import numpy as np
import pytest

from arrays import MIB
from commands import peak_memory
from formats import (
    NETCDF_FILES,
    assert_exported_to_hdf5,
    assert_imported,
    assert_refused,
    assert_same_arrays,
    assert_same_values,
    members,
    pattern,
)

pytestmark = pytest.mark.one_kind

KINDS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC", "NETCDF4"]


def open_raw(path):
    file = netCDF4.Dataset(path)
    file.set_auto_maskandscale(False)
    file.set_auto_chartostring(False)
    return file


def values_of(variable):
    values = np.asarray(variable[...], object if variable.dtype is str else None)
    if isinstance(variable.datatype, netCDF4.VLType) and variable.dtype is not str:
        return np.array([cell.tobytes() for cell in values], object)
    return values


def assert_attributes(description, item):
    attributes = {name: value for name, value in description["attributes"].items() if name != "_shore_origin"}
    assert list(attributes) == item.ncattrs()
    for name, value in attributes.items():
        assert_same_values(value, item.getncattr(name), name)


def assert_group_imported(store, doid, group):
    assert_attributes(store.query(doid), group)
    for name, variable in group.variables.items():
        assert_imported(store, doid, name, values_of(variable))
        for column, _ in members(name, values_of(variable)):
            description = store.query(doid, column)
            assert_attributes(description, variable)
            assert tuple(description.get("dimensions") or ())[: variable.ndim] == variable.dimensions
    for name, child in group.groups.items():
        assert_group_imported(store, f"{doid}/{name}", child)


def assert_same_attributes(actual, expected):
    assert actual.ncattrs() == expected.ncattrs()
    for name in expected.ncattrs():
        assert_same_values(actual.getncattr(name), expected.getncattr(name), name)


def assert_same_groups(actual, expected):
    def dimensions(group):
        return [(name, len(each), each.isunlimited()) for name, each in group.dimensions.items()]

    assert actual.data_model == expected.data_model
    assert dimensions(actual) == dimensions(expected)
    assert_same_attributes(actual, expected)
    assert list(actual.variables) == list(expected.variables)
    for name, variable in expected.variables.items():
        assert actual[name].dimensions == variable.dimensions
        assert (actual[name].chunking(), actual[name].filters()) == (variable.chunking(), variable.filters()), name
        assert_same_attributes(actual[name], variable)
        assert_same_arrays(values_of(actual[name]), values_of(variable), name)
    assert set(actual.groups) == set(expected.groups)
    for name, child in expected.groups.items():
        assert_same_groups(actual.groups[name], child)


def assert_survives(run_shore, store, path, tmp_path):
    result = run_shore("import", path, "in", "--json")
    assert (json.loads(result.stdout)["format"], result.stderr) == ("netcdf", "")
    assert run_shore("export", "in", tmp_path / "back.nc").stderr == ""
    with open_raw(path) as original, open_raw(tmp_path / "back.nc") as back:
        assert_group_imported(store, "in", original)
        assert_same_groups(back, original)

    run_shore("export", "in", tmp_path / "back.h5")
    with h5py.File(tmp_path / "back.h5") as file:
        assert_exported_to_hdf5(store, "in", file)


def write_classic(path, kind):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.createDimension("time", None)
        file.createDimension("x", 3)
        file.createDimension("unused", 7)
        file.setncatts(
            {"title": "Montréal", "empty": "", "special": np.array([np.nan, -np.inf], "f4"), "n": np.int8(-3)}
        )
        for dtype in ["i1", "i2", "i4", "f4", "f8", "S1"]:
            file.createVariable(dtype, dtype, ("time", "x"))[:] = pattern((5, 3), "u1").astype(dtype)
        packed = file.createVariable("flux [W m-2]", "i2", ("x",), fill_value=-999)
        packed.setncatts({"scale_factor": np.float32(0.1), "add_offset": 250.0})
        packed[:2] = [250.1, 260]
        file.createVariable("gappy", "f4", ("time",), fill_value=np.nan)[1] = 2
        file.createVariable("default_fill", "f8", ("x",))[0] = 2
        file.createVariable("scalar", "f8").assignValue(2.5)


def write_enhanced(path):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("x", 3)
        file.createDimension("none", None)
        file.setncatts({"largest": np.uint64(2**64 - 1), "names": ["a", "bc"]})
        file.setncattr_string("typed", "text")
        file.createVariable("nothing", "f4", ("x", "none"))
        file.createVariable("big", ">u4", ("x",), endian="big", zlib=True, chunksizes=(2,))[:] = [1, 2, 2**32 - 2]
        file.createVariable("text", str, ("x",))[:] = np.array(["", "Montréal", "x" * 5000], object)
        colour = file.createEnumType("i2", "colour_type", {"RED": -1, "BLUE": 42})
        file.createVariable("colour", colour, ("x",), fill_value=-1)[:2] = [42, -1]
        ragged = file.createVariable("ragged", file.createVLType("i4", "ragged_type"), ("x",))
        ragged[0], ragged[2] = np.arange(4, dtype="i4"), np.array([7], "i4")

        named = file.createGroup("named_like_dimensions")
        for name in ["lat", "lon", "time"]:
            named.createDimension(name, 2)
        named.createVariable("lon", "f4", ("lat", "lon"))[:] = pattern((2, 2))
        named.createVariable("lat", "f4", ("x",))[:] = [1, 2, 3]
        named.createVariable("time", "f4").assignValue(7)

        inner = file.createGroup("outer/inner")
        inner.createDimension("x", 2)
        inner.createVariable("hides", "i8", ("x",))[:] = [-(2**62), 5]
        file["outer"].createVariable("inherits", "u1", ("x",))[:] = [1, 2, 3]
        record = np.dtype([("id", "i1"), ("grid", "f8", (2,))], align=True)
        records = inner.createVariable("records", inner.createCompoundType(record, "records_type"), ("x",))
        records[:] = np.array([(1, [2, 3]), (4, [5, 6])], record)


@pytest.mark.parametrize("name", NETCDF_FILES)
def test_real_file_survives(run_shore, store, data_dir, tmp_path, name):
    assert_survives(run_shore, store, data_dir / "files" / name, tmp_path)


@pytest.mark.parametrize("model", KINDS)
def test_every_classic_type_survives_in_each_kind_of_file(run_shore, store, tmp_path, model):
    write_classic(tmp_path / "in.nc", model)
    assert_survives(run_shore, store, tmp_path / "in.nc", tmp_path)


def test_groups_and_the_types_of_netcdf4_survive(run_shore, store, tmp_path):
    write_enhanced(tmp_path / "in.nc")
    assert_survives(run_shore, store, tmp_path / "in.nc", tmp_path)


def test_variable_that_ends_before_its_unlimited_dimensions_is_filled(run_shore, store, tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("t", None)
        file.createDimension("u", None)
        file.createVariable("whole", "i4", ("t", "u"))[:5, :7] = pattern((5, 7))
        file.createGroup("g").createVariable("short", "i4", ("t", "u"), fill_value=-1)[:2, :3] = pattern((2, 3))
    run_shore("import", tmp_path / "in.nc", "in")
    assert store.get("in/g", "short").tolist() == np.pad(pattern((2, 3)), [(0, 3), (0, 4)], constant_values=-1).tolist()


@pytest.mark.parametrize("model", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_file_is_read_gzipped_and_from_a_pipe(run_shore, store, tmp_path, model):
    write_classic(tmp_path / "in.nc", model)
    run_shore("import", "-", "in", input=gzip.compress((tmp_path / "in.nc").read_bytes()), text=False)
    with open_raw(tmp_path / "in.nc") as original:
        assert_group_imported(store, "in", original)


def test_object_that_never_was_a_file_is_exported(run_shore, store, tmp_path):
    columns = {"DATA": pattern((4, 3, 2), "c8"), "FLAG": pattern((4,)) > 1, "NAME": np.array(["a", "Montréal"], object)}
    for name, values in columns.items():
        store.put("obs", name, values, attributes={"unit": "Jy", "gains": [1.5, 2]})
    run_shore("export", "obs", tmp_path / "out.nc")

    subprocess.run(["ncdump", tmp_path / "out.nc"], check=True, stdout=subprocess.DEVNULL)
    with open_raw(tmp_path / "out.nc") as file:
        assert_same_values(file["DATA"][:].view("c8"), columns["DATA"], "DATA")
        assert file["FLAG"][:].tolist() == [0, 0, 1, 1]
        assert file["NAME"][:].tolist() == ["a", "Montréal"]
        assert (file["DATA"].unit, file["DATA"].gains.tolist()) == ("Jy", [1.5, 2])


def test_classic_file_that_gained_what_it_cannot_hold_becomes_netcdf4(run_shore, store, tmp_path):
    write_classic(tmp_path / "in.nc", "NETCDF3_CLASSIC")
    run_shore("import", tmp_path / "in.nc", "in")
    store.put("in", "large", np.array([2**40]))

    assert "wrote netCDF-4" in run_shore("export", "in", tmp_path / "out.nc").stderr
    with open_raw(tmp_path / "out.nc") as file:
        assert (file["large"][0], file["scalar"][...]) == (2**40, 2.5)


@pytest.mark.parametrize("name", ["u/v", "trailing "])
def test_name_that_netcdf_forbids_is_refused(run_shore, store, tmp_path, name):
    store.put("a", name, pattern((2,)))
    result = run_shore("export", "a", tmp_path / "out.nc", check=False)
    assert (result.returncode, name in result.stderr) == (1, True)
    assert not (tmp_path / "out.nc").exists()


@pytest.mark.parametrize("kept", [40, 0.5, -1])
@pytest.mark.parametrize("model", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"])
def test_truncated_file_is_refused(run_shore, store, tmp_path, model, kept):
    write_classic(tmp_path / "in.nc", model)
    content = (tmp_path / "in.nc").read_bytes()
    (tmp_path / "cut.nc").write_bytes(content[: kept if isinstance(kept, int) else int(len(content) * kept)])
    assert_refused(run_shore, store, tmp_path / "cut.nc", "truncated|incorrect metadata checksum")


def test_damaged_chunk_is_refused(run_shore, store, tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("x", 50000)
        file.createVariable("a", "f8", ("x",), zlib=True, chunksizes=(5000,))[:] = pattern((50000,))
    with h5py.File(tmp_path / "in.nc") as file:
        place = file["a"].id.get_chunk_info(9).byte_offset
    with (tmp_path / "in.nc").open("r+b") as file:
        file.seek(place + 10)
        file.write(b"damage")
    assert_refused(run_shore, store, tmp_path / "in.nc", "cannot read /a")


@pytest.mark.parametrize("name", ["netcdf", "fits"])
def test_file_of_another_format_than_the_named_one_is_refused(run_shore, store, tmp_path, name):
    np.save(tmp_path / "a.npy", pattern((3,)))
    result = run_shore("import", "--format", name, tmp_path / "a.npy", "bad", check=False)
    assert (result.returncode, "a.npy" in result.stderr, name in result.stderr) == (1, True, True)
    assert store.query()["objects"] == []


@pytest.mark.heavy
@pytest.mark.embedded
def test_file_larger_than_the_memory_bound_is_streamed_both_ways(prefix, url, tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.set_fill_off()
        file.createDimension("one", 1)
        file.createDimension("x", 160 * MIB // 4)
        file.createVariable("a", "f4", ("one", "x"))[0, -1] = 7

    assert peak_memory(prefix, url, "import", tmp_path / "in.nc", "in") < 128 * MIB
    assert peak_memory(prefix, url, "export", "in", tmp_path / "out.nc") < 128 * MIB
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert file["a"][0, -1] == 7
