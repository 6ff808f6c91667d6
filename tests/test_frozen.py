"""What each release stored still opens, and what was written against it still runs. See frozen/make.py."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, digest_of_texts, sample
from stores import configure
from workers import DEADLINE_SECONDS

ARCHIVES = sorted(Path(__file__).with_name("frozen").glob("*.tar.xz"))
PLUGINS = [
    "backend_files",
    "processor_clip",
    "stage_audit",
    "data_network_spool",
    "processor_same",
    "message_network_alias",
]

pytest_plugins = ["casacore_fixtures"]


def run(*command, **keywords):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False, **keywords
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def cc(sources, *arguments):
    """A sanitizer's runtime would only slow the compiler."""
    run("cc", *arguments, cwd=sources, env=os.environ | {"LD_PRELOAD": ""})


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def release(request, tmp_path):
    run("tar", "--extract", "--no-same-owner", "--file", request.param, "--directory", tmp_path)
    return tmp_path


def assert_holds_all(release, part, store):
    entries = json.loads((release / "expected.json").read_text())
    assert any(entry["part"] == part for entry in entries)

    for number, entry in enumerate(entries):
        if entry["part"] != part:
            continue
        cells = store.get(entry["doid"], entry["column"], **entry["options"])
        if "texts" in entry:
            assert digest_of_texts(cells) == entry["texts"]
        elif entry["tolerance"]:
            np.testing.assert_allclose(
                cells, np.load(release / f"expected/{number}.npy"), atol=entry["tolerance"], rtol=0
            )
        else:
            assert_same(cells, np.load(release / f"expected/{number}.npy"))


def assert_whole_and_usable(release, part, store):
    assert_holds_all(release, part, store)
    store.put("new", "A", [1], backend="native")
    store.gc()

    assert store.check()["damaged"] == []
    assert_holds_all(release, part, store)


@pytest.mark.parametrize("catalogue", ["kept", "restored"])
def test_a_store_opens_whole(release, prefix, backend_settings, catalogue):
    backend_settings("adios2")
    if catalogue == "restored":
        (release / "local/catalog.db").unlink()
        run(prefix / "bin/shore", "--url", release / "local", "restore")

    with shore.open(release / "local") as store:
        assert store.profile()["backends"]
        assert_whole_and_usable(release, "local", store)
        described = store.query("described", "A")
        for condition in ("KEY == 3", "TIME >= 19990"):  # Without its index or statistics, all would be read.
            assert store.query("searched", where=condition)["bytes_read"] < 20_000 * 8

    attributes = described["attributes"]
    assert (described["dimensions"], attributes["list"]) == (["time", "x"], [1, "two"])
    assert_same(np.asarray(attributes["_FillValue"]), np.float32("nan"))
    assert_same(np.asarray(attributes["big"]), np.uint64(2**64 - 1))


def test_a_store_with_tiers_opens_as_a_crash_left_it(release):
    assert (release / "tiered/catalog.db-wal").stat().st_size > 0

    with shore.open(release / "tiered") as store:
        assert store.profile()["tiers"][0]["copied_bytes"] > 0
        assert_whole_and_usable(release, "tiered", store)


def test_an_import_is_exported_as_it_came(release, prefix):
    run(prefix / "bin/shore", "--url", release / "local", "export", "imported", release / "exported.npy")

    assert_same(np.load(release / "exported.npy"), np.load(release / "imported.npy"))


@pytest.mark.usefixtures("drop_in")
def test_a_casacore_table_opens_from_its_directory_and_from_its_object(release, prefix):
    script = """if True:
        from casacore import tables
        for name in ("table", "attached"):
            table = tables.table(name, ack=False)
            print(table.getcol("NAME"), table.getcell("FIXED", 3).imag.sum(), table.getcell("RAGGED", 2),
                  table.getcell("RAGGED", 1).sum(),
                  table.iscelldefined("RAGGED", 3), table.getkeyword("TELESCOPE"),
                  tables.table(table.getkeyword("SUB"), ack=False).getcol("NAME"))
    """
    command = [prefix / "bin/shore", "--url", release / "local"]
    for pointer in (release / "table").rglob("table.shore"):
        pointer.write_text(json.dumps(json.loads(pointer.read_text()) | {"url": str(release / "local")}))
    run(*command, "attach", json.loads((release / "table/table.shore").read_text())["doid"], release / "attached")

    lines = run(*command, "run", "--", sys.executable, "-c", script, cwd=release).splitlines()
    assert lines == ["['a', 'b', 'c', 'd'] 123.0 [0. 1. 2.] 10000.0 False VLA ['inner']"] * 2


