"""A put that names no backend goes where the store's measurements say, and the user can see why."""

import errno
import json
import sqlite3
from collections import Counter

import numpy as np
import pytest

import shore
from arrays import KIB, MIB, assert_same, sample
from stores import configure, ledgers, place, set_fault
from workers import in_thread, wait_until

ROW = sample((1, KIB))

# Far above what a put takes on any machine, so that no test depends on the machine's speed.
SLOW = 0.03


def put(store, cells=ROW, column="C", **options):
    store.put("o", column, cells, **options)
    return store.query("o", column)["last_put"]["backend"]


def put_many(store, count, **options):
    return Counter(put(store, **options) for _ in range(count))


@pytest.fixture
def rivals(prefix, store_path):
    """Two backends, of which "a" is slow."""
    place(store_path, ledgers(prefix, store_path, "a", "b"), maintenance=False, backends=["a", "b"])
    set_fault(store_path, "a", SLOW)


@pytest.mark.one_kind
def test_the_fastest_backend_gets_nearly_all_puts(rivals, store):
    landed = put_many(store, 60)

    assert landed["a"] >= 3
    assert landed["b"] >= 50
    assert store.query("o", "C")["backends"] == {name: count * ROW.nbytes for name, count in landed.items()}
    assert_same(store.get("o", "C"), np.repeat(ROW, 60, 0))


def test_each_size_and_each_ack_has_its_own_choice(prefix, store_path):
    place(store_path, ledgers(prefix, store_path, "a", "b"), backends=["a", "b"])
    with shore.open(store_path) as store:
        set_fault(store_path, "a", SLOW)
        put_many(store, 8)
        set_fault(store_path, "a")
        set_fault(store_path, "b", 4 * SLOW)
        put_many(store, 6, column="large", cells=sample((1, 8 * KIB)))
        put_many(store, 6, column="durable", ack="durable")

        chosen = {name: store.explain("o", name)["next_put"]["backend"] for name in ("C", "large", "durable")}
    assert chosen == {"C": "b", "large": "a", "durable": "a"}


def test_a_later_handle_starts_with_what_was_measured(rivals, store_path):
    with shore.open(store_path) as store:
        put_many(store, 8)

    with shore.open(store_path) as store:
        assert put_many(store, 10)["b"] >= 9


@pytest.mark.heavy
def test_a_favourite_that_slows_is_left_and_returned_to_when_it_recovers(prefix, store_path):
    place(store_path, ledgers(prefix, store_path, "a", "b"), maintenance=False, backends=["a", "b"])
    set_fault(store_path, "b", SLOW / 3)
    with shore.open(store_path) as store:
        assert put_many(store, 30)["a"] >= 24

        set_fault(store_path, "a", 2 * SLOW)
        assert put_many(store, 20)["b"] >= 6
        assert store.explain("o", "C")["next_put"]["backend"] == "b"

        set_fault(store_path, "a")
        wait_until(lambda: put_many(store, 10)["a"] == 10)


