"""A client at any daemon uses any object by its doid alone."""

import numpy as np
import pytest

import shore
import wire
from arrays import MIB, assert_same, sample
from clusters import rounds_of
from daemons import keygen
from workers import in_thread, in_threads, wait_until

ROWS = np.arange(5)


def served(store):
    return store.status()["tasks"]["served"]


def test_every_call_reaches_the_owner_from_any_daemon(cluster):
    owner, second, third = cluster.handles_on(3)
    cells = sample((6, MIB // 8))
    owner.put("obs", attributes={"by": 0})

    assert second.put("obs", "A", cells[:3]) == 0
    assert third.put("obs", "A", cells[3:]) == 3
    third.put("obs/sub", "S", ["a", "bc"])
    second.copy("obs", "obs", "A", "B")
    third.move("obs", "obs", "B", "C")
    second.remove_rows("obs", [(0, 1)])
    third.delete("obs", "A")

    for store in (owner, second, third):
        assert_same(store.get("obs", "C"), cells[1:])
        assert store.get("obs/sub", "S").tolist() == ["a", "bc"]
        assert (store.query("obs")["location"], list(store.query("obs")["columns"])) == (cluster[0].url, ["C"])
    assert cluster.holders("obs") == cluster[:1]

    third.delete("obs")
    with pytest.raises(shore.NotFoundError, match='no object "obs"'):
        second.get("obs", "C")
    second.put("obs", "A", ROWS)
    assert cluster.holders("obs") == [cluster[1]]


def test_a_known_location_costs_the_home_nothing(cluster):
    owner, store = cluster.handles_on(2)
    owner.put("obs", "A", ROWS)
    store.get("obs", "A")

    before = served(store)
    for _ in range(50):
        store.get("obs", "A")
    assert served(store) - before < 5


def test_a_lookup_takes_one_round_and_the_cache_is_bounded(cluster):
    owner = cluster.open(cluster.grow()[0])
    (small,) = cluster.grow(locations=16)
    doids = [f"obs{number}" for number in range(64)]
    for doid in doids:
        owner.put(doid)

    def rounds_for(names):
        with shore.open(small.url) as store:
            before, began = rounds_of(store), store.status()["uptime"]
            for name in names:
                store.query(name)
            return rounds_of(store) - before, store.status()["uptime"] - began + 1

    for names, expected in [(doids, 64), (doids[-16:], 0), (doids[:16], 16)]:
        rounds, by_itself = rounds_for(names)
        assert expected <= rounds <= expected + by_itself


def test_clients_at_different_daemons_create_one_object(cluster):
    stores = cluster.handles_on(4) * 2
    for attempt in range(15):
        doid = f"obs{attempt}"
        firsts = in_threads(len(stores), lambda number, doid=doid: stores[number].put(doid, "A", [number]))

        assert sum(doid in store.query(local=True)["objects"] for store in stores[:4]) == 1
        assert stores[0].get(doid, "A")[firsts].tolist() == list(range(len(stores)))


def test_a_silent_peer_is_named_and_its_objects_are_never_not_found(cluster):
    first, live, lost = cluster.handles_on(3)
    live.put("alive", "A", ROWS)
    for doid in ("known", "unknown"):
        lost.put(doid, "A", ROWS)
    first.get("known", "A")
    cluster[2].kill()

    calls = [
        lambda: first.get("known", "A", timeout=1),
        lambda: first.put("known", "A", ROWS, timeout=1),
        lambda: first.get("unknown", "A", timeout=1),
        lambda: first.delete("never", timeout=1),
        lambda: first.put("new", "A", ROWS, timeout=1),
        lambda: live.copy("alive", "new2", timeout=1),
    ]

    def fails(number):
        with pytest.raises(shore.UnreachableError, match=cluster[2].url):
            calls[number]()

    in_threads(len(calls), fails)
    first.put("alive", "A", ROWS)
    assert len(first.get("alive", "A")) == 10

    listing = cluster.shore(cluster[0], "--timeout", "2", "ls")
    assert (listing.returncode, listing.stdout, cluster[2].url in listing.stderr) == (1, "alive/\n", True)
    cluster[2].start()
    assert first.query()["objects"] == ["alive", "known", "unknown"]
    assert_same(first.get("known", "A"), ROWS)


def test_a_listing_has_the_objects_of_all_that_the_client_may_read(cluster, prefix, tmp_path):
    cluster.clients["ann"] = {"key": f"{keygen(prefix, tmp_path / 'ann')}.pub", "read": ["a*"]}
    stores = cluster.handles_on(3)
    for store, doid in zip(stores * 2, ["c", "a2", "é", "a1", "b", "a3/sub"], strict=True):
        store.put(doid, "A", ROWS)

    assert cluster.shore(cluster[1], "ls").stdout.split() == ["a1/", "a2/", "a3/", "b/", "c/", "é/"]
    assert cluster.shore(cluster[1], "ls", "--local").stdout.split() == ["a2/", "b/"]
    assert "a3/sub/A" in cluster.shore(cluster[0], "ls", "--recursive").stdout
    assert cluster.open(cluster[2], key=tmp_path / "ann").query()["objects"] == ["a1", "a2", "a3"]


def test_a_local_call_is_never_redirected(cluster):
    owner, other = cluster.handles_on(2)
    owner.put("obs", "A", ROWS)
    with pytest.raises(shore.NotFoundError):
        other.get("obs", "A", local=True)
    with pytest.raises(shore.ElsewhereError, match=cluster[0].url):
        other.put("obs", "A", ROWS, local=True)


def test_the_owner_of_a_daemon_needs_no_key_to_reach_its_peers(cluster, monkeypatch):
    owner, home = cluster.handles_on(2)
    owner.put("obs", "A", ROWS)
    monkeypatch.delenv("SHORE_KEY")
    monkeypatch.delenv("SHORE_SERVER_KEY")

    with shore.open(cluster[1].urls[1]) as store:
        store.put("obs", "A", ROWS)
        cluster[1].kill()
        assert len(store.get("obs", "A")) == 10
    cluster[1].start()
    assert home.query("obs", "A")["provenance"][-1]["client"] == "owner"


def test_rights_hold_across_a_proxy_to_an_owner_that_does_not_know_the_key(cluster, prefix, tmp_path):
    key = keygen(prefix, tmp_path / "ann")
    owner = cluster.open(cluster.grow()[0])
    (home,) = cluster.grow(clients={"ann": {"key": f"{key}.pub", "read": ["obs"], "write": ["obs/ann"]}})
    cells = sample((3, MIB // 4))
    for doid in ("obs", "secret"):
        owner.put(doid, "A", cells)

    ann = cluster.open(home, key=key)
    assert_same(ann.get("obs", "A"), cells)
    ann.put("obs/ann", "A", cells)
    assert owner.query("obs/ann", "A")["provenance"][0]["client"] == "ann"
    for call in (lambda: ann.put("obs", "A", cells), lambda: ann.delete("obs"), lambda: ann.get("secret", "A")):
        with pytest.raises(shore.DeniedError, match='"ann" has no right'):
            call()


def test_a_client_cannot_raise_its_rights_through_a_proxy(cluster, prefix, tmp_path, connect, monkeypatch):
    key = keygen(prefix, tmp_path / "ann")
    (owner,) = cluster.grow(clients={"ann": {"key": f"{key}.pub", "read": ["obs"]}})
    (home,) = cluster.grow(clients={"ann": {"key": f"{key}.pub", "admin": True}})
    store = cluster.open(owner)
    store.put("obs", "A", ROWS)
    via = next(peer["id"] for peer in store.peers() if peer["self"])

    monkeypatch.setenv("SHORE_KEY", str(key))
    client = connect(home.url)
    forged = {"for": {"key": "0" * 64, "rights": {"admin": True, "peer": True}}}
    for header in ({"type": "task"}, {"type": "task", **forged}, {"type": "question", **forged}):
        assert client.ask({"via": via} | header, {"operation": "delete", "doid": "obs"}).status == wire.DENIED
    assert_same(store.get("obs", "A"), ROWS)


def test_a_reader_waits_for_an_object_that_is_created_at_another_daemon(cluster):
    writer, reader = cluster.handles_on(2)
    waiting = in_thread(lambda: reader.get("obs", "A", 0, 10, wait=100))
    wait_until(lambda: reader.status()["tasks"]["waiting"] > 0)
    writer.put("obs", "A", ROWS)
    writer.put("obs", "A", ROWS)
    assert_same(waiting.result(), np.tile(ROWS, 2))


def test_buffered_puts_and_a_durable_flush_reach_the_owner(cluster):
    owner, store = cluster.handles_on(2)
    owner.put("obs")
    for row in range(2000):
        store.put("obs", "A", [row], row, ack="buffered")
    store.flush()
    assert_same(owner.get("obs", "A"), np.arange(2000))

    cluster[0].kill()
    with pytest.raises(shore.UnreachableError, match=cluster[0].url):
        store.flush(ack="durable", timeout=1)
    cluster[0].start()
    store.flush(ack="durable")


def test_snapshots_are_found_wherever_their_objects_were(cluster):
    first, second, third = cluster.handles_on(3)
    first.put("one", "A", ROWS)
    second.put("two", "A", ROWS)
    third.snapshot("all")
    third.snapshot("just-one", "one")
    first.move("one", "one", to_url=cluster[1].url)
    for doid in ("one", "two"):
        third.put(doid, "A", ROWS * 0, 0)

    assert {(each["name"], each["doid"]) for each in second.query()["snapshots"]} == {
        ("all", None),
        ("just-one", "one"),
    }
    assert len(second.query()["snapshots"]) == 2
    assert third.query(as_of="all")["objects"] == ["one", "two"]
    for doid, name in [("one", "all"), ("two", "all"), ("one", "just-one")]:
        assert_same(third.get(doid, "A", as_of=name), ROWS)

    for name in ("all", "just-one"):
        third.drop_snapshot(name)
        with pytest.raises(shore.NotFoundError):
            third.drop_snapshot(name)
    assert first.query()["snapshots"] == []


def test_the_name_of_a_snapshot_is_taken_at_all_daemons(cluster):
    first, second = cluster.handles_on(2)
    first.put("one", "A", ROWS)
    second.put("other", "A", ROWS)
    for _ in range(2):
        second.snapshot("kept", "other", request_id="once")

    for doid in ("one", None):
        with pytest.raises(shore.ExistsError, match=cluster[1].url):
            first.snapshot("kept", doid)
    assert first.query(local=True)["snapshots"] == []


def test_import_and_export_work_at_a_daemon_that_does_not_own_the_object(cluster, tmp_path):
    owner, _ = cluster.handles_on(2)
    owner.put("obs")
    cells = sample((30, 100))
    np.save(tmp_path / "in.npy", cells)

    assert cluster.shore(cluster[1], "import", tmp_path / "in.npy", "obs/sub").stderr == ""
    assert cluster.shore(cluster[1], "export", "obs/sub", tmp_path / "out.npy").stderr == ""
    assert_same(np.load(tmp_path / "out.npy"), cells)
    assert cluster.holders("obs") == cluster[:1]


def test_inner_names_are_closed_to_clients(cluster):
    (store,) = cluster.handles_on(1)
    for doid in ("/fragment/x", "/transit/x"):
        with pytest.raises(shore.InvalidError, match="empty part"):
            store.put(doid, "A", ROWS, local=True)


def test_locate_names_the_owner_from_any_daemon(cluster):
    owner, other = cluster.handles_on(2)
    owner.put("obs", "A", ROWS)
    ids = {peer["url"]: peer["id"] for peer in owner.peers()}

    for store in (owner, other):
        found = store.locate("obs")
        assert (found["node"], found["location"]) == (ids[cluster[0].url], cluster[0].url)
    with pytest.raises(shore.NotFoundError):
        other.locate("nothing")
