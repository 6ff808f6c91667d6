"""Names, sub-objects, what query reports, delete, and drafts."""

import threading

import numpy as np
import pytest

import shore
from arrays import sample
from stores import wait_until_nothing_is_stored
from workers import DEADLINE_SECONDS, FORK, Child

pytestmark = [pytest.mark.one_kind, pytest.mark.catalog]

AWKWARD_NAMES = [
    *("u", "U", "u ", " u", "flux [W m-2]", ".", "..", "%", "_", "*", "a'b\"c", "a\\b", "a\nb", "\x01", "1", "1.0"),
    *("'; DROP TABLE objects; --", "\u00e9", "e\u0301", "星系", "🔭", "\U0010ffff", "x" * 4096),
]


def test_column_names_stay_distinct_through_query_copy_and_move(store):
    names = [*AWKWARD_NAMES, "u/v", "flux [W/m2]", "/", "../x", "/etc/x"]
    for number, name in enumerate(names):
        store.put("table", name, [number])
    store.copy("table", "copy")
    for name in names:
        store.move("copy", "moved", name)

    for doid in ("table", "moved"):
        description = store.query(doid)
        assert (list(description["columns"]), description["objects"]) == (names, [])
        assert [store.get(doid, name)[0] for name in names] == list(range(len(names)))


def test_object_names_stay_distinct_and_are_listed_sorted(store):
    for number, name in enumerate(AWKWARD_NAMES):
        store.put(name, "A", [number])

    assert store.query()["objects"] == sorted(AWKWARD_NAMES)
    for number, name in enumerate(AWKWARD_NAMES):
        assert store.get(name, "A").tolist() == [number]
        store.delete(name)


def test_a_name_that_looks_like_a_path_is_only_a_name(store, store_path):
    store.put("../x", "../../y", sample((100, 1000)))
    store.snapshot("../z")

    assert store.query("..")["objects"] == ["x"]
    assert list(store.query("../x", as_of="../z")["columns"]) == ["../../y"]
    assert list(store_path.parent.iterdir()) == [store_path]


def test_a_column_and_a_sub_object_may_share_a_name(store):
    store.put("a", "b/c", [1])
    store.put("a/b", "c", [2])
    store.put("a", "b", [3])

    assert [store.get(*name)[0] for name in [("a", "b/c"), ("a/b", "c"), ("a", "b")]] == [1, 2, 3]


@pytest.mark.parametrize("ack", ["buffered", "committed"])
@pytest.mark.parametrize(
    ("doid", "column", "error"),
    [
        *[(doid, "A", shore.InvalidError) for doid in ("", "/", "/a", "a/", "a//b", "a\0b", "\udc80", None, b"a", 1)],
        *[("a", column, shore.InvalidError) for column in ("", "A\0B", "\udc80", None, b"A")],
        pytest.param("x" * 4097, "A", shore.TooLargeError, id="long doid"),
        pytest.param("a", "é" * 2049, shore.TooLargeError, id="long column"),
        pytest.param("/".join("a" * 66), "A", shore.TooLargeError, id="deep doid"),
    ],
)
def test_a_bad_name_is_refused_before_anything_is_written(store, doid, column, error, ack):
    with pytest.raises(error):
        store.put(doid, column, [1], ack=ack)

    assert store.query()["objects"] == []


def test_query_describes_a_column_an_object_and_the_store(store, url):
    cells = sample((40, 64, 4), "complex64")
    store.put("obs", "TIME", np.arange(50.0))
    store.put("obs", "DATA", cells, 2)
    store.put("obs/b/deep", "A", [1])
    store.put("obs/a", "A", [1])
    column, table, everything = store.query("obs", "DATA"), store.query("obs"), store.query()

    assert (column["rows"], column["datatype"], column["shape"]) == (42, "complex64", [64, 4])
    assert (column["attributes"], column["attribute_types"], column["extents"]) == ({}, {}, 1)
    assert cells.nbytes <= column["stored_bytes"] < cells.nbytes * 1.1
    assert column["backends"] == {"native": column["stored_bytes"]}
    assert (list(table["columns"]), table["objects"], table["rows"]) == (["TIME", "DATA"], ["a", "b"], 50)
    assert table["columns"]["DATA"] == column
    assert (everything["objects"], everything["snapshots"]) == (["obs"], [])
    assert everything["location"] == table["location"] == url


@pytest.mark.parametrize(("doid", "column"), [("absent", "A"), ("table", "absent"), ("table/absent", "A")])
def test_what_is_missing_is_named_and_not_created(store, doid, column):
    store.put("table", "A", [1])
    before = store.query("table")
    calls = [
        *(store.get, store.query, store.delete),
        lambda doid, column: store.copy(doid, "target", column),
        lambda doid, column: store.move(doid, "target", column),
    ]
    for call in calls:
        with pytest.raises(shore.NotFoundError, match="absent"):
            call(doid, column)

    assert (store.query()["objects"], store.query("table")) == (["table"], before)


