"""What the tests of import and export share: the real files, and comparisons with what h5py and NumPy see."""

import re

import h5py
import numpy as np

NETCDF4_FILES = [
    "A1B_north_america.nc",
    "S6A_P4_2__HR_RED__NR_014_191_20210403T004056_20210403T005056_F00.nc",
    "SS_AMSR2-L2B_v08_r38622-v02.0-fv01.0.nc",
    "daily_surface_cancities_1990-1993.nc",
    "tas.sresb1.giss_model_e_r.run1.atm.da.nc",
]
NETCDF_FILES = [*NETCDF4_FILES, "reduced.nc", "sub.nc"]
FITS_FILES = ["chandra_time.fits", "example_cube.fits", "m13_rice.fits", "mojave.uvfits", "o4sp040b0_raw.fits"]
HDF5_FILES = [
    *NETCDF4_FILES,
    "bmad_particles.h5",
    "compound_datasets_earliest.hdf5",
    "example-femm-thetaMode.h5",
    "smpl_compound_chunked.h5",
    "test_file.hdf5",
    "test_scalar_empty_datasets_earliest.hdf5",
    "zen.2458098.45361.HH_downselected.uvh5",
]
NPY_FILES = ["example_c64_big_endian_fortran.npy", "rel_breitwigner_pdf_sample_data_ROOT.npy"]
REFERENCE_ATTRIBUTES = {"DIMENSION_LIST", "REFERENCE_LIST"}

RECORD = np.dtype(
    [("id", ">u2"), ("inner", [("z", "<c8"), ("grid", ">f8", (2, 3))]), ("name", "S5"), ("flag", "?")], align=True
)


def pattern(shape, dtype="f8"):
    """Values that tell every position from its neighbours."""
    return (np.arange(np.prod(shape, dtype=int), dtype="u4") % 65521).astype(dtype).reshape(shape)


def records(shape):
    array = np.zeros(shape, RECORD)
    array["id"] = pattern(shape)
    array["inner"]["z"] = pattern(shape) * (1 - 2j)
    array["inner"]["grid"] = pattern((*shape, 2, 3))
    array["name"] = pattern(shape, "u2").astype("S5")
    array["flag"] = pattern(shape) % 3 == 0
    return array


def write_varied_hdf5(path):
    """A file with each datatype, dataspace and kind of attribute that has a place in SHORE."""
    with h5py.File(path, "w", libver="latest") as file:
        for dtype in ["?", "i1", "u1", ">i2", "<u2", ">u4", ">i8", "<u8", ">f4", "<f8", ">c8", "<c16"]:
            file[f"numbers/{dtype}"] = pattern((5, 3), dtype)
            file["numbers"].attrs[dtype] = pattern((2, 2), dtype)
        file["halves"] = np.arange(1 << 16, dtype="u2").view("f2").astype(">f2")
        file["records"] = records((4, 3))
        file["record"] = records((2,))[1]
        file["records"].attrs["unit"] = "Jy"
        file["array_of_records"] = np.array([([(1, 2.5), (3, 4.5)],)] * 3, [("a", [("x", "i2"), ("y", "f4")], (2,))])
        file["opaque"] = np.array([b"a\0b\0", b"\0\0\0\xff"], "V4")
        file["fixed"] = np.array([[b"", b"abc"], ["é".encode(), b"a\0b"]])
        file["variable"] = np.array(["", "Montréal", "x" * 5000], h5py.string_dtype())
        file["scalar_text"] = "one"
        file["no_rows"] = np.zeros(0, "i4")
        file["no_elements"] = np.zeros((4, 0, 2), "f4")
        file["null"] = h5py.Empty("u2")
        file.create_group("empty/nested")
        file.create_dataset("colour", data=[0, 42, 7], dtype=h5py.enum_dtype({"RED": 0, "BLUE": 42}, "i2"))
        file.create_dataset("swapped_colour", data=[-1, 7], dtype=h5py.enum_dtype({"RED": -1}, ">i4"))
        file.create_dataset("lzf", data=pattern((300, 70)) // 50, chunks=(64, 32), compression="lzf", shuffle=True)
        file.create_dataset("sparse", (10, 4), "i4", chunks=(2, 4), fillvalue=-9)[4] = 1
        file.create_dataset("unwritten_text", (3,), h5py.string_dtype(), chunks=(1,))[1] = "only"
        file["lzf"].dims[1].label = "channel"
        file.attrs.update(
            special=np.array([np.nan, np.inf, -np.inf, 1e-45], "f4"),
            largest=np.uint64(2**64 - 1),
            smallest=np.int64(-(2**63)),
            text="Montréal",
            texts=["a", "bc"],
            fixed=np.bytes_(b"fixed"),
            latin=np.bytes_(b"\xb0C"),
            binary=np.void(b"\0\1\2"),
            none=np.zeros((0, 3), "i2"),
            large=pattern((20000,)),
        )


def walk(group, path=""):
    """Yields the path and the item of a group and of all that its links lead to."""
    yield path, group
    for name in group:
        item = group.get(name)
        if isinstance(item, h5py.Group):
            yield from walk(item, f"{path}/{name}")
        elif item is not None:
            yield f"{path}/{name}", item


def values_of(dataset):
    return np.zeros(0, dataset.dtype) if dataset.shape is None else np.asarray(dataset[...])


def members(name, array):
    """Yields the columns that an array makes."""
    if array.dtype.names is None:
        yield name, array
    for member in array.dtype.names or ():
        yield from members(f"{name}.{member}", array[member])


def as_bytes(value):
    return value.encode() if isinstance(value, str) else bytes(value)


def assert_same_values(actual, expected, what):
    """The same shape and values, with any byte order, and any form of strings."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape, what
    if expected.dtype.kind in "OSUV":
        assert [as_bytes(value) for value in actual.flat] == [as_bytes(value) for value in expected.flat], what
        return

    widths = {"float16": "f4", "float128": "f8"}
    assert actual.dtype.newbyteorder("=") == widths.get(expected.dtype.name, expected.dtype.newbyteorder("=")), what
    np.testing.assert_array_equal(actual, expected.astype(actual.dtype), what)


def assert_same_arrays(actual, expected, what):
    actual, expected = dict(members(what, actual)), dict(members(what, expected))
    assert list(actual) == list(expected)
    for name, values in expected.items():
        assert_same_values(actual[name], values, name)


def assert_imported(store, doid, name, array):
    for column, values in members(name, np.atleast_1d(array)):
        assert_same_values(store.get(doid, column), values, f"{doid} {column}")


def assert_exported_to_hdf5(store, doid, group):
    """The group has each column and sub-object of the object. A scalar or a compound has its old form again."""
    description = store.query(doid)
    arrays = {}
    for name, item in group.items():
        if isinstance(item, h5py.Dataset):
            arrays.update(members(item.attrs.get("_shore_name", name), np.atleast_1d(values_of(item))))
    assert set(arrays) == set(description["columns"])
    for name, values in arrays.items():
        assert_same_values(store.get(doid, name), values, name)
    for name in description["objects"]:
        assert_exported_to_hdf5(store, f"{doid}/{name}", group[name])


def assert_refused(run_shore, store, path, cause):
    result = run_shore("import", path, "bad", check=False)
    assert result.returncode == 1
    assert path.name in result.stderr
    assert re.search(cause, result.stderr), result.stderr
    assert "bad" not in store.query()["objects"]
