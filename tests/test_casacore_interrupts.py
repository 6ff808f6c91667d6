"""An interrupted `taql update` leaves a table that opens, and holds all that was flushed."""

import pytest

from interruptions import ROUNDS, interrupt

pytest_plugins = ["casacore_fixtures"]


@pytest.mark.heavy
@pytest.mark.parametrize("cause", ["kill", "full-disk"])
def test_an_interrupted_update_leaves_each_cell_whole(drop_in, prefix, tmp_path, thorough, cause):
    rounds = ROUNDS if thorough else 20
    launcher = [prefix / "bin" / "shore", "--url", tmp_path / "store", "run", "--"]
    assert interrupt(cause, rounds, tmp_path, launcher) == {"intact": rounds}
