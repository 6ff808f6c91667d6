"""FITS files arrive with what astropy sees in them, and read equal in it after an export."""

import gzip
import os

import h5py
import numpy as np
import pytest
from astropy.io import fits

from arrays import MIB
from commands import peak_memory
from formats import FITS_FILES, assert_exported_to_hdf5, assert_refused, assert_same_values, pattern

pytestmark = [pytest.mark.one_kind, pytest.mark.filterwarnings("ignore::astropy.io.fits.verify.VerifyWarning")]


def physical(store, doid, column):
    """The values with their packing applied."""
    values, attributes = store.get(doid, column), store.query(doid, column)["attributes"]
    if not {"scale_factor", "add_offset"} & set(attributes):
        return values
    return values * np.float64(attributes.get("scale_factor", 1)) + attributes.get("add_offset", 0)


def assert_column(store, doid, column, expected):
    actual, expected = physical(store, doid, column), np.asarray(expected)
    if expected.size == 0:  # astropy gives a field of no elements neither rows nor a type.
        assert actual.size == 0
        return
    if expected.dtype == object:
        expected = [cell.astype(cell.dtype.newbyteorder("=")).tobytes() for cell in expected]
        assert actual.tolist() == expected
    elif expected.dtype.kind in "SU":
        assert actual.tolist() == np.char.rstrip(expected.astype("U")).tolist()
    elif actual.dtype == expected.dtype.newbyteorder("="):
        np.testing.assert_array_equal(actual, expected, column)
    else:  # astropy scales in single precision where that is enough.
        np.testing.assert_allclose(actual, expected, rtol=1e-6, err_msg=column)
    assert actual.shape == np.shape(expected) or actual.dtype == object


def assert_hdu_imported(store, doid, hdu):
    columns = list(store.query(doid)["columns"])
    if hdu.data is None:
        assert columns == []
    elif hdu.data.dtype.names is None:
        assert columns == ["data"]
        assert_column(store, doid, "data", hdu.data)
    else:
        assert columns == list(hdu.data.dtype.names)
        for index, name in enumerate(columns):
            assert_column(store, doid, name, hdu.data.field(index))


def assert_imported(store, path):
    description = store.query("in")
    extensions = description["attributes"]["_shore_origin"]["details"]["extensions"]
    with fits.open(path) as file:
        assert len(description["objects"]) == len(file) - 1
        for doid, hdu in zip(["in", *(f"in/{name}" for name in extensions)], file, strict=True):
            for name, value in store.query(doid)["attributes"].items():
                if name in hdu.header and not isinstance(hdu, fits.CompImageHDU):
                    expected = hdu.header[name]
                    assert value == (list(expected) if name in ("COMMENT", "HISTORY") else expected), name
            assert_hdu_imported(store, doid, hdu)


def round_trip(run_shore, store, path, tmp_path):
    run_shore("import", path, "in")
    assert_imported(store, path)
    assert run_shore("export", "in", tmp_path / "back.fits").stderr == ""
    run_shore("export", "in", tmp_path / "back.h5")
    with h5py.File(tmp_path / "back.h5") as file:
        assert_exported_to_hdf5(store, "in", file)
    return tmp_path / "back.fits"


def assert_same_images(actual_path, expected_path):
    """For compressed images, which come back plain."""
    with fits.open(actual_path) as actual, fits.open(expected_path) as expected:
        actual.verify("exception")
        for one, other in zip(actual, expected, strict=True):
            np.testing.assert_array_equal(one.data, other.data)
            for keyword in set(other.header) - {"", "SIMPLE", "EXTEND", "CHECKSUM", "DATASUM"}:
                assert str(one.header[keyword]) == str(other.header[keyword]), keyword


def varied_table():
    ragged = np.array([np.arange(count, dtype="f8") for count in (2, 0, 5)], object)
    columns = [
        fits.Column("FLAG", "2L", array=pattern((3, 2)) > 2),
        fits.Column("BITS", "11X", array=pattern((3, 11)) % 3 == 0),
        fits.Column("NAME", "8A", array=["", "a b", "12345678"]),
        fits.Column("GRID", "6E", dim="(3,2)", unit="Jy", disp="F5.1", array=pattern((3, 2, 3))),
        fits.Column("flux [W/m2]", "M", array=[1j, 2.5, -np.inf]),
        fits.Column("COUNT", "J", null=-1, array=[1, -1, 3]),
        fits.Column("LARGE", "K", bzero=2**63, array=np.array([0, 1, 2**64 - 1], "u8")),
        fits.Column("RAGGED", "PD()", array=ragged),
    ]
    return fits.BinTableHDU.from_columns(columns, name="TABLE")


