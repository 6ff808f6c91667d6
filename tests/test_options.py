"""Which options a call takes, and what it replies."""

import contextlib
import fcntl
import sqlite3

import pytest

import shore
from arrays import KIB, MIB, assert_same, sample
from workers import in_thread

pytestmark = pytest.mark.one_kind

MAINTENANCE_BYTE = 2

CALLS = {
    "put": lambda store, **options: store.put("table", "A", [2], **options),
    "get": lambda store, **options: store.get("table", "A", **options),
    "query": lambda store, **options: store.query("table", **options),
    "copy": lambda store, **options: store.copy("table", "copy", **options),
    "move": lambda store, **options: store.move("table", "moved", **options),
    "delete": lambda store, **options: store.delete("table", **options),
    "remove_rows": lambda store, **options: store.remove_rows("table", [[0, 1]], **options),
    "flush": lambda store, **options: store.flush(**options),
    "snapshot": lambda store, **options: store.snapshot("new", **options),
    "drop_snapshot": lambda store, **options: store.drop_snapshot("old", **options),
    "check": lambda store, **options: store.check(**options),
    "gc": lambda store, **options: store.gc(**options),
    "doctor": lambda store, **options: store.doctor(**options),
}

# A valid value for each option, and the calls that take it.
OPTIONS = {
    "ack": ("durable", {"put", "flush", "delete", "copy", "move", "snapshot", "drop_snapshot", "remove_rows"}),
    "backend": ("auto", {"put", "copy", "move"}),
    "fill": (0, {"get"}),
    "attributes": ({"a": 1}, {"put", "remove_rows"}),
    "remove_attributes": (["a"], {"put"}),
    "dimensions": (["time"], {"put"}),
    "request_id": ("once", {"put", "delete", "copy", "move", "snapshot", "drop_snapshot", "remove_rows"}),
    "wait": (0.5, {"get", "query"}),
    "max_age": (0.5, {"get"}),
    "as_of": ("old", {"get", "query", "copy"}),
    "overwrite": (True, {"copy", "move"}),
    "draft": (False, {"put", "get", "query", "delete", "copy", "move", "snapshot", "drop_snapshot", "remove_rows"}),
    "expect": ({"absent": None}, {"put", "get", "move", "delete", "remove_rows"}),
    "only_gaps": (False, {"put"}),
    "provenance": ({"source": "a"}, {"put", "copy", "move"}),
    "written": (False, {"query"}),
    "omit": ("storage", {"query"}),
    "acknowledge": (True, {"check"}),
    "timeout": (30.5, set(CALLS)),
    "config": ("shore.json", set()),
    "no_such_option": (1, set()),
    "task_id": (1, set()),
    "datatype": ("int8", set()),
    "operation": ("delete", set()),
}


@pytest.fixture
def filled(store):
    store.put("table", "A", [1])
    store.snapshot("old")
    return store


@pytest.mark.parametrize("call", CALLS)
def test_a_call_takes_its_own_options_and_names_any_other(filled, call):
    before = filled.query(), filled.query("table")
    for key, (value, calls) in OPTIONS.items():
        if call not in calls:
            with pytest.raises(shore.InvalidError, match=key):
                CALLS[call](filled, **{key: value})
    assert (filled.query(), filled.query("table")) == before

    CALLS[call](filled, **{key: value for key, (value, calls) in OPTIONS.items() if call in calls})


@pytest.mark.parametrize(
    ("call", "key", "value"),
    [
        ("put", "ack", "eventually"),
        ("put", "ack", True),
        ("put", "backend", 1),
        ("put", "remove_attributes", "a"),
        ("put", "request_id", 1),
        ("put", "draft", "yes"),
        ("put", "only_gaps", "yes"),
        ("query", "written", "yes"),
        ("query", "omit", "rows"),
        ("query", "omit", ["columns"]),
        ("get", "as_of", 1),
        ("get", "timeout", -1),
        ("get", "timeout", "long"),
        ("copy", "overwrite", "no"),
        ("check", "acknowledge", "yes"),
    ],
)
def test_an_option_with_a_bad_value_is_named(filled, call, key, value):
    with pytest.raises(shore.InvalidError, match=key):
        CALLS[call](filled, **{key: value})


@pytest.mark.parametrize("key", ["backend", "workflow"])
def test_a_backend_or_workflow_that_does_not_exist_is_named(filled, key):
    with pytest.raises(shore.Error, match="absent"):
        filled.put("table", "A", [2], **{key: "absent"})

    assert filled.get("table", "A").tolist() == [1]


