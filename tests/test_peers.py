"""Daemons join a cluster, leave it and come back, and their lists agree."""

import json
import shutil
import signal

import numpy as np
import pytest

import shore
import wire
from arrays import assert_same
from clusters import urls_of_peers
from daemons import ANY_PORT, keygen
from storage_servers import free_port
from workers import wait_until

ROWS = np.arange(5)


def all_list(cluster, daemons):
    expected = sorted(daemon.url for daemon in daemons)
    return all(sorted(urls_of_peers(cluster.open(daemon))) == expected for daemon in daemons)


def test_the_whole_list_is_learned_from_any_one_peer(cluster):
    cluster.grow(4)
    assert all_list(cluster, cluster)

    shown = cluster.shore(cluster[1], "peers")
    lines = [line.split() for line in shown.stdout.splitlines() if "tcp://" in line]
    assert shown.returncode == 0
    assert [line[1:4] for line in lines] == [[daemon.url, "zeromq", "up"] for daemon in cluster]
    assert [line[4:] for line in lines] == [[], ["(this", "one)"], [], []]
    assert cluster[2].url in cluster.shore(cluster[0], "profile").stdout


@pytest.mark.parametrize("seeds", ["the first", "the next", "all"])
def test_daemons_that_start_at_once_make_one_cluster(cluster, seeds):
    urls = [f"tcp://127.0.0.1:{port}" for port in {free_port() for _ in range(4)}]
    for number, url in enumerate(urls):
        cluster.new(*{"the first": urls[:1], "the next": [urls[number - 1]], "all": urls}[seeds], url=url).launch()
    for daemon in cluster:
        daemon.await_ready()
    assert all_list(cluster, cluster)


def test_a_daemon_that_stops_leaves_only_if_it_has_nothing(cluster):
    first, holder, empty = cluster.grow(3)
    cluster.open(holder).put("obs", "A", ROWS)
    store = cluster.open(first)

    empty.stop()
    assert all_list(cluster, [first, holder])
    store.put("other", "A", ROWS)

    holder.stop()
    assert [(peer["url"], peer["up"]) for peer in store.peers(timeout=1)] == [(first.url, True), (holder.url, False)]
    shown = cluster.shore(first, "--timeout", "1", "peers")
    assert (shown.returncode, "silent" in shown.stdout) == (1, True)


@pytest.mark.parametrize("seeds", ["the first", "the first two"])
def test_a_restart_of_all_daemons_does_not_split_the_cluster(cluster, seeds):
    first, second, holder = cluster.grow(3)
    cluster.open(holder).put("obs", "A", ROWS)
    for daemon in cluster:
        daemon.stop()
        if seeds == "the first two":
            daemon.flags = ["--peer", first.url, "--peer", second.url]

    for daemon in cluster:
        daemon.launch()
    for daemon in cluster:
        daemon.await_ready()
    for daemon in cluster:
        assert_same(cluster.open(daemon).get("obs", "A"), ROWS)


def test_a_daemon_that_has_left_finds_its_way_back_and_founds_no_other_cluster(cluster):
    first, second = cluster.grow(2)
    cluster.open(first).put("obs", "A", ROWS)
    second.stop()
    first.stop()
    settings = json.loads(second.config_path.read_text())
    second.configure(**settings | {"router": {"plugin": "p2p", "patience": 0.3}})

    for flags in ([], ["--peer", second.url]):
        second.flags = flags
        assert "the cluster that the store was in" in second.refusal()
    first.start()
    second.configure(**settings)
    second.flags = []
    assert_same(cluster.open(second.start()).get("obs", "A"), ROWS)


def test_a_copy_of_a_members_store_is_refused(cluster):
    first, second = cluster.grow(2)
    cluster.open(second).put("obs", "A", ROWS)
    twin = cluster.new()
    second.stop()
    shutil.copytree(second.store_path, twin.store_path)
    second.start()

    for flags in (["--peer", first.url], []):
        twin.flags = flags
        assert f"the peer {second.url} has the same id" in twin.refusal()
    assert all_list(cluster, [first, second])


def test_a_member_comes_back_on_another_port_without_a_seed(cluster):
    first, second = cluster.grow(2)
    store = cluster.open(first)
    cluster.open(second).put("obs", "A", ROWS)
    assert_same(store.get("obs", "A"), ROWS)

    second.kill()
    second.urls[0], second.flags = ANY_PORT, []
    second.start()
    store.put("obs", "A", ROWS)
    assert store.query("obs")["location"] == second.url
    assert all_list(cluster, cluster)


def test_a_member_starts_and_serves_while_its_peers_are_down(cluster):
    first, second = cluster.grow(2)
    for daemon in cluster:
        cluster.open(daemon).put(daemon.store_path.parent.name, "A", ROWS)
    first.kill()
    second.kill()
    assert_same(cluster.open(second.start()).get("1", "A"), ROWS)


def test_only_a_silent_peer_can_be_forgotten_and_one_that_was_away_hears_of_it(cluster):
    first, away, lost = cluster.grow(3, permanent=True)
    cluster.open(lost).put("obs", "A", ROWS)
    store = cluster.open(first)
    with pytest.raises(shore.BusyError, match="answers"):
        store.forget(lost.url)
    with pytest.raises(shore.InvalidError, match="no peer has"):
        store.forget("tcp://nowhere:1")

    lost.kill()
    away.kill()
    assert cluster.shore(first, "peers", "forget", lost.url).returncode == 0
    away.start()
    assert all_list(cluster, [first, away])
    with pytest.raises(shore.NotFoundError):
        store.get("obs", "A")

    lost.flags = []
    lost.start()
    assert all_list(cluster, cluster)
    assert_same(store.get("obs", "A"), ROWS)


