"""Makes the archive of a release: its headers, programs written against them, and something in each stored format.

usage: unshare --map-root-user --uts sh -c 'hostname example && python3 tests/frozen/make.py PREFIX NAME.tar.xz'

Add one whenever a format's version or the ABI rises, and never make one again: tests/test_frozen.py tries them all.
Beside the stores it puts the arrays that they were given, so that the expected values do not come from SHORE.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import bson
import numpy as np

REPOSITORY = Path(__file__).resolve().parents[2]
PREFIX, ARCHIVE = (Path(path).resolve() for path in sys.argv[1:])
ROOT = Path("/var/tmp/frozen")  # The stores record it.
sys.path[:0] = map(str, [PREFIX / "lib/python3/dist-packages", REPOSITORY / "tests", REPOSITORY / "bench"])

import shore  # noqa: E402
from arrays import DATATYPES, MIB, digest_of_texts, sample  # noqa: E402
from storage_servers import Ceph, Mongod, running  # noqa: E402
from stores import configure, place  # noqa: E402

SOURCES = [
    *("tests/frozen/client.c", "tests/plugins/data_network_spool.c", "examples/backend/backend_files.c"),
    *("examples/processor/processor_clip.c", "examples/stencils/five_point.c", "examples/stage/stage_audit.c"),
    *("tests/frozen/processor_same.c", "tests/plugins/message_network_alias.c"),
    *("examples/stage/workflows/audited.json", "recipes/summer_days.json"),
]
TOLERANCE = 1e-3
SMOOTH = np.sin(np.arange(40 * 16 * 12) / 50).reshape(40, 16, 12) + 2
ENCODINGS = {
    "zstd": [{"op": "compress", "codec": "zstd"}, {"op": "tile", "shape": [8, 4, 6]}],
    "lz4": [{"op": "compress", "codec": "lz4"}],
    "levels": [{"op": "levels", "count": 2}],
    "zfp": [{"op": "compress", "codec": "zfp", "tolerance": TOLERANCE}],
    "isabela": [{"op": "compress", "codec": "isabela", "tolerance": TOLERANCE}],
}
KEYS = {
    "number": (np.arange(12) - 4, {}),
    "float": (np.arange(12) / 7, {}),
    "text": (np.array(list("abcdefghijkl"), object), {}),
    "trixel": ((np.arange(12) << 55) + 2, {"level": 2}),
}
TABLE = """
import numpy as np
from casacore import tables
columns = [tables.makescacoldesc("NAME", ""), tables.makearrcoldesc("FIXED", 0j, shape=[2, 3]),
           tables.makearrcoldesc("RAGGED", 0.0, ndim=1)]
with tables.table("table", tables.maketabdesc(columns), nrow=4, ack=False) as table:
    table.putcol("NAME", list("abcd"))
    table.putcol("FIXED", np.arange(24).reshape(4, 2, 3) * 1j)
    for row in range(3):
        table.putcell("RAGGED", row, np.arange(row + 1.0))
    table.putcell("RAGGED", 1, np.ones(10_000))
    table.putkeyword("TELESCOPE", "VLA")
    with tables.table("table/SUB", tables.maketabdesc(columns[:1]), nrow=1, ack=False) as sub:
        sub.putcell("NAME", 0, "inner")
        table.putkeyword("SUB", sub)