def write_varied(path, **options):
    primary = fits.PrimaryHDU(pattern((2, 3, 4), "f4"))
    primary.header.update({"LONG": "it's long " * 20 + "indeed", "HIERARCH ESO DET GAIN": (1.1, "why"), "NONE": None})
    primary.header.add_history("made")
    primary.header.add_blank("between")
    packed = fits.ImageHDU(250 + pattern((4, 5)), name="PACKED")
    packed.scale("int16", bscale=0.5, bzero=250)
    images = [fits.ImageHDU(pattern((3, 2), dtype), name="SCI") for dtype in ["u1", "i1", "u2", "i4", "u8", "f8"]]
    no_rows = fits.BinTableHDU.from_columns([fits.Column("A", "3E")])
    fits.HDUList([primary, packed, *images, fits.ImageHDU(), varied_table(), no_rows]).writeto(path, **options)


@pytest.mark.parametrize("name", sorted(set(FITS_FILES) - {"m13_rice.fits"}))
def test_real_file_comes_back_identical(run_shore, store, data_dir, tmp_path, name):
    back = round_trip(run_shore, store, data_dir / "files" / name, tmp_path)
    difference = fits.FITSDiff(str(back), str(data_dir / "files" / name))
    assert difference.identical, difference.report()


def test_real_compressed_image_comes_back_equal(run_shore, store, data_dir, tmp_path):
    path = data_dir / "files" / "m13_rice.fits"
    assert_same_images(round_trip(run_shore, store, path, tmp_path), path)


@pytest.mark.parametrize("checksum", [False, True])
def test_every_type_of_image_field_and_card_comes_back_identical(run_shore, store, tmp_path, checksum):
    write_varied(tmp_path / "in.fits", checksum=checksum)
    back = round_trip(run_shore, store, tmp_path / "in.fits", tmp_path)

    difference = fits.FITSDiff(str(back), str(tmp_path / "in.fits"), ignore_keywords=["CHECKSUM", "DATASUM"])
    assert difference.identical, difference.report()
    with fits.open(back) as file:
        assert [hdu.verify_checksum() for hdu in file] == [1 if checksum else 2] * len(file)
    assert store.query("in/TABLE", "GRID")["attributes"]["units"] == "Jy"
    assert store.query("in/TABLE", "COUNT")["attributes"]["_FillValue"] == -1


@pytest.mark.parametrize(
    ("dtype", "method"), [("u2", "RICE_1"), ("i4", "HCOMPRESS_1"), ("f4", "RICE_1"), ("f8", "GZIP_2"), ("i2", "PLIO_1")]
)
def test_compressed_image_has_the_values_that_astropy_unpacks(run_shore, store, tmp_path, dtype, method):
    image = (np.random.default_rng(1).random((70, 90)) * 1000).astype(dtype)
    fits.CompImageHDU(image, compression_type=method).writeto(tmp_path / "in.fits")
    assert_same_images(round_trip(run_shore, store, tmp_path / "in.fits", tmp_path), tmp_path / "in.fits")


def test_ascii_table_keeps_its_values(run_shore, store, tmp_path):
    values = {"NAME": ["a", "b c"], "N": [1, -20], "X": [0.5, 1e10]}
    forms = {"NAME": "A5", "N": "I6", "X": "D12.4"}
    fits.TableHDU.from_columns([fits.Column(name, forms[name], array=values[name]) for name in values]).writeto(
        tmp_path / "in.fits"
    )
    back = fits.getdata(round_trip(run_shore, store, tmp_path / "in.fits", tmp_path))
    assert {name: list(back[name]) for name in values} == values


