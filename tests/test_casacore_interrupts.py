"""An interrupted `taql update` leaves a table that opens, and holds all that was flushed."""

import pytest

from interruptions import ROUNDS, interrupt

pytest_plugins = ["casacore_fixtures"]


@pytest.mark.heavy
@pytest.mark.parametrize("cause", ["kill", "full-disk"])
def test_an_interrupted_update_leaves_each_cell_whole(drop_in, prefix, tmp_path, monkeypatch, cause):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    launcher = [prefix / "bin" / "shore", "--url", tmp_path / "store", "run", "--"]
    assert interrupt(cause, ROUNDS, tmp_path, launcher) == {"intact": ROUNDS}
