"""The option `wait`: a reader follows writers in other processes."""

import contextlib
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from commands import start_shore
from stores import configure
from workers import DEADLINE_SECONDS, FORK, Child, in_thread, wait_until

pytestmark = pytest.mark.catalog

# A test fails before such a wait ends.
LONG = 10 * DEADLINE_SECONDS

CELLS = sample((6, 5))


class Attempts:
    """Tells from the store's log how often a task has come too early."""

    def __init__(self, store_path):
        configure(store_path, log={"level": "debug", "to": "log"})
        self.log = store_path / "log"

    def count(self):
        return self.log.read_text().count('"error": ') if self.log.exists() else 0

    def await_another(self):
        """The second from now began after this call."""
        before = self.count()
        wait_until(lambda: self.count() >= before + 2)

    def await_first(self):
        wait_until(self.count)


@pytest.fixture
def attempts(store_path):
    """It must come before any other of a test's arguments that opens the store."""
    return Attempts(store_path)


def open_and_put(url, *arguments, **options):
    with shore.open(url) as store:
        store.put(*arguments, **options)


@pytest.fixture
def put_elsewhere(url):
    """Its process is forked before a reader's thread starts, since AddressSanitizer's allocator would stay locked."""
    with FORK.Pool(1) as pool:
        yield lambda *arguments, **options: pool.apply_async(open_and_put, (url, *arguments), options).get(
            DEADLINE_SECONDS
        )


