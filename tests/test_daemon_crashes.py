"""A daemon that is killed, frozen or stopped loses nothing that it acknowledged, and hangs no client."""

import contextlib
import itertools
import json
import random
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import shore
import wire
from arrays import KIB, MIB, assert_same, sample
from daemons import NO_SHARED_MEMORY, SANITIZED
from stores import PATHS, PUT, add_plugin, add_workflow, another_host, configure, meetings
from workers import DEADLINE_SECONDS, FORK, Child, in_thread, wait_until

WRITERS = 16
STREAMED_ROWS = 5 * MIB // 16  # too many for one piece, with shared memory or without


class Writer:
    """Appends numbered rows to a column that all share, for as long as it is let. It knows nothing of failures."""

    def __init__(self, url, options, number, ending):
        self.url, self.options, self.number, self.ending = url, options, number, ending
        self.ack = "buffered" if number >= WRITERS - 4 else "committed"
        self.puts = FORK.RawValue("q", 0)
        self.child = Child(self.run)

    def cells(self, put):
        rows = STREAMED_ROWS if self.number < 2 and put % 128 == 5 else 1 + put % 3
        return np.tile([self.number, put], (rows, 1))

    def run(self):
        firsts = []
        with shore.open(self.url, ack=self.ack, timeout=DEADLINE_SECONDS, **self.options) as store:
            for put in itertools.takewhile(lambda _: not self.ending.value, itertools.count()):
                firsts.append(store.put("table", "LOG", self.cells(put)))
                if self.ack == "buffered" and put % 8 == 7:
                    store.flush()
                self.puts.value = put + 1
        return firsts

    def verify(self, log, firsts):
        puts = [self.cells(put) for put in range(len(firsts))]
        assert_same(log[log[:, 0] == self.number], np.concatenate(puts))
        if self.ack == "committed":
            assert log[firsts].tolist() == [[self.number, put] for put in range(len(firsts))]


@contextlib.contextmanager
def writers_at_work(daemon):
    """Half come through ipc:// and shared memory, and half as from another host. Yields a function that waits for so
    many more puts. In the end each put must be there once, in order and where it said."""

    def await_puts(count, each=0):
        def is_reached():
            made = [writer.puts.value - start for writer, start in zip(writers, starts, strict=True)]
            return sum(made) >= count and min(made) >= each

        starts = [writer.puts.value for writer in writers]
        wait_until(is_reached)

    remote = daemon.config_path.with_name("remote.json")
    remote.write_text(json.dumps({"networks": NO_SHARED_MEMORY}))
    ways = [(daemon.urls[0], {"config": str(remote)}), (daemon.urls[1], {})]
    ending = FORK.RawValue("b", False)
    writers = [Writer(*ways[number % 2], number, ending) for number in range(WRITERS)]
    try:
        await_puts(0, each=1)
        yield await_puts
        ending.value = True
        results = [writer.child.result() for writer in writers]
    finally:
        for writer in writers:
            writer.child.process.kill()

    with shore.open(daemon.urls[1]) as store:
        log = store.get("table", "LOG")
        for writer, firsts in zip(writers, results, strict=True):
            writer.verify(log, firsts)
        assert store.check()["damaged"] == []


def test_every_append_lands_once_though_the_daemon_is_killed_again_and_again(dual_daemon, thorough):
    kills = 100 if thorough else 4 if SANITIZED else 30
    choices = random.Random(kills)
    with writers_at_work(dual_daemon.start()) as await_puts:
        for kill in range(kills):
            # Most kills come while some writers are still recovering from the one before.
            await_puts(choices.randint(2 * WRITERS, 10 * WRITERS), each=2 if kill % 10 == 1 else 0)
            dual_daemon.kill()
            dual_daemon.start()


@pytest.mark.heavy
def test_every_append_lands_once_though_the_daemon_is_stopped_and_started(dual_daemon):
    with writers_at_work(dual_daemon.start()) as await_puts:
        for _ in range(2):
            await_puts(20 * WRITERS)
            dual_daemon.restart()