"""

expected = []


def expect(part, doid, column, cells, tolerance=0, **options):
    content = {"texts": digest_of_texts(cells)} if cells.dtype == object else {}
    if not content:
        np.save(ROOT / "expected" / f"{len(expected)}.npy", cells)
    expected.append(
        {"part": part, "doid": doid, "column": column, "options": options, "tolerance": tolerance, **content}
    )


def put(part, store, doid, column, cells, tolerance=0, **options):
    store.put(doid, column, cells, 0, **options)
    expect(part, doid, column, cells, tolerance)


def put_each_datatype(part, store, backend):
    for datatype in DATATYPES:
        put(part, store, f"types/{backend}", datatype, sample((5, 3), datatype), backend=backend)


def put_history(store):
    """Overwritten slices, removed rows and a gap, with a snapshot from before."""
    cells = np.arange(600 * 30).reshape(600, 30)
    store.put("história", "A", cells)
    store.snapshot("before", "história")
    expect("local", "história", "A", cells.copy(), as_of="before")

    cells[10:20, 1::3] = -1
    store.put("história", "A", cells[10:20, 1::3], 10, slice=np.s_[1::3])
    store.remove_rows("história", [[15, 100]])
    store.put("história", "A", cells[:1], 502)
    expect("local", "história", "A", np.r_[cells[:15], cells[115:], np.full((2, 30), 7), cells[:1]], fill=7)


def put_encoded(store):
    for name, steps in ENCODINGS.items():
        put("local", store, "encoded", name, SMOOTH, 3 * TOLERANCE * ("tolerance" in steps[0]), on_put=steps)
    expect("local", "encoded", "levels", SMOOTH[::4, ::4, ::4], level=2)
    put("local", store, "encoded", "bits", SMOOTH > 2, process=[{"op": "compress", "codec": "bits"}])

    put("local", store, "encoded", "texts", sample((50, 3), "string"), on_put=ENCODINGS["lz4"])

    keys = np.arange(20_000) * 7919 % 500
    put("local", store, "searched", "KEY", keys, process=[{"op": "index"}])
    put("local", store, "searched", "TIME", np.arange(20_000.0))
    expect("local", "searched", "TIME", np.flatnonzero(keys == 3).astype(float), where="KEY == 3")
    expect("local", "searched", "KEY", keys[19_990:], where="TIME >= 19990")


def make_local():
    configure(ROOT / "local", version=1, backends={"adios2": {"plugin": "adios2"}})
    np.save(ROOT / "imported.npy", np.array([(1, 2.5)], [("a", "<i2"), ("b", "<f8")]))
    subprocess.run(["shore", "--url", "local", "import", "imported.npy", "imported"], check=True)
    subprocess.run(["shore", "--url", "local", "run", "--", sys.executable, "-c", TABLE], check=True)

    with shore.open("local") as store:
        for backend in ("native", "hdf5", "adios2"):
            put_each_datatype("local", store, backend)
        put_history(store)
        put_encoded(store)
        attributes = {"_FillValue": np.float32("nan"), "big": np.uint64(2**64 - 1), "list": [1, "two"]}
        store.put("described", "A", np.zeros((1, 2), "float32"), attributes=attributes, dimensions=["time", "x"])
        store.backup()


def make_tiered():
    """It has a hot copy, and is taken while it is open, so its catalogue's log is as a crash leaves it."""
    place(ROOT / "open", {}, maintenance=False, tiers=[{"backend": "hdf5", "capacity": 1}, {"backend": "native"}])
    with shore.open("open") as store:
        for column in "ABCDEFGH":
            put("tiered", store, "o", column, np.full((1, MIB // 4), ord(column), "uint8"))
            store.gc()
        for _ in range(5):
            store.get("o", "A")
        store.gc()
        assert store.profile()["tiers"][0]["copied_bytes"] > 0
        subprocess.run(["cp", "--archive", "open", "tiered"], check=True)
    shutil.rmtree("open")


def make_on_servers(scratch):
    for name in ("mongod", "ceph"):
        (scratch / name).mkdir()
    with running(Mongod(scratch / "mongod")) as mongod, running(Ceph(scratch / "ceph")) as ceph:
        entries = {name: {"plugin": name, "url": mongod.url("frozen")} for name in ("mongodb", "gridfs")}
        entries["rados"] = {"plugin": "rados", "conf": str(ceph.conf)}
        configure(scratch / "store", backends=entries, catalog=entries["mongodb"] | {"path": str(scratch)})
        with shore.open(scratch / "store") as store:
            for backend in entries:
                put_each_datatype("servers", store, backend)
                larger_than_a_file = bytes(range(251)) * ((17 if backend == "rados" else 9) * MIB // 251)
                put("servers", store, "large", backend, np.array([larger_than_a_file], object), backend=backend)

        (ROOT / "mongodb").mkdir()
        with mongod.client() as client:
            for name in client.frozen.list_collection_names():
                (ROOT / "mongodb" / name).write_bytes(b"".join(map(bson.encode, client.frozen[name].find())))
        ceph.run("rados", "-p", "shore", "rm", "ready")
        ceph.run("rados", "-p", "shore", "--all", "export", ROOT / "rados")


def make_cluster():
    subprocess.run(["shore", "cluster", "up", "cluster", "--nodes", "2"], check=True, stdout=subprocess.DEVNULL)
    try:
        url = json.loads((ROOT / "cluster/roster.json").read_text())["urls"][0]
        with shore.open(url, key="cluster/admin", server_key="cluster/key.pub") as store:
            put("cluster", store, "by rows", "A", np.arange(20).reshape(10, 2), partition={"rows": 3})
            for name, (keys, more) in KEYS.items():
                put("cluster", store, f"by {name}", "KEY", keys, partition={"key": "KEY", "fragments": 3, **more})
            put("cluster", store, "moved", "A", np.arange(3.0))
            store.move("moved", "moved", to_url=next(peer["url"] for peer in store.peers() if not peer.get("self")))
    finally:
        subprocess.run(["shore", "cluster", "down", "cluster"], check=True, stdout=subprocess.DEVNULL)
    for pattern in ("key*", "admin*", "env", "*.log"):
        for path in (ROOT / "cluster").glob(pattern):
            path.unlink()


def main():
    os.environ["PATH"] = f"{PREFIX}/bin:{os.environ['PATH']}"
    shutil.copytree(PREFIX / "include", ROOT / "include")
    for name in ("sources", "expected"):
        (ROOT / name).mkdir()
    for source in SOURCES:
        shutil.copy(REPOSITORY / source, ROOT / "sources")
    shutil.copytree(REPOSITORY / "plugins/format/npy", ROOT / "sources/format/npy")
    (ROOT / "sources/common").mkdir()
    shutil.copy(REPOSITORY / "plugins/common/read_fully.h", ROOT / "sources/common")

    os.chdir(ROOT)
    make_local()
    make_tiered()
    make_cluster()
    with tempfile.TemporaryDirectory() as scratch:
        make_on_servers(Path(scratch))
    (ROOT / "expected.json").write_text(json.dumps(expected))
    subprocess.run(["tar", "--create", "--sparse", "--xz", "--numeric-owner", "--file", ARCHIVE, "."], check=True)


if __name__ == "__main__":
    ROOT.mkdir()
    try:
        main()
    finally:
        shutil.rmtree(ROOT)
