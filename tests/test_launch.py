"""Clusters that `shore cluster` and mpirun start, and MPI programs. Each test has a network with only loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import assert_same
from clusters import MPI_SETTINGS, OWN_NETWORK, urls_of_peers
from slurm import running_slurm
from workers import DEADLINE_SECONDS, in_new_interpreter, wait_until

ROWS = np.arange(30)
EXAMPLE = Path(__file__).parent.parent / "examples" / "mpi"


def in_own_network(scenario, directory, *arguments):
    socket.sethostname("localhost")
    os.chdir(directory)
    globals()[scenario](*arguments)


@pytest.fixture
def run(prefix, tmp_path, monkeypatch):
    """Runs a function of this module as root of its own network, with the installation on the PATH."""
    monkeypatch.setenv("PATH", f"{prefix / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(prefix / "lib/pkgconfig"))
    for name, value in MPI_SETTINGS.items():
        monkeypatch.setenv(name, value)

    def run(scenario, *arguments, needs=(), launcher=OWN_NETWORK):
        for program in needs:
            if not shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin"):
                pytest.skip(f"{program} is missing")
        in_new_interpreter(in_own_network, scenario.__name__, str(tmp_path), *arguments, launcher=launcher)

    return run


def shore_cluster(*arguments):
    return subprocess.run(["shore", "cluster", *arguments], capture_output=True, text=True, check=False)


def up_and_down(launcher):
    flags = ["--launcher", launcher, "--nodes", "1", "--per-node", "3", "--json"]
    for turn in range(2):
        started = shore_cluster("up", "the cluster", *flags)
        try:
            assert started.returncode == 0, started.stderr + Path("the cluster/launcher.log").read_text()
            assert "up already" in shore_cluster("up", "the cluster", *flags).stderr
            os.environ.update(json.loads(started.stdout))
            status = shore_cluster("status", "the cluster", "--json")
            peers = json.loads(status.stdout)["peers"]
            assert (status.returncode, len(peers)) == (0, 3)
            assert {peer["network"] for peer in peers} == {"mpi" if launcher == "mpirun" else "zeromq"}

            with shore.open(peers[turn]["url"]) as store:
                store.put("table", "A", ROWS, partition={"rows": 4, "fragments": 2})
                assert_same(store.get("table", "A"), np.tile(ROWS, turn + 1))
            listing = subprocess.check_output(
                ["sh", "-c", '. "the cluster/env" && shore ls'], env={"PATH": os.environ["PATH"]}
            )
            assert listing == b"table/\n"
            with pytest.raises(shore.DeniedError):
                shore.open(key="the cluster/admin", server_key="the cluster/admin.pub", timeout=0.3)
        finally:
            stopped = shore_cluster("down", "the cluster")
        assert (stopped.returncode, stopped.stderr) == (0, "")
        assert "is down" in shore_cluster("status", "the cluster").stderr


def up_again():
    def up(*flags):
        started = shore_cluster("up", "cluster", "--json", *flags)
        assert started.returncode == 0, started.stderr
        os.environ.update(json.loads(started.stdout))
        return started.stderr

    try:
        up("--nodes", "3")
        with shore.open() as store:
            urls = sorted(urls_of_peers(store))
            store.put("obs", "A", ROWS)
        subprocess.run(["shore", "peers", "leave"], check=True)
        wait_until(lambda: subprocess.run(["shore", "ls"], capture_output=True, check=False).returncode != 0)
        shore_cluster("down", "cluster")

        assert up() == ""
        with shore.open() as store:
            assert sorted(urls_of_peers(store)) == urls
            assert_same(store.get("obs", "A"), ROWS)
        shore_cluster("down", "cluster")

        assert "the cluster has 3 daemons" in up("--nodes", "2")
    finally:
        shore_cluster("down", "cluster")


@pytest.mark.heavy
def test_a_cluster_comes_back_with_its_size_and_its_urls_though_the_first_daemon_had_left(run):
    run(up_again)


def up_and_down_in_slurm():
    with running_slurm(Path.cwd() / "slurm"):
        up_and_down("slurm")
        wait_until(lambda: subprocess.check_output(["squeue", "-h"]) == b"")


def test_a_cluster_on_one_host_keeps_its_objects_from_down_to_up(run):
    run(up_and_down, "local")


@pytest.mark.heavy
def test_a_cluster_through_mpirun(run):
    run(up_and_down, "mpirun", needs=["mpirun"])


@pytest.mark.heavy
def test_a_cluster_through_slurm(run):
    """Slurm sets its tasks' groups, which the root of a user namespace may not."""
    as_root = (
        []
        if os.geteuid() == 0
        else ["sudo", "--non-interactive", "--preserve-env", "env", *exported("PATH", "PYTHONPATH")]
    )
    launcher = [*as_root, *(word for word in OWN_NETWORK if word != "--map-root-user")]
    if subprocess.run([*as_root, "true"], check=False, capture_output=True).returncode != 0:
        pytest.skip("Slurm needs root, or sudo without a password")
    run(up_and_down_in_slurm, needs=["slurmctld", "slurmd", "srun", "munged"], launcher=launcher)


def exported(*names):
    return [f"{name}={os.environ[name]}" for name in names]


def failing_starts():
    assert "holds no cluster" in shore_cluster("down", "nowhere").stderr
    assert "local, slurm or mpirun" in shore_cluster("up", "cluster", "--launcher", "pbs").stderr
    assert not Path("cluster").exists()
    assert shore_cluster("stat", "cluster").returncode == 2
    assert "from 1 to" in shore_cluster("up", "cluster", "--nodes", "0").stderr
    assert "Address already in use" in shore_cluster("up", "cluster", "--listen", "tcp://127.0.0.1:7400").stderr
    assert "is down" in shore_cluster("status", "cluster").stderr


def test_a_cluster_that_cannot_start_says_why_and_leaves_nothing_running(run):
    run(failing_starts)


def daemons_under_mpirun():
    command = ["mpirun", "-n", "3", "--oversubscribe", "--bind-to", "none", "shored", "--store", "stores"]
    for turn in range(2):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
            try:
                assert [job.stdout.readline().split()[0] for _ in range(3)] == ["ready"] * 3
                stores = [shore.open(f"ipc://stores/node-{rank}/shored.sock") for rank in range(3)]
                assert [(peer["up"], peer["network"]) for peer in stores[turn].peers()] == [(True, "mpi")] * 3
                stores[turn].put("obs", "A", ROWS)
                assert_same(stores[2].get("obs", "A"), np.tile(ROWS, turn + 1))
                for store in stores:
                    store.stop()
                assert job.wait(DEADLINE_SECONDS) == 0
            finally:
                job.terminate()


@pytest.mark.heavy
def test_daemons_that_mpirun_starts_find_each_other_with_no_configuration(run):
    run(daemons_under_mpirun, needs=["mpirun"])


def the_example():
    import h5py

    shutil.copy(EXAMPLE / "one_table.c", ".")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.DOTALL))
    output = subprocess.check_output(
        ["bash", "-ec", script], text=True, env=os.environ | {"PATH": f"/usr/bin:{os.environ['PATH']}"}
    )
    assert output == "(100, 4096)\n"

    with shore.open("my-store") as store, h5py.File(store.publish("run")["path"]) as file:
        assert_same(file["SPECTRUM"][:], np.arange(100 * 4096, dtype="float32").reshape(100, 4096))
        assert file["RANK"][:].tolist() == [0, 1, 2, 3] * 25


@pytest.mark.heavy
def test_all_ranks_write_one_object_that_h5py_opens_as_one_file(run):
    run(the_example, needs=["mpirun", "mpicc"])