def test_what_was_read_ahead_is_not_trusted_after_a_restart(served, store_path):
    with shore.open(served.url) as store:
        store.put("obs", "A", np.zeros(1000, int))
        assert [store.get("obs", "A", row, 1)[0] for row in range(20)] == [0] * 20
        served.kill()
        with shore.open(store_path) as direct:
            direct.put("obs", "A", np.ones(1000, int), 0)
        served.start()
        assert store.get("obs", "A", 20, 1)[0] == 1


def test_what_was_read_ahead_is_not_trusted_in_a_store_that_took_the_place_of_the_old(daemon, store_path):
    with shore.open(daemon.start().url) as store:
        store.put("obs", "A", np.zeros(1000, int))
        assert [store.get("obs", "A", row, 1)[0] for row in range(20)] == [0] * 20
        daemon.kill()
        shutil.rmtree(store_path)
        daemon.start()
        store.put("obs", "A", np.ones(1000, int))
        assert store.get("obs", "A", 20, 1)[0] == 1


def test_a_durable_flush_does_not_vouch_for_puts_from_before_a_reboot(served, tmp_path):
    with contextlib.ExitStack() as stack:
        exposed, flushed, durable = (stack.enter_context(shore.open(served.url)) for _ in range(3))
        flushed.put("obs", "A", [1])
        served.restart()
        flushed.flush(ack="durable")
        durable.put("obs", "A", [2], ack="durable")
        exposed.put("obs", "A", [3])

        served.kill()
        served.launcher = another_host(tmp_path)
        served.start()
        exposed.put("obs", "A", [4])
        with pytest.raises(shore.IoError, match="may have lost changes"):
            exposed.flush(ack="durable")
        for store in (exposed, flushed, durable):
            store.flush(ack="durable")


def test_drafts_that_a_restart_lost_cannot_be_published_in_part(served):
    with shore.open(served.url) as store:
        store.put("mine", "A", [1], draft=True)
        served.kill()
        served.start()
        with pytest.raises(shore.IoError, match="drafts; open the store again"):
            store.put("mine", "B", [2], draft=True)
        assert store.put("public", "A", [3]) == 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "frozen"])
def test_a_daemon_that_does_not_answer_gives_a_time_out_and_the_handle_works_when_it_is_back(served, number):
    with shore.open(served.url, timeout=1) as store, shore.open(served.url, timeout=1, ack="buffered") as buffering:
        store.put("obs", "A", sample((MIB,)))
        buffering.put("obs", "C", [0], 0)  # The first to a column is not buffered.
        served.signal(number)
        served.await_halt()
        buffering.put("obs", "C", [1], 1)

        calls = {
            "may or may not have been made": lambda: store.put("obs", "B", [1]),
            "put obs/LARGE": lambda: store.put("obs", "LARGE", sample((4 * MIB,))),
            "get obs/A": lambda: store.get("obs", "A"),
            "rows 1 to 1 of obs/C": buffering.close,
            served.url: lambda: shore.open(served.url, timeout=1),
        }
        for words, call in [(words, in_thread(call)) for words, call in calls.items()]:
            with pytest.raises(shore.TimedOutError, match=words):
                call.result(DEADLINE_SECONDS)

        if number == signal.SIGKILL:
            served.start()
        served.signal(signal.SIGCONT)
        assert store.put("obs", "D", [2], timeout=60) == 0
        assert_same(store.get("obs", "A", timeout=60), sample((MIB,)))