@contextlib.contextmanager
def running(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.one_kind
@pytest.mark.parametrize("missing", ["object", "column", "rows"])
@pytest.mark.parametrize(("rows", "workflow"), [(4, "default"), (None, "graph")])
def test_a_get_wakes_when_what_it_lacks_arrives(attempts, put_elsewhere, store, missing, rows, workflow):
    if missing != "object":
        store.put("obs/raw", "DATA" if missing == "rows" else "TIME", CELLS[:2])
    reader = in_thread(lambda: store.get("obs/raw", "DATA", 2, rows, wait=LONG, workflow=workflow))
    attempts.await_first()

    put_elsewhere("obs/raw", "DATA", CELLS[2:], 2)
    assert_same(reader.result(DEADLINE_SECONDS), CELLS[2:])


@pytest.mark.parametrize("column", [None, "DATA"])
def test_a_query_wakes_when_its_object_or_column_arrives(attempts, put_elsewhere, store, column):
    reader = in_thread(lambda: store.query("obs", column, wait=LONG))
    attempts.await_first()

    put_elsewhere("obs", "DATA", CELLS)
    assert reader.result(DEADLINE_SECONDS)["rows"] == len(CELLS)


@pytest.mark.parametrize("operation", ["copy", "move"])
def test_a_get_wakes_when_its_column_is_replaced(attempts, store, operation):
    store.put("obs", "DATA", CELLS[:1])
    store.put("staged", "DATA", CELLS)
    reader = in_thread(lambda: store.get("obs", "DATA", 0, 6, wait=LONG))
    attempts.await_first()

    getattr(store, operation)("staged", "obs", overwrite=True)
    assert_same(reader.result(DEADLINE_SECONDS), CELLS)


@pytest.mark.parametrize(("shape", "datatype"), [((6, 4), "string"), ((6, 600_000), "int32")])
def test_a_get_waits_for_the_last_gap_in_rows_that_come_out_of_order(attempts, put_elsewhere, store, shape, datatype):
    cells = sample(shape, datatype)
    reader = in_thread(lambda: store.get("obs", "DATA", 0, 6, wait=LONG, fill=cells[0, 0]))
    put_elsewhere("obs", "DATA", cells[4:], 4)
    put_elsewhere("obs", "DATA", cells[:3], 0)
    put_elsewhere("obs", "DATA", cells[3:4, :2], 3, slice=[[0, 2]])
    attempts.await_another()
    assert not reader.done()

    put_elsewhere("obs", "DATA", cells[3:4, 2:], 3, slice=[[2, shape[1]]])
    assert_same(reader.result(DEADLINE_SECONDS), cells)


def test_a_get_into_an_array_waits_until_it_can_fill_it(attempts, store):
    store.put("obs", "DATA", CELLS[:2])
    out = np.empty_like(CELLS[2:])
    reader = in_thread(lambda: store.get("obs", "DATA", 2, out=out, wait=LONG))
    wait_until(lambda: attempts.count() >= 2 or reader.done())

    store.put("obs", "DATA", CELLS[2:3])
    store.put("obs", "DATA", CELLS[3:])
    assert reader.result(DEADLINE_SECONDS) is out
    assert_same(out, CELLS[2:])


def test_a_reader_follows_buffered_puts_that_are_never_flushed(url):
    cells = sample((2000, 16))

    def write():
        with shore.open(url, ack="buffered") as store:
            for row in range(len(cells)):
                store.put("obs", "DATA", cells[row : row + 1])
            with shore.open(url) as other:  # A query on the first handle would commit its puts.
                other.query("read", wait=LONG)

    writer = Child(write)
    with shore.open(url, wait=LONG) as store:
        reader = in_thread(lambda: [store.get("obs", "DATA", row, 1) for row in range(len(cells))])
        assert_same(np.concatenate(reader.result(DEADLINE_SECONDS)), cells)
        store.put("read")
        writer.result()


@pytest.mark.parametrize("by", ["row", "column", "copy", "move"])
@pytest.mark.usefixtures("unsliced_waits")
@pytest.mark.one_kind
def test_a_waiter_is_woken_by_the_commit_itself(url, by):
    """Two processes take turns. Every waiter also looks once a second, and with that alone they would not finish."""
    turns = DEADLINE_SECONDS * 3 // 2

    def place(player, turn):
        return (player, turn) if by == "row" else (f"{player}{turn}", 0)

    def play(mine, theirs, lead):
        with shore.open(url, wait=LONG) as store:
            for turn in range(turns):
                if turn >= lead:
                    assert store.get("game", *place(theirs, turn - lead), 1) == turn - lead
                column, row = place(mine, turn)
                store.put("game" if by in {"row", "column"} else mine, column, [turn], row)
                if by in {"copy", "move"}:
                    getattr(store, by)(mine, "game", column)

    players = [Child(play, "PING", "PONG", 1), Child(play, "PONG", "PING", 0)]
    for player in players:
        player.result()


@pytest.mark.parametrize("column", ["DATA", "ABSENT"])
def test_puts_to_another_column_do_not_stir_a_waiter(attempts, url, store, prefix, column):
    store.put("obs", "DATA", CELLS, 1)
    store.put("obs", "TIME", [0])
    with running(start_shore(prefix, url, "get", "obs", column, "--wait", str(LONG))):
        attempts.await_first()
        for row in range(200):
            store.put("obs", "TIME", [row])
        assert attempts.count() < 40


@pytest.mark.parametrize("seconds", [0.05, 0.3])
def test_at_its_deadline_a_wait_fails_with_what_is_still_missing(store, seconds):
    store.put("obs", "DATA", CELLS[:2])
    for error, cause, call in [
        (shore.UnwrittenError, "get obs/DATA: .*rows 2.* never written", (store.get, "obs", "DATA", 0, 6)),
        (shore.NotFoundError, "get obs/TIME: .*no .*column", (store.get, "obs", "TIME")),
        (shore.NotFoundError, "query absent: .*no .*object", (store.query, "absent")),
    ]:
        start = time.monotonic()
        with pytest.raises(error, match=cause) as caught:
            call[0](*call[1:], wait=seconds)
        assert time.monotonic() - start >= seconds
        assert "the wait ran out" in str(caught.value)


def test_at_its_deadline_a_wait_gives_what_it_can(store):
    store.put("obs", "TIME", [7, 8])
    assert store.get("obs", "TIME", 0, 4, wait=0.3, fill=-1).tolist() == [7, 8, -1, -1]
    assert store.get("obs", "TIME", 2, wait=0.3).tolist() == []


def test_a_wait_may_outlast_the_timeout(prefix, served):
    """The command waits in one call, where Python makes many. A daemon is given at least a second."""
    result = subprocess.run(
        [prefix / "bin/shore", "--url", served.url, "query", "obs", "--wait", "1.4", "--timeout", "0.1"],
        capture_output=True,
        text=True,
        timeout=DEADLINE_SECONDS,
        check=False,
    )
    assert "the wait ran out" in result.stderr


def test_no_other_failure_is_waited_out(store):
    store.put("obs", "DATA", CELLS)
    with pytest.raises(shore.InvalidError, match="the slice reaches"):
        in_thread(lambda: store.get("obs", "DATA", 10, 1, slice=[[0, 9]], wait=LONG)).result(DEADLINE_SECONDS)


@pytest.mark.parametrize("option", ["wait", "max_age"])
def test_seconds_must_be_a_number_not_below_zero(store, option):
    store.put("obs", "DATA", CELLS)
    for value in (-1, "1", True, [1]):
        with pytest.raises(shore.InvalidError, match=f'"{option}" must be a number of seconds'):
            store.get("obs", "DATA", **{option: value})
    with pytest.raises(shore.InvalidError, match=f'"{option}" does not apply to put'):
        store.put("obs", "DATA", CELLS, **{option: 1})


def test_many_more_waiters_than_workers_hold_none(daemon):
    waiters = 60
    daemon.configure(daemon={"workers": 1})
    with shore.open(daemon.start().url) as store:
        readers = [in_thread(lambda row: store.get("obs", "TIME", row, 1, wait=LONG), row) for row in range(waiters)]
        wait_until(lambda: store.status()["tasks"]["waiting"] == waiters)

        cells = sample((8, 500_000))
        store.put("other", "DATA", cells)
        assert_same(store.get("other", "DATA"), cells)
        assert not any(reader.done() for reader in readers)

        for row in np.random.default_rng(0).permutation(waiters):
            store.put("obs", "TIME", [10 * row], row)
            assert readers[row].result(DEADLINE_SECONDS).tolist() == [10 * row]


def test_a_daemon_wakes_its_waiters_for_a_process_that_opens_the_directory(store_path, daemon):
    with shore.open(daemon.start().url) as store:
        reader = in_thread(lambda: store.get("obs", "DATA", wait=LONG))
        wait_until(lambda: store.status()["tasks"]["waiting"] == 1)
        open_and_put(store_path, "obs", "DATA", CELLS)
        assert_same(reader.result(DEADLINE_SECONDS), CELLS)


def test_a_daemon_forgets_a_waiter_that_is_killed(prefix, daemon):
    with shore.open(daemon.start().url) as store:
        with running(start_shore(prefix, daemon.url, "query", "obs", "--wait", str(LONG))):
            wait_until(lambda: store.status()["tasks"]["waiting"] == 1)
        wait_until(lambda: (status := store.status())["tasks"]["waiting"] == 0 and status["sessions"] == 1)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_waiter_survives_a_restart_of_the_daemon(prefix, served, end):
    arguments = ["--json", "get", "obs", "DATA", "--rows", "6", "--wait", str(LONG)]

    with (
        shore.open(served.url) as store,
        running(start_shore(prefix, served.url, *arguments, stdout=subprocess.PIPE)) as command,
    ):
        reader = in_thread(lambda: store.get("obs", "DATA", 0, 6, wait=LONG))
        store.put("obs", "DATA", CELLS[:3])
        wait_until(lambda: store.status()["tasks"]["waiting"] == 2)
        getattr(served, end)()
        served.start()
        wait_until(lambda: store.status()["tasks"]["waiting"] == 2)

        store.put("obs", "DATA", CELLS[3:])
        assert_same(reader.result(DEADLINE_SECONDS), CELLS)
        assert json.loads(command.communicate(timeout=DEADLINE_SECONDS)[0])["values"] == CELLS.tolist()


@pytest.mark.parametrize(
    "call",
    [
        "shore.open(url).get('obs', 'DATA', wait=float('inf'), slice=numpy.s_[1:])",
        f"shore.open(url, wait=numpy.int64({LONG})).query('obs')",
    ],
    ids=["get", "query"],
)
def test_ctrl_c_interrupts_a_python_wait(attempts, url, call):
    program = f"import numpy, shore, signal; signal.signal(signal.SIGINT, signal.default_int_handler); url = {url!r}"
    with running(subprocess.Popen([sys.executable, "-c", f"{program}; {call}"], stderr=subprocess.PIPE)) as reader:
        attempts.await_first()
        reader.send_signal(signal.SIGINT)
        assert reader.communicate(timeout=DEADLINE_SECONDS)[1].endswith(b"KeyboardInterrupt\n")


def test_closing_a_store_ends_another_threads_wait(attempts, store):
    reader = in_thread(lambda: store.get("obs", "DATA", wait=LONG))
    attempts.await_first()
    in_thread(store.close).result(DEADLINE_SECONDS)
    with pytest.raises(shore.ClosedError):
        reader.result(DEADLINE_SECONDS)


def test_the_command_waits_for_the_last_row_and_for_gaps(attempts, put_elsewhere, url, prefix):
    arguments = ["--json", "get", "obs", "DATA", "--row", "1", "--rows", "5", "--fill", "0", "--wait", str(LONG)]
    with running(start_shore(prefix, url, *arguments, stdout=subprocess.PIPE)) as reader:
        attempts.await_first()
        put_elsewhere("obs", "DATA", CELLS[3:], 3)
        wait_until(lambda: "never written" in attempts.log.read_text())

        put_elsewhere("obs", "DATA", CELLS[:3], 0)
        assert json.loads(reader.communicate(timeout=DEADLINE_SECONDS)[0])["values"] == CELLS[1:].tolist()


def test_the_command_says_that_its_wait_ran_out(store, run_shore):
    store.put("obs", "TIME", [7, 8])
    for arguments in (["query", "absent"], ["get", "obs", "DATA"], ["get", "obs", "TIME", "--rows", "3"]):
        result = run_shore(*arguments, "--wait", "0.05", check=False)
        assert (result.returncode, result.stdout) == (1, "")
        assert "the wait ran out" in result.stderr

    filled = run_shore("--json", "get", "obs", "TIME", "--rows", "3", "--fill", "0", "--wait", "0.05")
    assert json.loads(filled.stdout)["values"] == [7, 8, 0]
