"""A partitioned object reads and writes as any other, while its rows lie at several daemons."""

import json
import random
import signal
import time

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from daemons import keygen
from steps import compress, compute
from workers import in_thread, in_threads, wait_until

ROWS = np.arange(40)
BY_ROWS = {"rows": 3}
BY_KEY = {"key": "KEY"}


def bytes_at(stores):
    for store in stores:
        store.gc()
    return [store.check()["checked_bytes"] for store in stores]


def outcome(call):
    try:
        result = call()
    except shore.Error as error:
        return type(error)
    return (result.dtype, result.shape, result.tolist()) if isinstance(result, np.ndarray) else result


def create(store, doid, partition, keys=ROWS % 7):
    """With the keys of its rows, if it is partitioned by them."""
    store.put(doid, "KEY", keys, 0, partition=partition)


def random_call(chance, turn):
    """A function of a store and a doid."""
    row, rows = chance.randrange(50), chance.randrange(12)
    column = chance.choice(["NUMBERS", "TEXTS"])
    cut = chance.choice([None, None, np.s_[1:3], np.s_[0:4:2]])
    cells = np.arange(rows * 4).reshape(rows, 4) + 100 * turn
    if column == "TEXTS":
        cells = np.array([["é" * (value % 5) for value in line] for line in cells], object).reshape(rows, 4)
    fill = chance.choice([None, "?" if column == "TEXTS" else -1])
    ack = chance.choice(["committed", "buffered"])

    def put(store, doid):
        part = cells[:, cut] if cut else cells
        return store.put(doid, column, part, row, slice=cut, cell_shape=cut and [4], ack=ack)

    return chance.choice(
        [
            *[put] * 4,
            lambda store, doid: store.put(doid, column, cells, row, only_gaps=True),
            *[lambda store, doid: store.get(doid, column, row, rows, slice=cut, fill=fill)] * 3,
            lambda store, doid: store.get(doid, column, row, fill=fill),
            lambda store, doid: store.query(doid, column, row, rows, written=True)["ranges"],
            lambda store, doid: store.query(doid, column)["rows"],
            lambda store, doid: store.delete(doid, column) if turn % 5 == 0 else None,
        ]
    )


@pytest.mark.parametrize("partition", [BY_ROWS, BY_KEY, {"rows": 16, "fragments": 5}], ids=str)
def test_random_calls_agree_with_an_ordinary_object(cluster, tmp_path, partition):
    store = cluster.handles_on(3)[1]
    chance = random.Random(7)
    with shore.open(tmp_path / "reference") as reference:
        create(store, "table", partition, np.array([chance.randrange(4) for _ in range(64)]))
        for turn in range(250):
            call = random_call(chance, turn)
            expected = outcome(lambda call=call: call(reference, "table"))
            assert outcome(lambda call=call: call(store, "table")) == expected, turn