def test_a_change_that_fails_when_it_is_sent_again_says_that_it_may_have_been_made(prefix, daemon, store_path):
    add_plugin(prefix, store_path, "stage_meeting")
    add_workflow(store_path, "held", put=[PUT[0], "before", *PUT[1:], "after"])
    configure(store_path, **PATHS, stages=meetings(before={}, after={"awaits": "nothing"}))
    with shore.open(daemon.start().url) as store:
        putting = in_thread(lambda: store.put("obs", "A", [1], workflow="held"))
        wait_until((store_path / "after.arrived").exists)
        daemon.kill()
        configure(store_path, **PATHS, stages=meetings(before={"fails": True}, after={}))
        daemon.start()

        with pytest.raises(shore.DeniedError, match="before fails; the change may or may not have been made"):
            putting.result(DEADLINE_SECONDS)
        assert store.get("obs", "A").tolist() == [1]


def test_a_close_with_no_daemon_waits_one_timeout_for_all_its_batches(daemon):
    columns = [str(number) for number in range(2 * DEADLINE_SECONDS)]
    store = shore.open(daemon.start().url, timeout=1, ack="buffered")
    for column in columns:
        store.put("obs", column, [0])
    daemon.kill()
    for column in columns:
        store.put("obs", column, [1])

    with pytest.raises(shore.TimedOutError, match=f"{len(columns)} buffered rows were lost"):
        in_thread(store.close).result(DEADLINE_SECONDS)


def test_a_daemon_that_freezes_in_the_midst_of_a_put_leaves_the_callers_cells_free(served):
    def put_for_ever(store):
        while True:
            store.put("obs", "A", np.ones((64, 128 * KIB)), 0)  # Freed, and so unmapped, after the failure.

    with shore.open(served.url, timeout=1) as store:
        putting = in_thread(put_for_ever, store)
        wait_until(lambda: store.status(timeout=60)["memory"]["tasks"] > MIB or store.query(timeout=60)["objects"])
        served.signal(signal.SIGSTOP)
        with pytest.raises(shore.TimedOutError):
            putting.result(DEADLINE_SECONDS)
        served.signal(signal.SIGCONT)
        assert store.check(timeout=60)["damaged"] == []


def test_an_open_with_no_daemon_says_so(daemon):
    with pytest.raises(shore.TimedOutError, match="no daemon listens there"):
        shore.open(daemon.url, timeout=1)


@pytest.mark.usefixtures("unsliced_waits")
def test_a_task_that_takes_longer_than_the_timeout_is_waited_for(served):
    with shore.open(served.url, timeout=1) as store:
        reading = in_thread(lambda: store.get("obs", "A", 0, 1, wait=60))
        time.sleep(1.5)
        store.put("obs", "A", [7], timeout=60)
        assert reading.result(DEADLINE_SECONDS).tolist() == [7]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_stop_finishes_running_tasks_and_takes_no_more(served, connect, store_path, number):
    writer, reader, waiter, latecomer = (connect(served.url) for _ in range(4))
    cells = sample((2000, 1000))
    assert writer.put("obs", "A", cells).status == wire.OK
    waiter.begin_get("obs", "NEVER", wait=1000)
    writer.begin_put("obs", "B", cells)
    reader.begin_get("obs", "A")
    assert writer.socket.poll(1000 * DEADLINE_SECONDS)
    assert reader.socket.poll(1000 * DEADLINE_SECONDS)

    served.signal(number)
    wait_until(lambda: latecomer.task("query").type == "busy")
    assert writer.finish_put().result == {"row": 0}
    assert_same(reader.finish_get(), cells)
    assert served.process.wait(DEADLINE_SECONDS) == 0

    assert served.log() == ""
    assert not Path(served.url.removeprefix("ipc://")).exists()
    with shore.open(store_path) as store:
        assert_same(store.get("obs", "B"), cells)


@pytest.mark.heavy
def test_a_client_that_never_finishes_cannot_prevent_a_stop(daemon, connect, store_path):
    client = connect(daemon.start().url)
    client.begin_put("obs", "A", sample((2000, 1000)))
    client.supply(client.receive())
    daemon.stop()

    assert [client.receive().type for _ in range(wire.DEPTH + 1)] == ["want"] * wire.DEPTH + ["busy"]
    with shore.open(store_path) as store:
        assert store.query()["objects"] == []