def test_a_cluster_starts_with_its_objects(release, prefix):
    cluster = release / "cluster"
    run(prefix / "bin/shore", "cluster", "up", cluster)
    try:
        url = json.loads((cluster / "roster.json").read_text())["urls"][0]
        with shore.open(url, key=str(cluster / "admin"), server_key=str(cluster / "key.pub")) as store:
            for name in ("number", "float", "text", "trixel"):  # It is refused if a key now belongs elsewhere.
                store.put(f"by {name}", "KEY", store.get(f"by {name}", "KEY"), 0)
            assert_whole_and_usable(release, "cluster", store)
    finally:
        run(prefix / "bin/shore", "cluster", "down", cluster)


@pytest.mark.heavy
def test_a_catalogue_and_cells_on_servers_open_whole(
    release, mongod, database, mongodb_catalog, ceph, backend_settings
):
    import bson

    with mongod.client() as client:
        for dump in (release / "mongodb").iterdir():
            for document in bson.decode_all(dump.read_bytes()):
                client[database][dump.name].insert_one(document)
    ceph.run("rados", "-p", "shore", "import", release / "rados")
    backends = {name: backend_settings(name) for name in ("mongodb", "gridfs", "rados")}
    configure(release / "store", backends=backends, catalog=mongodb_catalog)

    with shore.open(release / "store") as store:
        assert_whole_and_usable(release, "servers", store)


@pytest.mark.parametrize("headers", ["its own", "today's"])
def test_a_program_and_plugins_run_when_built_with_headers(release, prefix, daemon, monkeypatch, headers):
    """The first shows that the ABI is kept, and the second the API."""
    sources, include = release / "sources", (release if headers == "its own" else prefix) / "include"
    inner = prefix / "lib/shore/plugins/message_network_zeromq.so"
    (release / "spool").mkdir()
    for name in PLUGINS:
        flags = ["-shared", "-fPIC", f"-I{include}", f'-DSPOOL="{release}/spool"', f'-DINNER="{inner}"']
        cc(sources, *flags, f"{name}.c", "-ljansson", "-o", f"{name}.so")
    cc(sources, "-D_GNU_SOURCE", *flags, *sources.glob("format/npy/*.c"), "-ljansson", "-o", "format_npy.so")
    cc(sources, f"-I{include}", "client.c", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lshore")

    (release / "workflows").mkdir()
    shutil.copy(sources / "audited.json", release / "workflows")
    paths = {"plugin_path": [str(sources)], "workflow_path": [str(release / "workflows")], "workflow": "audited"}
    daemon.configure(
        **paths,
        backends={"mine": {"plugin": "files"}},
        stages={"audit": {"file": "audit.log"}},
        networks={"message": "alias", "data": ["spool", "frames"]},
    )
    daemon.urls = [daemon.url.replace("ipc://", "alias://")]
    monkeypatch.setenv("SHORE_CONFIG", str(daemon.config_path))
    run(sources / "a.out", release / "embedded")
    run(sources / "a.out", daemon.start().url)

    for store in (release / "embedded", daemon.store_path):
        audit = [json.loads(line)["operation"] for line in (store / "audit.log").read_text().splitlines()]
        assert audit == ["put", "put", "put", "delete"]
    with shore.open(daemon.url) as store:
        store.put("large", "A", sample((MIB,), "uint8"))
        assert_same(store.get("large", "A"), sample((MIB,), "uint8"))
        store.put("same", "A", np.full(1000, 7), process=[{"op": "compress", "codec": "same"}])
        assert (store.get("same", "A").sum(), store.query("same", "A")["stored_bytes"]) == (7000, 8)
    assert list((release / "spool").iterdir())

    command = [prefix / "bin/shore", "--url", daemon.url]
    run(*command, "import", release / "imported.npy", "again")
    run(*command, "export", "again", release / "again.npy")
    assert_same(np.load(release / "again.npy"), np.load(release / "imported.npy"))


def test_a_stencil_that_was_built_then_and_a_recipe_still_run(release):
    sources = release / "sources"
    cc(sources, "-shared", "-fPIC", "-I../include", "five_point.c", "-o", "five_point.so")
    configure(release / "store", processors={"stencil": {"path": [str(sources)]}})
    cells = np.arange(20, dtype="float32").reshape(1, 4, 5) ** 2
    days = {"dimensions": ["time"], "attributes": {"units": "days since 2001-01-01"}}

    with shore.open(release / "store") as store:
        store.put("o", "A", cells)
        averages = store.get("o", "A", process=[{"op": "stencil", "function": "five_point", "boundary": "wrap"}])
        store.put("days", "time", np.arange(3), **days)
        store.put("days", "T", [20.0, 26.0, 30.0], dimensions=["time"], attributes={"units": "degC"})
        assert store.get("days", "T", process=shore.recipe(sources / "summer_days.json")).tolist() == [2]
    neighbours = [np.roll(cells, shift, axis) for shift in (-1, 1) for axis in (1, 2)]
    np.testing.assert_allclose(averages, (cells + sum(neighbours)) / 5, rtol=1e-6)
