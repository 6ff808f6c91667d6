"""Steps come from a call, a column or a workflow, and a wrong one changes nothing."""

import json

import numpy as np
import pytest

import shore
from arrays import assert_same
from steps import INDEX, compress, compute, stored, tile
from stores import PATHS, configure

pytestmark = pytest.mark.one_kind

CELLS = np.arange(60_000, dtype="float32").reshape(-1, 6) % 50


def steps_of(store, doid="o", column="C"):
    encodings = store.query(doid, column).get("encodings", [])
    return [[step.get("codec", step["op"]) for step in encoding["steps"]] for encoding in encodings]


@pytest.mark.catalog
def test_recorded_steps_run_on_every_later_put_and_get(store):
    on_put, on_get = [compute("value + 1"), compress()], [compute("value * 2", datatype="float64")]
    store.put("o", "C", CELLS, on_put=on_put, on_get=on_get)
    for row in range(3):
        store.put("o", "C", CELLS[row : row + 1], ack="buffered")
    store.move("o", "p")
    store.copy("p", "o")
    kept = np.concatenate([CELLS, CELLS[:3]]) + 1

    report = store.query("o", "C")
    assert (report["on_put"], report["on_get"]) == (on_put, on_get)
    assert report["stored_bytes"] < CELLS.nbytes / 4
    for row in range(20):
        assert_same(store.get("o", "C", row, 1), kept[row : row + 1].astype("float64") * 2)
    assert_same(store.get("o", "C", process=[compute("-value")]), kept.astype("float64") * -2)
    assert_same(store.get("o", "C", verbatim=True), kept)

    store.copy("o", "q", "C", process=[compute("value", datatype="int8")])
    assert_same(store.get("q", "C"), kept.astype("int8"))

    store.put("o", "C", on_put=[], on_get=[])
    store.put("o", "C", CELLS, 0)
    assert_same(store.get("o", "C", 0, len(CELLS)), CELLS)


def test_the_steps_of_a_call_are_for_that_call_and_come_first(store):
    store.put("o", "once", CELLS, process=[compress()])
    store.put("o", "once", CELLS[:5000])
    store.put("o", "C", CELLS, on_put=[compress()], process=[compress("lz4")])
    store.put("o", "off", CELLS, on_put=[compress()], process=[{"op": "compress", "off": True}])

    assert steps_of(store, column="once") == [["zstd"], []]
    assert steps_of(store) == [["lz4"]]
    assert stored(store, column="off") == CELLS.nbytes


def test_a_workflow_has_steps_for_the_columns_that_they_suit(store_path):
    configure(store_path, **PATHS)
    (store_path / "workflows").mkdir()
    process = {"put": [compress("bits"), compress(columns="*DATA")], "get": [compute("value + 1", columns=["N"])]}
    (store_path / "workflows/small.json").write_text(json.dumps({"version": 1, "process": process}))

    with shore.open(store_path, workflow="small") as store:
        for column, cells in {"FLAG": CELLS > 9, "MODEL_DATA": CELLS, "N": CELLS}.items():
            store.put("o", column, cells)
        assert stored(store, column="FLAG") < CELLS.size / 7
        assert stored(store, column="MODEL_DATA") < CELLS.nbytes / 4
        assert stored(store, column="N") == CELLS.nbytes
        assert_same(store.get("o", "N"), CELLS + 1)
        assert_same(store.get("o", "MODEL_DATA"), CELLS)


def test_a_copy_of_an_object_processes_each_column_that_a_step_suits(store):
    store.put("o", "C", CELLS, attributes={"unit": "K"})
    store.put("o", "text", ["a", "b"])
    store.put("o/sub", "C", CELLS)
    store.copy("o", "p", process=[compute("value / 2"), compress()])

    assert_same(store.get("p", "C"), CELLS / 2)
    assert_same(store.get("p/sub", "C"), CELLS / 2)
    assert store.get("p", "text").tolist() == ["a", "b"]
    assert store.query("p", "C")["attributes"] == {"unit": "K"}
    assert stored(store, "p") < CELLS.nbytes / 4
    assert_same(store.get("o", "C"), CELLS)


def test_a_wrong_step_is_named_and_changes_nothing(store):
    wrong = [
        (compress(), shore.InvalidError, "list of steps"),
        (["zstd"], shore.InvalidError, "step 1.*object"),
        ([INDEX, {"op": "squeeze"}], shore.Error, "step 2.*squeeze"),
        ([{"op": "compress"}], shore.InvalidError, "codec"),
        ([{"op": "zstd"}], shore.InvalidError, "is a codec"),
        ([compress(levle=3)], shore.InvalidError, "levle"),
        ([compress(level=99)], shore.InvalidError, "level"),
        ([compress("zfp")], shore.InvalidError, "tolerance"),
        ([compress("isabela", tolerance=-1)], shore.InvalidError, "tolerance"),
        ([compress("bits")], shore.MismatchError, "bool"),
        ([INDEX], shore.MismatchError, "index"),
        ([tile(4, 4, 4)], shore.MismatchError, "shape"),
        ([tile(0, 4)], shore.InvalidError, "shape"),
        ([compute("value +")], shore.InvalidError, "character"),
        ([compute("value", datatype="int8")], shore.InvalidError, "keep the datatype"),
    ]
    for steps, error, words in wrong:
        for option in ("process", "on_put"):
            with pytest.raises(error, match=words):
                store.put("o", "C", CELLS[:10], **{option: steps})
    assert list(store) == []
