"""Tables whose cells go through steps, against the same on stock storage."""

import contextlib
import json

import numpy as np
import pytest

from arrays import assert_same
from contents import assert_alike, facts_of_tables
from making import array, counting, create, read, scalar, small_table, update
from sides import Setting, Side, assert_same_tables

pytest_plugins = ["casacore_fixtures"]
pytestmark = pytest.mark.embedded

SHAPE = ROWS, CHANNELS, _ = 300, 128, 4
CHANGES = [
    "update t set DATA[3:5,] = DATA[3:5,] * 2, FLAG[100,] = T where rowid() % 50 == 7",
    "update t set DATA = -DATA where rowid() in [120:140]",
    "delete from t where rowid() in [0, 127, 128, 200:210]",
    "select TIME, DATA[8:16,] as DATA, FLAG[8:16,] as FLAG from t giving split as plain",
]


@pytest.fixture
def compressing(drop_in, prefix, tmp_path):
    (tmp_path / "config.json").write_text('{"version": 1, "workflow": "compressed"}')
    url = str(tmp_path / "store")
    setting = Setting(tmp_path, url, [prefix / "bin/shore", "--url", url, "--config", tmp_path / "config.json"])
    with setting.cleanup, contextlib.closing(Side(setting, tmp_path / "compressing")) as side:
        yield side


def observe():
    """Visibilities of few bits, as a correlator makes them."""
    generator = np.random.default_rng(1)
    columns = [scalar("TIME", "double"), array("DATA", "complex", SHAPE[1:]), array("FLAG", "boolean", ndim=2)]
    with create("t", columns, ROWS) as table:
        table.putcol("TIME", np.arange(ROWS) / 2)
        table.putcol("DATA", generator.integers(-99, 99, (*SHAPE, 2)).astype("float32").view("complex64")[..., 0])
        table.putcol("FLAG", generator.random(SHAPE) < 0.01)


def test_a_workflow_compresses_and_tiles_a_table(compressing, stock):
    import shore  # Stock casacore's process loads this module too, and has no sanitizer.

    for side in (compressing, stock):
        side.call(observe)

    doid = compressing.doid("t")
    with shore.open(compressing.setting.url) as store:
        columns = store.query(doid)["columns"]
        assert columns["DATA"]["stored_bytes"] < np.prod(SHAPE) * 8 / 2
        assert columns["FLAG"]["stored_bytes"] < np.prod(SHAPE) / 8 / 2
        store.get(doid, "DATA", slice=np.s_[8:16])
        assert shore.last_reply()["bytes_read"] < columns["DATA"]["stored_bytes"] * 2 * 8 / CHANNELS

    for side in (compressing, stock):
        for statement in CHANGES:
            side.taql(statement)
    assert_same_tables(compressing, stock)


def make_small():
    small_table().close()


def negate_and_read():
    with update() as table:
        table.putcol("FIXED", -table.getcol("FIXED"))
    with read() as table:
        return table.getcol("FIXED")


def test_no_step_changes_the_values_of_a_table(under_shore):
    under_shore.call(make_small)
    doubled = {"op": "compute", "expression": "value * 2"}
    steps = ["--on-put", json.dumps(doubled), "--on-get", json.dumps(doubled | {"datatype": "float64"})]
    under_shore.shore("put", under_shore.doid("t"), "FIXED", *steps)

    assert_same(under_shore.call(negate_and_read), -counting(6, 2, 3))


def test_an_imported_table_is_compressed(under_shore, stock):
    stock.call(observe)
    under_shore.shore("import", stock.directory / "t", "packed", "--process", '{"op": "compress", "codec": "lz4"}')
    under_shore.shore("attach", "packed", "t")

    assert json.loads(under_shore.shore("query", "packed", "FLAG"))["stored_bytes"] < np.prod(SHAPE) / 8
    assert_alike(under_shore.call(facts_of_tables), stock.call(facts_of_tables))
