"""Steps on a partitioned object give what NumPy does, and leave its cells where they are."""

import re
import signal
import subprocess
import time

import numpy as np
import pytest

import shore
from cubes import ON_SERIES, STREAMED, THRESHOLD, assert_close, put_times, reduced, temperatures
from daemons import keygen
from steps import compute, reduce, subset

T90P = reduce("count_above", by="year", threshold={"process": [reduce("p90")]})


def hot_days(cube, times):
    return reduced("sum", np.where(np.isnan(cube), np.nan, cube > reduced("p90", cube, 0)), 0, times, "year")


@pytest.mark.parametrize("partition", [{"rows": 1}, {"rows": 47, "fragments": 5}, {"key": "KEY"}], ids=str)
def test_steps_agree_with_numpy_however_the_rows_are_split(cluster, partition):
    store, other, _ = cluster.handles_on(3)
    times = np.arange(0, 1400, 7.0)
    keys = np.arange(200) // 9 % 4
    cube, low = temperatures((200, 3, 4)) + np.float32(times / 100)[:, None, None], temperatures((200, 3, 4), 1)
    cube[:, 1, 1], cube[5:, 2, 2] = np.nan, np.nan
    store.put("o", "KEY", keys, 0, partition=partition)
    put_times(store, "o", times)
    store.put("o", "C", cube, 0, dimensions=["time", "y", "x"])
    store.put("o", "LOW", low, 0, dimensions=["time", "y", "x"])
    other.put("p", "C", low, 0)

    def get(*steps, column="C", **options):
        return other.get("o", column, process=list(steps), **options)

    for names in (STREAMED, [*ON_SERIES, "count_above"]):
        assert_close(get(reduce(names, threshold=THRESHOLD)), reduced(names, cube, 0, times))
    for name in ("p0", "p90", "slope"):
        assert_close(get(reduce(name)), reduced(name, cube, 0, times))
        assert_close(get(reduce(name, by="month")), reduced(name, cube, 0, times, "month"))
    assert_close(get(T90P), hot_days(cube, times))
    assert_close(get(reduce("p50", "y"), subset(0, index=[3, 150, 7])), reduced("p50", cube, 1)[3:150:7])
    assert_close(get(reduce("percentile", 0, q=90), column="time", row=1, rows=10), np.array([9.1 * 7]))
    assert_close(
        get(reduce("count_above", "x", threshold={"process": [reduce("p50", "x")]})),
        (cube > reduced("p50", cube, 2)[..., None]).sum(axis=2),
    )

    steps = [
        subset("time", 100, 1000),
        compute("value - LOW + far", **{"with": {"far": {"doid": "p"}}}),
        reduce("slope"),
    ]
    rows = np.flatnonzero((keys != 2) & (times >= 100) & (times <= 1000))
    expected = reduced("slope", (cube - low + low)[rows, 1:], 0, times[rows])
    assert_close(get(*steps, where="KEY != 2", slice=np.s_[1:]), expected)
    anomaly = compute("value - mean", **{"with": {"mean": {"process": [reduce("mean")]}}})
    assert_close(get(anomaly), cube - reduced("mean", cube, 0))


def test_gaps_and_snapshots_count_as_in_an_ordinary_object(cluster):
    store, _ = cluster.handles_on(2)
    store.put("o", "C", np.arange(4.0), 0, partition={"rows": 4})
    store.put("o", "C", np.arange(4.0), 8)
    store.snapshot("before", "o")
    store.put("o", "C", np.full(4, 10.0), 4)

    assert store.get("o", "C", process=[reduce("sum", 0)]).tolist() == [52]
    assert store.get("o", "C", as_of="before", fill=100, process=[reduce("sum", 0)]).tolist() == [412]
    with pytest.raises(shore.UnwrittenError):
        store.get("o", "C", as_of="before", process=[reduce("sum", 0)])


def test_an_operand_needs_the_right_to_read_it(cluster, prefix, tmp_path):
    key = keygen(prefix, tmp_path / "ann")
    cluster.clients["ann"] = {"key": f"{key}.pub", "read": ["own", "shared"], "write": ["own"]}
    admin = cluster.handles_on(2)[0]
    ann = cluster.open(cluster[1], key=key)
    for doid in ("own", "shared", "secret"):
        admin.put(doid, "C", np.arange(6), partition={"rows": 2})

    def plus(doid):
        return [compute("value + other", **{"with": {"other": {"doid": doid}}})]

    assert ann.get("own", "C", process=plus("shared")).tolist() == [0, 2, 4, 6, 8, 10]
    for doid in ("secret", "/fragment"):
        with pytest.raises(shore.DeniedError):
            ann.get("own", "C", process=plus(doid))