def test_chunks_are_dealt_to_the_daemons_in_turn_and_go_straight_there(cluster):
    stores = cluster.handles_on(3)
    cells = sample((12, MIB // 8))
    stores[2].put("table", "A", cells[:7], partition={"rows": 2}, attributes={"unit": "Jy"})
    assert stores[1].put("table", "A", cells[7:]) == 7

    report = stores[0].query("table", chunks=True)
    assert report["partition"] == {"rows": 2, "fragments": 3, "locations": [daemon.url for daemon in cluster]}
    assert report["chunks"] == [[row, 2, row // 2 % 3] for row in range(0, 12, 2)]
    assert (report["location"], report["attributes"], report["rows"]) == (cluster[2].url, {}, 12)
    assert (report["columns"]["A"]["stored_bytes"], report["columns"]["A"]["attributes"]) == (
        cells.nbytes,
        {"unit": "Jy"},
    )
    assert bytes_at(stores) == [cells.nbytes // 3] * 3
    assert stores[0].query()["objects"] == ["table"]
    assert_same(stores[0].get("table", "A", out=np.empty_like(cells)), cells)

    cluster[1].kill()
    stores[0].put("table", "A", cells[4:8], 4)
    assert_same(stores[0].get("table", "A", 4, 4), cells[4:8])
    with pytest.raises(shore.UnreachableError, match=f"fragment 1: .*{cluster[1].url}"):
        stores[0].get("table", "A", timeout=1)
    stores[0].forget(cluster[1].url)
    with pytest.raises(shore.DamagedError, match="forgotten"):
        stores[0].get("table", "A", fill=0)


@pytest.mark.parametrize(
    "values",
    [ROWS % 7 - 3, ROWS % 7 / 2, (ROWS % 7).astype("uint8"), (ROWS % 7).astype(str)],
    ids=lambda values: values.dtype,
)
def test_rows_with_the_same_key_lie_together(cluster, values):
    store = cluster.handles_on(3)[0]
    create(store, "table", BY_KEY, values)
    store.put("table", "A", ROWS)

    chunks = store.query("table", chunks=True)["chunks"]
    fragments = [fragment for _, rows, fragment in chunks for _ in range(rows)]
    assert len(set(zip(values, fragments, strict=True))) == 7
    assert len(set(fragments)) > 1
    if values.dtype.kind in "iu":
        assert fragments == (values % 3).tolist()
    assert_same(store.get("table", "A"), ROWS)
    assert list(store.query("table")["columns"]) == ["KEY", "A"]


def test_a_row_needs_its_key_first_and_keeps_its_fragment(cluster):
    store = cluster.handles_on(2)[0]
    create(store, "table", BY_KEY, ROWS)
    for row in (None, 0):
        with pytest.raises(shore.UnwrittenError, match='row 40 is in no fragment yet; put the key, "KEY", first'):
            store.put("table", "A", np.arange(41), row)
    assert "A" not in store.query("table")["columns"]

    store.put("table", "KEY", ROWS + 2, 0)
    with pytest.raises(shore.MismatchError, match="row 0 is in fragment 0"):
        store.put("table", "KEY", ROWS + 1, 0)
    with pytest.raises(shore.UnsupportedError, match="partitioned by"):
        store.delete("table", "KEY")
    assert_same(store.get("table", "KEY"), ROWS + 2)


@pytest.mark.parametrize("partition", [BY_ROWS, BY_KEY], ids=str)
def test_writers_at_all_daemons_create_and_fill_one_table(cluster, partition):
    stores = cluster.handles_on(3) * 2

    def write(number):
        for turn in range(8):
            values = np.arange(5) + 100 * number + 11 * turn
            first = stores[number].put("table", "KEY", values, partition=partition)
            stores[number].put("table", "A", -values, first)

    in_threads(len(stores), write)
    keys = stores[0].get("table", "KEY")
    assert sorted(keys) == sorted(
        100 * number + 11 * turn + row for number in range(6) for turn in range(8) for row in range(5)
    )
    assert_same(stores[1].get("table", "A"), -keys)


def test_objects_partitioned_alike_lie_alike(cluster):
    stores = cluster.handles_on(3)
    stores[0].put("one", partition=BY_ROWS)
    stores[2].put("two", partition=BY_ROWS)
    stores[1].put("chosen", partition={"key": "K", "nodes": [cluster[2].url, cluster[0].url]})
    (late,) = cluster.handles_on(1)
    late.put("three", partition=BY_ROWS | {"fragments": 3})
    late.put("copycat", partition={"like": "chosen"})

    one, two, three, chosen, copycat = (
        late.query(doid)["partition"] for doid in ("one", "two", "three", "chosen", "copycat")
    )
    assert one == two == three
    assert chosen == copycat == {"key": "K", "fragments": 2, "locations": [cluster[2].url, cluster[0].url]}


@pytest.mark.parametrize("partition", [BY_ROWS, BY_KEY], ids=str)
def test_copies_moves_and_snapshots(cluster, tmp_path, partition):
    first, second, third = cluster.handles_on(3)
    create(first, "table", partition)
    second.put("table", "A", ROWS, attributes={"unit": "Jy"})
    second.put("table/sub", "S", ["plain"])
    third.snapshot("before", "table")
    third.snapshot("all")

    third.copy("table", "twin")
    second.put("table", "A", -ROWS, 0)
    second.move("table", "renamed")
    second.move("renamed", "renamed", to_url=cluster[2].url)
    first.copy("renamed", "renamed", "A", "B")
    first.move("renamed", "renamed", "B", "C")
    first.copy("twin", "renamed", "A", "C", row=10, rows=5, to_row=1)
    first.copy("twin", "renamed", "A", "D")
    first.copy("renamed", "plain", "C")
    first.copy("table", "restored", as_of="before")
    first.copy("twin", "twin", to_url=str(tmp_path / "other"))

    mixed = np.concatenate([[0], ROWS[10:15], -ROWS[6:]])
    expected = {
        "twin/A": ROWS,
        "renamed/A": -ROWS,
        "renamed/C": mixed,
        "renamed/D": ROWS,
        "plain/C": mixed,
        "restored/A": ROWS,
    }
    for name, cells in expected.items():
        assert_same(second.get(*name.split("/")), cells)
    for name in ("before", "all"):
        assert_same(third.get("table", "A", as_of=name), ROWS)
    assert third.query("renamed", "D")["attributes"] == {"unit": "Jy"}
    assert sorted(each["name"] for each in third.query()["snapshots"]) == ["all", "before"]
    with pytest.raises(shore.NotFoundError):
        second.get("table", "A")
    with shore.open(tmp_path / "other") as other:
        assert_same(other.get("twin", "A"), ROWS)
        assert (other.get("twin/sub", "S").tolist(), other.query("twin")["attributes"]) == (["plain"], {})

    for name in ("before", "all"):
        first.drop_snapshot(name)

    for doid in ("twin", "renamed", "restored", "plain"):
        second.delete(doid)
    wait_until(lambda: sum(bytes_at([first, second, third])) == 0)


def test_the_fragments_of_a_replaced_object_go_though_a_daemon_was_down(cluster):
    first, second = cluster.handles_on(2)
    first.put("table", "A", ROWS, partition=BY_ROWS)
    first.put("empty")
    assert_same(second.get("table", "A"), ROWS)
    cluster[1].kill()
    first.move("empty", "table", overwrite=True)
    cluster[0].restart()
    cluster[1].start()

    wait_until(lambda: bytes_at([first, second]) == [0, 0])
    second.put("table", "A", ROWS[:3])
    assert "partition" not in first.query("table")


def test_a_reader_follows_a_writer_and_an_export_has_every_row(cluster, tmp_path):
    writer, reader = cluster.handles_on(2)
    following = in_thread(lambda: reader.get("table", "data", 0, 40, wait=100))
    for row in range(0, 40, 8):
        writer.put("table", "data", ROWS[row : row + 8], row, partition=BY_ROWS)
    assert_same(following.result(), ROWS)

    assert cluster.shore(cluster[1], "export", "table", tmp_path / "out.npy").stderr == ""
    assert_same(np.load(tmp_path / "out.npy"), ROWS)


@pytest.mark.parametrize("flags", [[], ["--partition", '{"rows": 3}']], ids=["whole", "partitioned"])
@pytest.mark.heavy
def test_the_command_appends_a_large_file_from_any_daemon(cluster, tmp_path, flags):
    stores = cluster.handles_on(2)
    cells = sample((17, MIB), "uint8")
    np.save(tmp_path / "cells.npy", cells)

    rows = [
        cluster.shore(daemon, "--json", "put", "table", column, tmp_path / "cells.npy", *given).stdout
        for daemon, column, given in [(cluster[0], "A", flags), (cluster[1], "A", []), (cluster[1], "B", flags)]
    ]
    assert [json.loads(shown)["row"] for shown in rows] == [0, 17, 0]
    assert_same(stores[0].get("table", "A"), np.concatenate([cells, cells]))
    assert_same(stores[0].get("table", "B"), cells)
    assert ("partition" in stores[1].query("table")) == bool(flags)


def test_a_repeated_append_is_made_once(cluster):
    store = cluster.handles_on(2)[0]
    for request in ({"request_id": "one"}, {"request_id": "two", "request_serial": 1}):
        for _ in range(2):
            store.put("table", "A", ROWS, partition=BY_ROWS, **request)
    assert_same(store.get("table", "A"), np.tile(ROWS, 2))


def test_the_rights_to_a_fragment_are_those_to_its_object(cluster, prefix, tmp_path):
    key = keygen(prefix, tmp_path / "ann")
    cluster.clients["ann"] = {"key": f"{key}.pub", "read": ["table", "own"], "write": ["own"]}
    admin = cluster.handles_on(2)[0]
    admin.put("table", "A", ROWS, partition=BY_ROWS)
    ann = cluster.open(cluster[1], key=key)
    ann.put("own", "A", ROWS, partition=BY_ROWS)
    assert_same(ann.get("table", "A"), ROWS)

    stolen = admin.query("table", local=True)["attributes"]["shore:partition"]
    with pytest.raises(shore.DeniedError):
        ann.put("table", "A", ROWS, 0, fragment=f"{stolen['id']}/1")
    with pytest.raises(shore.ChangedError, match="not the object's"):
        ann.put("own", "A", -ROWS, 0, fragment=f"{stolen['id']}/1", local=True)
    for options in ({"attributes": {"shore:partition": stolen}}, {"remove_attributes": ["shore:partition"]}):
        for draft in (False, True):
            with pytest.raises(shore.InvalidError, match="SHORE's own"):
                ann.put("own", draft=draft, **options)
    assert_same(admin.get("table", "A"), ROWS)


def test_rights_to_a_doid_do_not_follow_its_fragments_to_another(cluster, prefix, tmp_path):
    key = keygen(prefix, tmp_path / "ann")
    cluster.clients["ann"] = {"key": f"{key}.pub", "read": ["public"], "write": ["public"]}
    admin = cluster.handles_on(2)[0]
    ann = cluster.open(cluster[1], key=key)
    admin.put("public", "A", ROWS, partition=BY_ROWS)
    fragment = admin.query("public", local=True)["attributes"]["shore:partition"]["id"] + "/1"

    def read():
        return ann.get("public", "A", 0, 3, fragment=fragment, local=True)

    assert_same(read(), ROWS[3:6])
    admin.move("public", "secret")
    wait_until(lambda: outcome(read) is shore.ChangedError)


def test_a_column_is_replaced_only_by_a_copy_or_move_that_can_be_done(cluster):
    store = cluster.handles_on(2)[0]
    create(store, "table", BY_KEY, ROWS[:12])
    store.put("table", "OLD", ROWS[:12])
    store.put("table", "NEW", [-1])
    store.put("plain", "NEW", [-1])
    store.put("plain", "LONG", ROWS)

    for call, source in [(store.copy, "table"), (store.move, "table"), (store.copy, "plain")]:
        with pytest.raises(shore.Error, match="natve"):
            call(source, "table", "NEW", "OLD", overwrite=True, backend="natve")
    with pytest.raises(shore.UnwrittenError, match="key"):
        store.copy("plain", "table", "LONG", "OLD", overwrite=True)
    assert_same(store.get("table", "OLD"), ROWS[:12])
    assert list(store.query("table")["columns"]) == ["KEY", "OLD", "NEW"]

    for call, source in [(store.copy, "plain"), (store.copy, "table"), (store.move, "table")]:
        store.put("table", "OLD", ROWS[:12], 0)
        call(source, "table", "NEW", "OLD", overwrite=True)
        store.put("table", "OLD", [7], 3)
        assert store.get("table", "OLD", fill=0).tolist() == [-1, 0, 0, 7]


def test_the_owners_own_part_cannot_pass_for_the_object(cluster):
    store = cluster.handles_on(2)[0]
    store.put("table", "A", ROWS, partition=BY_ROWS)

    with shore.open(cluster[0].store_path) as directory:
        for handle, options in [(directory, {}), (store, {"local": True})]:
            for call, *arguments in [("put", "A", -ROWS, 0), ("get", "A"), ("delete", "A"), ("remove_rows", [(0, 1)])]:
                with pytest.raises(shore.Error, match="partitioned"):
                    getattr(handle, call)("table", *arguments, **options)
    assert_same(store.get("table", "A"), ROWS)


def test_what_cannot_be_done_is_refused_by_name(cluster, tmp_path):
    (store,) = cluster.handles_on(1)
    store.put("table", "A", ROWS, partition=BY_ROWS)
    store.put("plain", "A", ROWS)

    options = [
        4,
        {},
        {"rows": 0},
        {"rows": 1, "key": "K"},
        {"key": ""},
        {"rows": 1, "nodes": ["x"]},
    ]
    refusals = [
        *(
            (shore.InvalidError, "partition|peer", lambda option=option: store.put("new", partition=option))
            for option in options
        ),
        (shore.InvalidError, "not partitioned", lambda: store.put("new", partition={"like": "plain"})),
        (shore.MismatchError, "not partitioned", lambda: store.put("plain", partition=BY_ROWS)),
        (shore.MismatchError, "partitioned otherwise", lambda: store.put("table", "A", ROWS, partition={"rows": 4})),
        (shore.MismatchError, "the column holds", lambda: store.put("table", "A", ROWS / 2)),
        (shore.UnsupportedError, "top-level", lambda: store.put("new/sub", partition=BY_ROWS)),
        (shore.UnsupportedError, "partitioned", lambda: store.remove_rows("table", [(0, 1)])),
        (shore.UnsupportedError, "partitioned", lambda: store.publish("table")),
        (shore.UnsupportedError, "digest", lambda: store.query("table", digest=True)),
        (shore.UnsupportedError, "fragments", lambda: store.move("table", "plain/sub")),
        (shore.UnsupportedError, "fragments", lambda: store.move("plain", "table", "A", "B")),
        (shore.UnsupportedError, "daemon", lambda: shore.open(tmp_path / "own").put("new", partition=BY_ROWS)),
        (shore.UnsupportedError, "daemon", lambda: shore.open(cluster[0].store_path).copy("table", "plain/sub")),
    ]
    for kind, words, call in refusals:
        with pytest.raises(kind, match=words):
            call()
    assert store.query()["objects"] == ["plain", "table"]
    assert_same(store.get("table", "A"), ROWS)


@pytest.mark.parametrize("partition", [{"rows": 4}, BY_KEY], ids=str)
def test_steps_and_where_work_as_on_an_ordinary_object(cluster, tmp_path, partition):
    store = cluster.handles_on(3)[1]
    cells = (ROWS * 100.0).repeat(512).reshape(40, 512)
    field = np.where(np.arange(512) % 9 == 0, -9.99, np.sin(cells / 900 + np.arange(512) / 50) * 100)
    where = "KEY != 3 and C[0] > 500"

    def fill(store, partition):
        store.put("o", "KEY", ROWS[25:] % 7, 25, partition=partition)
        store.put("o", "KEY", ROWS[:25] % 7, 0)
        store.put(
            "o", "C", cells[:9], 0, on_put=[compute("value + 1"), compress()], on_get=[compute("-value", raw=True)]
        )
        store.put("o", "C", cells[9:], 9)
        store.put("o", "T", sample((30,), "string"), 0)
        store.put("o", "FEW", [1], 0)
        store.put("o", "C", attributes={"_FillValue": 701.0})
        store.put("o", "G", cells[:0], 0, attributes={"_FillValue": -9.99}, on_put=[compress("zfp", tolerance=0.5)])
        store.put("o", "G", field, 0)
        assert_same(store.get("o", "G") == -9.99, field == -9.99)
        store.copy("o", "o", "C", "D", process=[compute("value", datatype="int32", raw=True)], on_get=[])
        store.copy("o", "o", "C", "E", where=where)
        store.copy("o", "p", where=where)

    calls = [
        *[lambda store, name=name: store.get("o", name) for name in "CD"],
        lambda store: store.get("o", "E", verbatim=True),
        lambda store: store.get("p", "C"),
        lambda store: store.get("o", "C", 3, 30, where=where, process=[compute("value", datatype="int64", raw=True)]),
        lambda store: store.get("o", "C", where=where, row_numbers=True),
        lambda store: store.get("o", "T", where=where),
        lambda store: store.get("o", "FEW", 0, 40, where=where, fill=0),
        lambda store: store.get("o", "C", where="NONE > 1"),
        lambda store: store.query("o", None, 3, 30, where=where)["ranges"],
        lambda store: store.query("o", where="FEW == 1", ranges=False)["count"],
        *[lambda store: store.get("o", "C", 1, 37, level=1)] * ("rows" in partition),
    ]
    with shore.open(tmp_path / "reference") as reference:
        fill(reference, None)
        fill(store, partition)
        for call in calls:
            assert outcome(lambda call=call: call(store)) == outcome(lambda call=call: call(reference))
        for options in ({}, {"row": 5, "rows": 22}, {"where": where}):
            expected = reference.query("o", "C", statistics=True, **options)["statistics"]
            assert store.query("o", "C", statistics=True, **options)["statistics"] == pytest.approx(expected)

    [encoding] = store.query("o", "C")["encodings"]
    assert encoding["stored_bytes"] * 10 < encoding["raw_bytes"] == cells.nbytes
    with pytest.raises(shore.UnsupportedError, match="multiple of 8 rows"):
        store.get("o", "C", level=3, verbatim=True)


@pytest.fixture
def near_and_far(cluster):
    """Two daemons. The first shares memory with those who open its second URL."""
    near, far = cluster.new(), cluster.new()
    near.reconfigure(networks={})
    far.flags = ["--peer", near.start().url]
    return near, far.start()


def test_a_batch_in_shared_memory_is_split_at_any_byte(near_and_far):
    near, far = near_and_far
    cells = np.arange(10_000)

    with shore.open(near.urls[1]) as store:
        store.put("obs", partition={"rows": 2500, "nodes": [far.url, near.url]})
        store.put("obs", "DATA", cells[:5000], 0, ack="buffered")
        store.put("obs", "DATA", cells[5000:], 5000, ack="buffered")
        store.flush()
        assert_same(store.get("obs", "DATA"), cells)


def test_large_buffered_appends_keep_their_order_across_fragments(cluster, near_and_far):
    near, far = near_and_far
    store = cluster.open(near)
    store.put("obs", partition={"rows": 3, "nodes": [near.url, far.url]})
    for value in range(60):
        store.put("obs", "DATA", np.full((1, 1 << 20), value, "uint8"), ack="buffered")

    assert store.get("obs", "DATA", slice=[[0, 1]]).ravel().tolist() == list(range(60))


def test_rows_read_ahead_from_one_fragment_outlast_the_crash_of_another(cluster, near_and_far):
    near, far = near_and_far
    cells = np.arange(16 * 4096).reshape(16, 4096)
    cluster.open(far).put("obs", "DATA", cells, partition={"rows": 8, "nodes": [near.url, far.url]})

    with shore.open(near.urls[1], max_age=60) as store:
        store.get("obs", "DATA", 3, 2)
        store.get("obs", "DATA", 5, 2)
        near.signal(signal.SIGSTOP)
        near.await_halt()
        # This reads ahead into shared memory, which the far daemon's rows reach first.
        reading = in_thread(store.get, "obs", "DATA", 7, 2)
        time.sleep(0.1)
        near.kill()
        near.start()
        assert_same(reading.result(), cells[7:9])