def test_a_default_applies_only_to_the_calls_that_take_it_and_yields_to_theirs(url):
    with shore.open(url, fill=-1, ack="buffered", overwrite=True) as store:
        assert store.put("table", "A", [1], 1) == 1
        assert store.put("table", "A", [2]) is None
        assert store.put("table", "A", [3], ack="committed") == 3
        assert store.reserve("table", 1) == 4
        store.copy("table", "copy")
        store.copy("table", "copy")

        assert store.get("copy", "A").tolist() == store.get("copy", "A", fill=None).tolist() == [-1, 1, 2, 3]
        assert store.get("copy", "A", fill=9).tolist() == [9, 1, 2, 3]


def test_open_names_an_unknown_option(url):
    with pytest.raises(shore.InvalidError, match="no_such_option"):
        shore.open(url, no_such_option=1)


@pytest.mark.parametrize(("key", "value"), [("ack", "nope"), ("ack", 1), ("request_id", "once"), ("no_such_option", 1)])
def test_an_open_with_a_bad_default_names_it_and_creates_nothing(tmp_path, key, value):
    for path in (tmp_path / "new" / "store", tmp_path):
        with pytest.raises(shore.InvalidError, match=key):
            shore.open(path, **{key: value})
        assert list(tmp_path.iterdir()) == []


def test_a_request_id_holds_back_only_the_same_change(store):
    for doid, column, row in [("one", "A", 0), ("one", "A", 1), ("one", "B", 0), ("two", "A", 0)]:
        store.put(doid, column, [row + 1], row, request_id="job")
        assert "repeated" not in shore.last_reply()
    for target in ("three", "four"):
        store.copy("one", target, request_id="job")
    store.delete("one", request_id="job")

    assert sorted(store.query()["objects"]) == ["four", "three", "two"]
    assert store.get("four", "A").tolist() == [1, 2]
    assert store.get("four", "B").tolist() == store.get("two", "A").tolist() == [1]


@pytest.mark.parametrize("call", ["put", "copy", "move", "delete", "snapshot", "drop_snapshot", "remove_rows"])
def test_the_reply_says_when_a_request_was_a_repeat(filled, call):
    CALLS[call](filled, request_id="once")
    assert "repeated" not in shore.last_reply()
    CALLS[call](filled, request_id="once")
    assert shore.last_reply()["repeated"] is True


def test_a_wait_for_a_lock_ends_at_the_timeout_and_writes_nothing(filled, store_path):
    with contextlib.closing(sqlite3.connect(store_path / "catalog.db")) as catalogue:
        catalogue.execute("BEGIN IMMEDIATE")
        with pytest.raises(shore.TimedOutError):
            filled.put("table", "A", [2], timeout=0.05)

    assert filled.put("table", "A", [3]) == 1
    assert filled.get("table", "A").tolist() == [1, 3]


def test_overwriting_goes_on_while_another_process_keeps_the_maintenance_lock(store, store_path, capfd):
    cells = sample((17, MIB), "uint8")
    with (store_path / "lock").open("r+b") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1, MAINTENANCE_BYTE)
        for _ in range(6):
            store.put("table", "A", cells, 0, timeout=3)

    assert "still compacting" not in capfd.readouterr().err, "a put waited until its timeout"
    assert_same(store.get("table", "A"), cells)


def test_each_task_replies_with_its_own_id_and_the_time_of_each_stage(filled):
    replies = []
    for call in ("put", "get", "query", "copy", "delete"):
        CALLS[call](filled)
        replies.append(shore.last_reply())

    assert len({reply["task_id"] for reply in replies}) == len(replies)
    assert all(reply["profiling"] and min(reply["profiling"].values()) >= 0 for reply in replies)


def test_each_thread_has_its_own_reply(filled):
    filled.query()
    mine = shore.last_reply()
    theirs = in_thread(lambda: (filled.query(), shore.last_reply())[1]).result()

    assert shore.last_reply() == mine != theirs


def test_a_small_get_from_a_large_put_reads_little(store):
    store.put("table", "A", sample((16 * KIB, KIB), "uint8"))
    store.get("table", "A", 9000, 1)

    assert KIB <= shore.last_reply()["bytes_read"] <= 64 * KIB


def test_doctor_finds_a_new_store_healthy(store):
    checks = store.doctor()["checks"]

    assert any("native" in check["name"] for check in checks)
    assert all(check.keys() == {"name", "ok", "detail"} and check["ok"] for check in checks), checks
