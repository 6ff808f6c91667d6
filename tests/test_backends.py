"""Every backend keeps one contract, on its real server, and holds the cells in a form that its own tools read."""

import io
import json
import os
import re
import shutil
import subprocess
import sys

import h5py
import pytest

import shore
from arrays import MIB, NUMERIC, assert_same, sample
from shore.conformance.__main__ import _passes
from shore.conformance._subject import Subject
from storage_servers import ENVIRONMENT, free_port
from stores import add_plugin, configure
from workers import DEADLINE_SECONDS, Child, in_children

PERSISTENT = ["native", "hdf5", "adios2", "mongodb", "gridfs", "rados"]
REMOTE = PERSISTENT[3:]
CELLS = sample((20, 50, 4), "complex64")


def conform(*arguments):
    command = [sys.executable, "-m", "shore.conformance", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False)


@pytest.fixture
def open_with(store_path, backend_settings):
    def open_with(plugin, **more):
        configure(store_path, backends={plugin: backend_settings(plugin) | more}, backend=plugin)
        return shore.open(store_path)

    return open_with


def doctor_says(run_shore, name):
    checks = json.loads(run_shore("doctor", "--json", "--timeout", "1", check=False).stdout)["checks"]
    return next((check["ok"], check["detail"]) for check in checks if check["name"] == name)


@pytest.mark.parametrize("plugin", [*PERSISTENT, "memory", "opencl", "cuda"])
def test_a_backend_conforms(backend_settings, plugin, request):
    if plugin == "cuda":
        request.getfixturevalue("gpu")
    result = conform(json.dumps(backend_settings(plugin)))

    assert result.returncode == 0, result.stdout + result.stderr
    assert re.fullmatch(r"\d\d passed, 0 failed", result.stdout.splitlines()[-1])


@pytest.mark.parametrize(
    ("fault", "check", "finding"),
    [
        ("KEEP_FILES", "small_puts_are_merged", "files are left"),
        ("IGNORE_OFFSET", "cells_larger_than_any_file_come_back", "checksum"),
    ],
)
def test_the_conformance_suite_finds_a_faulty_backend(prefix, store_path, fault, check, finding):
    add_plugin(prefix, store_path, "backend_ledger", f"-D{fault}")
    result = conform("ledger", "--plugin-path", store_path / "plugins", "--only", check)

    assert result.returncode == 1
    assert finding in result.stdout