def test_a_reader_cannot_write_through_the_options_of_daemons(cluster, prefix, tmp_path):
    key = keygen(prefix, tmp_path / "ann")
    cluster.clients["ann"] = {"key": f"{key}.pub", "read": ["o"]}
    [admin] = cluster.handles_on(1)
    for column in "CD":
        admin.put("o", column, np.arange(6), 0, partition={"rows": 2})
    ann = cluster.open(cluster[0], key=key, local=True)
    inner = {
        "fragment": ann.query("o")["attributes"]["shore:partition"]["id"] + "/0",
        "spread": {"to": "D", "rows_of": 0},
    }

    with pytest.raises(shore.DeniedError, match="private snapshot"):
        ann.copy(
            "o",
            "o",
            "C",
            "X",
            overwrite=True,
            process=[compute("0")],
            for_carriage={"snapshot": "s", "store": True},
            **inner,
        )
    assert admin.get("o", "D").tolist() == list(range(6))


def test_an_operand_is_read_through_its_recorded_steps_as_the_input_is(cluster):
    store = cluster.handles_on(2)[0]
    for doid, options in {"whole": {}, "spread": {"partition": {"rows": 2}}}.items():
        store.put(doid, "A", np.arange(6) + 300, 0, on_get=[compute("value - 273")], **options)
        store.put(doid, "B", np.full(6, 300), 0, on_get=[compute("value - 270")])

        assert store.get(doid, "A", process=[compute("value - B")]).tolist() == list(range(-3, 3))
        assert store.get(doid, "A", process=[compute("value - B")], verbatim=True).tolist() == list(range(6))


def test_a_spread_task_that_streams_gives_up_its_worker_only_once(cluster, connect):
    [store] = cluster.handles_on(1)
    store.put("o", "C", np.zeros((8, 1 << 17)), partition={"rows": 8})
    client = connect(cluster[0].url)
    fragment = cluster.open(cluster[0], local=True).query("o")["attributes"]["shore:partition"]["id"]

    client.begin_get("o", "C", process=[compute("value + 1")], fragment=fragment, spread={})
    assert [client.receive().type for _ in range(4)] == ["piece"] * 4

    tasks = store.status(timeout=5)["tasks"]
    assert (tasks["running"], tasks["transferring"]) == (1, 1)


def bytes_sent(cluster):
    """Over TCP by its daemons, as the kernel counts them."""
    listing = subprocess.check_output(["ss", "-OHtinp"], text=True).splitlines()
    own = [line for line in listing if any(f"pid={daemon.process.pid}," in line for daemon in cluster)]
    return sum(int(count) for line in own for count in re.findall(r"bytes_sent:(\d+)", line))


@pytest.mark.heavy
def test_only_results_cross_the_network(cluster):
    store = cluster.handles_on(3)[0]
    times = np.arange(12_000) / 4
    cube = temperatures((len(times), 10, 20), missing=0)
    put_times(store, "o", times, partition={"rows": 100})
    store.put("o", "C", cube, 0, dimensions=["time", "y", "x"])
    store.put("p", "C", cube, 0, partition={"like": "o"})

    for steps, share in [
        ([compute("value - other", **{"with": {"other": {"doid": "p"}}}), reduce(["mean", "std"])], 0.01),
        ([reduce("max", "x"), reduce("max", "y")], 0.04),
        ([reduce("slope")], 0.06),
        ([T90P], 0.25),
    ]:
        before = bytes_sent(cluster)
        store.get("o", "C", process=steps)
        assert 0 < bytes_sent(cluster) - before < share * cube.nbytes
        assert 0 < shore.last_reply()["bytes_moved"] < share * cube.nbytes

    before = bytes_sent(cluster)
    store.get("o", "C")
    assert bytes_sent(cluster) - before > cube.nbytes


def test_the_first_errand_to_a_frozen_daemon_ends_at_the_timeout_of_its_task(cluster):
    store = cluster.open(cluster.grow(2)[0])
    store.put("o", "C", np.arange(8), 0, partition={"rows": 2})
    cluster[1].signal(signal.SIGSTOP)
    cluster[1].await_halt()

    start = time.monotonic()
    with pytest.raises(shore.TimedOutError, match="fragment 1"):
        store.get("o", "C", process=[reduce("sum", 0)], timeout=1)
    assert time.monotonic() - start < 20
    cluster[1].signal(signal.SIGCONT)


def test_the_part_of_a_reduction_is_of_a_fragment_that_exists(cluster):
    [store] = cluster.handles_on(1)
    store.put("o", "C", np.arange(8.0), 0, partition={"rows": 3, "fragments": 2})
    store.put("whole", "C", np.arange(8.0))

    assert [store.get("o", "C", process=[reduce("count", 0, fragment=i)]).item() for i in (0, 1)] == [5, 3]
    for doid, fragment in [("o", 2), ("o", -1), ("o", "0"), ("whole", 0)]:
        with pytest.raises(shore.InvalidError, match="number of one in a partitioned object"):
            store.get(doid, "C", process=[reduce("count", 0, fragment=fragment)])