@pytest.mark.parametrize(
    "cells", [ROW, sample((20, MIB // 4)), sample((40_000, 2), "string")], ids=["small", "streamed", "strings"]
)
def test_a_put_that_its_backend_refuses_goes_to_the_next(prefix, request, kind, cells):
    store_path = request.getfixturevalue("store_path")
    place(store_path, ledgers(prefix, store_path, "a", "b"), backends=["a", "b"])
    set_fault(store_path, "a", errno=errno.EIO)
    store = request.getfixturevalue("store")

    assert put(store, cells) == "b"
    assert_same(store.get("o", "C"), cells)
    assert store.query("o", "C")["last_put"]["reason"] == "spilled"
    assert [outage["backend"] for outage in store.profile()["outages"]] == ["a"]


def test_a_backend_that_failed_is_left_alone_and_then_tried_again(prefix, store_path):
    place(store_path, ledgers(prefix, store_path, "a", "b"), backends=["a", "b"])
    set_fault(store_path, "a", errno=errno.EIO)
    set_fault(store_path, "b", SLOW / 10)
    with shore.open(store_path) as store:
        assert put_many(store, 20) == {"b": 20}
        (failures,) = (total["failures"] for total in store.profile()["totals"] if total["backend"] == "a")
        assert failures < 5
        assert "a is out of order" in store.explain("o", "C")["candidates"][1]["error"]

        set_fault(store_path, "a")
        wait_until(lambda: put_many(store, 10)["a"] == 10)
        assert store.profile()["outages"] == []


def test_a_backend_that_is_full_is_not_tried_by_every_put(prefix, store_path):
    place(store_path, ledgers(prefix, store_path, "a", "b"), backends=["a", "b"])
    set_fault(store_path, "a", errno=errno.ENOSPC)
    with shore.open(store_path) as store:
        assert put_many(store, 20) == {"b": 20}
        report = store.profile()

    assert next(total["failures"] for total in report["totals"] if total["backend"] == "a") < 5
    assert report["outages"] == []


def test_a_put_that_all_refuse_fails_with_the_first_cause_and_leaves_nothing(prefix, store_path):
    place(store_path, ledgers(prefix, store_path, "a", "b"), backends=["a", "b"])
    set_fault(store_path, "a", errno=errno.ENOSPC)
    set_fault(store_path, "b", errno=errno.EIO)
    with shore.open(store_path) as store:
        with pytest.raises(shore.NoSpaceError, match="a is out of order"):
            put(store)
        assert store.query()["objects"] == []


def test_a_server_that_is_frozen_holds_up_one_put_and_fails_none(store_path, backend_settings, mongod):
    place(store_path, {"far": backend_settings("mongodb")}, maintenance=False, backends=["native", "far"])
    with shore.open(store_path, timeout=1) as store:
        assert put_many(store, 4) == {"native": 3, "far": 1}
        mongod.freeze()
        try:
            assert in_thread(put_many, store, 30).result(60) == {"native": 30}
        finally:
            mongod.revive()
        assert [total["failures"] for total in store.profile()["totals"] if total["backend"] == "far"] == [1]


def test_a_column_that_was_given_a_backend_keeps_it(rivals, store_path):
    with shore.open(store_path) as store:
        put_many(store, 8, column="other")
        put(store, backend="a")

        assert put_many(store, 3) + put_many(store, 3, backend="auto") == {"a": 6}
        assert store.explain("o", "C")["next_put"]["reason"] == "named"


def test_a_configured_default_is_kept_unless_a_put_says_auto(store_path):
    configure(store_path, backend="hdf5")
    with shore.open(store_path) as store:
        assert put(store) == "hdf5"
        assert store.explain("o", "C")["next_put"]["reason"] == "default"
        assert put(store, backend="auto") == "native"


def test_a_volatile_backend_is_chosen_only_if_it_is_listed_and_never_for_a_durable_put(store_path, backend_settings):
    memory = {"memory": backend_settings("memory")}
    place(store_path, memory, backends=["memory", "native"])
    with shore.open(store_path) as store:
        assert put(store) == "memory"
        assert put_many(store, 8, ack="durable") == {"native": 8}
        with pytest.raises(shore.UnsupportedError, match="volatile"):
            store.flush(ack="durable")

    configure(store_path, backends=memory)
    with shore.open(store_path) as store:
        assert "memory" not in put_many(store, 20)

    place(store_path, memory, backends=["memory"])
    with shore.open(store_path) as store, pytest.raises(shore.UnsupportedError, match="volatile"):
        put(store, ack="durable")


def test_without_configuration_hdf5_takes_over_once_it_has_been_worth_loading(store_path, run_shore):
    run_shore("profile", "calibrate", "--largest", 1)
    with sqlite3.connect(store_path / "profile.db") as profile:
        profile.execute("UPDATE samples SET storing = iif(backend = 'native', 0.03, 0.000001)")
        profile.execute("UPDATE samples SET seconds = storing")
    profile.close()

    with shore.open(store_path) as store:
        assert put(store) == "native"
        explanation = store.explain("o", "C")
        assert [(each["backend"], each["standing"]) for each in explanation["candidates"]] == [
            ("native", "fit"),
            ("hdf5", "not loaded"),
        ]
        assert put_many(store, 5)["hdf5"] >= 1


def test_old_measurements_fade_and_are_made_again(rivals, store_path):
    with shore.open(store_path) as store:
        put_many(store, 12)
    with sqlite3.connect(store_path / "profile.db") as profile:
        profile.execute("UPDATE samples SET time = time - 25 * 86400")
    profile.close()

    with shore.open(store_path) as store:
        assert store.explain("o", "C")["next_put"]["reason"] == "unmeasured"
        assert put_many(store, 10)["a"] >= 3


@pytest.mark.one_kind
def test_calibration_measures_every_size_on_every_allowed_backend_and_leaves_nothing(rivals, run_shore, request):
    set_fault(request.getfixturevalue("store_path"), "a", errno=errno.EIO)
    result = run_shore("--json", "profile", "calibrate", "--largest", 1, "--backends", "native,a,b")

    measured = {(each["operation"], each["backend"], each["size"]) for each in json.loads(result.stdout)["figures"]}
    assert measured == {(op, name, 2**n) for op in ("put", "get") for name in ("native", "b") for n in range(7, 20)}
    assert '"a" is left out' in result.stderr
    assert run_shore("ls").stdout == ""


@pytest.mark.one_kind
def test_the_command_explains_a_choice_with_its_evidence(rivals, store, run_shore):
    put_many(store, 7)
    wait_until(lambda: "would go to b" in run_shore("profile", "explain", "o", "C").stdout)

    lines = run_shore("profile", "explain", "o", "C").stdout.splitlines()
    assert "The next (4.0 KiB, committed) would go to b: no other was measured to be clearly faster." in lines
    assert [line.split()[:2] for line in lines if line.startswith("  ")][1:] == [["b", "fit"], ["a", "fit"]]
    assert store.explain("o", "C")["candidates"][1]["latency"] >= SLOW
    assert store.explain("o", "C", bytes=MIB)["next_put"]["reason"] == "unmeasured"
    assert 'no column "D"' in run_shore("profile", "explain", "o", "D", check=False).stderr


@pytest.mark.parametrize(
    ("placer", "cause"),
    [
        ({"backends": []}, '"backends" must be a list'),
        ({"backends": ["native", "native"]}, "twice"),
        ({"backends": ["nvme"]}, '"nvme", which is not among'),
        ({"backends": ["native"], "tiers": [{"backend": "native"}]}, "not both"),
        ({"tiers": ["native"]}, 'tier 1: it must be an object that names its "backend"'),
        ({"tiers": [{"backend": "native"}, {"backend": "hdf5"}]}, 'tier 1: "capacity"'),
        ({"tiers": [{"backend": "native", "capacity": "1G"}]}, "whole number of MiB"),
        ({"tiers": [{"backend": "native", "capacity": 1}, {"backend": "memory"}]}, "must not be volatile"),
        ({"drain_rate": 0}, '"drain_rate"'),
        ({"rules": [{"prefix": "a*b", "expire": 1}]}, 'rule 1: it must be an object with a "prefix"'),
        ({"rules": [{"prefix": "a", "expire": "1d"}]}, "whole number of seconds"),
        ({"rules": [{"prefix": "a", "pin": "nvme"}]}, '"nvme", which is not among'),
        ({"rules": [{"prefix": "a", "expires": 1}]}, 'unknown key "expires"'),
    ],
)
def test_faulty_settings_are_refused_by_name(store_path, placer, cause):
    configure(store_path, stages={"placer": placer})

    with pytest.raises(shore.BadConfigError) as refusal:
        shore.open(store_path)
    assert cause in str(refusal.value)
    assert "stages.placer" in str(refusal.value)
