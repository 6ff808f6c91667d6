"""Drops in SHORE, in a graph that the DALiuGE engine runs."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same
from clusters import OWN_NETWORK
from workers import DEADLINE_SECONDS


@pytest.mark.heavy
def test_a_graph_passes_byte_streams_and_column_references(daemon, tmp_path):
    python = Path(os.environ.get("SHORE_DALIUGE", "/nonexistent")) / "bin" / "python"
    if not python.exists():
        pytest.skip("daliuge-engine is missing; set SHORE_DALIUGE")

    content = np.random.default_rng(1).bytes(9 * MIB + 1)
    (tmp_path / "in.bin").write_bytes(content)
    cells = np.arange(40).reshape(10, 4)
    with shore.open(daemon.start().url) as store:
        store.put("obs", "DATA", cells)

        path = f"{Path(__file__).parent / 'daliuge'}:{os.environ['PYTHONPATH']}"
        environment = os.environ | {"SHORE_URL": daemon.url, "DLG_ROOT": str(tmp_path), "PYTHONPATH": path}
        program = f"import graphs; graphs.use_drops_and_run_graph({str(tmp_path)!r})"
        subprocess.run([*OWN_NETWORK, python, "-c", program], env=environment, timeout=DEADLINE_SECONDS, check=True)

        assert (tmp_path / "out.bin").read_bytes() == content
        for doid in ("kept", "daliuge/run/stream"):
            assert store.get(doid, "bytes").tobytes() == content
        assert_same(store.get("obs", "NEGATED", 2), -cells[2:7])
        assert store.get("total", "bytes").tobytes() == str(cells[2:7].sum()).encode()
        assert store.query()["objects"] == ["daliuge", "kept", "obs", "total"]
