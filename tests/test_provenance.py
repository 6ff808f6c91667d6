"""A query tells who wrote a column, when, through which workflow, and from what."""

import getpass
import socket
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import shore

pytestmark = [pytest.mark.catalog, pytest.mark.one_kind]


def history(store, doid, column, *keys):
    return [tuple(entry.get(key) for key in keys) for entry in store.query(doid, column)["provenance"]]


def test_puts_tell_who_made_them_when_and_through_which_workflow(store, kind, run_shore):
    before = int(time.time())
    store.put("o", "C", [1])
    store.put("o", "C", [2], ack="buffered")
    store.put("o", "C", [3], workflow="graph")
    store.put("o", "C", attributes={"unit": "Jy"})
    run_shore("put", "o", "C", "--values", "[4]")

    python = Path(sys.orig_argv[0]).name
    assert history(store, "o", "C", "program", "workflow") == [
        (python, "default"),
        (python, "graph"),
        ("shore", "default"),
    ]
    client = {"ipc": "owner", "tcp": "admin"}.get(kind)
    assert set(history(store, "o", "C", "operation", "user", "host", "client")) == {
        ("put", getpass.getuser(), socket.gethostname(), client)
    }
    assert all(before <= first <= last <= time.time() for first, last in history(store, "o", "C", "first", "last"))


def test_a_copy_inherits_the_history_and_adds_its_source_and_steps(store):
    given = {"source": "correlator 3", "steps": [{"op": "average", "seconds": 2}]}
    store.put("o", "C", np.ones((2, 4)), provenance=given)
    store.snapshot("then")
    store.copy("o", "whole")
    store.copy("o", "cut", "C", slice=np.s_[1:3], as_of="then")
    store.copy("o", "rows", "C", row=1, rows=1)
    store.delete("o")
    store.move("whole", "renamed")

    first = ("put", given["source"], given["steps"])
    keys = ("operation", "source", "steps")
    assert history(store, "renamed", "C", *keys) == [first, ("copy", {"doid": "o"}, None)]
    assert history(store, "cut", "C", *keys) == [
        first,
        ("copy", {"doid": "o", "column": "C", "as_of": "then"}, [{"op": "slice", "slice": [[1, 3, 1]]}]),
    ]
    assert history(store, "rows", "C", *keys) == [("copy", {"doid": "o", "column": "C"}, None)]


def test_an_import_names_its_file_and_a_crossing_its_store(store, url, run_shore, tmp_path):
    np.save(tmp_path / "in.npy", np.arange(3))
    run_shore("import", "in.npy", "o", cwd=tmp_path)
    store.copy("o", "p", to_url=str(tmp_path / "other"))

    file = {"file": str(tmp_path / "in.npy")}
    assert history(store, "o", "data", "source", "steps")[-1] == (file, [{"op": "import", "format": "npy"}])
    with shore.open(tmp_path / "other") as other:
        assert history(other, "p", "data", "source")[-1] == ({"url": url, "doid": "o"},)


def test_a_column_keeps_its_first_entry_and_its_latest(store):
    for number in range(70):
        store.put("o", "C", [number], provenance={"source": number})

    assert history(store, "o", "C", "source") == [(number,) for number in (0, *range(7, 70))]


def test_a_deleted_column_leaves_no_history_to_its_successor(store):
    store.put("o", "C", [1], provenance={"source": "old"})
    store.delete("o")
    store.put("o", "C", [1])

    assert history(store, "o", "C", "source") == [(None,)]


@pytest.mark.parametrize("given", ["text", {"user": "someone else"}, {"steps": "one"}])
def test_a_faulty_provenance_is_refused(store, given):
    with pytest.raises(shore.InvalidError, match='"provenance"'):
        store.put("o", "C", [1], provenance=given)
    assert store.query()["objects"] == []