def test_hdf5_needs_no_configuration_and_is_loaded_only_when_it_is_used(store_path, prefix):
    program = f"""
import shore
with shore.open({str(store_path)!r}) as store:
    for backend in "native", "hdf5":
        store.put("o", backend, [1], backend=backend)
        print("libhdf5" in open("/proc/self/maps").read())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]


@pytest.mark.parametrize("plugin", PERSISTENT[1:])
def test_forked_processes_write_one_column(open_with, plugin):
    with open_with(plugin) as store:
        store.put("o", "C", CELLS[:5])
        in_children(3, lambda number: store.put("o", "C", CELLS[5 * number + 5 :][:5], 5 * number + 5))
        assert_same(store.get("o", "C"), CELLS)


def test_hdf5_segments_are_typed_arrays(open_with, store_path):
    columns = {datatype: sample((3, 5, 2), datatype) for datatype in NUMERIC}
    with open_with("hdf5") as store:
        for name, cells in columns.items():
            store.put("o", name, cells)

    found = {}
    for path in (store_path / "hdf5").glob("*.h5"):
        with h5py.File(path) as file:
            found[str(file["cells"].dtype)] = file["cells"][:3]
    assert found.keys() == columns.keys()
    for name, cells in columns.items():
        assert_same(found[name], cells)


def test_adios2s_own_reader_sees_typed_variables_even_after_a_kill(open_with, store_path, backend_settings, build_dir):
    steps = [("int16_t", sample((2, 3, 2), "int16")), ("float complex", CELLS), ("int16_t", sample((5, 3, 2), "int16"))]
    backend_settings("adios2")

    def put_and_die():
        store = open_with("adios2")
        for _, cells in steps:
            store.put("o", str(cells.dtype), cells)
        os._exit(0)

    Child(put_and_die).process.join(DEADLINE_SECONDS)
    (segment,) = (store_path / "adios2").glob("*.bp")
    reader = build_dir / "tests/adios2_reader"
    found = io.BytesIO(subprocess.check_output([reader, segment], env=ENVIRONMENT, timeout=DEADLINE_SECONDS))

    for adios2_type, cells in steps:
        name, found_type, shape = found.readline().decode().split(";")
        assert (name, found_type) == (f"{cells.dtype}[{','.join(map(str, cells.shape[1:]))}]", adios2_type)
        assert (tuple(map(int, shape.split())), found.read(cells.nbytes)) == (cells.shape, cells.tobytes())
    assert found.read() == b""


@pytest.mark.parametrize("plugin", ["hdf5", "adios2"])
def test_many_small_puts_make_few_files(backend_settings, store_path, plugin):
    cells = sample((400, 2000))
    # Compaction has files of its own, more or fewer as it gets time.
    configure(store_path, backends={plugin: backend_settings(plugin)}, backend=plugin, maintenance=False)
    with shore.open(store_path) as store:
        for cell in cells:
            store.put("o", "C", cell[None])
        assert_same(store.get("o", "C"), cells)
        assert store.check()["files"][plugin] <= 4


@pytest.mark.parametrize(("plugin", "pattern"), [("hdf5", "*.h5"), ("adios2", "*.bp/data.0")])
def test_a_segment_that_is_cut_short_is_damage(open_with, store_path, plugin, pattern):
    with open_with(plugin) as store:
        store.put("o", "C", CELLS)
    os.truncate(next((store_path / plugin).glob(pattern)), 5000)

    with open_with(plugin) as store, pytest.raises(shore.DamagedError, match="truncated"):
        store.get("o", "C")


def test_gridfs_files_are_read_by_another_driver(open_with, mongod, database):
    gridfs = pytest.importorskip("gridfs")
    cells = sample((3, 60_000))
    with open_with("gridfs") as store:
        store.put("o", "C", cells)

    with mongod.client() as client:
        bucket = client[database]["shore.backends"].find_one()["_id"]
        (file,) = gridfs.GridFSBucket(client[database], bucket).find()
        assert file.read() == cells.tobytes()


def test_no_mongodb_document_passes_the_servers_limit(open_with, mongod, database):
    element = sample((17 * MIB,), "uint8").tobytes()
    with open_with("mongodb") as store:
        store.put("o", "C", [element])
        assert store.query("o", "C")["extents"] == 1

    with mongod.client() as client:
        collection = client[database][client[database]["shore.backends"].find_one()["_id"]]
        pieces = [b"".join(document["chunks"]) for document in collection.find().sort("_id")]
    assert [len(piece) for piece in pieces] == [8 * MIB, 8 * MIB, MIB + 16]
    assert b"".join(pieces)[16:] == element


def test_a_copy_of_the_store_cannot_use_its_servers_but_a_moved_store_can(open_with, store_path):
    with open_with("mongodb") as store:
        store.put("o", "C", CELLS)
    elsewhere = shutil.copytree(store_path, store_path.with_name("elsewhere"))

    with shore.open(elsewhere) as copy:
        copy.delete("o")
        with pytest.raises(shore.BadConfigError, match=f"belong to the store at {store_path}.*moved_from"):
            copy.gc()

    moved = store_path.rename(store_path.with_name("moved"))
    settings = json.loads((moved / "config.json").read_text())
    configure(moved, **settings, catalog={"plugin": "sqlite", "moved_from": str(store_path)})
    with shore.open(moved) as store:
        assert_same(store.get("o", "C"), CELLS)


def test_a_database_without_the_stores_cells_is_not_taken_for_empty(open_with, mongod):
    with open_with("gridfs") as store:
        store.put("o", "C", CELLS)

    with open_with("gridfs", url=mongod.url("mistyped")) as store:
        for call in (lambda: store.get("o", "C"), lambda: store.put("o", "C", CELLS)):
            with pytest.raises(shore.IoError, match="mistyped does not list; is that the right server"):
                call()


@pytest.mark.parametrize("plugin", REMOTE)
def test_doctor_names_a_wrong_address(store_path, run_shore, backend_settings, plugin):
    address = f"127.0.0.1:{free_port()}"
    place = {"options": {"mon_host": f"v2:{address}"}} if plugin == "rados" else {"url": f"mongodb://{address}"}
    configure(store_path, backends={"far": backend_settings(plugin) | place})
    run_shore("put", "o", "C", "--values", "[1]")

    ok, detail = doctor_says(run_shore, "backend far")
    assert not ok
    assert address in detail


def test_doctor_names_a_missing_pool(store_path, run_shore, backend_settings):
    configure(store_path, backends={"far": backend_settings("rados") | {"pool": "absent"}})
    run_shore("put", "o", "C", "--values", "[1]")

    assert 'has no pool "absent"' in doctor_says(run_shore, "backend far")[1]


def test_doctor_names_a_missing_library_and_the_rest_works(prefix, store_path, run_shore, backend_settings):
    backend_settings("rados")
    (store_path / "plugins").mkdir(parents=True)
    plugin = (prefix / "lib/shore/plugins/backend_rados.so").read_bytes()
    (store_path / "plugins/backend_rados.so").write_bytes(plugin.replace(b"librados.so.2\0", b"librados.so.X\0"))

    configure(store_path, plugin_path=["plugins"])
    run_shore("put", "o", "C", "--values", "[1]")
    assert re.search(r"backend plugin rados +left out: .*librados\.so\.X", run_shore("doctor").stdout)

    configure(store_path, plugin_path=["plugins"], backends={"far": {"plugin": "rados"}})
    ok, detail = doctor_says(run_shore, "backend far")
    assert not ok
    assert "librados.so.X" in detail
    assert json.loads(run_shore("query", "o", "C").stdout)["rows"] == 1


@pytest.mark.parametrize(
    ("plugin", "key", "value"),
    [
        ("memory", "capacity", "1G"),
        ("memory", "capacity", 0),
        ("opencl", "device", -1),
        ("mongodb", "url", "localhost"),
        ("gridfs", "uri", "mongodb://localhost"),
        ("rados", "pool", 5),
        ("rados", "options", {"debug_ms": 1}),
        ("hdf5", "path", ""),
    ],
)
def test_a_wrong_setting_is_named(store_path, plugin, key, value):
    configure(store_path, backends={"b": {"plugin": plugin, key: value}})

    with pytest.raises(shore.BadConfigError, match=f'config.json: "backends.b": .*"{key}"'):
        shore.open(store_path)


SECRET = "s3cr3t"


@pytest.mark.parametrize("fault", ["wrong password", "no server", "bad escape", "bad option", "bad key"])
def test_credentials_reach_neither_logs_nor_replies(store_path, run_shore, mongod, backend_settings, fault):
    urls = {
        "wrong password": mongod.url("db", f"me:{SECRET}@"),
        "no server": f"mongodb://me:{SECRET}@127.0.0.1:{free_port()}",
        "bad escape": mongod.url("db", f"me:{SECRET}/%@"),
        "bad option": mongod.url(f"db?{SECRET}=1&tlsCertificateKeyFilePassword={SECRET}&w=", f"me:{SECRET}@"),
    }
    if fault == "bad key":
        options = {"key": SECRET, "auth_client_required": "cephx"}
        entries = [{"backends": {"b": backend_settings("rados") | {"options": options}}}]
    else:
        entry = {"plugin": "mongodb", "url": urls[fault]}
        entries = [{"backends": {"b": entry}}, {"catalog": entry | {"path": backend_settings("memory")["path"]}}]

    for settings in entries:
        configure(store_path, log={"level": "debug"}, **settings)
        for arguments in (["put", "o", "C", "--values", "[1]", "--backend", "b"], ["doctor"]):
            result = run_shore(*arguments, "--timeout", "1", check=False)
            assert result.returncode == 1
            assert SECRET not in result.stdout + result.stderr


def test_a_password_lets_a_store_in(store_path, guarded_mongod):
    with guarded_mongod.client() as client:
        client.admin.command("createUser", "me", pwd=f"{SECRET}@", roles=["readWriteAnyDatabase"])
    urls = {"right": guarded_mongod.url("db?authSource=admin", f"me:{SECRET}%40@"), "none": guarded_mongod.url("db")}
    configure(store_path, backends={name: {"plugin": "gridfs", "url": url} for name, url in urls.items()})

    with shore.open(store_path) as store:
        store.put("o", "C", CELLS, backend="right")
        assert_same(store.get("o", "C"), CELLS)
        assert SECRET not in json.dumps(store.doctor())
        with pytest.raises(shore.DeniedError):
            store.put("o", "C", CELLS, backend="none")


def test_a_syntax_error_in_the_configuration_quotes_no_value(store_path):
    store_path.mkdir()
    (store_path / "config.json").write_text(f'{{"backends": {{"b": {{"options": {{"key" "{SECRET}"}}}}}}}}')

    with pytest.raises(shore.BadConfigError, match=r"config.json:1:.*expected$"):
        shore.open(store_path)


@pytest.mark.parametrize("reached", [False, True])
def test_a_store_that_is_copied_before_it_has_cells_on_a_server_gets_a_place_of_its_own(
    store_path, backend_settings, reached
):
    configure(store_path, backends={"far": backend_settings("mongodb")})
    with shore.open(store_path) as store:
        store.put("o", "C", CELLS[:0], backend="far" if reached else "native")
    paths = [store_path, shutil.copytree(store_path, store_path.with_name("copy"))]

    for number, path in enumerate(paths):
        with shore.open(path) as store:
            store.put("o", "C", CELLS[number:], backend="far")
            store.gc()
    for number, path in enumerate(paths):
        with shore.open(path) as store:
            assert_same(store.get("o", "C"), CELLS[number:])


def test_a_failed_conformance_check_leaves_nothing_to_fail_the_next(tmp_path):
    def fails(_, store):
        store.put("o", "C", [1])
        store.snapshot("before")
        raise AssertionError

    def finds_nothing(_, store):
        report = store.query()
        assert (report["objects"], report["snapshots"]) == ([], [])

    subject = Subject.create(tmp_path / "scratch", {"plugin": "native"}, None)

    assert [_passes(check, subject) for check in (fails, finds_nothing)] == [False, True]
