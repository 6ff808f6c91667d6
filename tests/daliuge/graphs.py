"""Runs in the environment that has DALiuGE: a graph on its node manager, through the REST interface."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from dlg import drop_loaders, droputils
from dlg.apps.app_base import BarrierAppDROP
from dlg.data.io import OpenMode
from dlg.manager.client import NodeManagerClient
from dlg.utils import portIsOpen

from shore.daliuge import ShoreDROP

PORT = 8000
FINISHED, COMPLETED = 4, 2


class Negate(BarrierAppDROP):
    """Knows nothing of SHORE."""

    def run(self):
        drop_loaders.save_npy(self.outputs[0], -drop_loaders.load_npy(self.inputs[0]))


class SumInPlace(BarrierAppDROP):
    """Is given only a reference, and goes to the store itself."""

    def run(self):
        rows = self.inputs[0]
        self.outputs[0].write(str(rows.store.get(rows.doid, rows.column, rows.row, rows.rows).sum()))


def data(oid, dropclass="shore.daliuge.ShoreDROP", **parameters):
    return {"oid": oid, "name": oid, "categoryType": "Data", "dropclass": dropclass, **parameters}


def application(oid, dropclass, source, target):
    return {
        "oid": oid,
        "name": oid,
        "categoryType": "Application",
        "dropclass": dropclass,
        "inputs": [source],
        "outputs": [target],
    }


def run_graph(directory):
    copy, file = "dlg.apps.simple.CopyApp", "dlg.data.drops.file.FileDROP"
    graph = [
        data("in", file, filepath=f"{directory}/in.bin"),
        application("store", copy, "in", "stream"),
        data("stream"),
        application("again", copy, "stream", "named"),
        data("named", doid="kept"),
        application("fetch", copy, "named", "out"),
        data("out", file, filepath=f"{directory}/out.bin"),
        data("rows", doid="obs", column="DATA", row=2, rows=5),
        application("negate", "graphs.Negate", "rows", "result"),
        data("result", doid="obs", column="NEGATED", row=2),
        application("sum", "graphs.SumInPlace", "rows", "total"),
        data("total", doid="total"),
    ]
    command = [
        Path(sys.executable).with_name("dlg"),
        "nm",
        "-H",
        "127.0.0.1",
        "-P",
        str(PORT),
        "--no-dlm",
        "-l",
        directory,
    ]
    with subprocess.Popen(command) as manager:
        try:
            assert portIsOpen("127.0.0.1", PORT, 100)
            client = NodeManagerClient("127.0.0.1", PORT)
            client.create_session("run")
            client.append_graph("run", graph)
            client.deploy_session("run", ["in", "rows"])
            while client.session_status("run") != FINISHED:
                assert manager.poll() is None
                time.sleep(0.05)
            states = {uid: state["status"] for uid, state in client.graph_status("run").items()}
            assert states == {drop["oid"]: COMPLETED for drop in graph}
        finally:
            manager.kill()


def use_drops():
    stream = ShoreDROP("a", "a", doid="stream")
    assert not stream.exists()
    for part in (b"one ", memoryview(b"two "), "thrée"):
        stream.write(part)
    assert not stream.exists()
    stream.setCompleted()
    assert (droputils.allDropContents(stream, 3), stream.getIO().size()) == ("one two thrée".encode(), 14)
    assert stream.dataURL == "shore:stream"

    shorter = stream.getIO()
    shorter.open(OpenMode.OPEN_WRITE)
    shorter.write(b"x")
    shorter.close()
    assert droputils.allDropContents(stream) == b"x"
    stream.delete()
    assert not stream.exists()

    reference = ShoreDROP("b", "b", doid="obs", column="DATA", row=8)
    reference.setCompleted()
    assert np.array_equal(drop_loaders.load_npy(reference), reference.store.get("obs", "DATA", 8))
    assert reference.getIO().size() == len(droputils.allDropContents(reference))
    reference.delete()
    assert reference.exists()
    assert ShoreDROP("c", "c", doid="obs", column="DATA", rows=0).dataURL == "shore:obs?column=DATA&rows=0"


def use_drops_and_run_graph(directory):
    use_drops()
    run_graph(directory)