def test_a_forgotten_daemon_that_still_runs_serves_no_more(cluster):
    first, frozen = cluster.grow(2)
    own = cluster.open(frozen)
    own.put("obs", "A", ROWS)
    frozen.signal(signal.SIGSTOP)
    cluster.open(first).forget(frozen.url)
    cluster.open(first).put("obs", "A", ROWS * 2)
    frozen.signal(signal.SIGCONT)

    def refuses():
        try:
            own.get("obs", "A")
        except shore.UnreachableError as error:
            return "no longer in its cluster" in str(error)

    wait_until(refuses)
    frozen.stop()
    assert f'the peer {first.url} has an object "obs" too' in frozen.refusal()


def test_a_daemon_with_a_clashing_doid_is_refused_until_that_is_renamed(cluster):
    first, second = cluster.grow(2)
    cluster.open(second).put("obs/raw", "A", ROWS)
    joiner = cluster.new(first.url)
    with shore.open(joiner.store_path) as own:
        for doid in ("apart", "obs/other"):
            own.put(doid, "A", ROWS * 2)

    assert f'the peer {second.url} has an object "obs" too' in joiner.refusal()
    assert all_list(cluster, [first, second])
    with shore.open(joiner.store_path) as own:
        own.move("obs", "renamed")

    joiner.start()
    store = cluster.open(first)
    assert store.query()["objects"] == ["apart", "obs", "renamed"]
    assert_same(store.get("renamed/other", "A"), ROWS * 2)


def test_a_join_needs_every_member_and_names_the_silent_one(cluster):
    first, second = cluster.grow(2, permanent=True)
    second.kill()
    assert f"the peer {second.url} cannot be reached" in cluster.new(first.url, patience=1).refusal()
    assert len(urls_of_peers(cluster.open(first))) == 2


def test_a_daemon_with_another_key_is_no_peer(cluster, prefix, tmp_path):
    (member,) = cluster.grow()
    stranger = cluster.new(member.url, patience=0.3)
    stranger.reconfigure(key=str(keygen(prefix, tmp_path / "other")))
    assert member.url in stranger.refusal()
    assert urls_of_peers(cluster.open(member)) == [member.url]


def test_even_an_admin_can_neither_ask_as_a_peer_nor_speak_for_another(cluster, connect):
    client = connect(cluster.grow()[0].url)
    for header in [{"type": "question"}, {"type": "task", "for": {"key": "0" * 64, "rights": {"admin": True}}}]:
        assert client.ask(header).is_refusal(wire.DENIED, "peer")


def test_daemons_without_keys_are_peers_over_ipc_or_if_insecure(cluster, monkeypatch):
    monkeypatch.delenv("SHORE_KEY")
    monkeypatch.delenv("SHORE_SERVER_KEY")
    for insecure in (False, True):
        daemon = cluster.new(*[first.url for first in cluster[:1]])
        daemon.configure()
        daemon.urls = daemon.urls[:1] if insecure else daemon.urls[1:]
        daemon.flags += ["--insecure"] * insecure
        cluster.open(daemon.start()).put(f"at{int(insecure)}", "A", ROWS)

    for number, daemon in enumerate(cluster):
        assert_same(cluster.open(daemon).get(f"at{1 - number}", "A"), ROWS)


def test_a_daemon_that_leaves_gives_all_it_has_to_its_peers(cluster):
    stores = cluster.handles_on(3)
    cells = np.arange(60.0)
    stores[2].put("table", "A", cells, partition={"rows": 7})
    for number in range(4):
        stores[2].put(f"obs{number}/sub", "A", ROWS + number, attributes={"number": number})
    stores[0].put("obs0/sub", "B", ROWS)
    stores[2].snapshot("kept", "obs1")
    assert "kept" in cluster.shore(cluster[2], "peers", "leave").stderr
    stores[0].drop_snapshot("kept")

    assert json.loads(cluster.shore(cluster[2], "--json", "peers", "leave").stdout) == {"moved": 6}
    assert cluster[2].process.wait() == 0
    cluster[2].process = None
    assert all_list(cluster, cluster[:2])
    stores[0].flush(ack="durable")
    assert_same(stores[0].get("table", "A"), cells)
    for number in range(4):
        assert_same(stores[1].get(f"obs{number}/sub", "A"), ROWS + number)


def test_a_members_directory_takes_no_second_daemon_and_no_new_top_level_object(cluster):
    first, _ = cluster.grow(2)
    cluster.open(first).put("obs", "A", ROWS)
    with shore.open(first.store_path) as own:
        own.put("obs/sub", "A", ROWS)
        for create in (
            lambda: own.put("new", "A", ROWS),
            lambda: own.move("obs", "new"),
            lambda: own.copy("obs", "new"),
        ):
            with pytest.raises(shore.DeniedError, match="node of a cluster"):
                create()

    second = cluster.new()
    second.store_path = first.store_path
    assert "another daemon serves this store" in second.refusal()


def test_a_wiped_store_on_a_members_url_is_not_taken_for_it(cluster):
    first, second = cluster.grow(2)
    cluster.open(second).put("obs", "A", ROWS)
    second.kill()
    shutil.rmtree(second.store_path)
    second.flags = []
    second.start()
    with pytest.raises(shore.UnreachableError, match="another store"):
        cluster.open(first).get("obs", "A")


@pytest.mark.parametrize("setting", [{"patience": 0}, {"locations": "many"}, {"permanent": 1}, {"peers": []}], ids=str)
def test_a_bad_setting_is_refused_by_name(cluster, setting):
    assert f'"{next(iter(setting))}"' in cluster.new(**setting).refusal()
