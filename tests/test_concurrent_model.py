"""Whatever clients do at once, embedded and through daemons and with kills, the results are those of a simple model
that takes one call at a time."""

import collections
import functools
import itertools
import json
import random
import shutil
import time

import pytest

import clients
import shore
from daemons import NO_SHARED_MEMORY
from history import Call, ImpossibleError, possible_states
from state import NOT_FOUND, Map
from stores import wait_for_tasks_of_the_dead
from workers import DEADLINE_SECONDS, Child, wait_until

ROUNDS = 3
MOST_ROUNDS = 20  # in which some kill must strike during a call
STEPS = 40


class Experiment:
    """Each round starts a client on every way into the store, and kills some of them, and perhaps a daemon."""

    def __init__(self, daemons, ways, directory):
        self.daemons, self.ways, self.logs = daemons, ways, directory / "logs"
        self.peers = [daemon.url for daemon in daemons] if len(daemons) > 1 else []
        self.states = {top: {Map()} for top in clients.FAMILIES}
        self.ended = {}
        self.counts = collections.Counter()

    def await_calls(self, count, children):
        def lines():
            return sum(log.read_bytes().count(b"\n") for log in self.logs.iterdir())

        wait_until(lambda: any(child.pipe.poll(0.002) for child in children) or lines() >= 2 * count)

    def run_clients(self, choices):
        victims = choices.sample([*range(len(self.ways)), *self.daemons], choices.randint(1, 3))
        moments = sorted(choices.sample(range(STEPS * len(self.ways)), len(victims)))
        # The client of a killed daemon waits for its return, but a daemon gives up on its peer.
        excused = (shore.TimedOutError, shore.IoError) if self.peers and set(victims) & set(self.daemons) else ()
        run = functools.partial(clients.run_threads, steps=STEPS, peers=self.peers, excused=excused)

        children = {
            number: Child(run, url, options, self.logs / str(number), choices.random())
            for number, (url, options) in enumerate(self.ways)
        }
        try:
            for moment, victim in zip(moments, victims, strict=True):
                self.await_calls(moment, children.values())
                self.kill(victim, children)
            for child in children.values():
                child.result()
        finally:
            for child in children.values():
                child.process.kill()

    def kill(self, victim, children):
        if victim in self.daemons:
            victim.kill()
            victim.start()
            self.counts["daemons killed"] += 1
        elif not children[victim].pipe.poll():
            children.pop(victim).kill()
            self.ended[str(victim)] = self.await_idle_daemons()
            self.counts["clients killed"] += 1

    def await_idle_daemons(self):
        """Returns a time by which the calls of dead clients are over."""
        for daemon in self.daemons:
            with shore.open(daemon.urls[1]) as store:
                wait_for_tasks_of_the_dead(store, "ipc")
        return time.monotonic()

    def run_round(self, seed):
        self.ended = {}
        self.logs.mkdir()
        self.run_clients(random.Random(seed))
        ended = self.await_idle_daemons()
        for daemon in self.daemons:
            with shore.open(daemon.urls[1]) as store:
                assert store.check()["damaged"] == []

        with shore.open(self.daemons[0].urls[1]) as store:
            clients.Client(store, self.logs / "last", seed).read_everything()
        calls = [call for log in self.logs.iterdir() for call in clients.read_log(log, self.ended.get(log.stem, ended))]

        # No call touches two families, so each is judged alone, which takes far fewer orders.
        for top, states in self.states.items():
            self.states[top] = possible_states(states, [call for call in calls if clients.family_of(call) == top])

        self.counts.update("calls" if call.answered else "calls cut off" for call in calls)
        shutil.rmtree(self.logs)

    def run(self, minutes):
        for daemon, top in zip(itertools.cycle(self.daemons), clients.FAMILIES):
            with shore.open(daemon.urls[1]) as store:
                store.put(top)

        def goes_on(seed):
            return seed < ROUNDS or time.monotonic() < end or (seed < MOST_ROUNDS and not self.counts["calls cut off"])

        end = time.monotonic() + 60 * minutes
        for seed in itertools.takewhile(goes_on, itertools.count()):
            self.run_round(seed)
            print("after round", seed, dict(self.counts))
        assert self.counts["calls cut off"] > 0


@pytest.fixture
def minutes(request):
    return request.config.getoption("--model-minutes")


@pytest.fixture
def from_afar(tmp_path):
    """The options of a client on another host."""
    (tmp_path / "afar.json").write_text(json.dumps({"networks": NO_SHARED_MEMORY}))
    return {"config": str(tmp_path / "afar.json"), "timeout": DEADLINE_SECONDS}


def test_embedded_clients_and_those_of_a_daemon_agree_with_the_model(dual_daemon, from_afar, tmp_path, minutes):
    tcp, ipc = dual_daemon.start().urls
    directory = str(dual_daemon.store_path)
    ways = [(directory, {}), (directory, {}), (ipc, {"timeout": DEADLINE_SECONDS}), (tcp, from_afar)]

    Experiment([dual_daemon], ways, tmp_path).run(minutes)


def test_clients_of_a_cluster_agree_with_the_model_while_objects_change_owners(cluster, from_afar, tmp_path, minutes):
    daemons = cluster.grow(3, permanent=True)

    Experiment(daemons, [(daemon.url, from_afar) for daemon in daemons], tmp_path).run(minutes)


ONE, TWO = ((1, 1, 1, 1),), ((2, 2, 2, 2),)


def put_at(start, end, rows, answered=True):
    return Call("writer", "put", ("a", "A", 0, rows), start, end, answered, 0)


def get_at(start, end, rows):
    return Call("reader", "get", ("a", "A", None), start, end, True, rows)


@pytest.mark.parametrize(
    "calls",
    [
        [put_at(0, 1, ONE), get_at(2, 3, NOT_FOUND)],
        [put_at(0, 1, ONE), put_at(2, 3, TWO), get_at(4, 5, ONE)],
        [put_at(0, 1, ONE), put_at(2, 9, TWO), get_at(3, 4, ((1, 1, 2, 2),))],
        [put_at(0, 1, ONE), put_at(2, 9, TWO), get_at(3, 4, TWO), get_at(5, 6, ONE)],
        [put_at(0, 1, ONE, answered=False), get_at(2, 3, NOT_FOUND), get_at(4, 5, ONE)],
    ],
    ids=["lost", "stale", "torn", "undone", "made after its client died"],
)
def test_the_judge_refuses_a_put_that_is(calls):
    assert possible_states({Map()}, calls[:-1])
    with pytest.raises(ImpossibleError):
        possible_states({Map()}, calls)