def test_changes_in_the_store_reach_the_header(run_shore, store, tmp_path):
    write_varied(tmp_path / "in.fits", checksum=True)
    (tmp_path / "in.fits.gz").write_bytes(gzip.compress((tmp_path / "in.fits").read_bytes()))
    run_shore("import", tmp_path / "in.fits.gz", "in")
    store.put("in", attributes={"ESO DET GAIN": 2.5, "observer": "Rubin"})
    store.put("in", "data", pattern((1, 3, 4), "f4"), row=2)
    store.delete("in/TABLE", "FLAG")
    run_shore("export", "in", tmp_path / "out.fits")

    with fits.open(tmp_path / "out.fits") as file:
        assert file[0].header.cards["ESO DET GAIN"].image.rstrip().endswith("2.5 / why")
        assert (file[0].header["observer"], file[0].data.shape, file[0].verify_checksum()) == ("Rubin", (3, 3, 4), 1)
        assert (file["TABLE"].columns["GRID"].disp, file["TABLE"].columns.names[0]) == ("F5.1", "BITS")


def test_object_that_never_was_a_file_is_exported(run_shore, store, tmp_path):
    table = {"DATA": pattern((4, 3, 2), "c8"), "ID": pattern((4,), "u4"), "NAME": np.array(list("abcd"), object)}
    for name, values in table.items():
        store.put("obs", name, values)
    store.put("obs/sky", "image", pattern((5, 6), "i1"))
    run_shore("export", "obs", tmp_path / "out.fits")

    with fits.open(tmp_path / "out.fits") as file:
        file.verify("exception")
        for name, values in table.items():
            assert_same_values(file[1].data[name], values, name)
        assert_same_values(file["sky"].data, pattern((5, 6), "i1"), "image")


@pytest.mark.parametrize("kept", [100, 2900, 6000, -2880, -3000])
def test_truncated_file_is_refused(run_shore, store, tmp_path, kept):
    fits.HDUList([fits.PrimaryHDU(pattern((100,))), fits.ImageHDU(pattern((1000,)))]).writeto(tmp_path / "in.fits")
    (tmp_path / "cut.fits").write_bytes((tmp_path / "in.fits").read_bytes()[:kept])
    assert_refused(run_shore, store, tmp_path / "cut.fits", "truncated")


def test_truncated_gzip_stream_is_refused(run_shore, store, tmp_path):
    write_varied(tmp_path / "in.fits")
    (tmp_path / "cut.fits.gz").write_bytes(gzip.compress((tmp_path / "in.fits").read_bytes())[:-20])
    assert_refused(run_shore, store, tmp_path / "cut.fits.gz", "truncated")


def test_data_that_contradicts_its_checksum_is_refused(run_shore, store, tmp_path):
    fits.PrimaryHDU(pattern((100,))).writeto(tmp_path / "in.fits", checksum=True)
    with (tmp_path / "in.fits").open("r+b") as file:
        file.seek(3000)
        file.write(b"damage")
    assert_refused(run_shore, store, tmp_path / "in.fits", "DATASUM")


@pytest.mark.heavy
@pytest.mark.embedded
def test_file_larger_than_the_memory_bound_is_streamed_both_ways(prefix, url, tmp_path):
    image = np.zeros((1, 160, MIB // 4), ">f4")
    image[-1, -1, -1] = 7
    fits.writeto(tmp_path / "in.fits", image)

    assert peak_memory(prefix, url, "import", tmp_path / "in.fits", "in") < 128 * MIB
    assert peak_memory(prefix, url, "export", "in", tmp_path / "out.fits") < 128 * MIB
    assert fits.getdata(tmp_path / "out.fits")[-1, -1, -1] == 7


@pytest.mark.heavy
@pytest.mark.embedded
@pytest.mark.parametrize("keyword", ["NOTE", "HISTORY"])
def test_text_of_megabytes_is_exported_whole_and_promptly(run_shore, store, tmp_path, keyword):
    length = 8 * MIB
    store.put("long", "data", np.zeros(3, "int16"))
    store.put("long", None, None, attributes={keyword: "~" * length})

    before = os.times().children_user
    run_shore("export", "long", tmp_path / "out.fits")
    assert os.times().children_user - before < 3
    assert (tmp_path / "out.fits").read_bytes().count(b"~") == length