def test_a_deleted_column_leaves_nothing_to_its_successor(store):
    store.put("table", "A", np.arange(5), attributes={"a": 1})
    store.put("table", "B", [7])
    store.delete("table", "A")

    assert list(store.query("table")["columns"]) == ["B"]
    store.put("table", "A", [["text"]], 1)
    assert store.get("table", "A", fill="").tolist() == [[""], ["text"]]
    assert store.query("table", "A")["attributes"] == {}


def test_deleting_an_object_takes_its_sub_objects_and_no_others(store):
    siblings = ["a.b", "a0", "ab"]
    for doid in ["a", "a/b", "a/b/c", *siblings]:
        store.put(doid, "A", [1])
    store.delete("a")

    assert store.query()["objects"] == siblings
    with pytest.raises(shore.NotFoundError):
        store.get("a/b/c", "A")


def test_delete_needs_a_name(store):
    store.put("table", "A", [1])

    for doid in (None, "", "/"):
        with pytest.raises(shore.InvalidError):
            store.delete(doid)

    assert store.query()["objects"] == ["table"]


def test_a_draft_is_private_until_a_move_publishes_it(store, url):
    store.put("table", "A", [1])
    store.put("table", "A", [2, 3], draft=True)
    store.put("table/sub", "B", [4], draft=True)

    with shore.open(url) as other:
        with pytest.raises(shore.NotFoundError):
            other.get("table", "A", draft=True)
        assert store.get("table", "A").tolist() == other.get("table", "A").tolist() == [1]
        assert store.get("table", "A", draft=True).tolist() == [2, 3]

        with pytest.raises(shore.ExistsError):
            store.move("table", "table", draft=True)
        store.move("table", "table", draft=True, overwrite=True)
        assert (other.get("table", "A").tolist(), other.get("table/sub", "B").tolist()) == ([2, 3], [4])

    with pytest.raises(shore.NotFoundError):
        store.query("table", draft=True)


def test_rows_of_a_draft_can_be_appended_to_a_public_column(store):
    store.put("table", "A", [1])
    store.put("table", "A", [2, 3], draft=True)
    store.copy("table", "table", "A", to_row=None, draft=True)

    assert shore.last_reply()["row"] == 1
    assert store.get("table", "A").tolist() == [1, 2, 3]


def test_drafts_are_assembled_in_private_and_replace_only_the_revision_that_was_read(store):
    store.put("table", "A", [1])
    store.put("new", "A", [2, 3], draft=True)
    revision = store.query("table", revision=True)["revision"]
    store.snapshot("mine", "table", draft=True)
    store.copy("table", "whole", as_of="mine", draft=True, to_draft=True)
    store.drop_snapshot("mine", draft=True)
    store.copy("new", "whole", "A", to_row=None, draft=True, to_draft=True)
    assert store.query()["objects"] == ["table"]

    store.put("table", "A", [9])
    for target in ["table", "absent"]:
        with pytest.raises(shore.ChangedError):
            store.move("whole", target, draft=True, overwrite=True, to_revision=revision)
    store.move(
        "whole", "table", draft=True, overwrite=True, to_revision=store.query("table", revision=True)["revision"]
    )
    assert store.get("table", "A").tolist() == [1, 2, 3]
    with pytest.raises(shore.InvalidError, match='needs "draft"'):
        store.copy("table", "other", to_draft=True)


def test_a_draft_snapshot_is_private_and_unlisted(store, url):
    store.put("table", "A", [1])
    store.snapshot("mine", "table", draft=True)
    store.put("table", "A", [2], 0)
    store.gc()

    assert store.get("table", "A", as_of="mine", draft=True).tolist() == [1]
    assert store.query()["snapshots"] == []
    with shore.open(url) as other, pytest.raises(shore.NotFoundError):
        other.get("table", "A", as_of="mine", draft=True)


def test_deleting_a_draft_spares_its_public_namesake(store):
    store.put("table", "A", [1])
    store.put("table", "A", [2], draft=True)
    store.delete("table", draft=True)

    assert store.get("table", "A").tolist() == [1]
    with pytest.raises(shore.NotFoundError):
        store.get("table", "A", draft=True)


def test_drafts_vanish_with_their_handle(store, url):
    with shore.open(url) as other:
        other.put("table", "A", sample((100, 1000)), draft=True)
        store.gc()
        assert other.get("table", "A", draft=True).shape == (100, 1000)
    store.gc()

    assert (store.query()["objects"], store.check()["checked_bytes"]) == ([], 0)


def test_drafts_vanish_with_their_process(store, url):
    written = FORK.Event()

    def write_and_stay():
        with shore.open(url) as other:
            other.put("table", "A", sample((100, 1000)), draft=True)
            written.set()
            threading.Event().wait()

    child = Child(write_and_stay)
    assert written.wait(DEADLINE_SECONDS)
    child.kill()

    assert store.query()["objects"] == []
    wait_until_nothing_is_stored(store)
